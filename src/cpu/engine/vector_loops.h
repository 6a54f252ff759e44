/* The body of each vectors_*.c, which first defines TARGET, VECTOR_BYTES, and these:
 *   any_bit(vector)            whether any bit is set
 *   true_lanes(predicates)     a warp's predicates as bits
 *   put32(to, from, bits)      copies those of 16 lanes, and touches no other; put64 likewise
 *   permute_warp(to, from, sources)
 */
#include <string.h>

#define HALF 16 /* lanes; rows of 16 threads are common, so patterns are kept by half warp */
#define WHOLE_HALF 0xffffU
#define LOOP TARGET RN_INLINE

typedef uint32_t vector32 __attribute__((vector_size(VECTOR_BYTES), aligned(4)));
typedef uint64_t vector64 __attribute__((vector_size(VECTOR_BYTES), aligned(8)));

TARGET static void split(const rn_register *predicate, const rn_mask *threads, rn_mask *holds,
                         rn_mask *fails) {
  const rn_register source = *predicate;
  uint32_t holding = 0, failing = 0;
  memset(holds->lanes, 0, sizeof holds->lanes);
  memset(fails->lanes, 0, sizeof fails->lanes);
  RN_EACH_BIT (warp, threads->warps) {
    uint32_t lanes = threads->lanes[warp], yes = lanes & true_lanes(rn_warp_data(&source, warp, 4));
    holds->lanes[warp] = yes;
    fails->lanes[warp] = lanes ^ yes;
    holding |= (uint32_t)(yes != 0) << warp;
    failing |= (uint32_t)(yes != lanes) << warp;
  }
  holds->warps = holding;
  fails->warps = failing;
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
                           char *result) {
  const rn_register from = registers[op->values[1]], sources = registers[op->values[2]];
  RN_EACH_BIT (warp, threads->warps)
    permute_warp((uint32_t *)result + warp * RN_LANES, rn_warp_data(&from, warp, 4),
                 rn_warp_data(&sources, warp, 4));
}

LOOP uint64_t lane_of(const char *lanes, size_t lane, unsigned bytes) {
  return bytes == 8 ? ((const uint64_t *)lanes)[lane] : ((const uint32_t *)lanes)[lane];
}

/* Whether each of 16 addresses is the first plus `sign` times its entry in `ramp`. */
LOOP bool follows(const char *addresses, const char *ramp, int sign, unsigned bytes) {
  uint64_t first = lane_of(addresses, 0, bytes);
  vector64 wrong = {0};
  for (unsigned at = 0; at < HALF * bytes; at += VECTOR_BYTES) {
    vector64 have = *(const vector64 *)(addresses + at), rise = *(const vector64 *)(ramp + at);
    if (bytes == 8)
      wrong |= have ^ (first + (uint64_t)sign * rise);
    else
      wrong |= have ^ (vector64)((uint32_t)first + (uint32_t)sign * (vector32)rise);
  }
  return !any_bit(wrong);
}

LOOP void include_span(rn_pattern *p, uint64_t low, uint64_t high, uint32_t differing) {
  p->low = RN_MIN(p->low, low);
  p->high = RN_MAX(p->high, high);
  p->spread |= differing;
}

