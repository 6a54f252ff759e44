#include "vulkan_side.h"

#include <stdlib.h>
#include <string.h>

#include <vulkan/vulkan.h>

#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define CHECK(call) check(call, #call)
#define EXTENSION(self, name) ((PFN_##name)vkGetDeviceProcAddr((self)->device, #name))
#define MEMORY_FD VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT
#define SEMAPHORE_FD VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT
#define TEN_SECONDS 10000000000U

enum { MOST_DEVICES = 16, MOST_FAMILIES = 16 };

struct vulkan_side {
  VkInstance instance;
  VkPhysicalDevice physical;
  VkDevice device;
  uint32_t family;
  VkQueue queue;
  VkCommandPool pool;
  VkImage image;
  VkBuffer buffer, copies;
  VkDeviceMemory image_memory, buffer_memory, copies_memory;
  void *copied;
  VkSemaphore drawn, read;
  VkCommandBuffer preparing, reading;
};

static void check(VkResult result, const char *call) {
  if (result == VK_SUCCESS) return;
  fprintf(stderr, "%s gave %d\n", call, result);
  exit(1);
}

static bool find_device(vulkan_side *self, rein_device *device) {
  VkApplicationInfo application = {TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_2};
  VkInstanceCreateInfo info = {TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application};
  if (vkCreateInstance(&info, NULL, &self->instance) != VK_SUCCESS) return false;
  VkPhysicalDevice all[MOST_DEVICES];
  uint32_t count = MOST_DEVICES;
  if (vkEnumeratePhysicalDevices(self->instance, &count, all) < 0) count = 0;
  for (uint32_t i = 0; i < count; i++) {
    VkPhysicalDeviceIDProperties ids = {TYPE(PHYSICAL_DEVICE_ID_PROPERTIES)};
    VkPhysicalDeviceProperties2 about = {TYPE(PHYSICAL_DEVICE_PROPERTIES_2), .pNext = &ids};
    rein_uuid uuid;
    vkGetPhysicalDeviceProperties2(all[i], &about);
    memcpy(uuid.bytes, ids.deviceUUID, sizeof uuid.bytes);
    self->physical = all[i];
    if (rein_device_find_uuid(&uuid, device) == REIN_OK) return true;
    printf("not %s: %s\n", about.properties.deviceName, rein_last_error()->message);
  }
  vkDestroyInstance(self->instance, NULL);
  return false;
}

static void create_device(vulkan_side *self) {
  VkQueueFamilyProperties families[MOST_FAMILIES];
  uint32_t count = MOST_FAMILIES;
  vkGetPhysicalDeviceQueueFamilyProperties(self->physical, &count, families);
  while (self->family + 1 < count && !(families[self->family].queueFlags & VK_QUEUE_COMPUTE_BIT))
    self->family++;
  const char *extensions[] = {VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME,
                              VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME};
  VkPhysicalDeviceVulkan12Features features = {TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES),
                                               .timelineSemaphore = VK_TRUE};
  VkDeviceQueueCreateInfo queue = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueFamilyIndex = self->family,
                                   .queueCount = 1, .pQueuePriorities = &(float){1}};
  VkDeviceCreateInfo info = {TYPE(DEVICE_CREATE_INFO),   .pNext = &features,
                             .queueCreateInfoCount = 1,  .pQueueCreateInfos = &queue,
                             .enabledExtensionCount = 2, .ppEnabledExtensionNames = extensions};
  CHECK(vkCreateDevice(self->physical, &info, NULL, &self->device));
  vkGetDeviceQueue(self->device, self->family, 0, &self->queue);
  VkCommandPoolCreateInfo pool = {TYPE(COMMAND_POOL_CREATE_INFO), .queueFamilyIndex = self->family};
  CHECK(vkCreateCommandPool(self->device, &pool, NULL, &self->pool));
}

