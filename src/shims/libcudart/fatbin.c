#include "shims/libcudart/fatbin.h"

#define LINKED_VERSION 2

typedef struct fatbin_header {
  uint32_t magic;
  uint16_t version, header_size;
  uint64_t contents_size;
} fatbin_header;

static rein_status load_image(const void *image, rn_cu_library *library) {
  return DRIVER->cuLibraryLoadData(library, image, NULL, NULL, 0, NULL, NULL, 0);
}

static rein_status link_inputs(rn_cu_link link, void *const *inputs, rn_cu_library *library) {
  for (; *inputs; inputs++) {
    const fatbin_header *header = *inputs;
    REIN_TRY(DRIVER->cuLinkAddData(link, RN_CU_JIT_INPUT_FATBINARY, *inputs,
                                   header->header_size + header->contents_size,
                                   "a part of the program", 0, NULL, NULL));
  }
  void *image;
  REIN_TRY(DRIVER->cuLinkComplete(link, &image, &(size_t){0}));
  return load_image(image, library);
}

/* nvcc's own link gives machine code alone. Its inputs have the PTX, so they are linked again. */
rein_status rn_rt_load_fatbin(const rn_rt_fatbin_wrapper *wrapper, rn_cu_library *library) {
  if (wrapper->version != LINKED_VERSION || !wrapper->inputs)
    return load_image(wrapper->fatbin, library);
  rn_cu_link link;
  REIN_TRY(DRIVER->cuLinkCreate(0, NULL, NULL, &link));
  rein_status status = link_inputs(link, wrapper->inputs, library);
  DRIVER->cuLinkDestroy(link);
  return status;
}
