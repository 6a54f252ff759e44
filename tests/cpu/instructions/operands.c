#include "operands.h"

#include <math.h>
#include <string.h>

#include "base/macros.h"
#include "support/check.h"

#define INTEGER_KINDS(bits, width)                                                                 \
  {"b" #bits, width, bits, INTEGERS, 0}, {"u" #bits, width, bits, INTEGERS, 0}, {                  \
    "s" #bits, width, bits, INTEGERS, 0                                                            \
  }

static const operand_kind all_kinds[] = {
    INTEGER_KINDS(8, 16),
    INTEGER_KINDS(16, 16),
    INTEGER_KINDS(32, 32),
    INTEGER_KINDS(64, 64),
    {"u16x2", 32, 16, INTEGERS, 0},
    {"s16x2", 32, 16, INTEGERS, 0},
    {"f16", 16, 16, FLOATS, 5},
    {"f16x2", 32, 16, FLOATS, 5},
    {"bf16", 16, 16, FLOATS, 8},
    {"bf16x2", 32, 16, FLOATS, 8},
    {"f32", 32, 32, FLOATS, 8},
    {"f64", 64, 64, FLOATS, 11},
    {"me4m3", 32, 8, FACTORS, 4},
    {"me5m2", 32, 8, FACTORS, 5},
    {"mf16", 32, 16, FACTORS, 5},
    {"mbf16", 32, 16, FACTORS, 8},
    {"mtf32", 32, 32, FACTORS, 8},
    {"mf32", 32, 32, FACTORS, 8},
    {"mf64", 64, 64, FACTORS, 11},
    {"pred", 1, 1, NOISE, 0},
    {"noise", 32, 32, NOISE, 0},
    {"count", 32, 32, COUNTS, 0},
    {"lane", 32, 32, LANES, 0},
    {"offset", 32, 32, OFFSETS, 0},
    {"two_of_four", 32, 4, TWO_OF_FOUR, 0},
    {"one_of_two", 32, 4, ONE_OF_TWO, 0},
    {"tile", 64, 64, TILE, 0},
};

const operand_kind *find_operand_kind(const char *name, size_t length) {
  for (size_t i = 0; i < RN_COUNT(all_kinds); i++)
    if (strlen(all_kinds[i].name) == length && memcmp(all_kinds[i].name, name, length) == 0)
      return &all_kinds[i];
  return NULL;
}

enum { EDGES = 24, NO_EDGE = EDGES };

static uint64_t ones(unsigned count) {
  return count < 64 ? ((uint64_t)1 << count) - 1 : UINT64_MAX;
}

/* No expression here draws twice, as C leaves the order open. */
static unsigned below(uint64_t *state, unsigned limit) {
  return (unsigned)(test_random(state) % limit);
}

static int around(uint64_t *state, int middle, int reach) {
  return middle - reach + (int)below(state, 2 * (unsigned)reach + 1);
}

/* Random bits that often end in a run, as ties and carries need. */
static uint64_t bits_with_run(uint64_t *state, unsigned count) {
  uint64_t bits = test_random(state), run = ones(below(state, count + 1));
  const uint64_t choices[] = {bits, bits, bits & ~run, bits & ~run, bits | run, (bits & ~run) | 1};
  return choices[below(state, RN_COUNT(choices))] & ones(count);
}

static uint64_t integer_edge(unsigned bits, unsigned edge) {
  const uint64_t top = ones(bits - 1) + 1, all = UINT64_MAX;
  const uint64_t edges[EDGES] = {
      0,        1,        2,        3,          all,        all - 1,    top,        top - 1,
      top + 1,  0x7f,     0x80,     0xff,       0x100,      0x7fff,     0x8000,     0xffff,
      0x800000, 0xffffff, ~0x7fULL, ~0x7fffULL, 0x7fffffff, 0x80000000, 0xffffffff, 1ULL << 32};
  return edges[edge];
}

