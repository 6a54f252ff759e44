/* The objects that Vulkan programs have, through a real Vulkan. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/thread.h"
#include "interop/vulkan_device.h"
#include "picture.h"

#define STAGING_BYTES (16 * RN_MIB)

static vulkan_device vulkan;
static VkBuffer staging;
static void *staged;

static void finish(VkCommandBuffer commands) {
  VkMemoryBarrier for_host = {TYPE(MEMORY_BARRIER), .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                              .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
  VkSubmitInfo info = {TYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &commands};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                       &for_host, 0, NULL, 0, NULL);
  CHECK(vkEndCommandBuffer(commands));
  CHECK(vkQueueSubmit(vulkan.queue, 1, &info, VK_NULL_HANDLE));
  CHECK(vkQueueWaitIdle(vulkan.queue));
}

typedef struct image {
  VkFormat format;
  picture shape;
  VkImageUsageFlags usage;
  VkImageCreateFlags flags;
  bool shares_its_memory; /* as under an allocator, which binds many images to one block */
} image;

typedef struct exported {
  VkImage image;
  VkDeviceMemory memory;
  rein_external_desc desc;
} exported;

static VkExtent3D extent_of(picture shape) {
  return (VkExtent3D){shape.width, RN_MAX(shape.height, 1), RN_MAX(shape.depth, 1)};
}

static void pass_image(VkCommandBuffer commands, VkImage handle, VkImageLayout layout,
                       uint32_t from, uint32_t to) {
  VkImageMemoryBarrier barrier = {
      TYPE(IMAGE_MEMORY_BARRIER),
      .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
      .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
      .oldLayout = layout,
      .newLayout = VK_IMAGE_LAYOUT_GENERAL,
      .srcQueueFamilyIndex = from,
      .dstQueueFamilyIndex = to,
      .image = handle,
      .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, VK_REMAINING_MIP_LEVELS, 0,
                           VK_REMAINING_ARRAY_LAYERS}};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                       VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL, 1, &barrier);
}

static exported export_image(const image *it) {
  VkExternalMemoryImageCreateInfo external = {TYPE(EXTERNAL_MEMORY_IMAGE_CREATE_INFO),
                                              .handleTypes = MEMORY_FD};
  VkImageCreateInfo info = {TYPE(IMAGE_CREATE_INFO),
                            .pNext = &external,
                            .flags = it->flags,
                            .imageType = it->shape.depth    ? VK_IMAGE_TYPE_3D
                                         : it->shape.height ? VK_IMAGE_TYPE_2D
                                                            : VK_IMAGE_TYPE_1D,
                            .format = it->format,
                            .extent = extent_of(it->shape),
                            .mipLevels = RN_MAX(it->shape.levels, 1),
                            .arrayLayers = RN_MAX(it->shape.layers, 1),
                            .samples = VK_SAMPLE_COUNT_1_BIT,
                            .usage = it->usage | VK_IMAGE_USAGE_SAMPLED_BIT |
                                     VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                                     VK_IMAGE_USAGE_TRANSFER_DST_BIT};
  exported made = {.desc = {.struct_size = sizeof made.desc}};
  VkMemoryRequirements needs;
  CHECK(vkCreateImage(vulkan.device, &info, NULL, &made.image));
  vkGetImageMemoryRequirements(vulkan.device, made.image, &needs);
  if (it->shares_its_memory) {
    made.desc.offset = 3 * needs.alignment;
    needs.size += 8 * needs.alignment;
  } else {
    made.desc.flags = REIN_EXTERNAL_DEDICATED;
  }
  if (it->usage & VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT)
    made.desc.flags |= REIN_EXTERNAL_COLOR_ATTACHMENT;
  made.desc.size = needs.size;
  made.memory = vulkan_export(&vulkan, needs, it->shares_its_memory ? VK_NULL_HANDLE : made.image,
                              VK_NULL_HANDLE, &made.desc.fd);
  CHECK(vkBindImageMemory(vulkan.device, made.image, made.memory, made.desc.offset));
  VkCommandBuffer commands = vulkan_begin_commands(&vulkan);
  pass_image(commands, made.image, VK_IMAGE_LAYOUT_UNDEFINED, vulkan.family,
             VK_QUEUE_FAMILY_EXTERNAL);
  finish(commands);
  return made;
}

