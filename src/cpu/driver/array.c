#include "cpu/driver/array.h"

#include "cpu/driver/capture.h"
#include "cpu/driver/memory.h"
#include "cpu/driver/texture_limits.h"

static void close_levels(rn_sw_object *object) {
  rn_sw_close_handles(&((rn_sw_array *)object)->level_handles);
}

static const rn_sw_class array_class = {.name = "array"};
static const rn_sw_class mipmap_class = {.name = "mipmapped array", .close = close_levels};

rein_status rn_sw_find_array(const void *handle, bool mipmapped, const rn_sw_array **array) {
  RN_SW_CHECK(handle, "the array is NULL");
  RN_SW_FIND(rn_sw_array, found, handle, mipmapped ? &mipmap_class : &array_class);
  *array = found;
  return REIN_OK;
}

/* `levels` is 0 for a plain array, and is cut to those that the size allows. The levels' addresses
 * start from 0. */
static rein_status lay_out(const rn_cu_array_shape *shape, unsigned levels, rn_cpu_texture *layout,
                           uint64_t *bytes) {
  REIN_TRY(rn_sw_check_array_shape(shape, levels));
  *layout = (rn_cpu_texture){.size = {(uint32_t)shape->width, (uint32_t)RN_MAX(shape->height, 1),
                                      (uint32_t)RN_MAX(shape->depth, 1)},
                             .layered = shape->flags & RN_CU_ARRAY_LAYERED,
                             .cube = shape->flags & RN_CU_ARRAY_CUBEMAP,
                             .mipmapped = levels,
                             .in_array = true};
  REIN_TRY(rn_sw_read_format(shape->format, shape->channels, &layout->format));
  layout->rank = shape->depth && !layout->layered && !layout->cube ? 3 : shape->height ? 2 : 1;
  uint32_t sizes = layout->size[0] | layout->size[1] | (layout->rank == 3 ? layout->size[2] : 0);
  *bytes = 0;
  do {
    layout->levels[layout->level_count] = *bytes;
    rn_texture_level level = rn_level_of(layout, layout->level_count++);
    *bytes = rn_align_up(rn_row_address(&level, 0, level.size[2]), RN_LARGEST_TEXEL);
  } while (layout->level_count < levels && sizes >> layout->level_count);
  return REIN_OK;
}

static rein_status open_array(const rn_cu_array_shape *shape, const rn_cpu_texture *layout,
                              bool mipmapped, void **handle) {
  RN_SW_ENTER();
  RN_SW_CONTEXT(context, NULL);
  RN_SW_NEW(rn_sw_array, array, mipmapped ? &mipmap_class : &array_class);
  array->context = context;
  array->shape = *shape;
  array->layout = *layout;
  rn_list_init(&array->level_handles);
  *handle = rn_sw_open_handle(array, &context->owned);
  return REIN_OK;
}

static rein_status create(const rn_cu_array_shape *shape, unsigned levels, void **handle) {
  RN_SW_REQUIRE(shape);
  rn_cpu_texture layout;
  uint64_t bytes;
  rn_cu_address address;
  REIN_TRY(lay_out(shape, levels, &layout, &bytes));
  REIN_TRY(rn_sw_cuMemAlloc(&address, bytes));
  for (unsigned level = 0; level < layout.level_count; level++)
    layout.levels[level] += address;
  rein_status status = open_array(shape, &layout, levels, handle);
  if (status != REIN_OK) (void)rn_sw_cuMemFree(address);
  return status;
}

rein_status rn_sw_cuArray3DCreate(rn_cu_array *array, const rn_cu_array_shape *shape) {
  RN_SW_REQUIRE(array);
  void *handle;
  REIN_TRY(create(shape, 0, &handle));
  *array = handle;
  return REIN_OK;
}

rein_status rn_sw_cuArrayCreate(rn_cu_array *array, const rn_cu_array_shape_2d *shape) {
  RN_SW_REQUIRE(shape);
  return rn_sw_cuArray3DCreate(array, &(rn_cu_array_shape){shape->width, shape->height, 0,
                                                           shape->format, shape->channels, 0});
}

rein_status rn_sw_cuMipmappedArrayCreate(rn_cu_mipmap *mipmap, const rn_cu_array_shape *shape,
                                         unsigned levels) {
  RN_SW_REQUIRE(mipmap);
  void *handle;
  REIN_TRY(create(shape, RN_MAX(levels, 1), &handle));
  *mipmap = handle;
  return REIN_OK;
}