static uint64_t random_integer(uint64_t *state, unsigned bits) {
  uint64_t value = bits_with_run(state, bits), small = value >> below(state, bits);
  uint64_t edge = integer_edge(bits, below(state, EDGES)), bytes = 0;
  for (unsigned i = 0; i < bits; i += 8)
    bytes = bytes << 8 | (uint8_t) "\x00\x01\x7f\x80\x81\xfe\xff\x40"[value >> i & 7];
  const uint64_t choices[] = {value, value, value, small, -small, small, edge, bytes};
  return choices[below(state, RN_COUNT(choices))];
}

static unsigned fraction_bits(const operand_kind *kind) {
  return kind->element_bits - 1 - kind->exponent_bits;
}

static int bias_of(const operand_kind *kind) {
  return (1 << (kind->exponent_bits - 1)) - 1;
}

/* An exponent out of range gives a subnormal number, or one of the largest. */
static uint64_t make_float(const operand_kind *kind, int exponent, uint64_t fraction) {
  int field = RN_MAX(RN_MIN(exponent, bias_of(kind)) + bias_of(kind), 0);
  return (uint64_t)field << fraction_bits(kind) | fraction;
}

static uint64_t float_edge(const operand_kind *kind, unsigned edge) {
  const uint64_t unit = ones(fraction_bits(kind)) + 1, sign = ones(kind->element_bits - 1) + 1;
  const uint64_t one = make_float(kind, 0, 0), infinity = sign - unit;
  const uint64_t edges[EDGES] = {0,
                                 sign,
                                 1,
                                 sign | (unit - 1),
                                 unit,
                                 sign | unit,
                                 unit + 1,
                                 2 * unit - 1,
                                 one,
                                 sign | one,
                                 one - 1,
                                 one + 1,
                                 one - 2,
                                 one - unit,
                                 one + unit,
                                 one + unit / 2,
                                 infinity - 1,
                                 sign | (infinity - 1),
                                 infinity - 2 * unit,
                                 infinity,
                                 sign | infinity,
                                 infinity | unit / 2 | 1,
                                 sign | infinity | 2,
                                 sign - 1};
  return edges[edge];
}

static uint64_t random_sign(uint64_t *state, const operand_kind *kind) {
  return (test_random(state) & 1) << (kind->element_bits - 1);
}

/* Often near where some integer or narrower float runs out. */
static uint64_t random_float(uint64_t *state, const operand_kind *kind) {
  const int bias = bias_of(kind);
  const int limits[] = {7, 8, 15, 16, 23, 31, 32, 52, 63, 64, 127, -7, -9, -15, -25, -127, -149};
  if (!below(state, 16)) return float_edge(kind, below(state, EDGES));
  int limit = limits[below(state, RN_COUNT(limits))] % (bias + 1);
  const int middles[] = {0, 0, 0, 0, limit, limit, limit, -bias, bias, -bias / 2};
  const int reaches[] = {2, 4, 12, bias, 1, 1, 2, 2, 2, 2};
  unsigned choice = below(state, RN_COUNT(middles));
  int exponent = around(state, middles[choice], reaches[choice]);
  uint64_t sign = random_sign(state, kind);
  return sign | make_float(kind, exponent, bits_with_run(state, fraction_bits(kind)));
}

/* Each warp multiplies matrices of one style. */
static uint64_t random_factor(uint64_t *state, const operand_kind *kind, unsigned warp) {
  enum { CLOSE, SPREAD, SPARSE, MOSTLY_ZERO, TINY, VAST, WITH_EDGES, MIXED, STYLES };
  const unsigned style = warp % STYLES;
  /* The product of two such factors is at the limit of an f32 or f64 sum. */
  const bool squared = kind->exponent_bits >= 8 && strcmp(kind->name, "mf32") != 0;
  const int limit = bias_of(kind) / (squared && (kind->bits < 64 || warp & 8) ? 2 : 1);
  uint64_t sign = random_sign(state, kind);
  if (style == WITH_EDGES && !below(state, 16)) return float_edge(kind, below(state, EDGES));
  if (style == SPARSE && below(state, 2)) return sign;
  if (style == MOSTLY_ZERO && below(state, 8)) return warp & 8 ? sign : 0;
  int middle = style == TINY ? -limit - (int)(warp / 8 * 2) : style == VAST ? limit - 2 : 0;
  if (style == MIXED) middle = below(state, 2) ? -bias_of(kind) : warp & 8 ? 4 : -6;
  int exponent = around(state, middle, style == SPREAD || style == SPARSE ? 6 : 2);
  return sign | make_float(kind, exponent, bits_with_run(state, fraction_bits(kind)));
}

