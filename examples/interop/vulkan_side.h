/* Vulkan's half of vulkan.c. If a Vulkan call fails, the program says which and exits. */
#ifndef VULKAN_SIDE_H
#define VULKAN_SIDE_H

#include "frame.h"

typedef struct vulkan_side vulkan_side;

/* File descriptors, which are the caller's to close. */
typedef struct vulkan_exports {
  int image, buffer; /* dedicated allocations, each for one frame */
  int drawn;         /* a binary semaphore */
  int read;          /* a timeline semaphore, which becomes 1 once the image is ready */
  uint64_t image_bytes, buffer_bytes;
} vulkan_exports;

/* Takes the first Vulkan device that rein also has, or gives NULL. */
vulkan_side *vulkan_open(rein_device *device, vulkan_exports *exports);

/* Waits for `drawn`, copies out the image and then the buffer, and raises `read` to `next`. The
 * bytes last until the next call. */
const unsigned char *vulkan_read_back(vulkan_side *self, uint64_t next);

void vulkan_close(vulkan_side *self);

#endif
