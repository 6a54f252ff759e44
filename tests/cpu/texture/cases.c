/* Only integers and exactly rounded operations make a case, and each statement draws at most one
 * random number, so that every compiler and host makes the same cases. */
#include "cpu/texture/cases.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t state;

static uint32_t draw(void) {
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (uint32_t)((state ^ state >> 29) * 0xbf58476d1ce4e5b9U >> 32);
}

static unsigned below(size_t limit) {
  if (!limit) abort();
  return (unsigned)(draw() % limit);
}
#define PICK(items) (items)[below(sizeof(items) / sizeof *(items))]

static unsigned member_of(unsigned set) {
  for (;;) {
    unsigned item = below(16);
    if (set >> item & 1) return item;
  }
}

static float between(int low, int high) {
  return (float)((double)((int64_t)low * 0x100000000 + (int64_t)draw() * (high - low)) * 0x1p-32);
}

static uint32_t bits_of(float x) {
  uint32_t bits;
  memcpy(&bits, &x, sizeof bits);
  return bits;
}

static bool has(const texture_case *self, unsigned option) {
  return self->group->options & option;
}

static const struct {
  const char *name;
  unsigned rank, flags;
} geometries[] = {
    [ROW] = {"1d", 1, 0},
    [PLANE] = {"2d", 2, 0},
    [VOLUME] = {"3d", 3, 0},
    [ROWS] = {"a1d", 1, RN_CU_ARRAY_LAYERED},
    [PLANES] = {"a2d", 2, RN_CU_ARRAY_LAYERED},
    [CUBE] = {"cube", 2, RN_CU_ARRAY_CUBEMAP},
    [CUBES] = {"acube", 2, RN_CU_ARRAY_CUBEMAP | RN_CU_ARRAY_LAYERED},
    [PITCHED] = {"2d", 2, 0},
    [LINEAR] = {"1d", 1, 0},
};

static const struct {
  int code; /* with one channel */
  unsigned bytes;
} formats[] = {
    [U8] = {RN_CU_AD_FORMAT_UNSIGNED_INT8, 1},
    [U16] = {RN_CU_AD_FORMAT_UNSIGNED_INT16, 2},
    [U32] = {RN_CU_AD_FORMAT_UNSIGNED_INT32, 4},
    [S8] = {RN_CU_AD_FORMAT_SIGNED_INT8, 1},
    [S16] = {RN_CU_AD_FORMAT_SIGNED_INT16, 2},
    [S32] = {RN_CU_AD_FORMAT_SIGNED_INT32, 4},
    [F16] = {RN_CU_AD_FORMAT_HALF, 2},
    [F32] = {RN_CU_AD_FORMAT_FLOAT, 4},
    [UNORM8] = {RN_CU_AD_FORMAT_UNORM_INT8X1, 1},
    [UNORM16] = {RN_CU_AD_FORMAT_UNORM_INT16X1, 2},
    [SNORM8] = {RN_CU_AD_FORMAT_SNORM_INT8X1, 1},
    [SNORM16] = {RN_CU_AD_FORMAT_SNORM_INT16X1, 2},
    [PACKED] = {RN_CU_AD_FORMAT_UNORM_INT_101010_2, 1},
};

static bool is_cubic(geometry kind) {
  return kind == CUBE || kind == CUBES;
}

static bool is_surface(const texture_case *self) {
  return self->group->operation >= SURFACE_LOAD;
}

void level_extent(const texture_case *self, unsigned level, size_t extent[3]) {
  extent[0] = self->shape.width >> level;
  extent[1] = self->shape.height >> level;
  extent[2] = self->shape.depth >> (self->geometry == VOLUME ? level : 0);
  for (int axis = 0; axis < 3; axis++)
    extent[axis] += !extent[axis];
}

size_t level_bytes(const texture_case *self, unsigned level) {
  size_t extent[3];
  level_extent(self, level, extent);
  return extent[0] * extent[1] * extent[2] * self->texel_bytes;
}

static size_t some_size(size_t most) {
  if (below(4)) return 1 + below(most);
  size_t size = (size_t)1 << below(16);
  while (size > most)
    size /= 2;
  return size;
}