static VkDeviceMemory allocate(const vulkan_side *self, VkMemoryRequirements needs,
                               VkMemoryPropertyFlags wanted, const void *more) {
  VkPhysicalDeviceMemoryProperties kinds;
  vkGetPhysicalDeviceMemoryProperties(self->physical, &kinds);
  uint32_t type = 0;
  while (type + 1 < kinds.memoryTypeCount &&
         (!(needs.memoryTypeBits >> type & 1) ||
          (kinds.memoryTypes[type].propertyFlags & wanted) != wanted))
    type++;
  VkMemoryAllocateInfo info = {TYPE(MEMORY_ALLOCATE_INFO), .pNext = more,
                               .allocationSize = needs.size, .memoryTypeIndex = type};
  VkDeviceMemory memory;
  CHECK(vkAllocateMemory(self->device, &info, NULL, &memory));
  return memory;
}

/* For either an image or a buffer. */
static VkDeviceMemory allocate_and_export(const vulkan_side *self, VkMemoryRequirements needs,
                                          VkImage image, VkBuffer buffer, int *fd) {
  VkMemoryDedicatedAllocateInfo dedicated = {TYPE(MEMORY_DEDICATED_ALLOCATE_INFO), .image = image,
                                             .buffer = buffer};
  VkExportMemoryAllocateInfo exported = {TYPE(EXPORT_MEMORY_ALLOCATE_INFO), .pNext = &dedicated,
                                         .handleTypes = MEMORY_FD};
  VkDeviceMemory memory = allocate(self, needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, &exported);
  VkMemoryGetFdInfoKHR info = {TYPE(MEMORY_GET_FD_INFO_KHR), .memory = memory,
                               .handleType = MEMORY_FD};
  CHECK(EXTENSION(self, vkGetMemoryFdKHR)(self->device, &info, fd));
  return memory;
}

