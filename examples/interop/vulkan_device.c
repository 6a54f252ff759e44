#include "vulkan_device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXTENSION(self, name) ((PFN_##name)vkGetDeviceProcAddr((self)->device, #name))
#define SEMAPHORE_FD VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT

enum { MOST_DEVICES = 16, MOST_FAMILIES = 16 };

void vulkan_check(VkResult result, const char *call) {
  if (result == VK_SUCCESS) return;
  fprintf(stderr, "%s gave %d\n", call, result);
  exit(1);
}

static bool find_device(vulkan_device *self, rein_device *device) {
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

static void create_device(vulkan_device *self) {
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

bool vulkan_device_open(vulkan_device *self, rein_device *device) {
  *self = (vulkan_device){0};
  if (!find_device(self, device)) return false;
  create_device(self);
  return true;
}

void vulkan_device_close(vulkan_device *self) {
  vkDestroyCommandPool(self->device, self->pool, NULL);
  vkDestroyDevice(self->device, NULL);
  vkDestroyInstance(self->instance, NULL);
}

static VkDeviceMemory allocate(const vulkan_device *self, VkMemoryRequirements needs,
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

VkDeviceMemory vulkan_export(const vulkan_device *self, VkMemoryRequirements needs, VkImage image,
                             VkBuffer buffer, int *fd) {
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

static VkBuffer new_buffer(const vulkan_device *self, VkDeviceSize size, const void *more,
                           VkMemoryRequirements *needs) {
  VkBufferCreateInfo info = {TYPE(BUFFER_CREATE_INFO), .pNext = more, .size = size,
                             .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                      VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  VkBuffer buffer;
  CHECK(vkCreateBuffer(self->device, &info, NULL, &buffer));
  vkGetBufferMemoryRequirements(self->device, buffer, needs);
  return buffer;
}

VkBuffer vulkan_new_exportable_buffer(const vulkan_device *self, VkDeviceSize size,
                                      VkMemoryRequirements *needs) {
  VkExternalMemoryBufferCreateInfo external = {TYPE(EXTERNAL_MEMORY_BUFFER_CREATE_INFO),
                                               .handleTypes = MEMORY_FD};
  return new_buffer(self, size, &external, needs);
}

VkBuffer vulkan_new_host_buffer(const vulkan_device *self, VkDeviceSize size,
                                VkMemoryPropertyFlags also, VkDeviceMemory *memory, void **bytes) {
  VkMemoryRequirements needs;
  VkBuffer buffer = new_buffer(self, size, NULL, &needs);
  *memory = allocate(
      self, needs,
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | also, NULL);
  CHECK(vkBindBufferMemory(self->device, buffer, *memory, 0));
  CHECK(vkMapMemory(self->device, *memory, 0, VK_WHOLE_SIZE, 0, bytes));
  return buffer;
}

VkSemaphore vulkan_new_semaphore(const vulkan_device *self, VkSemaphoreType type, int *fd) {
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

VkCommandBuffer vulkan_begin_commands(const vulkan_device *self) {
  VkCommandBufferAllocateInfo info = {TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = self->pool,
                                      .commandBufferCount = 1};
  VkCommandBufferBeginInfo begin = {TYPE(COMMAND_BUFFER_BEGIN_INFO)};
  VkCommandBuffer commands;
  CHECK(vkAllocateCommandBuffers(self->device, &info, &commands));
  CHECK(vkBeginCommandBuffer(commands, &begin));
  return commands;
}