static void choose_shape(texture_case *self) {
  rn_cu_array_shape *shape = &self->shape;
  unsigned rank = geometries[self->geometry].rank;
  size_t most = rank == 3 ? 12 : 40;
  shape->flags = geometries[self->geometry].flags;
  shape->width = some_size(has(self, LARGE) ? (size_t)4096 << below(6) : most);
  if (has(self, MIPMAPPED)) shape->width += 8;
  if (rank > 1) shape->height = some_size(has(self, LARGE) ? 3 : most);
  if (rank > 2) shape->depth = some_size(most);
  if (shape->flags & RN_CU_ARRAY_LAYERED) shape->depth = some_size(4);
  if (is_cubic(self->geometry)) {
    shape->height = shape->width;
    shape->depth = shape->depth ? 6 * shape->depth : 6;
  }
  if (is_surface(self)) shape->flags |= RN_CU_ARRAY_SURFACE_LDST;
  if (self->group->operation == GATHER && self->geometry == PLANE)
    shape->flags |= RN_CU_ARRAY_TEXTURE_GATHER;
  if (has(self, MIPMAPPED)) self->levels = 2 + below(3);

  unsigned log_channels = below(3);
  if (has(self, CORNER_TEXELS | PLACE_TEXELS | LEVEL_TEXELS) || self->format == PACKED)
    log_channels = 2;
  if (self->group->operation == SURFACE_REDUCE) log_channels = log_channels == 2;
  shape->channels = 1U << log_channels;
  shape->format = formats[self->format].code;
  if (self->format >= UNORM8 && self->format != PACKED) shape->format += (int)log_channels;
  self->texel_bytes = formats[self->format].bytes * shape->channels;
}

static void choose_sampling(texture_case *self) {
  rn_cu_sampling *sampling = &self->sampling;
  for (int axis = 0; axis < 3; axis++)
    sampling->address_modes[axis] = (int)below(4);
  sampling->filter = has(self, FILTERED);
  sampling->level_filter = has(self, BETWEEN_LEVELS);
  if ((below(2) || self->levels) && !has(self, IN_TEXELS))
    sampling->flags |= RN_CU_TRSF_NORMALIZED_COORDINATES;
  if (below(2) && self->format < F16 && !has(self, FILTERED))
    sampling->flags |= RN_CU_TRSF_READ_AS_INTEGER;
  if (below(2) && self->levels) sampling->flags |= RN_CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION;
  if (has(self, SRGB)) sampling->flags |= RN_CU_TRSF_SRGB;
  if (has(self, SEAMLESS)) sampling->flags |= RN_CU_TRSF_SEAMLESS_CUBEMAP;
  sampling->greatest_level = (float)self->levels;
  if (has(self, BIASED)) {
    sampling->level_bias = between(-2, 2);
    sampling->least_level = between(-1, 1);
    sampling->greatest_level = between(1, 4);
  }
  for (int channel = 0; channel < 4 && !has(self, CORNER_TEXELS | LEVEL_TEXELS); channel++)
    sampling->border[channel] = below(2) ? between(0, 1) : between(-3, 3);
  if (has(self, LEVEL_TEXELS)) memset(sampling->address_modes, 0, sizeof sampling->address_modes);
  /* docs/textures.md lists these two borders among the differences. */
  for (int axis = 0; axis < 3; axis++)
    if (self->format == PACKED || (axis == 1 && self->geometry == ROW && has(self, OFFSET)))
      sampling->address_modes[axis] %= RN_CU_TR_ADDRESS_MODE_BORDER;
}

/* The view's formats come in threes, of 1, 2 and 4 channels. */
static void choose_view(texture_case *self) {
  static const unsigned channel_bytes[] = {1, 1, 2, 2, 4, 4, 2, 4};
  rn_cu_texture_view *view = &self->view;
  unsigned index = below(24);
  while (channel_bytes[index / 3] << index % 3 != self->texel_bytes)
    index = below(24);
  *view = (rn_cu_texture_view){.format = RN_CU_RES_VIEW_FORMAT_UINT_1X8 + (int)index,
                               .width = self->shape.width,
                               .height = self->shape.height,
                               .depth = self->shape.depth};
  view->first_level = below(self->levels);
  view->last_level = view->first_level + below(self->levels - view->first_level);
  if (self->geometry != ROWS && self->geometry != PLANES) return;
  view->first_layer = below(self->shape.depth);
  view->last_layer = view->first_layer + below(self->shape.depth - view->first_layer);
}

