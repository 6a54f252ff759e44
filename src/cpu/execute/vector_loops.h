/* The body of each vectors_*.c, which first defines TARGET, VECTOR_BYTES, and these:
 *   any_bit(vector)            whether any bit is set
 *   true_lanes(predicates)     a warp's predicates as bits
 *   put32(to, from, bits)      copies those of 16 lanes, and touches no other; put64 likewise
 *   get32(to, from, bits)      the same, but it reads no other, and may overwrite them all
 *   permute_warp(to, from, sources)
 * and perhaps GATHERS, with these for 16 lanes of 32 bits at 32-bit offsets from `base`:
 *   gather32(to, base, addresses, low, bits), scatter32(base, addresses, low, from, bits)
 */
#include <string.h>

#define HALF 16 /* lanes; rows of 16 threads are common, so patterns are kept by half warp */
#define WHOLE_HALF 0xffffU
#define LOOP TARGET RN_INLINE

#ifndef GATHERS
#define GATHERS false
#define gather32(to, base, ...) (void)(base)
#define scatter32(base, ...) (void)(base)
#endif

typedef uint32_t vector32 __attribute__((vector_size(VECTOR_BYTES), aligned(4)));
typedef uint64_t vector64 __attribute__((vector_size(VECTOR_BYTES), aligned(8)));

TARGET static uint32_t ballot(const uint32_t *predicates) {
  return true_lanes(predicates);
}

TARGET static rn_sides split(const rn_register *predicate, const rn_mask *threads,
                             uint32_t *truth) {
  const rn_register source = {.data = predicate->data, .varying = predicate->varying};
  if (!source.varying) {
    uint32_t bits = true_lanes((const uint32_t *)source.data);
    if (!bits) return (rn_sides){.failing = threads->warps};
    if (bits == RN_ALL_LANES) return (rn_sides){.holding = threads->warps};
  }
  rn_sides sides = {0, 0};
  RN_EACH_BIT (warp, threads->warps) {
    uint32_t lanes = threads->lanes[warp], bits = true_lanes(rn_warp_data(&source, warp, 4));
    truth[warp] = bits;
    sides.holding |= lanes & bits ? 1U << warp : 0;
    sides.failing |= lanes & ~bits ? 1U << warp : 0;
  }
  return sides;
}

LOOP void put(void *to, const void *from, uint32_t bits, unsigned lane_bytes) {
  if (lane_bytes == 8)
    put64(to, from, bits);
  else
    put32(to, from, bits);
}

LOOP void blend_as(char *to, const rn_register from, const rn_mask *threads, unsigned bytes) {
  RN_EACH_BIT (warp, threads->warps) {
    const char *source = rn_warp_data(&from, warp, bytes);
    char *target = to + warp * RN_LANES * bytes;
    uint32_t lanes = threads->lanes[warp];
    if (VECTOR_BYTES < 64 && lanes == RN_ALL_LANES) { /* their masked stores can be slow */
      memcpy(target, source, RN_LANES * bytes);
      continue;
    }
    put(target, source, lanes & WHOLE_HALF, bytes);
    put(target + HALF * bytes, source + HALF * bytes, lanes >> HALF, bytes);
  }
}

TARGET static void blend(char *to, const rn_register *from, const rn_mask *threads) {
  if (from->wide)
    blend_as(to, *from, threads, 8);
  else
    blend_as(to, *from, threads, 4);
}

TARGET static void permute(const rn_op *op, const rn_register *registers, const rn_mask *threads,
                           rn_register *result) {
  const rn_register from = registers[op->values[1]], sources = registers[op->values[2]];
  const uint32_t varying = from.varying | sources.varying | registers[op->values[3]].varying;
  uint32_t *lanes = (uint32_t *)rn_overwrite(result, varying, 4);
  RN_EACH_BIT (warp, varying ? threads->warps : 1)
    permute_warp(lanes + warp * RN_LANES, rn_warp_data(&from, warp, 4),
                 rn_warp_data(&sources, warp, 4));
}

#include "cpu/execute/vector_patterns.h"

LOOP unsigned bytes_of(rn_type type) {
  return type == RN_B64 ? 8 : type == RN_B32 ? 4 : type == RN_U16 || type == RN_S16 ? 2 : 1;
}