rein_status rn_sw_place_mipmap(const rn_cu_array_shape *shape, unsigned levels, rn_cpu_region room,
                               rn_cu_mipmap *mipmap) {
  rn_cpu_texture layout;
  uint64_t bytes;
  REIN_TRY(lay_out(shape, RN_MAX(levels, 1), &layout, &bytes));
  rn_texture_level last = rn_level_of(&layout, layout.level_count - 1);
  RN_SW_CHECK(rn_row_address(&last, 0, last.size[2]) <= room.size,
              "the image does not fit the memory");
  RN_SW_CHECK(room.base % RN_LARGEST_TEXEL == 0, "an image starts at a multiple of %d bytes",
              RN_LARGEST_TEXEL);
  room.size = RN_MIN(room.size, bytes);
  if (rn_cpu_memory_adopt(&room) != REIN_OK)
    return RN_SW_FAIL(REIN_ERROR_OUT_OF_MEMORY,
                      "the host is out of memory, or the range is mapped already");
  for (unsigned level = 0; level < layout.level_count; level++)
    layout.levels[level] += room.base;
  void *handle = NULL;
  rein_status status = open_array(shape, &layout, true, &handle);
  if (status != REIN_OK) rn_cpu_memory_replace(&room, NULL, 0);
  *mipmap = handle;
  return status;
}

/* Queued work keeps the memory. A level lasts as long as its mipmapped array, whatever is asked. */
static rein_status destroy(const void *handle, const rn_sw_class *type) {
  RN_SW_ENTER();
  RN_SW_FIND(rn_sw_array, array, handle, type);
  if (array->is_level) return REIN_OK;
  REIN_TRY(rn_sw_context_status(array->context));
  REIN_TRY(rn_sw_check_capture_mode());
  rn_sw_stream *barrier = array->context->barrier;
  uint64_t address = array->layout.levels[0];
  rn_sw_close_handle(array);
  return rn_sw_free_behind(barrier, address);
}

rein_status rn_sw_cuArrayDestroy(rn_cu_array array) {
  return destroy(array, &array_class);
}

rein_status rn_sw_cuMipmappedArrayDestroy(rn_cu_mipmap mipmap) {
  return destroy(mipmap, &mipmap_class);
}

static rein_status open_level(rn_sw_array *mipmap, unsigned index) {
  RN_SW_NEW(rn_sw_array, array, &array_class);
  rn_texture_level level = rn_level_of(&mipmap->layout, index);
  array->context = mipmap->context;
  array->is_level = true;
  array->shape = mipmap->shape;
  array->shape.width = level.size[0];
  if (array->shape.height) array->shape.height = level.size[1];
  if (array->shape.depth) array->shape.depth = level.size[2];
  array->layout = mipmap->layout;
  array->layout.levels[0] = level.address;
  array->layout.level_count = 1;
  array->layout.mipmapped = false;
  memcpy(array->layout.size, level.size, sizeof level.size);
  rn_sw_open_handle(array, &mipmap->level_handles);
  mipmap->levels[index] = array;
  return REIN_OK;
}

rein_status rn_sw_cuMipmappedArrayGetLevel(rn_cu_array *array, rn_cu_mipmap mipmap,
                                           unsigned level) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(array);
  RN_SW_FIND(rn_sw_array, whole, mipmap, &mipmap_class);
  RN_SW_CHECK(level < whole->layout.level_count, "there is no level %u among %u", level,
              whole->layout.level_count);
  if (!whole->levels[level]) REIN_TRY(open_level(whole, level));
  *array = rn_sw_handle(whole->levels[level]);
  return REIN_OK;
}

rein_status rn_sw_cuArray3DGetDescriptor(rn_cu_array_shape *shape, rn_cu_array array) {
  RN_SW_ENTER();
  RN_SW_REQUIRE(shape);
  RN_SW_FIND(rn_sw_array, self, array, &array_class);
  *shape = self->shape;
  return REIN_OK;
}

rein_status rn_sw_cuArrayGetDescriptor(rn_cu_array_shape_2d *shape, rn_cu_array array) {
  RN_SW_REQUIRE(shape);
  rn_cu_array_shape whole;
  REIN_TRY(rn_sw_cuArray3DGetDescriptor(&whole, array));
  *shape = (rn_cu_array_shape_2d){whole.width, whole.height, whole.format, whole.channels};
  return REIN_OK;
}