static uint32_t odd_float(bool half) {
  static const uint32_t singles[] = {0,          0x80000000, 0x7f800000, 0xff800000, 0x7fc12345,
                                     0x00012345, 0x807fffff, 0x7f7fffff, 0x00800000};
  static const uint32_t halves[] = {0, 0x8000, 0x7c00, 0xfc00, 0x7e12, 0x0012, 0x83ff, 0x7bff};
  if (below(3)) return draw();
  return half ? PICK(halves) : PICK(singles);
}

static uint32_t some_channel(const texture_case *self) {
  if (has(self, ODD_TEXELS)) return odd_float(self->format == F16);
  if (self->format != F16 && self->format != F32) return draw();
  uint32_t bits = draw(), exponent = below(8);
  return self->format == F32 ? (bits & 0x807fffff) | (123 + exponent) << 23
                             : (bits & 0x83ff) | (11 + exponent) << 10;
}

static uint32_t channel_at(const texture_case *self, const size_t at[4], unsigned channel) {
  if (has(self, PLACE_TEXELS)) return bits_of((float)at[channel] + 100);
  if (has(self, LEVEL_TEXELS)) return bits_of(at[3] == channel ? 1.0F : 0.0F);
  if (!has(self, CORNER_TEXELS)) return some_channel(self);
  bool counts = at[3] % 2 == 0 && (self->geometry != VOLUME || at[2] % 2 == 0);
  return bits_of(counts && at[0] % 2 + at[1] % 2 * 2 == channel ? 1.0F : 0.0F);
}

static void fill_level(texture_case *self, unsigned level) {
  size_t extent[3], bytes = formats[self->format].bytes;
  level_extent(self, level, extent);
  unsigned char *next = self->texels[level] = malloc(level_bytes(self, level));
  if (!next) abort();
  for (size_t i = 0; i < extent[0] * extent[1] * extent[2]; i++) {
    size_t at[] = {i % extent[0], i / extent[0] % extent[1], i / extent[0] / extent[1], level};
    for (unsigned channel = 0; channel < self->shape.channels; channel++, next += bytes)
      memcpy(next, &(uint32_t){channel_at(self, at, channel)}, bytes);
  }
}

/* Half are anywhere. The others are on or beside the edge of a texel or of a weight. */
static uint32_t some_coordinate(const texture_case *self, int size) {
  static const float far[] = {NAN, INFINITY, -INFINITY, 3e38F, -0.0F, -1e-40F, 1e-30F, -1e-30F};
  bool normalized = self->sampling.flags & RN_CU_TRSF_NORMALIZED_COORDINATES;
  if (has(self, FAR) && !below(4)) return bits_of(PICK(far));
  float x = below(3) ? between(0, size) : between(-2 * size - 1, 3 * size + 1);
  if (has(self, FAR)) x = ldexpf(x, (int)below(34));
  unsigned kind = below(4);
  float step = kind == 0 ? 2 : 512;
  if (kind < 2) x = floorf(x * step) / step;
  uint32_t bits = bits_of(normalized ? x / (float)size : x);
  return kind < 2 && x != 0 ? bits + below(3) - 1 : bits;
}

static uint32_t some_index(size_t size, bool in_range) {
  if (in_range || below(3)) return below(size);
  return below(8) ? below(3 * size + 2) - (uint32_t)size - 1 : draw();
}

static void choose_gradients(const texture_case *self, const size_t extent[3], operands *in) {
  int scale = (int)below(5) - 1;
  for (int i = 0; i < 2; i++)
    for (int axis = 0; axis < 3; axis++) {
      float size = (float)extent[is_cubic(self->geometry) ? 0 : axis];
      in->gradients[i][axis] = ldexpf(between(-1, 1), scale) / size;
      if (has(self, ALONG_AXES) && axis != i) in->gradients[i][axis] = 0;
    }
}

static void choose_texture_operands(const texture_case *self, operands *in) {
  size_t extent[3];
  level_extent(self, 0, extent);
  for (int axis = 0; axis < 3; axis++) {
    if (self->group->operation == INDEXED)
      in->at[axis] = some_index(extent[axis], false);
    else if (is_cubic(self->geometry))
      in->at[axis] = bits_of(below(4) ? between(-2, 2) : (float)below(5) - 2);
    else
      in->at[axis] = some_coordinate(self, (int)extent[axis]);
    in->offset[axis] = (int)below(16) - 8;
  }
  in->layer = some_index(extent[2] / (is_cubic(self->geometry) ? 6 : 1), false);
  in->level = between(-1, 5);
  if (!below(4)) in->level = floorf(in->level * 4) / 4;
  if (self->group->operation == INDEXED) memcpy(&in->level, &(uint32_t){below(6) - 1}, 4);
  choose_gradients(self, extent, in);
  /* A step along a gradient then stays on one face of a cube. */
  if (self->group->operation == GRADIENT && is_cubic(self->geometry)) {
    unsigned face = below(6);
    in->at[face / 2] = bits_of(face % 2 ? 4 : -4);
  }
}

