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
  const rn_register source = {.data = predicate->data, .varying = predicate->varying};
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
  p->differing |= differing;
}

/* Takes in the half warps whose addresses neither ascend, descend nor are all the same. */
LOOP void include_scattered(const rn_register *r, const rn_mask *threads, uint64_t halves,
                            uint64_t first, rn_pattern *p, unsigned bytes) {
  uint64_t low64[HALF], high64[HALF];
  uint32_t low32[HALF], high32[HALF], differing[HALF];
  for (unsigned i = 0; i < HALF; i++) {
    low64[i] = high64[i] = first;
    low32[i] = high32[i] = (uint32_t)first;
    differing[i] = 0;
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
        differing[i] |= (uint32_t)(address ^ first);
      } else {
        uint32_t given = ((const uint32_t *)addresses)[i];
        uint32_t address = bits & bit[i] ? given : (uint32_t)first;
        low32[i] = RN_MIN(low32[i], address);
        high32[i] = RN_MAX(high32[i], address);
        differing[i] |= address ^ (uint32_t)first;
      }
    }
  }
  for (unsigned i = 0; i < HALF; i++)
    include_span(p, bytes == 8 ? low64[i] : low32[i], bytes == 8 ? high64[i] : high32[i],
                 differing[i]);
}

/* Whether whole warps of addresses run on from `start`, by `sign` times the ramp's step. */
LOOP bool all_follow(const char *addresses, unsigned warps, uint64_t start, const char *ramp,
                     int sign, unsigned bytes) {
  uint64_t advance = (uint64_t)sign * lane_of(ramp, 1, bytes) * (VECTOR_BYTES / bytes);
  vector64 rise = *(const vector64 *)ramp, wrong = {0};
  vector64 wide = start + (uint64_t)sign * rise;
  vector32 narrow = (uint32_t)start + (uint32_t)sign * (vector32)rise;
  for (; warps; warps--) {
    for (unsigned at = 0; at < RN_LANES * bytes; at += VECTOR_BYTES, addresses += VECTOR_BYTES) {
      wrong |= *(const vector64 *)addresses ^ (bytes == 8 ? wide : (vector64)narrow);
      wide += advance;
      narrow += (uint32_t)advance;
    }
  }
  return !any_bit(wrong);
}

/* The commonest case by far: from the first thread to the last, one run up or down. */
LOOP bool find_single_run(const rn_register *r, const rn_mask *threads, const char *ramp,
                          rn_pattern *p, unsigned bytes) {
  unsigned first_warp = rn_lowest_bit(threads->warps), last_warp = rn_highest_bit(threads->warps);
  unsigned first = first_warp * RN_LANES + rn_lowest_bit(threads->lanes[first_warp]);
  unsigned last = last_warp * RN_LANES + rn_highest_bit(threads->lanes[last_warp]);
  if (!r->varying && last_warp) return false;
  uint64_t start = lane_of(r->data, first, bytes), end = lane_of(r->data, last, bytes);
  const char *addresses = r->data + first_warp * RN_LANES * bytes;
  int sign = start <= end ? 1 : -1;
  p->low = RN_MIN(start, end);
  p->high = RN_MAX(start, end);
  if (p->high - p->low != (last - first) * p->step ||
      !all_follow(addresses, last_warp - first_warp + 1, lane_of(addresses, 0, bytes), ramp, sign,
                  bytes))
    return false;
  unsigned from = (first + HALF - 1) / HALF, to = (last + 1) / HALF;
  uint64_t halves = from < to ? UINT64_MAX >> (64 - (to - from)) << from : 0;
  p->ascending = sign > 0 ? halves : 0;
  p->descending = sign > 0 ? 0 : halves;
  p->same = 0;
  p->differing = 0;
  return true;
}

