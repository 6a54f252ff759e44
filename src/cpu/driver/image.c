#include "cpu/driver/image.h"

#include <stdlib.h>

#include "base/error.h"
#include "cpu/engine.h"
#include "image/elf.h"
#include "image/fatbin.h"

/* How nvcc's host code points to a fatbin. */
#define WRAPPER_MAGIC "\xb1\x43\x62\x46"
typedef struct fatbin_wrapper {
  uint32_t magic, version;
  const char *fatbin;
} fatbin_wrapper;

static bool starts_with(const char *text, const char *end, const char *prefix) {
  return (size_t)(end - text) >= strlen(prefix) && !memcmp(text, prefix, strlen(prefix));
}

static const char *skip_past(const char *text, const char *end, const char *mark) {
  const char *found = memmem(text, (size_t)(end - text), mark, strlen(mark));
  return found ? found + strlen(mark) : end;
}

static const char *first_token(const char *text, const char *end) {
  for (;;) {
    if (starts_with(text, end, "//"))
      text = skip_past(text, end, "\n");
    else if (starts_with(text, end, "/*"))
      text = skip_past(text + 2, end, "*/");
    else if (text < end && strchr(" \t\r\n\f\v", *text))
      text++;
    else
      return text;
  }
}

/* Fails as NVIDIA's driver does for a string that it does not take for PTX. */
static rein_status check_is_ptx(const char *text) {
  size_t size = strlen(text);
  const char *end = text + size;
  text = first_token(text, end);
  if (!starts_with(text, end, "."))
    return RN_FAIL(REIN_ERROR_INVALID_IMAGE, "the image is not PTX, which starts with .version");
  for (const char *at = end - size; at < end; at++)
    if (*at & 0x80)
      return RN_FAIL(REIN_ERROR_INVALID_PTX, "byte %zu is not ASCII", size - (size_t)(end - at));
  if (!starts_with(text, end, ".version")) return REIN_OK;
  unsigned long major = strtoul(first_token(text + strlen(".version"), end), NULL, 10);
  if (major <= (unsigned)rn_cpu_model.ptx_version / 10) return REIN_OK;
  return RN_FAIL(REIN_ERROR_UNSUPPORTED_PTX_VERSION, "the CPU device reads PTX up to %d, not %lu",
                 rn_cpu_model.ptx_version / 10, major);
}

int rn_sw_ptx_target(const char *text) {
  const char *end = text + strlen(text);
  text = first_token(text, end);
  while (text < end && !starts_with(text, end, "sm_") && !starts_with(text, end, "compute_"))
    text = first_token(text + 1, end);
  return (int)strtol(skip_past(text, end, "_"), NULL, 10);
}

/* rein's own statuses mean nothing to a caller of the driver. */
static rein_status as_bad_image(rein_status status) {
  return status > REIN_ERROR_UNKNOWN ? REIN_ERROR_INVALID_IMAGE : status;
}

rein_status rn_sw_image_open(rn_sw_image image, size_t size, const char *name,
                             rn_contents *contents) {
  return as_bad_image(
      image.data ? rn_contents_copy((rn_span){image.data, size}, name, REIN_IMAGE_NONE, contents)
                 : rn_contents_read_file(image.path, contents));
}

rein_status rn_sw_bundle_ptx(const rn_contents *contents, size_t bundle, rn_unit *unit) {
  if (contents->kind == REIN_IMAGE_SOURCE) return as_bad_image(rn_fail_source(contents->name));
  rn_choice choice = {
      .consumer = {.target = rn_cpu_model.target, .ptx_version = rn_cpu_model.ptx_version}};
  return as_bad_image(rn_unit_choose(contents, bundle, &choice, unit));
}

/* The driver's calls give no size, so this reads no further than a NUL. */
static bool has_magic(const char *bytes, const char *magic) {
  return bytes && strncmp(bytes, magic, strlen(magic)) == 0;
}

/* The fatbin that the image is or points to, or NULL. */
static const char *fatbin_in(const void *image) {
  if (has_magic(image, WRAPPER_MAGIC)) image = ((const fatbin_wrapper *)image)->fatbin;
  return has_magic(image, RN_FATBIN_MAGIC) ? image : NULL;
}

rein_status rn_sw_image_ptx(rn_sw_image image, rn_unit *unpacked, const char **text) {
  const char *fatbin = fatbin_in(image.data);
  bool is_elf = has_magic(image.data, ELFMAG);
  *text = image.data;
  if (fatbin || is_elf || !image.data) {
    RN_AT_EXIT(rn_contents_free) rn_contents contents = {0};
    size_t size = fatbin   ? rn_fatbin_stated_size(fatbin)
                  : is_elf ? rn_elf_stated_size(image.data)
                           : 0;
    if (fatbin) image.data = fatbin;
    REIN_TRY(rn_sw_image_open(image, size, fatbin ? "fatbin" : "cubin", &contents));
    REIN_TRY(rn_sw_bundle_ptx(&contents, 0, unpacked));
    *text = unpacked->bytes.data;
  }
  return check_is_ptx(*text);
}
