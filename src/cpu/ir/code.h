/* The intermediate representation. A program's functions are arrays of ops, and each op runs for
 * many threads of a block at once. docs/engine.md has the whole picture. */
#ifndef RN_CPU_IR_CODE_H
#define RN_CPU_IR_CODE_H

#include "cpu/ir/mask.h"
#include "cpu/ir/model.h"
#include "cpu/ir/program.h"
#include "cpu/ir/vector_set.h"
#include "ptx/types.h"

/* Shared and local addresses are offsets. They start above 0, so that a null pointer is caught, and
 * a kernel's parameters lie above every thread's stack. Their generic addresses, and those of
 * functions, lie in windows of 4 GiB where no host memory can be. */
#define RN_SHARED_START 1024U
#define RN_RESERVED_START 64U /* shared memory that cooperative groups take from the driver */
#define RN_RESERVED_BYTES 320U
#define RN_LOCAL_START 1024U
#define RN_PARAM_START (1U << 25)
#define RN_SHARED_WINDOW ((uint64_t)0xfffe5500 << 32)
#define RN_LOCAL_WINDOW ((uint64_t)0xfffe1100 << 32)
#define RN_CODE_WINDOW ((uint64_t)0xfffecc00 << 32)
#define RN_CODE_START (RN_CODE_WINDOW + 1024)
#define RN_CODE_SPACING 16

/* A register's number. Register 0 is the constant zero, at either width. */
typedef uint32_t rn_value;

/* One register of all the threads of a block. Lanes are 4 bytes wide, or 8 if `wide`; a predicate
 * is 0 or 1, and the bits above a narrower type mean nothing. */
typedef struct rn_register {
  char *data;       /* the current value: at `storage`, in the warp before it, or a constant */
  char *storage;    /* room for every warp, after one warp for a value that all warps share */
  uint32_t varying; /* all ones; or zero if `data` is a single warp that stands for them all */
  bool has_pattern; /* the frame's rn_pattern for it describes the current value */
  bool wide;
  bool temporary; /* no waiting thread has a value in it, so writes need no mask */
  bool invariant; /* written once, before the first block */
  bool recorded;  /* a value that one step of a replay reads, always for the same threads */
} rn_register;

/* One warp's lanes of a register. */
RN_INLINE const void *rn_warp_data(const rn_register *r, unsigned warp, unsigned lane_bytes) {
  return r->data + (warp * RN_LANES * lane_bytes & r->varying);
}

/* Makes a register's value the one that is about to be written at the address returned. */
RN_INLINE char *rn_overwrite(rn_register *r, uint32_t varying, unsigned lane_bytes) {
  r->varying = varying;
  r->has_pattern = false;
  return r->data = r->storage - (RN_LANES * lane_bytes & ~varying);
}

/* The state of a running thread block, which execute/ defines. */
typedef struct rn_block rn_block;
typedef struct rn_op rn_op;

/* Gives `result` a new value for at least `threads`, from the op's sources alone. It overwrites
 * whole warps, may be given any bits in their other lanes, and must not trap on them. */
typedef void rn_lanes_fn(const rn_op *op, const rn_register *registers, const rn_mask *threads,
                         rn_register *result);

/* Returns the op that the active threads run next, or NULL if they stopped or faulted. */
typedef const rn_op *rn_op_fn(rn_block *block, const rn_op *op);

/* An op's `flags`, which tell the passes of translate/ what they may do with it. */
enum {
  RN_OP_PURE = 1 << 0,            /* it only computes its results */
  RN_OP_INVARIANT = 1 << 1,       /* and the same sources give them throughout a launch */
  RN_OP_SUSPENDS = 1 << 2,        /* other threads may run before the next op */
  RN_OP_HOLDS = 1 << 3,           /* and its registers are used meanwhile */
  RN_OP_JUMPS = 1 << 4,           /* to the label `offset`; once translated, by `offset` ops */
  RN_OP_ENDS = 1 << 5,            /* the next op does not follow */
  RN_OP_LABEL = 1 << 6,           /* marks the label `offset`, during translation */
  RN_OP_OPTIONAL_RESULT = 1 << 7, /* its one result is left out if nothing reads it */
  RN_OP_OPTIONAL_TAIL = 1 << 8,   /* so are its last results, but for the first */
  RN_OP_EXITS = 1 << 9,           /* it ends its threads, and does nothing else */
};

/* The semantics and scopes of the PTX memory model. */
typedef enum rn_memory_order {
  RN_ORDER_WEAK,
  RN_ORDER_VOLATILE,
  RN_ORDER_RELAXED,
  RN_ORDER_ACQUIRE,
  RN_ORDER_RELEASE,
  RN_ORDER_ACQ_REL,
  RN_ORDER_SC,
} rn_memory_order;

typedef enum rn_memory_scope {
  RN_SCOPE_NONE, /* of a weak access */
  RN_SCOPE_CTA,
  RN_SCOPE_CLUSTER,
  RN_SCOPE_GPU,
  RN_SCOPE_SYS,
} rn_memory_scope;

/* What an access or a fence asks for, with the ISA's defaults filled in. Zeros are a weak access.
 */
typedef struct rn_ordering {
  uint8_t order; /* an rn_memory_order */
  uint8_t scope; /* an rn_memory_scope */
  bool mmio;
  bool uncached; /* .cg or .cv, which bypass a GPU's first cache */
} rn_ordering;