/* Takes in the half warps that have no shape. */
LOOP void survey_scattered(const rn_register *r, const rn_mask *threads, uint64_t halves,
                           uint64_t first, rn_pattern *p, unsigned bytes) {
  uint64_t low64[HALF], high64[HALF];
  uint32_t low32[HALF], high32[HALF], spread[HALF];
  for (unsigned i = 0; i < HALF; i++) {
    low64[i] = high64[i] = first;
    low32[i] = high32[i] = (uint32_t)first;
    spread[i] = 0;
  }
  for (; halves; halves &= halves - 1) {
    unsigned half = (unsigned)__builtin_ctzll(halves);
    uint32_t bits = threads->lanes[half / 2] >> half % 2 * HALF & WHOLE_HALF;
    const char *addresses =
        (const char *)rn_warp_data(r, half / 2, bytes) + half % 2 * HALF * bytes;
    RN_VECTOR_LOOP
    for (unsigned i = 0; i < HALF; i++) {
      static const uint32_t bit[HALF] = {1,   2,   4,    8,    16,   32,   64,    128,
                                         256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
      if (bytes == 8) {
        uint64_t given = ((const uint64_t *)addresses)[i], address = bits & bit[i] ? given : first;
        low64[i] = RN_MIN(low64[i], address);
        high64[i] = RN_MAX(high64[i], address);
        spread[i] |= (uint32_t)(address ^ first);
      } else {
        uint32_t given = ((const uint32_t *)addresses)[i];
        uint32_t address = bits & bit[i] ? given : (uint32_t)first;
        low32[i] = RN_MIN(low32[i], address);
        high32[i] = RN_MAX(high32[i], address);
        spread[i] |= address ^ (uint32_t)first;
      }
    }
  }
  for (unsigned i = 0; i < HALF; i++)
    include_span(p, bytes == 8 ? low64[i] : low32[i], bytes == 8 ? high64[i] : high32[i],
                 spread[i]);
}

LOOP void survey_as(const rn_register r, const rn_mask *threads, uint32_t step, rn_pattern *pattern,
                    unsigned bytes) {
  uint64_t ramp64[HALF];
  uint32_t ramp32[HALF];
  for (uint32_t i = 0; i < HALF; i++)
    ramp64[i] = ramp32[i] = i * step;
  const char *ramp = bytes == 8 ? (const char *)ramp64 : (const char *)ramp32;
  unsigned first_warp = rn_lowest_bit(threads->warps);
  uint64_t first = lane_of(rn_warp_data(&r, first_warp, bytes),
                           rn_lowest_bit(threads->lanes[first_warp]), bytes);
  uint64_t scattered = 0;
  rn_pattern p = {.low = first, .high = first, .step = step};
  RN_EACH_BIT (warp, threads->warps) {
    for (unsigned side = 0; side < 2; side++) {
      const char *addresses = (const char *)rn_warp_data(&r, warp, bytes) + side * HALF * bytes;
      uint32_t bits = threads->lanes[warp] >> side * HALF & WHOLE_HALF;
      uint64_t half = (uint64_t)1 << (2 * warp + side);
      uint64_t start = lane_of(addresses, 0, bytes), end = lane_of(addresses, HALF - 1, bytes);
      bool whole = bits == WHOLE_HALF;
      if (whole && start < end && follows(addresses, ramp, 1, bytes)) {
        p.ascending |= half;
        include_span(&p, start, end, (uint32_t)(start ^ first));
      } else if (whole && start == end && follows(addresses, ramp, 0, bytes)) {
        p.same |= half;
        include_span(&p, start, end, (uint32_t)(start ^ first));
      } else if (whole && start > end && follows(addresses, ramp, -1, bytes)) {
        p.descending |= half;
        include_span(&p, end, start, (uint32_t)(start ^ first));
      } else if (bits) {
        scattered |= half;
      }
    }
  }
  if (scattered) survey_scattered(&r, threads, scattered, first, &p, bytes);
  *pattern = p;
}

TARGET static void survey(const rn_register *addresses, const rn_mask *threads, uint32_t step,
                          rn_pattern *pattern) {
  if (addresses->wide)
    survey_as(*addresses, threads, step, pattern, 8);
  else
    survey_as(*addresses, threads, step, pattern, 4);
}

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

/* Shapes help only where neighbouring threads' elements are neighbours in memory. */
LOOP rn_pattern usable_shapes(const rn_transfer *t, rn_type type) {
  rn_pattern shapes = *t->pattern;
  if (t->thread_stride) shapes.same = 0;
  if (t->thread_stride || shapes.step != bytes_of(type)) shapes.ascending = shapes.descending = 0;
  return shapes;
}

LOOP void load_as(const rn_transfer *transfer, char *result, unsigned address_bytes, rn_type type) {
  const rn_transfer t = *transfer;
  const rn_register source = *t.addresses;
  const rn_pattern shapes = usable_shapes(&t, type);
  const unsigned lane_bytes = type == RN_B64 ? 8 : 4;
  RN_EACH_BIT (warp, t.threads->warps) {
    for (unsigned side = 0; side < 2; side++) {
      const char *addresses =
          (const char *)rn_warp_data(&source, warp, address_bytes) + side * HALF * address_bytes;
      unsigned half = 2 * warp + side;
      char *lanes = result + half * HALF * lane_bytes;
      uintptr_t start = t.bias + lane_of(addresses, 0, address_bytes);
      if (shapes.ascending >> half & 1) {
        load_run(lanes, start, 1, type);
      } else if (shapes.same >> half & 1) {
        load_run(lanes, start, 0, type);
      } else if (shapes.descending >> half & 1) {
        load_run(lanes, start, -1, type);
      } else {
        uintptr_t bias = t.bias + half * HALF * t.thread_stride;
        RN_EACH_BIT (i, t.threads->lanes[warp] >> side * HALF & WHOLE_HALF)
          load_lane(lanes, i, bias + i * t.thread_stride + lane_of(addresses, i, address_bytes), 0,
                    type);
      }
    }
  }
}

LOOP void store_as(const rn_transfer *transfer, const rn_register values, unsigned address_bytes,
                   rn_type type) {
  const rn_transfer t = *transfer;
  const rn_register target = *t.addresses;
  const uint64_t ascending = usable_shapes(&t, type).ascending;
  const unsigned lane_bytes = type == RN_B64 ? 8 : 4;
  RN_EACH_BIT (warp, t.threads->warps) {
    for (unsigned side = 0; side < 2; side++) {
      const char *addresses =
          (const char *)rn_warp_data(&target, warp, address_bytes) + side * HALF * address_bytes;
      const char *lanes =
          (const char *)rn_warp_data(&values, warp, lane_bytes) + side * HALF * lane_bytes;
      unsigned half = 2 * warp + side;
      uint32_t bits = t.threads->lanes[warp] >> side * HALF & WHOLE_HALF;
      uintptr_t start = t.bias + lane_of(addresses, 0, address_bytes);
      if (ascending >> half & 1 && bits == WHOLE_HALF) {
        RN_VECTOR_LOOP
        _Pragma("GCC unroll 1") for (unsigned i = 0; i < HALF; i++)
            store_lane(start, i, lanes, i, type);
      } else if (ascending >> half & 1 && bytes_of(type) >= 4) {
        put((void *)start, lanes, bits, lane_bytes);
      } else {
        uintptr_t bias = t.bias + half * HALF * t.thread_stride;
        RN_EACH_BIT (i, bits)
          store_lane(bias + i * t.thread_stride + lane_of(addresses, i, address_bytes), 0, lanes, i,
                     type);
      }
    }
  }
}

#define AS(function, lanes, type)                                                                  \
  (t->addresses->wide ? function(t, lanes, 8, type) : function(t, lanes, 4, type))

TARGET static void load(const rn_transfer *t, char *lanes) {
  switch (t->type) {
  case RN_U8: AS(load_as, lanes, RN_U8); break;
  case RN_S8: AS(load_as, lanes, RN_S8); break;
  case RN_U16: AS(load_as, lanes, RN_U16); break;
  case RN_S16: AS(load_as, lanes, RN_S16); break;
  case RN_B32: AS(load_as, lanes, RN_B32); break;
  default: AS(load_as, lanes, RN_B64);
  }
}

TARGET static void store(const rn_transfer *t, const rn_register *values) {
  switch (bytes_of(t->type)) {
  case 1: AS(store_as, *values, RN_U8); break;
  case 2: AS(store_as, *values, RN_U16); break;
  case 4: AS(store_as, *values, RN_B32); break;
  default: AS(store_as, *values, RN_B64);
  }
}

#define VECTORS(set)                                                                               \
  { set, split, blend, survey, load, store, permute }