/* Loads element `index` of the array at `from` into a lane. */
LOOP void load_lane(char *lanes, size_t lane, uintptr_t from, ptrdiff_t index, rn_type type) {
  uint32_t *narrow = (uint32_t *)lanes + lane;
  switch (type) {
  case RN_U8: *narrow = ((const uint8_t *)from)[index]; break;
  case RN_S8: *narrow = (uint32_t)((const int8_t *)from)[index]; break;
  case RN_U16: *narrow = ((const uint16_t *)from)[index]; break;
  case RN_S16: *narrow = (uint32_t)((const int16_t *)from)[index]; break;
  case RN_B32: *narrow = ((const uint32_t *)from)[index]; break;
  default: ((uint64_t *)lanes)[lane] = ((const uint64_t *)from)[index];
  }
}

LOOP void store_lane(uintptr_t to, ptrdiff_t index, const char *lanes, size_t lane, rn_type type) {
  const uint32_t *narrow = (const uint32_t *)lanes + lane;
  switch (type) {
  case RN_U8: ((uint8_t *)to)[index] = (uint8_t)*narrow; break;
  case RN_U16: ((uint16_t *)to)[index] = (uint16_t)*narrow; break;
  case RN_B32: ((uint32_t *)to)[index] = *narrow; break;
  default: ((uint64_t *)to)[index] = ((const uint64_t *)lanes)[lane];
  }
}

LOOP void load_run(char *lanes, uintptr_t from, ptrdiff_t direction, rn_type type) {
  RN_VECTOR_LOOP
  _Pragma("GCC unroll 1") for (unsigned i = 0; i < HALF; i++)
      load_lane(lanes, i, from, direction * (ptrdiff_t)i, type);
}

LOOP void store_run(uintptr_t to, const char *lanes, uint32_t bits, rn_type type) {
  if (bits != WHOLE_HALF) {
    put((void *)to, lanes, bits, bytes_of(type));
    return;
  }
  RN_VECTOR_LOOP
  _Pragma("GCC unroll 1") for (unsigned i = 0; i < HALF; i++) store_lane(to, i, lanes, i, type);
}

LOOP void load_scattered(char *lanes, const char *addresses, uint32_t bits, uintptr_t bias,
                         size_t stride, unsigned address_bytes, rn_type type) {
  if (bits != WHOLE_HALF) {
    RN_EACH_BIT (i, bits)
      load_lane(lanes, i, bias + i * stride + lane_of(addresses, i, address_bytes), 0, type);
    return;
  }
  _Pragma("GCC unroll 4") for (unsigned i = 0; i < HALF; i++, bias += stride)
      load_lane(lanes, i, bias + lane_of(addresses, i, address_bytes), 0, type);
}

/* Runs help only where neighbouring threads' elements are neighbours in memory. */
LOOP uint64_t usable_runs(const rn_access_batch *batch, uint64_t halves, rn_type type) {
  return !batch->thread_stride && batch->pattern->step == bytes_of(type) ? halves : 0;
}

/* The shape of the addresses, as far as it helps with elements of this type. */
LOOP rn_shape usable_shape(const rn_access_batch *batch, rn_type type) {
  const rn_shape shape = batch->pattern->shape;
  if (batch->thread_stride) return RN_MIXED;
  return shape == RN_ALL_SAME || batch->pattern->step == bytes_of(type) ? shape : RN_MIXED;
}

LOOP void load_one_run(const rn_access_batch *batch, char *result, rn_type type) {
  const uintptr_t origin = batch->bias + batch->pattern->origin;
  const unsigned size = bytes_of(type), lane_bytes = type == RN_B64 ? 8 : 4;
  const rn_mask *readable = batch->readable;
  RN_EACH_BIT (warp, batch->threads->warps) {
    const uintptr_t from = origin + warp * RN_LANES * size;
    char *lanes = result + warp * RN_LANES * lane_bytes;
    const uint32_t bits = readable->lanes[warp];
    if (bits == RN_ALL_LANES) {
      load_run(lanes, from, 1, type);
      load_run(lanes + HALF * lane_bytes, from + HALF * size, 1, type);
    } else if (type == RN_B32) {
      get32((uint32_t *)lanes, (const uint32_t *)from, bits & WHOLE_HALF);
      get32((uint32_t *)lanes + HALF, (const uint32_t *)from + HALF, bits >> HALF);
    } else {
      RN_EACH_BIT (i, bits)
        load_lane(lanes, i, from, i, type);
    }
  }
}

/* Every half warp's addresses go in the same `direction`: 1, or 0 if they are all one. */
LOOP void load_halves(const rn_access_batch *batch, char *result, ptrdiff_t direction,
                      unsigned address_bytes, rn_type type) {
  const rn_register source = {.data = batch->addresses->data, .varying = batch->addresses->varying};
  const uintptr_t bias = batch->bias;
  const unsigned lane_bytes = type == RN_B64 ? 8 : 4;
  RN_EACH_BIT (warp, batch->threads->warps) {
    const char *addresses = rn_warp_data(&source, warp, address_bytes);
    char *lanes = result + warp * RN_LANES * lane_bytes;
    const uintptr_t lower = bias + lane_of(addresses, 0, address_bytes);
    const uintptr_t upper = bias + lane_of(addresses, HALF, address_bytes);
    load_run(lanes, lower, direction, type);
    load_run(lanes + HALF * lane_bytes, upper, direction, type);
  }
}