LOOP void find_pattern_as(const rn_register *r, const rn_mask *threads, rn_pattern *pattern,
                          unsigned bytes) {
  const uint32_t step = pattern->step;
  uint64_t ramp64[HALF];
  uint32_t ramp32[HALF];
  for (uint32_t i = 0; i < HALF; i++)
    ramp64[i] = ramp32[i] = i * step;
  const char *ramp = bytes == 8 ? (const char *)ramp64 : (const char *)ramp32;
  if (find_single_run(r, threads, ramp, pattern, bytes)) return;

  unsigned first_warp = rn_lowest_bit(threads->warps);
  uint64_t first =
      lane_of(rn_warp_data(r, first_warp, bytes), rn_lowest_bit(threads->lanes[first_warp]), bytes);
  uint64_t scattered = 0, length = (HALF - 1) * step;
  rn_pattern p = {.low = first, .high = first, .step = step};
  RN_EACH_BIT (warp, threads->warps) {
    for (unsigned side = 0; side < 2; side++) {
      const char *addresses = (const char *)rn_warp_data(r, warp, bytes) + side * HALF * bytes;
      uint32_t bits = threads->lanes[warp] >> side * HALF & WHOLE_HALF;
      uint64_t half = (uint64_t)1 << (2 * warp + side);
      uint64_t start = lane_of(addresses, 0, bytes), end = lane_of(addresses, HALF - 1, bytes);
      bool whole = bits == WHOLE_HALF;
      if (whole && end - start == length && follows(addresses, ramp, 1, bytes)) {
        p.ascending |= half;
      } else if (whole && start == end && follows(addresses, ramp, 0, bytes)) {
        p.same |= half;
      } else if (whole && start - end == length && follows(addresses, ramp, -1, bytes)) {
        p.descending |= half;
      } else {
        scattered |= bits ? half : 0;
        continue;
      }
      include_span(&p, RN_MIN(start, end), RN_MAX(start, end), (uint32_t)(start ^ first));
    }
  }
  if (scattered) include_scattered(r, threads, scattered, first, &p, bytes);
  *pattern = p;
}

TARGET static void find_pattern(const rn_register *addresses, const rn_mask *threads, uint32_t step,
                                rn_pattern *pattern) {
  pattern->step = step;
  if (addresses->wide)
    find_pattern_as(addresses, threads, pattern, 8);
  else
    find_pattern_as(addresses, threads, pattern, 4);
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

LOOP void load_as(const rn_access_batch *batch, char *result, unsigned address_bytes,
                  rn_type type) {
  const rn_register source = {.data = batch->addresses->data, .varying = batch->addresses->varying};
  const uint64_t ascending = usable_runs(batch, batch->pattern->ascending, type);
  const uint64_t descending = usable_runs(batch, batch->pattern->descending, type);
  const uint64_t same = batch->thread_stride ? 0 : batch->pattern->same;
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
      else
        load_scattered(lanes, addresses, batch->readable->lanes[warp] >> side * HALF & WHOLE_HALF,
                       bias + half * HALF * batch->thread_stride, batch->thread_stride,
                       address_bytes, type);
    }
  }
}

LOOP void store_as(const rn_access_batch *batch, const rn_register *from, unsigned address_bytes,
                   rn_type type) {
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
      if (!(ascending >> (2 * warp + side) & 1) || (bytes_of(type) < 4 && bits != WHOLE_HALF))
        continue;
      store_run(bias + lane_of(addresses, side * HALF, address_bytes),
                lanes + side * HALF * lane_bytes, bits, type);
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

TARGET static void load(const rn_access_batch *batch, char *lanes) {
  switch (batch->type) {
  case RN_U8: AS(load_as, lanes, RN_U8); break;
  case RN_S8: AS(load_as, lanes, RN_S8); break;
  case RN_U16: AS(load_as, lanes, RN_U16); break;
  case RN_S16: AS(load_as, lanes, RN_S16); break;
  case RN_B32: AS(load_as, lanes, RN_B32); break;
  default: AS(load_as, lanes, RN_B64);
  }
}

TARGET static void store(const rn_access_batch *batch, const rn_register *values) {
  switch (bytes_of(batch->type)) {
  case 1: AS(store_as, values, RN_U8); break;
  case 2: AS(store_as, values, RN_U16); break;
  case 4: AS(store_as, values, RN_B32); break;
  default: AS(store_as, values, RN_B64);
  }
}

#define VECTORS                                                                                    \
  { split, blend, find_pattern, load, store, load_rows, store_rows, permute }