static void destroy_image(const exported *it) {
  vkDestroyImage(vulkan.device, it->image, NULL);
  vkFreeMemory(vulkan.device, it->memory, NULL);
}

typedef enum direction { TO_IMAGE, FROM_IMAGE } direction;

static void copy_staged(VkImage handle, picture shape, unsigned level, direction way) {
  const VkImageLayout general = VK_IMAGE_LAYOUT_GENERAL;
  VkBufferImageCopy box = {
      .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, level, 0, RN_MAX(shape.layers, 1)},
      .imageExtent = extent_of(shape)};
  VkCommandBuffer commands = vulkan_begin_commands(&vulkan);
  pass_image(commands, handle, general, VK_QUEUE_FAMILY_EXTERNAL, vulkan.family);
  if (way == TO_IMAGE)
    vkCmdCopyBufferToImage(commands, staging, handle, general, 1, &box);
  else
    vkCmdCopyImageToBuffer(commands, handle, general, staging, 1, &box);
  pass_image(commands, handle, general, vulkan.family, VK_QUEUE_FAMILY_EXTERNAL);
  finish(commands);
}

static rein_array import_image(const test_device *on, const image *it, const exported *from) {
  const picture *shape = &it->shape;
  rein_array array;
  assert_ok(rein_array_import_external(
      on->context, &from->desc,
      REIN_ARRAY(.flags = (shape->layers ? REIN_ARRAY_LAYERED : 0) |
                          (it->usage & VK_IMAGE_USAGE_STORAGE_BIT ? REIN_ARRAY_SURFACE : 0),
                 .format = shape->format, .channels = shape->channels, .size = picture_size(shape),
                 .levels = shape->levels),
      &array));
  assert_int_equal(close(from->desc.fd), 0);
  return array;
}

static void assert_both_see_each_others_pixels(const test_device *on, const image *it) {
  const exported theirs = export_image(it);
  HOLD(rein_array, whole, import_image(on, it, &theirs));
  for (unsigned level = 0; level < RN_MAX(it->shape.levels, 1); level++) {
    REIN_SCOPED(rein_array, array);
    const picture shape = picture_level(&it->shape, level);
    const size_t size = picture_bytes(&shape);
    void *ours = malloc(size);
    paint_bytes(staged, size, level);
    paint_bytes(ours, size, ~level);
    copy_staged(theirs.image, shape, level, TO_IMAGE);
    assert_ok(rein_array_level(whole, level, &array));
    assert_array_then_replace(on->stream, array, &shape, staged, ours);
    free(ours);
    assert_ok(rein_stream_synchronize(on->stream));
    copy_staged(theirs.image, shape, level, FROM_IMAGE);
    assert_painted(staged, size, ~level);
  }
  destroy_image(&theirs);
}

#define RGBA8(...) .format = VK_FORMAT_R8G8B8A8_UNORM, .shape = {REIN_FORMAT_U8, 4, __VA_ARGS__}
#define FORMAT(name, number, channels)                                                             \
  .format = VK_FORMAT_##name, .shape = {REIN_FORMAT_##number, channels, .width = 137, .height = 71}