static void create_image(vulkan_side *self, vulkan_exports *exports) {
  VkExternalMemoryImageCreateInfo external = {TYPE(EXTERNAL_MEMORY_IMAGE_CREATE_INFO),
                                              .handleTypes = MEMORY_FD};
  VkImageCreateInfo info = {TYPE(IMAGE_CREATE_INFO),
                            .pNext = &external,
                            .imageType = VK_IMAGE_TYPE_2D,
                            .format = VK_FORMAT_R8G8B8A8_UNORM,
                            .extent = {WIDTH, HEIGHT, 1},
                            .mipLevels = 1,
                            .arrayLayers = 1,
                            .samples = VK_SAMPLE_COUNT_1_BIT,
                            .tiling = VK_IMAGE_TILING_OPTIMAL,
                            .usage = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
  VkMemoryRequirements needs;
  CHECK(vkCreateImage(self->device, &info, NULL, &self->image));
  vkGetImageMemoryRequirements(self->device, self->image, &needs);
  self->image_memory =
      allocate_and_export(self, needs, self->image, VK_NULL_HANDLE, &exports->image);
  exports->image_bytes = needs.size;
  CHECK(vkBindImageMemory(self->device, self->image, self->image_memory, 0));
}

static VkBuffer create_buffer(const vulkan_side *self, VkDeviceSize size, const void *more,
                              VkMemoryRequirements *needs) {
  VkBufferCreateInfo info = {TYPE(BUFFER_CREATE_INFO), .pNext = more, .size = size,
                             .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                      VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  VkBuffer buffer;
  CHECK(vkCreateBuffer(self->device, &info, NULL, &buffer));
  vkGetBufferMemoryRequirements(self->device, buffer, needs);
  return buffer;
}

static void create_buffers(vulkan_side *self, vulkan_exports *exports) {
  VkExternalMemoryBufferCreateInfo external = {TYPE(EXTERNAL_MEMORY_BUFFER_CREATE_INFO),
                                               .handleTypes = MEMORY_FD};
  VkMemoryRequirements needs;
  self->buffer = create_buffer(self, FRAME_BYTES, &external, &needs);
  self->buffer_memory =
      allocate_and_export(self, needs, VK_NULL_HANDLE, self->buffer, &exports->buffer);
  exports->buffer_bytes = needs.size;
  CHECK(vkBindBufferMemory(self->device, self->buffer, self->buffer_memory, 0));

  self->copies = create_buffer(self, (VkDeviceSize)2 * FRAME_BYTES, NULL, &needs);
  self->copies_memory =
      allocate(self, needs,
               VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT, NULL);
  CHECK(vkBindBufferMemory(self->device, self->copies, self->copies_memory, 0));
  CHECK(vkMapMemory(self->device, self->copies_memory, 0, VK_WHOLE_SIZE, 0, &self->copied));
}

static VkSemaphore create_semaphore(const vulkan_side *self, VkSemaphoreType type, int *fd) {
  VkSemaphoreTypeCreateInfo typed = {TYPE(SEMAPHORE_TYPE_CREATE_INFO), .semaphoreType = type};
  VkExportSemaphoreCreateInfo exported = {TYPE(EXPORT_SEMAPHORE_CREATE_INFO), .pNext = &typed,
                                          .handleTypes = SEMAPHORE_FD};
  VkSemaphoreCreateInfo info = {TYPE(SEMAPHORE_CREATE_INFO), .pNext = &exported};
  VkSemaphore semaphore;
  CHECK(vkCreateSemaphore(self->device, &info, NULL, &semaphore));
  VkSemaphoreGetFdInfoKHR wanted = {TYPE(SEMAPHORE_GET_FD_INFO_KHR), .semaphore = semaphore,
                                    .handleType = SEMAPHORE_FD};
  CHECK(EXTENSION(self, vkGetSemaphoreFdKHR)(self->device, &wanted, fd));
  return semaphore;
}

static VkCommandBuffer begin_commands(const vulkan_side *self) {
  VkCommandBufferAllocateInfo info = {TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = self->pool,
                                      .commandBufferCount = 1};
  VkCommandBufferBeginInfo begin = {TYPE(COMMAND_BUFFER_BEGIN_INFO)};
  VkCommandBuffer commands;
  CHECK(vkAllocateCommandBuffers(self->device, &info, &commands));
  CHECK(vkBeginCommandBuffer(commands, &begin));
  return commands;
}

/* Passes the image and the buffer from one queue family to another, where CUDA's is the external
 * one. The image is always left in the general layout. */
static void hand_over(const vulkan_side *self, VkCommandBuffer commands, VkImageLayout layout,
                      uint32_t from, uint32_t to) {
  const VkAccessFlags access = to == self->family ? VK_ACCESS_TRANSFER_READ_BIT : 0;
  VkImageMemoryBarrier image = {
      TYPE(IMAGE_MEMORY_BARRIER),  .dstAccessMask = access,
      .oldLayout = layout,         .newLayout = VK_IMAGE_LAYOUT_GENERAL,
      .srcQueueFamilyIndex = from, .dstQueueFamilyIndex = to,
      .image = self->image,        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
  VkBufferMemoryBarrier buffer = {TYPE(BUFFER_MEMORY_BARRIER), .dstAccessMask = access,
                                  .srcQueueFamilyIndex = from, .dstQueueFamilyIndex = to,
                                  .buffer = self->buffer,      .size = VK_WHOLE_SIZE};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                       VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 1, &buffer, 1, &image);
}

static void record_commands(vulkan_side *self) {
  VkCommandBuffer commands = self->preparing = begin_commands(self);
  hand_over(self, commands, VK_IMAGE_LAYOUT_UNDEFINED, self->family, VK_QUEUE_FAMILY_EXTERNAL);
  CHECK(vkEndCommandBuffer(commands));

  VkBufferImageCopy of_image = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                .imageExtent = {WIDTH, HEIGHT, 1}};
  VkBufferCopy of_buffer = {.dstOffset = FRAME_BYTES, .size = FRAME_BYTES};
  VkMemoryBarrier for_host = {TYPE(MEMORY_BARRIER), .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                              .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
  commands = self->reading = begin_commands(self);
  hand_over(self, commands, VK_IMAGE_LAYOUT_GENERAL, VK_QUEUE_FAMILY_EXTERNAL, self->family);
  vkCmdCopyImageToBuffer(commands, self->image, VK_IMAGE_LAYOUT_GENERAL, self->copies, 1,
                         &of_image);
  vkCmdCopyBuffer(commands, self->buffer, self->copies, 1, &of_buffer);
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                       &for_host, 0, NULL, 0, NULL);
  hand_over(self, commands, VK_IMAGE_LAYOUT_GENERAL, self->family, VK_QUEUE_FAMILY_EXTERNAL);
  CHECK(vkEndCommandBuffer(commands));
}

/* `awaited` may be VK_NULL_HANDLE. */
static void submit(const vulkan_side *self, VkSemaphore awaited, VkCommandBuffer commands,
                   uint64_t next) {
  VkTimelineSemaphoreSubmitInfo values = {TYPE(TIMELINE_SEMAPHORE_SUBMIT_INFO),
                                          .signalSemaphoreValueCount = 1,
                                          .pSignalSemaphoreValues = &next};
  VkSubmitInfo info = {TYPE(SUBMIT_INFO),
                       .pNext = &values,
                       .waitSemaphoreCount = awaited != VK_NULL_HANDLE,
                       .pWaitSemaphores = &awaited,
                       .pWaitDstStageMask =
                           &(VkPipelineStageFlags){VK_PIPELINE_STAGE_ALL_COMMANDS_BIT},
                       .commandBufferCount = 1,
                       .pCommandBuffers = &commands,
                       .signalSemaphoreCount = 1,
                       .pSignalSemaphores = &self->read};
  CHECK(vkQueueSubmit(self->queue, 1, &info, VK_NULL_HANDLE));
}

vulkan_side *vulkan_open(rein_device *device, vulkan_exports *exports) {
  static vulkan_side self;
  if (!find_device(&self, device)) return NULL;
  create_device(&self);
  create_image(&self, exports);
  create_buffers(&self, exports);
  self.drawn = create_semaphore(&self, VK_SEMAPHORE_TYPE_BINARY, &exports->drawn);
  self.read = create_semaphore(&self, VK_SEMAPHORE_TYPE_TIMELINE, &exports->read);
  record_commands(&self);
  submit(&self, VK_NULL_HANDLE, self.preparing, 1);
  return &self;
}

const unsigned char *vulkan_read_back(vulkan_side *self, uint64_t next) {
  VkSemaphoreWaitInfo wait = {TYPE(SEMAPHORE_WAIT_INFO), .semaphoreCount = 1,
                              .pSemaphores = &self->read, .pValues = &next};
  submit(self, self->drawn, self->reading, next);
  CHECK(vkWaitSemaphores(self->device, &wait, TEN_SECONDS));
  return self->copied;
}

void vulkan_close(vulkan_side *self) {
  CHECK(vkDeviceWaitIdle(self->device));
  vkDestroyCommandPool(self->device, self->pool, NULL);
  vkDestroySemaphore(self->device, self->drawn, NULL);
  vkDestroySemaphore(self->device, self->read, NULL);
  vkDestroyImage(self->device, self->image, NULL);
  vkDestroyBuffer(self->device, self->buffer, NULL);
  vkDestroyBuffer(self->device, self->copies, NULL);
  vkFreeMemory(self->device, self->image_memory, NULL);
  vkFreeMemory(self->device, self->buffer_memory, NULL);
  vkFreeMemory(self->device, self->copies_memory, NULL);
  vkDestroyDevice(self->device, NULL);
  vkDestroyInstance(self->instance, NULL);
}
