/* The part of vector_loops.h that finds how a register's addresses lie. */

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

static const uint32_t lane_bits[HALF] = {1,   2,   4,    8,    16,   32,   64,    128,
                                         256, 512, 1024, 2048, 4096, 8192, 16384, 32768};

/* Takes in the warps whose addresses neither ascend, descend nor are all the same. */
#define INCLUDE_SCATTERED(name, T)                                                                 \
  LOOP void name(const rn_register *r, const rn_mask *threads, uint32_t warps, T first,            \
                 rn_pattern *p) {                                                                  \
    T lows[HALF], highs[HALF], differing[HALF];                                                    \
    for (unsigned i = 0; i < HALF; i++)                                                            \
      lows[i] = highs[i] = first, differing[i] = 0;                                                \
    RN_EACH_BIT (warp, warps) {                                                                    \
      const T *given = rn_warp_data(r, warp, sizeof(T));                                           \
      const uint32_t bits = threads->lanes[warp];                                                  \
      RN_VECTOR_LOOP                                                                               \
      for (unsigned i = 0; i < HALF; i++) {                                                        \
        const T one = given[i], other = given[HALF + i];                                           \
        const T a = bits & lane_bits[i] ? one : first;                                             \
        const T b = bits >> HALF & lane_bits[i] ? other : first;                                   \
        lows[i] = RN_MIN(lows[i], RN_MIN(a, b));                                                   \
        highs[i] = RN_MAX(highs[i], RN_MAX(a, b));                                                 \
        differing[i] |= (a ^ first) | (b ^ first);                                                 \
      }                                                                                            \
    }                                                                                              \
    T low = first, high = first, any = 0;                                                          \
    _Pragma("GCC unroll 1") for (unsigned i = 0; i < HALF; i++) {                                  \
      low = RN_MIN(low, lows[i]);                                                                  \
      high = RN_MAX(high, highs[i]);                                                               \
      any |= differing[i];                                                                         \
    }                                                                                              \
    include_span(p, low, high, (uint32_t)any);                                                     \
  }
INCLUDE_SCATTERED(include_scattered_32, uint32_t)
INCLUDE_SCATTERED(include_scattered_64, uint64_t)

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
  p->shape = sign > 0 ? RN_ONE_RUN : RN_MIXED;
  p->origin = start - first * p->step;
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
  const uint64_t length = (HALF - 1) * step;
  uint32_t scattered = 0;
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
        scattered |= bits ? 1U << warp : 0;
        continue;
      }
      include_span(&p, RN_MIN(start, end), RN_MAX(start, end), (uint32_t)(start ^ first));
    }
    /* A whole first warp with no run in it shows that looking for more is not worth while. */
    if (warp == first_warp && threads->lanes[warp] == RN_ALL_LANES &&
        !(p.ascending | p.same | p.descending)) {
      scattered = threads->warps;
      break;
    }
  }
  if (scattered && bytes == 8) include_scattered_64(r, threads, scattered, first, &p);
  if (scattered && bytes == 4) include_scattered_32(r, threads, scattered, (uint32_t)first, &p);
  const uint64_t whole = p.ascending | p.same | p.descending;
  if (!scattered && (unsigned)__builtin_popcountll(whole) == 2 * rn_bit_count(threads->warps))
    p.shape = whole == p.ascending ? RN_ASCENDING : whole == p.same ? RN_ALL_SAME : RN_MIXED;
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