/* Whether the host's gathers and scatters can move the half warps that have no runs. */
LOOP bool may_gather(const rn_access_batch *batch, unsigned address_bytes, rn_type type) {
  return GATHERS && type == RN_B32 && address_bytes == 4 && !batch->thread_stride;
}

LOOP void load_mixed(const rn_access_batch *batch, char *result, unsigned address_bytes,
                     rn_type type) {
  const rn_register source = {.data = batch->addresses->data, .varying = batch->addresses->varying};
  const uint64_t ascending = usable_runs(batch, batch->pattern->ascending, type);
  const uint64_t descending = usable_runs(batch, batch->pattern->descending, type);
  const uint64_t same = batch->thread_stride ? 0 : batch->pattern->same, low = batch->pattern->low;
  const bool gathers = may_gather(batch, address_bytes, type);
  const uintptr_t bias = batch->bias;
  const unsigned lane_bytes = type == RN_B64 ? 8 : 4;
  RN_EACH_BIT (warp, batch->threads->warps) {
    for (unsigned side = 0; side < 2; side++) {
      const char *addresses =
          (const char *)rn_warp_data(&source, warp, address_bytes) + side * HALF * address_bytes;
      unsigned half = 2 * warp + side;
      char *lanes = result + half * HALF * lane_bytes;
      uintptr_t start = bias + lane_of(addresses, 0, address_bytes);
      if (ascending >> half & 1)
        load_run(lanes, start, 1, type);
      else if (same >> half & 1)
        load_run(lanes, start, 0, type);
      else if (descending >> half & 1)
        load_run(lanes, start, -1, type);
      else if (gathers)
        gather32(lanes, bias + low, addresses, low, batch->readable->lanes[warp] >> side * HALF);
      else
        load_scattered(lanes, addresses, batch->readable->lanes[warp] >> side * HALF & WHOLE_HALF,
                       bias + half * HALF * batch->thread_stride, batch->thread_stride,
                       address_bytes, type);
    }
  }
}

LOOP void load_as(const rn_access_batch *batch, char *result, unsigned address_bytes,
                  rn_type type) {
  switch (usable_shape(batch, type)) {
  case RN_ONE_RUN: load_one_run(batch, result, type); break;
  case RN_ASCENDING: load_halves(batch, result, 1, address_bytes, type); break;
  case RN_ALL_SAME: load_halves(batch, result, 0, address_bytes, type); break;
  default: load_mixed(batch, result, address_bytes, type);
  }
}

LOOP void store_one_run(const rn_access_batch *batch, const rn_register *from, unsigned size) {
  const rn_register values = {.data = from->data, .varying = from->varying};
  blend_as((char *)(batch->bias + batch->pattern->origin), values, batch->threads, size);
}

LOOP void store_as(const rn_access_batch *batch, const rn_register *from, unsigned address_bytes,
                   rn_type type) {
  if (bytes_of(type) >= 4 && usable_shape(batch, type) == RN_ONE_RUN) {
    store_one_run(batch, from, bytes_of(type));
    return;
  }
  const bool scatters = may_gather(batch, address_bytes, type);
  const uint64_t low = batch->pattern->low;
  const rn_register target = {.data = batch->addresses->data, .varying = batch->addresses->varying};
  const rn_register values = {.data = from->data, .varying = from->varying};
  const uint64_t ascending = usable_runs(batch, batch->pattern->ascending, type);
  const uintptr_t bias = batch->bias, stride = batch->thread_stride;
  const rn_mask *threads = batch->threads;
  const unsigned lane_bytes = type == RN_B64 ? 8 : 4;
  RN_EACH_BIT (warp, threads->warps) {
    const char *addresses = rn_warp_data(&target, warp, address_bytes);
    const char *lanes = rn_warp_data(&values, warp, lane_bytes);
    uint32_t rest = threads->lanes[warp];
    for (unsigned side = 0; side < 2; side++) {
      uint32_t bits = rest >> side * HALF & WHOLE_HALF;
      const char *half = lanes + side * HALF * lane_bytes;
      if (ascending >> (2 * warp + side) & 1 && (bytes_of(type) >= 4 || bits == WHOLE_HALF))
        store_run(bias + lane_of(addresses, side * HALF, address_bytes), half, bits, type);
      else if (scatters)
        scatter32(bias + low, addresses + side * HALF * 4, low, half, bits);
      else
        continue;
      rest &= ~(WHOLE_HALF << side * HALF);
    }
    RN_EACH_BIT (i, rest)
      store_lane(bias + (warp * RN_LANES + i) * stride + lane_of(addresses, i, address_bytes), 0,
                 lanes, i, type);
  }
}