#define STORAGE .usage = VK_IMAGE_USAGE_STORAGE_BIT
#define TARGET .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT
#define IMAGES(X)                                                                                  \
  X(a_screen, RGBA8(.width = 1920, .height = 1080), STORAGE)                                       \
  X(a_render_target, RGBA8(.width = 1280, .height = 720), TARGET)                                  \
  X(an_icon, RGBA8(.width = 5, .height = 3))                                                       \
  X(a_row, RGBA8(.width = 1000))                                                                   \
  X(rows, RGBA8(.width = 1000, .layers = 3))                                                       \
  X(a_mipmap, RGBA8(.width = 300, .height = 70, .levels = 9))                                      \
  X(a_volume, RGBA8(.width = 33, .height = 20, .depth = 9, .levels = 6), STORAGE)                  \
  X(a_large_volume, RGBA8(.width = 128, .height = 128, .depth = 128))                              \
  X(some_levels, RGBA8(.width = 150, .height = 130, .levels = 3))                                  \
  X(some_levels_of_a_volume, RGBA8(.width = 70, .height = 50, .depth = 40, .levels = 2))           \
  X(some_levels_of_rows, RGBA8(.width = 1000, .layers = 3, .levels = 9))                           \
  X(some_levels_of_a_cube, RGBA8(.width = 512, .height = 512, .layers = 6, .levels = 5), TARGET,   \
    .flags = VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT, .shares_its_memory = true)                       \
  X(some_levels_of_layers, RGBA8(.width = 150, .height = 130, .layers = 5, .levels = 3), STORAGE)  \
  X(layers, RGBA8(.width = 150, .height = 130, .layers = 5), STORAGE)                              \
  X(a_cube, RGBA8(.width = 64, .height = 64, .layers = 6, .levels = 7),                            \
    .flags = VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT)                                                  \
  X(part_of_a_block, RGBA8(.width = 640, .height = 480), STORAGE, .shares_its_memory = true)       \
  X(a_target_in_a_block, RGBA8(.width = 640, .height = 480), TARGET, .shares_its_memory = true)    \
  X(bgra8_srgb, FORMAT(B8G8R8A8_SRGB, U8, 4), TARGET)                                              \
  X(r8, FORMAT(R8_UNORM, U8, 1))                                                                   \
  X(rg16i, FORMAT(R16G16_SINT, I16, 2))                                                            \
  X(rgba16f, FORMAT(R16G16B16A16_SFLOAT, F16, 4), STORAGE)                                         \
  X(rgba32f, FORMAT(R32G32B32A32_SFLOAT, F32, 4), TARGET)                                          \
  X(packed_ten_bits, FORMAT(A2B10G10R10_UNORM_PACK32, U32, 1), TARGET)

#define DEFINE(name, ...)                                                                          \
  static void shares_##name(void **state) {                                                        \
    assert_both_see_each_others_pixels(*state, &(image){__VA_ARGS__});                             \
  }
IMAGES(DEFINE)

static void a_kernel_samples_a_level(void **state) {
  const test_device *on = *state;
  const image it = {
      VK_FORMAT_R32_SFLOAT, {REIN_FORMAT_F32, 1, .width = 4, .height = 4, .levels = 3}, TARGET};
  const exported theirs = export_image(&it);
  *(float *)staged = 42;
  copy_staged(theirs.image, picture_level(&it.shape, 2), 2, TO_IMAGE);
  HOLD(rein_array, array, import_image(on, &it, &theirs));
  HOLD(rein_function, fetch, load_kernel(on->context, "textures.ptx", "fetch_level"));
  HOLD(rein_buffer, out, new_cleared(on->stream, 16, NULL));
  REIN_SCOPED(rein_texture, texture);
  float red;
  assert_ok(rein_texture_create(
      REIN_TEXTURE(.flags = REIN_TEXTURE_NORMALIZED_COORDINATES, .array = array), &texture));
  assert_ok(rein_launch(on->stream, fetch, ONE_THREAD, REIN_ARGS(texture, out, 0.5F, 0.5F, 2.0F)));
  assert_ok(rein_download(on->stream, &red, out, 0, sizeof red));
  assert_float_equal(red, 42, 0);
  destroy_image(&theirs);
}

