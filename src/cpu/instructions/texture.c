/* tex, tld4, and the queries txq and suq. cpu/texture does the sampling. */
#include "cpu/instructions/binding.h"
#include "cpu/instructions/half.h"
#include "cpu/texture/filter.h"

/* A fetch's `mode` is its geometry and these. Its `offset` is the channel that it gathers. */
enum {
  INDEXED = 1 << 4,
  GATHERS = 1 << 5,
  HAS_OFFSET = 1 << 6,
  HAS_LEVEL = 1 << 7,
  HAS_GRADIENTS = 1 << 8,
};

/* The sources after the coordinates. An op has only as many as it needs. */
enum { IN_OFFSET = RN_IN_REST, IN_LEVEL = IN_OFFSET + 3, MOST_SOURCES = IN_LEVEL + 6 };

static int32_t level_of(const rn_binding *bound, const rn_fetch *fetch) {
  const uint64_t *in = bound->step.in + IN_LEVEL;
  uint32_t mode = bound->step.op->mode;
  if (mode & HAS_LEVEL && mode & INDEXED)
    return (int32_t)RN_MIN(*in, RN_MOST_LEVELS) * RN_FIXED_ONE;
  if (mode & HAS_LEVEL) return rn_level_from_float(&bound->texture, rn_as_f32((u32)*in));
  if (!(mode & HAS_GRADIENTS) || mode & INDEXED) return 0;
  float gradients[6];
  for (int i = 0; i < 6; i++)
    gradients[i] = rn_as_f32((u32)in[i]);
  return rn_level_from_gradients(&bound->texture, fetch, gradients);
}

static void find_footprint(const rn_binding *bound, rn_footprint *taps) {
  const uint64_t *in = bound->step.in;
  uint32_t mode = bound->step.op->mode;
  rn_fetch fetch = {.at = {(u32)in[RN_IN_X], (u32)in[RN_IN_Y], (u32)in[RN_IN_Z]},
                    .layer = (u32)in[RN_IN_LAYER],
                    .rank = mode & RN_RANK_BITS,
                    .layered = mode & RN_LAYERED,
                    .cube = mode & RN_CUBE,
                    .clamps = mode & HAS_LEVEL};
  for (int axis = 0; axis < 3 && mode & HAS_OFFSET; axis++)
    fetch.offset[axis] = (int32_t)((u32)in[IN_OFFSET + axis] << 28) >> 28;
  fetch.level = level_of(bound, &fetch);
  if (mode & GATHERS)
    rn_gather_footprint(&bound->texture, &fetch, taps);
  else if (mode & INDEXED)
    rn_index_footprint(&bound->texture, &fetch, taps);
  else
    rn_sample_footprint(&bound->texture, &fetch, taps);
}

static bool fetch_one(rn_binding *bound) {
  static const unsigned char zeros[RN_LARGEST_TEXEL];
  const rn_op *op = bound->step.op;
  rn_texel_format format = bound->texture.format;
  rn_footprint taps;
  const void *texels[RN_MOST_TAPS];
  if (op->mode & HAS_GRADIENTS && bound->texture.anisotropic) {
    rn_fault(bound->step.block,
             (rn_fault_info){REIN_ERROR_NOT_SUPPORTED, .op = op, .thread = bound->step.thread},
             "the CPU device has no anisotropic filtering; set maxAnisotropy to 1");
    return false;
  }
  find_footprint(bound, &taps);
  for (unsigned i = 0; i < taps.count; i++) {
    uint64_t address = taps.used >> i & 1 ? taps.addresses[i] : RN_ZERO_TEXEL;
    texels[i] = address == RN_BORDER_TEXEL ? bound->texture.border
                : address == RN_ZERO_TEXEL
                    ? zeros
                    : rn_resolve_texel(bound, RN_READS, address, rn_texel_bytes(format));
    if (!texels[i]) return false;
  }
  uint32_t result[4];
  if (op->mode & GATHERS)
    rn_gather(format, &taps, texels, (unsigned)op->offset, result);
  else
    rn_filter(format, &taps, texels, result);
  for (int i = 0; i < 4; i++)
    bound->step.out[i] = result[i];
  return true;
}

