/* The loops that branch, load, store and shuffle for many threads at once. vector_loops.h is
 * compiled once for each of the host's vector sets, and fills one rn_vectors for each. */
#ifndef RN_CPU_EXECUTE_VECTORS_H
#define RN_CPU_EXECUTE_VECTORS_H

#include "cpu/ir/code.h"

/* What is true of all the addresses of a pattern. */
typedef enum rn_shape {
  RN_MIXED,
  RN_ONE_RUN,   /* thread N's is `origin` plus N steps */
  RN_ASCENDING, /* each half warp is whole, and a run of its own */
  RN_ALL_SAME,  /* each half warp is whole, and has one address */
} rn_shape;

/* How the addresses in a register lie. Their range lets one bounds check cover every thread, and
 * their runs let a half warp move its data in one vector. */
typedef struct rn_pattern {
  uint64_t low, high;
  uint64_t origin;
  rn_shape shape;
  uint64_t ascending, descending, same; /* bit N describes threads 16 N to 16 N + 15 */
  uint32_t differing;                   /* the low bits in which any two of them differ */
  uint32_t step;                        /* between neighbours, where they ascend or descend */
} rn_pattern;

/* The accesses that many threads make at one op, all known to be aligned and in bounds. */
typedef struct rn_access_batch {
  const rn_register *addresses;
  const rn_pattern *pattern;
  const rn_mask *threads;
  const rn_mask *readable; /* `threads` and any others whose addresses are safe to read */
  uintptr_t bias;          /* added to a thread's address, it gives the host's */
  size_t thread_stride;    /* in local memory */
  rn_type type;            /* U8, S8, U16, S16, B32 or B64 */
} rn_access_batch;

#define RN_MAX_ROW 4

/* The warps with a thread for which a predicate holds, and those with one for which it fails. */
typedef struct rn_sides {
  uint32_t holding, failing;
} rn_sides;

typedef struct rn_vectors {
  /* Tests a predicate for `threads`. If it has both outcomes, `truth` gets its bits for their
   * warps. */
  rn_sides (*split)(const rn_register *predicate, const rn_mask *threads, uint32_t *truth);
  /* A warp's predicates as bits. */
  uint32_t (*ballot)(const uint32_t *predicates);
  /* Copies just the lanes of `threads`. */
  void (*blend)(char *to, const rn_register *from, const rn_mask *threads);
  void (*find_pattern)(const rn_register *addresses, const rn_mask *threads, uint32_t step,
                       rn_pattern *pattern);
  void (*load)(const rn_access_batch *batch, char *lanes);
  void (*store)(const rn_access_batch *batch, const rn_register *values);
  /* The same for RN_B32, whatever the batch's `type`. */
  void (*load_words)(const rn_access_batch *batch, char *lanes);
  void (*store_words)(const rn_access_batch *batch, const rn_register *values);
  /* These move a whole PTX vector of 8 or 16 bytes, where the addresses of whole warps ascend. */
  void (*load_rows)(const rn_access_batch *batch, const rn_register *parts, unsigned count);
  void (*store_rows)(const rn_access_batch *batch, const rn_register *parts, unsigned count);
  /* Each lane takes the first source from the lane of its warp that the second names. */
  rn_lanes_fn *permute;
} rn_vectors;

extern const rn_vectors rn_vectors_baseline, rn_vectors_avx2, rn_vectors_avx512;

#endif