static void a_kernel_works_in_a_buffer_that_is_part_of_a_block(void **state) {
  const test_device *on = *state;
  VkMemoryRequirements needs;
  VkBuffer theirs = vulkan_new_exportable_buffer(&vulkan, 1000, &needs);
  const VkDeviceSize offset = 3 * needs.alignment;
  needs.size += 8 * needs.alignment;
  int fd;
  VkDeviceMemory block = vulkan_export(&vulkan, needs, VK_NULL_HANDLE, VK_NULL_HANDLE, &fd);
  CHECK(vkBindBufferMemory(vulkan.device, theirs, block, offset));
  VkCommandBuffer commands = vulkan_begin_commands(&vulkan);
  vkCmdFillBuffer(commands, theirs, 0, 1000, 500);
  finish(commands);

  REIN_SCOPED(rein_buffer, buffer);
  HOLD(rein_function, marker, new_marker(on->context));
  assert_ok(rein_buffer_import_external(
      on->context, REIN_EXTERNAL(.fd = fd, .size = needs.size, .offset = offset), &buffer));
  assert_int_equal(close(fd), 0);
  mark_rows(on->stream, marker, buffer, 0, 250, 1);
  assert_ok(rein_stream_synchronize(on->stream));
  commands = vulkan_begin_commands(&vulkan);
  vkCmdCopyBuffer(commands, theirs, staging, 1, &(VkBufferCopy){.size = 1000});
  finish(commands);
  for (unsigned i = 0; i < 250; i++)
    assert_int_equal(((uint32_t *)staged)[i], 500 + MARK(i, 0));

  /* The import keeps the memory alive. */
  vkDestroyBuffer(vulkan.device, theirs, NULL);
  vkFreeMemory(vulkan.device, block, NULL);
  assert_int_equal(word_at(on->stream, buffer, 4), 500 + MARK(1, 0));
}

static void a_batched_stream_takes_turns_on_a_timeline(void **state) {
  const test_device *on = *state;
  const uint64_t go = 1ULL << 40, done = go + 1;
  int fd;
  VkSemaphore theirs = vulkan_new_semaphore(&vulkan, VK_SEMAPHORE_TYPE_TIMELINE, &fd);
  HOLD(rein_function, marker, new_marker(on->context));
  HOLD(rein_buffer, word, new_cleared(on->stream, 4, NULL));
  REIN_SCOPED(rein_stream, batched);
  rein_semaphore turn;
  uint64_t seen_early;
  assert_ok(rein_stream_synchronize(on->stream));
  assert_ok(rein_stream_create(on->context, REIN_STREAM(.flags = REIN_STREAM_BATCHED), &batched));
  assert_ok(rein_semaphore_import(on->context,
                                  REIN_EXTERNAL(.flags = REIN_EXTERNAL_TIMELINE, .fd = fd), &turn));
  assert_int_equal(close(fd), 0);
  assert_ok(rein_stream_wait_semaphore(batched, turn, go));
  for (int i = 0; i < 50; i++)
    mark_rows(batched, marker, word, 0, 1, 1);
  assert_ok(rein_stream_signal_semaphore(batched, turn, done));
  assert_ok(rein_semaphore_release(&turn));
  rn_sleep_ns(20 * RN_NS_PER_MS);
  CHECK(vkGetSemaphoreCounterValue(vulkan.device, theirs, &seen_early));
  CHECK(
      vkSignalSemaphore(vulkan.device, &(VkSemaphoreSignalInfo){TYPE(SEMAPHORE_SIGNAL_INFO),
                                                                .semaphore = theirs, .value = go}));
  VkSemaphoreWaitInfo wait = {TYPE(SEMAPHORE_WAIT_INFO), .semaphoreCount = 1,
                              .pSemaphores = &theirs, .pValues = &done};
  CHECK(vkWaitSemaphores(vulkan.device, &wait, TEN_SECONDS));
  assert_int_equal(seen_early, 0);
  assert_int_equal(word_at(on->stream, word, 0), 50 * MARK(0, 0));
  vkDestroySemaphore(vulkan.device, theirs, NULL);
}

static rein_semaphore new_binary(const test_device *on, VkSemaphore *theirs) {
  int fd;
  rein_semaphore ours;
  *theirs = vulkan_new_semaphore(&vulkan, VK_SEMAPHORE_TYPE_BINARY, &fd);
  assert_ok(rein_semaphore_import(on->context, REIN_EXTERNAL(.fd = fd), &ours));
  assert_int_equal(close(fd), 0);
  return ours;
}