RN_INLINE void read_texels(rn_texel_format format, const uint64_t addresses[], uint32_t lanes,
                           uint32_t *const results[4]) {
  for (unsigned channel = 0; channel < 4; channel++)
    RN_EACH_BIT (lane, lanes)
      results[channel][lane] = rn_read_channel(format, (const void *)addresses[lane], channel);
}

static uint32_t fetch_inner(rn_binding *bound, unsigned warp, uint32_t lanes) {
  const rn_op *op = bound->step.op;
  const rn_register *registers = bound->step.block->registers;
  const rn_texel_format format = bound->texture.format;
  const uint32_t *at[3];
  uint32_t *results[4];
  uint64_t addresses[RN_FETCH_BATCH];
  for (int axis = 0; axis < 3; axis++)
    at[axis] = rn_warp_data(&registers[rn_sources(op)[RN_IN_X + axis]], warp, 4);
  const rn_fetch form = {.rank = op->mode & RN_RANK_BITS};
  lanes &= rn_inner_texels(&bound->texture, &form, op->mode & INDEXED, at, addresses);
  RN_EACH_BIT (lane, lanes)
    if (!rn_is_bound_memory(bound, addresses[lane], rn_texel_bytes(format))) return 0;
  for (int i = 0; i < 4; i++)
    results[i] = (uint32_t *)registers[op->values[i]].storage + (size_t)warp * RN_LANES;
  RN_SPECIALIZE(read_texels, format, addresses, lanes, results);
  return lanes;
}

static const rn_op *op_fetch(rn_block *block, const rn_op *op) {
  bool is_plain = !(op->mode & ~(uint32_t)(RN_RANK_BITS | INDEXED));
  return rn_run_bound(block, op, (rn_bound_work){false, fetch_one, is_plain ? fetch_inner : NULL});
}

RN_RARE2(to_halves, u32, f32, f32, rn_f16_from_f32(a) | rn_f16_from_f32(b) << 16)

/* Every texel is resident, so the optional predicate is true. */
static void write_results(rn_decoder *d, rn_type type, const rn_value results[4]) {
  const rn_ptx_operand *operand = rn_operand(d, 0);
  if (operand->kind == RN_OPERAND_PAIR) {
    rn_write(d, &operand->items[1], RN_PRED, rn_literal(d, RN_PRED, 1));
    operand = operand->items;
  }
  size_t count = type == RN_F16X2 ? 2 : 4;
  const rn_ptx_operand *items = rn_items(d, operand, (uint32_t)count);
  for (size_t i = 0; i < count; i++)
    rn_write(d, &items[i], type,
             type == RN_F16X2 ? RN_APPLY(d, &to_halves, 0, results[2 * i], results[2 * i + 1])
             : type == RN_F16 ? RN_APPLY(d, &to_halves, 0, results[i])
                              : results[i]);
}

/* The other operand that may come last is a float, for a depth comparison. */
static bool is_offset(const rn_ptx_operand *operand) {
  return operand->kind == RN_OPERAND_VECTOR || operand->type == RN_S32 || operand->type == RN_S64;
}

/* Reads what follows the coordinates, adds to `*mode`, and gives the number of sources. */
static unsigned read_options(rn_decoder *d, uint32_t *mode, rn_type coordinate, rn_value *sources) {
  unsigned rank = *mode & RN_RANK_BITS, next = 2;
  if (*mode & HAS_LEVEL) sources[IN_LEVEL] = rn_in(d, next++, coordinate);
  for (size_t i = 0; i < 2 && *mode & HAS_GRADIENTS; i++)
    rn_read_tuple(d, rn_operand(d, next++), rank, RN_F32, sources + IN_LEVEL + 3 * i);
  if (next < rn_operand_count(d) && is_offset(rn_operand(d, next))) {
    rn_read_tuple(d, rn_operand(d, next++), rank, RN_S32, sources + IN_OFFSET);
    *mode |= HAS_OFFSET;
  }
  if (next < rn_operand_count(d)) {
    rn_in(d, next, RN_F32);
    rn_unsupported(d, "a depth comparison");
  }
  if (*mode & HAS_GRADIENTS) return MOST_SOURCES;
  return *mode & (HAS_LEVEL | HAS_OFFSET) ? IN_LEVEL + 1 : RN_IN_REST;
}