/* Each thread has `count` elements in a row, and the threads' rows follow one another. */
LOOP void move_rows_as(const rn_access_batch *batch, const rn_register *parts, unsigned count,
                       unsigned bytes, bool stores) {
  RN_EACH_BIT (warp, batch->threads->warps) {
    const rn_register *addresses = batch->addresses;
    const unsigned address_bytes = addresses->wide ? 8 : 4;
    const rn_type type = bytes == 8 ? RN_B64 : RN_B32;
    for (unsigned side = 0; side < RN_LANES; side += HALF) {
      uintptr_t rows =
          batch->bias + lane_of(rn_warp_data(addresses, warp, address_bytes), side, address_bytes);
      char *lanes[RN_MAX_ROW];
      for (unsigned k = 0; k < count; k++)
        lanes[k] = (char *)rn_warp_data(&parts[k], warp, bytes) + side * bytes;
      RN_VECTOR_LOOP
      _Pragma("GCC unroll 1") for (size_t i = 0; i < HALF; i++) {
        _Pragma("GCC unroll 4") for (size_t k = 0; k < count; k++) {
          if (stores)
            store_lane(rows, (ptrdiff_t)(i * count + k), lanes[k], i, type);
          else
            load_lane(lanes[k], i, rows, (ptrdiff_t)(i * count + k), type);
        }
      }
    }
  }
}

LOOP void move_rows(const rn_access_batch *batch, const rn_register *parts, unsigned count,
                    bool stores) {
  if (batch->type == RN_B64)
    move_rows_as(batch, parts, 2, 8, stores);
  else if (count == 2)
    move_rows_as(batch, parts, 2, 4, stores);
  else
    move_rows_as(batch, parts, 4, 4, stores);
}

TARGET static void load_rows(const rn_access_batch *batch, const rn_register *parts,
                             unsigned count) {
  move_rows(batch, parts, count, false);
}

TARGET static void store_rows(const rn_access_batch *batch, const rn_register *parts,
                              unsigned count) {
  move_rows(batch, parts, count, true);
}

#define AS(function, lanes, type)                                                                  \
  (batch->addresses->wide ? function(batch, lanes, 8, type) : function(batch, lanes, 4, type))

/* These two are functions of their own so that a single run need not set up their registers. */
TARGET __attribute__((noinline)) static void load_any_words(const rn_access_batch *batch,
                                                            char *lanes) {
  AS(load_as, lanes, RN_B32);
}

TARGET __attribute__((noinline)) static void store_any_words(const rn_access_batch *batch,
                                                             const rn_register *values) {
  AS(store_as, values, RN_B32);
}

TARGET static void load_words(const rn_access_batch *batch, char *lanes) {
  if (usable_shape(batch, RN_B32) == RN_ONE_RUN)
    load_one_run(batch, lanes, RN_B32);
  else
    load_any_words(batch, lanes);
}

TARGET static void store_words(const rn_access_batch *batch, const rn_register *values) {
  if (usable_shape(batch, RN_B32) == RN_ONE_RUN)
    store_one_run(batch, values, 4);
  else
    store_any_words(batch, values);
}

TARGET static void load(const rn_access_batch *batch, char *lanes) {
  switch (batch->type) {
  case RN_U8: AS(load_as, lanes, RN_U8); break;
  case RN_S8: AS(load_as, lanes, RN_S8); break;
  case RN_U16: AS(load_as, lanes, RN_U16); break;
  case RN_S16: AS(load_as, lanes, RN_S16); break;
  case RN_B32: load_any_words(batch, lanes); break;
  default: AS(load_as, lanes, RN_B64);
  }
}

TARGET static void store(const rn_access_batch *batch, const rn_register *values) {
  switch (bytes_of(batch->type)) {
  case 1: AS(store_as, values, RN_U8); break;
  case 2: AS(store_as, values, RN_U16); break;
  case 4: store_any_words(batch, values); break;
  default: AS(store_as, values, RN_B64);
  }
}

#define VECTORS                                                                                    \
  {                                                                                                \
    split, ballot, blend, find_pattern, load, store, load_words, store_words, load_rows,           \
        store_rows, permute                                                                        \
  }