/* What a store writes lies in the words from `level` on. */
static void choose_surface_operands(const texture_case *self, unsigned step, bool in_range,
                                    operands *in) {
  size_t extent[3];
  level_extent(self, 0, extent);
  size_t steps = extent[0] * self->texel_bytes / step;
  in->at[0] = some_index(steps + !steps, in_range) * step;
  in->at[1] = some_index(extent[1], in_range);
  in->at[2] = some_index(extent[2], in_range);
  in->layer = some_index(extent[2], in_range);
  uint32_t values[4];
  bool floats = self->format >= F16 && self->group->operation == SURFACE_FORMATTED_STORE;
  for (int i = 0; i < 4; i++) {
    values[i] = floats ? bits_of(between(-2, 2)) : draw();
    if (floats && !below(8)) values[i] = odd_float(false);
    if (!floats && below(2)) values[i] = (uint32_t)((int32_t)values[i] >> below(32));
  }
  memcpy((char *)in + offsetof(operands, level), values, sizeof values);
}

static const char *const coordinates[] = {
    [ROW] = "{%i0}",
    [PLANE] = "{%i0,%i1}",
    [VOLUME] = "{%i0,%i1,%i2,%i2}",
    [ROWS] = "{%i3,%i0}",
    [PLANES] = "{%i3,%i0,%i1,%i1}",
    [CUBE] = "{%i0,%i1,%i2,%i2}",
    [CUBES] = "{%i3,%i0,%i1,%i2}",
    [PITCHED] = "{%i0,%i1}",
    [LINEAR] = "{%i0}",
};

#define WRITE(self, ...) snprintf((self)->instruction, sizeof(self)->instruction, __VA_ARGS__)

static void write_fetch(texture_case *self) {
  static const char *const gradients[] = {",{%i5},{%i8}", ",{%i5,%i6},{%i8,%i9}",
                                          ",{%i5,%i6,%i7,%i7},{%i8,%i9,%i10,%i10}"};
  static const char *const offsets[] = {",{%i11}", ",{%i11,%i12}", ",{%i11,%i12,%i13,%i13}"};
  static const char *const gathers[] = {"tld4.r", "tld4.g", "tld4.b", "tld4.a"};
  static const char *const types[] = {"v4.f32", "v4.u32", "v4.s32"};
  operation op = self->group->operation;
  geometry named =
      has(self, MISMATCHED) ? (geometry)below(op == INDEXED ? CUBE : PITCHED) : self->geometry;
  if (self->geometry == LINEAR && named == ROWS) named = ROW;
  unsigned rank = is_cubic(named) ? 3 : geometries[named].rank;
  bool has_level = op == LEVEL || (op == INDEXED && self->levels);
  const char *opcode = has_level ? "tex.level" : op == GRADIENT ? "tex.grad" : "tex";
  if (op == GATHER) opcode = PICK(gathers);
  const char *type = PICK(types), *results = "{%o0,%o1,%o2,%o3}", *after = "";
  if (has(self, HALF_RESULT) && below(2))
    type = "v2.f16x2", results = "{%o0,%o1}";
  else if (has(self, HALF_RESULT))
    type = "v4.f16", results = "{%h0,%h1,%h2,%h3}",
    after = "mov.b32 %o0,{%h0,%h1}; mov.b32 %o1,{%h2,%h3};";
  const char *level = has_level ? ",%i4" : op == GRADIENT ? gradients[rank - 1] : "";
  WRITE(self, "%s.%s.%s.%s %s,[%%t,%s]%s%s; %s", opcode, geometries[named].name, type,
        op == INDEXED ? "s32" : "f32", results, coordinates[named], level,
        has(self, OFFSET) ? offsets[rank - 1] : "", after);
}