static uint64_t draw_element(uint64_t *state, const operand_kind *kind, unsigned edge,
                             unsigned warp) {
  static const uint32_t counts[EDGES] = {0,  1,  2,  7,  8,  15, 16,  17,  24,  30,  31,  32,
                                         33, 40, 62, 63, 64, 65, 255, 256, 260, 288, ~0U, 1U << 31};
  switch (kind->source) {
  case INTEGERS:
    return edge < EDGES ? integer_edge(kind->element_bits, edge)
                        : random_integer(state, kind->element_bits);
  case FLOATS: return edge < EDGES ? float_edge(kind, edge) : random_float(state, kind);
  case FACTORS: return random_factor(state, kind, warp);
  case COUNTS: return edge < EDGES ? counts[edge] : below(state, warp & 1 ? 32 : 70);
  case LANES: return below(state, 32);
  case OFFSETS: return (uint64_t)around(state, 0, warp & 1 ? 4 : 33);
  case TWO_OF_FOUR: return (uint8_t) "\x4\x8\x9\xc\xd\xe"[below(state, 6)];
  case ONE_OF_TWO: return below(state, 2) ? 0x4 : 0xe;
  default: return test_random(state);
  }
}

static unsigned edge_for(uint64_t *state, size_t operand, size_t count, unsigned sample) {
  if (sample >= (count == 1 ? EDGES : EDGES * EDGES)) return NO_EDGE;
  return operand == 0 ? sample % EDGES : operand == 1 ? sample / EDGES : below(state, 2 * EDGES);
}

void draw_operands(const operand_kind *const *kinds, size_t count, uint64_t seed, column *columns) {
  for (size_t i = 0; i < count; i++)
    for (unsigned sample = 0; sample < SAMPLES; sample++) {
      const operand_kind *kind = kinds[i];
      unsigned edge = edge_for(&seed, i, count, sample);
      uint64_t value = test_random(&seed); /* what lies above the operand must not matter */
      for (unsigned shift = 0; shift < RN_MIN(kind->bits, 64); shift += kind->element_bits) {
        uint64_t mask = ones(kind->element_bits) << shift;
        value ^= (value ^ draw_element(&seed, kind, edge, sample / 32) << shift) & mask;
        if (edge < EDGES) edge = (edge + 7 + (unsigned)i) % EDGES;
      }
      /* Neighbours and opposites, for comparing and cancelling. */
      if (i && edge >= EDGES && kind == kinds[i - 1] && kind->source <= FLOATS && !below(&seed, 8))
        value = columns[i - 1].at[sample] ^ (value & (1 | (ones(kind->bits - 1) + 1)));
      columns[i].at[sample] = value;
    }
}

double float_value(const operand_kind *kind, uint64_t bits, unsigned index) {
  const unsigned width = fraction_bits(kind);
  bits >>= index * kind->element_bits;
  uint64_t fraction = bits & ones(width), field = bits >> width & ones(kind->exponent_bits);
  double size = ldexp((double)(field ? fraction + ones(width) + 1 : fraction),
                      (int)RN_MAX(field, 1) - bias_of(kind) - (int)width);
  if (field == ones(kind->exponent_bits)) size = fraction ? NAN : INFINITY;
  return bits >> (kind->element_bits - 1) & 1 ? -size : size;
}
