#include "vulkan_side.h"

#include "vulkan_device.h"

struct vulkan_side {
  vulkan_device on;
  VkImage image;
  VkBuffer buffer, copies;
  VkDeviceMemory image_memory, buffer_memory, copies_memory;
  void *copied;
  VkSemaphore drawn, read;
  VkCommandBuffer preparing, reading;
};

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
  CHECK(vkCreateImage(self->on.device, &info, NULL, &self->image));
  vkGetImageMemoryRequirements(self->on.device, self->image, &needs);
  self->image_memory =
      vulkan_export(&self->on, needs, self->image, VK_NULL_HANDLE, &exports->image);
  exports->image_bytes = needs.size;
  CHECK(vkBindImageMemory(self->on.device, self->image, self->image_memory, 0));
}

static void create_buffers(vulkan_side *self, vulkan_exports *exports) {
  VkMemoryRequirements needs;
  self->buffer = vulkan_new_exportable_buffer(&self->on, FRAME_BYTES, &needs);
  self->buffer_memory =
      vulkan_export(&self->on, needs, VK_NULL_HANDLE, self->buffer, &exports->buffer);
  exports->buffer_bytes = needs.size;
  CHECK(vkBindBufferMemory(self->on.device, self->buffer, self->buffer_memory, 0));

  self->copies = vulkan_new_host_buffer(&self->on, (VkDeviceSize)2 * FRAME_BYTES, 0,
                                        &self->copies_memory, &self->copied);
}

/* Passes the image and the buffer from one queue family to another, where CUDA's is the external
 * one. The image is always left in the general layout. */
static void hand_over(const vulkan_side *self, VkCommandBuffer commands, VkImageLayout layout,
                      uint32_t from, uint32_t to) {
  const VkAccessFlags access = to == self->on.family ? VK_ACCESS_TRANSFER_READ_BIT : 0;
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
  VkCommandBuffer commands = self->preparing = vulkan_begin_commands(&self->on);
  hand_over(self, commands, VK_IMAGE_LAYOUT_UNDEFINED, self->on.family, VK_QUEUE_FAMILY_EXTERNAL);
  CHECK(vkEndCommandBuffer(commands));

  VkBufferImageCopy of_image = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                .imageExtent = {WIDTH, HEIGHT, 1}};
  VkBufferCopy of_buffer = {.dstOffset = FRAME_BYTES, .size = FRAME_BYTES};
  VkMemoryBarrier for_host = {TYPE(MEMORY_BARRIER), .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                              .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
  commands = self->reading = vulkan_begin_commands(&self->on);
  hand_over(self, commands, VK_IMAGE_LAYOUT_GENERAL, VK_QUEUE_FAMILY_EXTERNAL, self->on.family);
  vkCmdCopyImageToBuffer(commands, self->image, VK_IMAGE_LAYOUT_GENERAL, self->copies, 1,
                         &of_image);
  vkCmdCopyBuffer(commands, self->buffer, self->copies, 1, &of_buffer);
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                       &for_host, 0, NULL, 0, NULL);
  hand_over(self, commands, VK_IMAGE_LAYOUT_GENERAL, self->on.family, VK_QUEUE_FAMILY_EXTERNAL);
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
  CHECK(vkQueueSubmit(self->on.queue, 1, &info, VK_NULL_HANDLE));
}

vulkan_side *vulkan_open(rein_device *device, vulkan_exports *exports) {
  static vulkan_side self;
  if (!vulkan_device_open(&self.on, device)) return NULL;
  create_image(&self, exports);
  create_buffers(&self, exports);
  self.drawn = vulkan_new_semaphore(&self.on, VK_SEMAPHORE_TYPE_BINARY, &exports->drawn);
  self.read = vulkan_new_semaphore(&self.on, VK_SEMAPHORE_TYPE_TIMELINE, &exports->read);
  record_commands(&self);
  submit(&self, VK_NULL_HANDLE, self.preparing, 1);
  return &self;
}

const unsigned char *vulkan_read_back(vulkan_side *self, uint64_t next) {
  VkSemaphoreWaitInfo wait = {TYPE(SEMAPHORE_WAIT_INFO), .semaphoreCount = 1,
                              .pSemaphores = &self->read, .pValues = &next};
  submit(self, self->drawn, self->reading, next);
  CHECK(vkWaitSemaphores(self->on.device, &wait, TEN_SECONDS));
  return self->copied;
}

void vulkan_close(vulkan_side *self) {
  CHECK(vkDeviceWaitIdle(self->on.device));
  vkDestroySemaphore(self->on.device, self->drawn, NULL);
  vkDestroySemaphore(self->on.device, self->read, NULL);
  vkDestroyImage(self->on.device, self->image, NULL);
  vkDestroyBuffer(self->on.device, self->buffer, NULL);
  vkDestroyBuffer(self->on.device, self->copies, NULL);
  vkFreeMemory(self->on.device, self->image_memory, NULL);
  vkFreeMemory(self->on.device, self->buffer_memory, NULL);
  vkFreeMemory(self->on.device, self->copies_memory, NULL);
  vulkan_device_close(&self->on);
}
