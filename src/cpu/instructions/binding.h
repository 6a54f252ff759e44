/* What the texture and surface instructions share: their geometry, and the object that a thread's
 * handle stands for. */
#ifndef RN_CPU_INSTRUCTIONS_BINDING_H
#define RN_CPU_INSTRUCTIONS_BINDING_H

#include "cpu/execute/access.h"
#include "cpu/texture/texture.h"
#include "cpu/translate/decoder.h"

/* A geometry is its rank and these. */
enum { RN_RANK_BITS = 3, RN_LAYERED = 4, RN_CUBE = 8 };

/* Takes .2d, .a1d, .cube and their kin, or gives RN_ABSENT. */
int rn_take_geometry(rn_decoder *d);

/* The first sources of every such op. */
enum { RN_IN_HANDLE, RN_IN_X, RN_IN_Y, RN_IN_Z, RN_IN_LAYER, RN_IN_REST };

/* Reads [object, {coordinates}] into those sources, or just [object] if the geometry is 0. */
void rn_read_object(rn_decoder *d, uint32_t index, int geometry, rn_type coordinate_type,
                    rn_value *sources);

/* Reads `count` items in braces, which may be padded to two or four. */
void rn_read_tuple(rn_decoder *d, const rn_ptx_operand *operand, unsigned count, rn_type type,
                   rn_value *values);

typedef struct rn_binding {
  rn_step step;
  uint64_t handle;
  rn_cpu_texture texture;
  rn_cpu_region memory; /* in which accesses need no further check; it may be empty */
} rn_binding;

typedef struct rn_bound_work {
  bool on_surfaces;
  bool (*take)(rn_binding *bound); /* one thread's part; false after a fault */

  /* Optional. Does what is easy for some lanes that share the object, and returns those done. */
  uint32_t (*take_warp)(rn_binding *bound, unsigned warp, uint32_t lanes);
} rn_bound_work;

/* As rn_run_steps(), with each thread's texture or surface looked up first. */
const rn_op *rn_run_bound(rn_block *block, const rn_op *op, rn_bound_work work);

static inline bool rn_is_bound_memory(const rn_binding *bound, uint64_t address, uint32_t size) {
  uint64_t offset = address - bound->memory.base;
  return offset < bound->memory.size && size <= bound->memory.size - offset;
}

/* Where the host keeps `size` bytes of the object's memory. NULL after a fault. */
static inline void *rn_resolve_texel(rn_binding *bound, unsigned kind, uint64_t address,
                                     uint32_t size) {
  if (RN_LIKELY(rn_is_bound_memory(bound, address, size))) return (void *)address;
  return rn_resolve(bound->step.block, bound->step.op, bound->step.thread,
                    (rn_memory_access){RN_SPACE_GLOBAL, kind, address, size, 1, NULL});
}

#endif