/* Whether threads can communicate through such an access. An uncached access is weak to the memory
 * model, but older libraries poll with it, and on a GPU that works. */
static inline bool rn_is_strong(rn_ordering ordering) {
  return ordering.order != RN_ORDER_WEAK || ordering.uncached;
}

/* Where an op came from. */
typedef struct rn_site {
  uint32_t line, source_file, source_line;
} rn_site;

#define RN_MAX_SOURCES 4   /* of an rn_lanes_fn */
#define RN_MAX_OPERANDS 48 /* of any op */

struct rn_op {
  rn_lanes_fn *lanes; /* an op has either this or `run` */
  rn_op_fn *run;
  rn_value *values;   /* results, then sources, then zeros up to RN_MAX_SOURCES */
  const void *detail; /* the meaning of these three is up to the op's function */
  int64_t offset;
  uint32_t mode;
  uint8_t results, count; /* of `values` */
  uint16_t flags;
  rn_site site;
  rn_ordering ordering; /* of its accesses to memory, or of a fence */
};

static inline const rn_value *rn_sources(const rn_op *op) {
  return op->values + op->results;
}

/* Where a parameter, argument or result lies in a function's frame of local memory. */
typedef struct rn_frame_slot {
  uint32_t offset, size;
  bool is_real; /* a float literal, stored as an f64 and then an f32: the callee picks by size */
} rn_frame_slot;

/* The results and then the parameters of a function, or what one call passes for them. */
typedef struct rn_signature {
  uint32_t results, count;
  rn_frame_slot *slots;
  bool variadic; /* the last argument is optional, and the callee gets its local address */
} rn_signature;

static inline bool rn_takes_arguments(const rn_signature *declared, const rn_signature *given) {
  uint32_t wanted = declared->count - declared->results, count = given->count - given->results;
  return count == wanted || count + declared->variadic == wanted;
}

typedef struct rn_reference {
  uint32_t id; /* of a symbol */
  struct rn_reference *next;
} rn_reference;

/* Carries out one thread's part of an op. It returns false after a fault. */
typedef struct rn_step rn_step;
typedef bool rn_step_fn(rn_step *step);

/* A function that the driver provides to kernels, such as malloc. */
typedef struct rn_system_call {
  const char *name;
  uint32_t parameters;
  rn_step_fn *run;

  /* Optional: gives those of the calling threads that may run it. The rest yield and ask again. */
  rn_mask (*wait)(rn_block *block, const rn_op *op, const rn_mask *threads);
} rn_system_call;

typedef struct rn_ir_function {
  const char *name;
  const rn_op *ops;
  uint32_t op_count;
  uint32_t entry;               /* the ops before it compute a kernel's invariant registers */
  const rn_register *registers; /* copied into each frame, which adds their storage */
  uint32_t register_count, constant_count; /* constants come first */
  uint32_t words;                          /* of 4 bytes, that one thread's registers take */
  uint32_t frame_bytes, frame_alignment;
  rn_signature signature;
  const rn_system_call *system; /* in place of ops */
  const char *unsupported;      /* as in rn_cpu_kernel */
  bool reaches_shared;          /* it, or a function that it may call, names shared memory */
  rn_reference *references;     /* the functions that it calls and shared variables it names */
} rn_ir_function;

/* A symbol of the module once it is loaded: a variable, a function or a kernel. */
typedef struct rn_entity {
  const char *name; /* at module level */
  rn_space space;
  uint64_t address; /* of a global or constant variable, or an offset in a frame */
  uint64_t size;
  uint32_t alignment;
  bool dynamic;       /* .extern .shared, or a variadic parameter */
  bool address_taken; /* of a function */
  bool borrowed;      /* a managed variable that lives in the program's original */
  rn_ir_function *function;
  struct rn_kernel *kernel;
} rn_entity;

typedef struct rn_source_file {
  uint32_t index;
  const char *path;
} rn_source_file;

struct rn_cpu_program {
  const void *owner;
  rn_cpu_program *original; /* whose managed variables it shares, or NULL */
  _Atomic unsigned copies;  /* that have it as their original, and so keep it alive */
  rn_arena arena;
  rn_map names;
  rn_entity *entities; /* by symbol id; one more stands for any function called through a pointer */
  uint32_t entity_count;
  rn_entity **constants; /* the variables in that space; ends with NULL */
  int target;            /* 80 for `.target sm_80` */
  uint32_t stack_start;  /* the local address after its module-level local variables */
  bool reserves_shared;  /* it names the driver's reserved part of shared memory */
  rn_source_file *files;
  size_t file_count;
  rn_vector_set vector_set;     /* that its ops use */
  _Atomic uint64_t error_texts; /* the address of the device runtime's strings, or 0 */
  _Atomic int64_t heap_used;    /* bytes that its kernels hold from malloc */
};

typedef struct rn_shared_variable {
  uint32_t id, address;
} rn_shared_variable;

typedef struct rn_kernel {
  rn_cpu_kernel described;
  rn_cpu_program *program;
  const rn_ir_function *function;
  rn_shared_variable *shared; /* the static ones, in order of id */
  uint32_t shared_count;
  uint32_t dynamic_shared_start;
} rn_kernel;

#endif