static void binary_semaphores_pass_each_frame_there_and_back(void **state) {
  const test_device *on = *state;
  VkSemaphore signalled, awaited;
  HOLD(rein_semaphore, go, new_binary(on, &signalled));
  HOLD(rein_semaphore, done, new_binary(on, &awaited));
  const VkSubmitInfo signal = {TYPE(SUBMIT_INFO), .signalSemaphoreCount = 1,
                               .pSignalSemaphores = &signalled};
  const VkSubmitInfo wait = {
      TYPE(SUBMIT_INFO), .waitSemaphoreCount = 1, .pWaitSemaphores = &awaited,
      .pWaitDstStageMask = &(VkPipelineStageFlags){VK_PIPELINE_STAGE_ALL_COMMANDS_BIT}};
  for (int frame = 0; frame < 3; frame++) {
    CHECK(vkQueueSubmit(vulkan.queue, 1, &signal, VK_NULL_HANDLE));
    assert_ok(rein_stream_wait_semaphore(on->stream, go, 0));
    test_gate_open_after(test_gate_shut(on->stream), 20);
    assert_ok(rein_stream_signal_semaphore(on->stream, done, 0));
    CHECK(vkQueueSubmit(vulkan.queue, 1, &wait, VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(vulkan.queue));
    assert_int_equal(test_gates_shut(), 0);
  }
  vkDestroySemaphore(vulkan.device, signalled, NULL);
  vkDestroySemaphore(vulkan.device, awaited, NULL);
}

static void each_refusal_names_its_cause(void **state) {
  const test_device *on = *state;
  const exported theirs = export_image(&(image){RGBA8(.width = 640, .height = 480)});
  const int nothing = open("/dev/null", O_RDWR);
  rein_external_desc desc = theirs.desc;
  rein_array array;
  rein_buffer buffer;
  rein_semaphore semaphore;
  desc.size = (uint64_t)4 * 640 * 480;
  assert_fails(rein_array_import_external(
                   on->context, &desc,
                   REIN_ARRAY(.format = REIN_FORMAT_U8, .channels = 4, .size = REIN_DIM(640, 480)),
                   &array),
               REIN_ERROR_INVALID_VALUE, "its whole allocation");
  desc.size = 64 * theirs.desc.size;
  assert_fails(rein_buffer_import_external(on->context, &desc, &buffer), REIN_ERROR_INVALID_VALUE,
               "with that size");
  desc.fd = nothing;
  assert_int_not_equal(rein_buffer_import_external(on->context, &desc, &buffer), REIN_OK);
  assert_contains(rein_last_error()->message, "memory that this device can use");
  assert_int_not_equal(rein_semaphore_import(on->context, REIN_EXTERNAL(.fd = nothing), &semaphore),
                       REIN_OK);
  assert_contains(rein_last_error()->message, "a binary semaphore");
  assert_int_equal(close(nothing), 0);
  assert_int_equal(close(theirs.desc.fd), 0);
  destroy_image(&theirs);
}

int main(void) {
#define LIST(name, ...) DEVICE_TEST(shares_##name),
  const struct CMUnitTest tests[] = {
      IMAGES(LIST) DEVICE_TEST(a_kernel_samples_a_level),
      DEVICE_TEST(a_kernel_works_in_a_buffer_that_is_part_of_a_block),
      DEVICE_TEST(a_batched_stream_takes_turns_on_a_timeline),
      DEVICE_TEST(binary_semaphores_pass_each_frame_there_and_back),
      DEVICE_TEST(each_refusal_names_its_cause),
  };
  rein_device device = test_find_device();
  if (!vulkan_device_open(&vulkan, &device)) {
    puts("skipped: Vulkan has no device that CUDA also has");
    return TEST_SKIPPED;
  }
  VkDeviceMemory memory;
  staging = vulkan_new_host_buffer(&vulkan, STAGING_BYTES, VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
                                   &memory, &staged);
  int failures = RUN_DEVICE_TESTS(tests);
  vkDestroyBuffer(vulkan.device, staging, NULL);
  vkFreeMemory(vulkan.device, memory, NULL);
  vulkan_device_close(&vulkan);
  return failures;
}