static bool decode_fetch(rn_decoder *d, uint32_t mode, int channel) {
  int geometry = rn_take_geometry(d);
  unsigned vector = rn_take_vector(d);
  rn_type type = rn_take_type(d), coordinate = rn_take_type(d);
  bool is_half = type == RN_F16 || type == RN_F16X2, is_indexed = coordinate == RN_S32;
  if (geometry == RN_ABSENT || vector != (type == RN_F16X2 ? 2 : 4) ||
      !(is_half || type == RN_U32 || type == RN_S32 || type == RN_F32) ||
      !(coordinate == RN_F32 || (is_indexed && !(geometry & RN_CUBE) && !(mode & GATHERS))))
    return false;
  mode |= (uint32_t)geometry | (is_indexed ? INDEXED : 0);
  rn_value values[4 + MOST_SOURCES] = {0};
  rn_read_object(d, 1, geometry, coordinate, values + 4);
  unsigned count = 4 + read_options(d, &mode, coordinate, values + 4);
  for (int i = 0; i < 4; i++)
    values[i] = rn_fresh(d, RN_B32);
  rn_emit(d, (rn_op){.run = op_fetch,
                     .values = values,
                     .results = 4,
                     .count = (uint8_t)count,
                     .mode = mode,
                     .offset = channel});
  write_results(d, type, values);
  return true;
}

static bool decode_tex(rn_decoder *d) {
  int mode = RN_TAKE_CHOICE_OR(d, 0, {"base", 0}, {"level", HAS_LEVEL}, {"grad", HAS_GRADIENTS});
  return decode_fetch(d, (uint32_t)mode, 0);
}

static bool decode_tld4(rn_decoder *d) {
  int channel = RN_TAKE_CHOICE(d, {"r", 0}, {"g", 1}, {"b", 2}, {"a", 3});
  return channel != RN_ABSENT && decode_fetch(d, GATHERS, channel);
}

/* Layers follow the last axis, and a missing axis has the size 0. A texture of a row has a height
 * of 1 though, and a surface counts faces as layers. */
static bool query_one(rn_binding *bound) {
  const rn_cpu_texture *texture = &bound->texture;
  uint32_t index = (uint32_t)RN_MIN(bound->step.in[RN_IN_X], texture->level_count - 1);
  rn_texture_level level = rn_level_of(texture, index);
  uint32_t faces = texture->cube && !texture->is_surface ? RN_CUBE_FACES : 1;
  uint32_t answers[3] = {0, texture->in_array && !texture->is_surface, 0};
  memcpy(answers, level.size, texture->rank * sizeof *answers);
  if (texture->layered || (texture->cube && texture->is_surface))
    answers[texture->rank] = level.size[2] / faces;
  bound->step.out[0] = index == bound->step.in[RN_IN_X] ? answers[bound->step.op->mode] : 0;
  return true;
}

static const rn_op *op_query(rn_block *block, const rn_op *op) {
  return rn_run_bound(block, op, (rn_bound_work){op->offset, query_one, NULL});
}

static bool decode_query(rn_decoder *d) {
  bool surface = rn_is(d, "suq"), has_level = !surface && rn_take(d, "level");
  int asked = RN_TAKE_CHOICE(d, {"width", 0}, {"height", 1}, {"depth", 2});
  if (asked == RN_ABSENT || rn_take_type(d) != RN_B32) return false;
  rn_value handle = 0, result = rn_fresh(d, RN_B32);
  rn_read_object(d, 1, 0, RN_NO_TYPE, &handle);
  rn_value level = has_level ? rn_in(d, 2, RN_S32) : 0;
  rn_emit(d, (rn_op){.run = op_query,
                     RN_VALUES(result, handle, level),
                     .results = 1,
                     .mode = (uint32_t)asked,
                     .offset = surface});
  rn_out(d, 0, RN_B32, result);
  return true;
}

static const rn_instruction instructions[] = {
    {"tex", decode_tex, "objects; not multisampled, and no depth comparison"},
    {"tld4", decode_tld4, "objects; not multisampled, and no depth comparison"},
    {"txq", decode_query, ".width, .height and .depth"},
    {"suq", decode_query, ".width, .height and .depth"},
};
RN_FAMILY(rn_texture_family, "[Textures](textures.md)", instructions);