static void write_query(texture_case *self) {
  const char *opcode = is_surface(self) ? "suq" : "txq";
  if (self->levels && below(2))
    WRITE(self, "and.b32 %%i0,%%i11,1; txq.level.width.b32 %%o0,[%%t],%%i0; "
                "txq.level.height.b32 %%o1,[%%t],%%i0; txq.level.depth.b32 %%o2,[%%t],%%i0;");
  else
    WRITE(self, "%s.width.b32 %%o0,[%%t]; %s.height.b32 %%o1,[%%t]; %s.depth.b32 %%o2,[%%t];",
          opcode, opcode, opcode);
}

/* Gives the bytes that the instruction moves. A surface's cube map is layers of faces. */
static unsigned write_surface_access(texture_case *self, const char *edge) {
  static const char *const types[] = {"b8", "b16", "b32", "v2.b32", "v4.b32"};
  static const char *const loaded[] = {"{%h0}", "{%h0}", "{%o0}", "{%o0,%o1}", "{%o0,%o1,%o2,%o3}"};
  static const char *const stored[] = {"{%h0}", "{%h0}", "{%i4}", "{%i4,%i5}", "{%i4,%i5,%i6,%i7}"};
  static const char *const reductions[] = {"add.u32", "add.s32", "min.u32", "min.s32",
                                           "max.u32", "max.s32", "and.b32", "or.b32"};
  static const char *const wide_reductions[] = {"add.u64", "min.u64", "max.s64"};
  geometry named = is_cubic(self->geometry) ? PLANES : self->geometry;
  const char *name = geometries[named].name, *at = coordinates[named];
  unsigned size = has(self, MISMATCHED) ? below(5) : (unsigned)__builtin_ctz(self->texel_bytes);
  if (self->group->operation == SURFACE_LOAD) {
    WRITE(self, "suld.b.%s.%s.%s %s,[%%t,%s]; %s", name, types[size], edge, loaded[size], at,
          size < 2 ? "cvt.u32.u16 %o0,%h0;" : "");
  } else if (self->group->operation == SURFACE_STORE) {
    WRITE(self, "cvt.u16.u32 %%h0,%%i4; sust.b.%s.%s.%s [%%t,%s],%s;", name, types[size], edge, at,
          stored[size]);
  } else if (self->group->operation == SURFACE_FORMATTED_STORE) {
    unsigned count = 2 + below(3);
    WRITE(self, "shr.s32 %%i0,%%i0,%u; sust.p.%s.%s.%s [%%t,%s],%s;", size, name, types[count],
          edge, at, stored[count]);
  } else {
    const char *reduction = size == 3 ? PICK(wide_reductions) : PICK(reductions);
    WRITE(self, "mov.b64 %%wide,{%%i4,%%i5}; sured.b.%.3s%s%s%s.%s [%%t,%s],%s;", reduction,
          reduction[2] == '.' ? "" : ".", name, strchr(reduction, '.'), edge, at,
          size == 3 ? "%wide" : "%i4");
  }
  return 1U << size;
}

static void choose_instruction(texture_case *self) {
  static const char *const edges[] = {"zero", "clamp", "trap"};
  operation op = self->group->operation;
  if (is_surface(self) && op != SURFACE_QUERY) {
    unsigned edge = below(has(self, MISMATCHED) ? 2 : 3);
    unsigned step = write_surface_access(self, edges[edge]);
    for (int i = 0; i < FETCHES; i++)
      choose_surface_operands(self, step, edge == 2, &self->operands[i]);
    return;
  }
  (op == QUERY || op == SURFACE_QUERY ? write_query : write_fetch)(self);
  for (int i = 0; i < FETCHES; i++)
    choose_texture_operands(self, &self->operands[i]);
}

texture_case *new_case(const case_group *group, unsigned number) {
  texture_case *self = calloc(1, sizeof *self);
  if (!self) abort();
  state = number;
  for (const char *letter = group->name; *letter; letter++)
    state = state * 1000003 + (unsigned char)*letter;
  self->group = group;
  self->geometry = (geometry)member_of(group->geometries);
  unsigned without = self->geometry >= PITCHED ? (1U << PACKED) - (1U << UNORM8) : 0;
  self->format = (format)member_of(group->formats & ~without);
  choose_shape(self);
  choose_sampling(self);
  if (has(self, VIEWED)) choose_view(self);
  for (unsigned level = 0; level == 0 || level < self->levels; level++)
    fill_level(self, level);
  choose_instruction(self);
  return self;
}

void free_case(texture_case *self) {
  for (int level = 0; level < MOST_LEVELS; level++)
    free(self->texels[level]);
  free(self);
}
