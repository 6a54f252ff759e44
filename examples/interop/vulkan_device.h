/* A Vulkan device that rein also has, and objects that it exports. If a Vulkan call fails, the
 * program says which and exits. */
#ifndef VULKAN_DEVICE_H
#define VULKAN_DEVICE_H

#include <rein/rein.h>
#include <vulkan/vulkan.h>

#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define MEMORY_FD VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT
#define TEN_SECONDS 10000000000U

#define CHECK(call) vulkan_check(call, #call)
void vulkan_check(VkResult result, const char *call);

typedef struct vulkan_device {
  VkInstance instance;
  VkPhysicalDevice physical;
  VkDevice device;
  uint32_t family;
  VkQueue queue;
  VkCommandPool pool;
} vulkan_device;

/* Takes the first device that both have, if there is one. */
bool vulkan_device_open(vulkan_device *self, rein_device *device);
void vulkan_device_close(vulkan_device *self);

/* A buffer that has no memory yet. */
VkBuffer vulkan_new_exportable_buffer(const vulkan_device *self, VkDeviceSize size,
                                      VkMemoryRequirements *needs);

/* A buffer over new memory that is coherent, has the properties `also`, and is mapped at `*bytes`.
 */
VkBuffer vulkan_new_host_buffer(const vulkan_device *self, VkDeviceSize size,
                                VkMemoryPropertyFlags also, VkDeviceMemory *memory, void **bytes);

/* Allocates memory, which is dedicated to the image or the buffer if one is given. Here and for a
 * semaphore, `*fd` is the caller's to close. */
VkDeviceMemory vulkan_export(const vulkan_device *self, VkMemoryRequirements needs, VkImage image,
                             VkBuffer buffer, int *fd);
VkSemaphore vulkan_new_semaphore(const vulkan_device *self, VkSemaphoreType type, int *fd);

VkCommandBuffer vulkan_begin_commands(const vulkan_device *self);

#endif
