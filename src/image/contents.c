#include "image/contents.h"

#include "base/file.h"
#include "image/archive.h"
#include "image/cubin.h"
#include "image/fatbin.h"
#include "image/text.h"

#define LTO_IR_MAGIC "\xed\x43\x4e\x7f"

static const struct {
  const char *name, *description;
} kinds[] = {
#define KIND(constant, name, description) [REIN_IMAGE_##constant] = {name, description},
    {"none", "unrecognised data"}, REIN_IMAGE_KINDS(KIND)
#undef KIND
};

const char *rein_image_kind_name(rein_image_kind kind) {
  return kinds[(size_t)kind < RN_COUNT(kinds) ? kind : REIN_IMAGE_NONE].name;
}

const char *rn_image_kind_description(rein_image_kind kind) {
  return kinds[kind].description;
}

rein_status rn_fail_source(const char *name) {
  return RN_FAIL(
      REIN_ERROR_INVALID_IMAGE,
      "\"%s\" is CUDA C source, not compiled code; call rein_module_load_source, "
      "rein_module_load_file, rein_compile or rein_linker_add_source, or run `rein compile`",
      name);
}

/* A device takes one form of each bundle, so only the largest counts. */
static rein_status check_unpacked_size(const rn_contents *contents) {
  uint64_t total = 0;
  for (const rn_bundle *bundle = contents->bundles;
       bundle < contents->bundles + contents->bundle_count; bundle++) {
    uint64_t largest = 0;
    for (size_t i = 0; i < bundle->code_count; i++)
      largest = RN_MAX(largest, contents->codes[bundle->first_code + i].unpacked_size);
    total += largest;
    if (total > REIN_IMAGE_SIZE_LIMIT) return rn_fail_unpacked_size(contents->name, total);
  }
  return REIN_OK;
}

static rein_image_kind binary_kind(rn_span data) {
  if (rn_span_starts(data, ELFMAG))
    return rn_elf_is_cubin(data) ? REIN_IMAGE_CUBIN : REIN_IMAGE_OBJECT;
  if (rn_span_starts(data, RN_FATBIN_MAGIC)) return REIN_IMAGE_FATBIN;
  if (rn_span_starts(data, RN_ARCHIVE_MAGIC) || rn_span_starts(data, RN_THIN_ARCHIVE_MAGIC))
    return REIN_IMAGE_LIBRARY;
  return rn_span_starts(data, LTO_IR_MAGIC) ? REIN_IMAGE_LTO_IR : REIN_IMAGE_NONE;
}

static rein_status read_bare(rn_span bytes, const char *name, rn_contents *contents) {
  rn_code code = {.kind = contents->kind, .stored = bytes};
  if (code.kind == REIN_IMAGE_PTX) rn_ptx_read_header(bytes, &code.ptx_version, &code.target);
  REIN_TRY(rn_contents_add_bundle(contents, name, (rn_span){0}));
  return rn_contents_add_code(contents, &code);
}

static rein_status list_codes(rn_contents *contents) {
  static rein_status (*const readers[])(rn_span, const char *, rn_contents *) = {
      [REIN_IMAGE_PTX] = read_bare,           [REIN_IMAGE_CUBIN] = rn_cubin_read,
      [REIN_IMAGE_FATBIN] = rn_fatbins_read,  [REIN_IMAGE_OBJECT] = rn_host_object_read,
      [REIN_IMAGE_LIBRARY] = rn_archive_read, [REIN_IMAGE_LTO_IR] = read_bare};
  if (contents->kind == REIN_IMAGE_SOURCE) return REIN_OK;
  REIN_TRY(readers[contents->kind](rn_span_of(contents->bytes), contents->name, contents));
  if (contents->code_count == 0)
    return RN_FAIL(REIN_ERROR_INVALID_IMAGE,
                   "\"%s\" is %s with no device code in it; compile a .cu file with nvcc -dc",
                   contents->name, rn_image_kind_description(contents->kind));
  REIN_TRY(check_unpacked_size(contents));
  contents->bundle_count -= contents->bundles[contents->bundle_count - 1].code_count == 0;
  return REIN_OK;
}

static rein_status read_text(rn_span data, rein_image_kind assumed, rn_contents *contents) {
  REIN_TRY(rn_text_clean(data, &contents->bytes));
  rn_span text = rn_span_of(contents->bytes);
  if (strspn(text.data, " \t\n") == text.size)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE, "\"%s\" is empty", contents->name);
  contents->kind = rn_text_kind(text);
  if (contents->kind == REIN_IMAGE_NONE) contents->kind = assumed;
  if (contents->kind == REIN_IMAGE_NONE)
    return RN_FAIL(REIN_ERROR_INVALID_IMAGE,
                   "\"%s\" is not PTX, CUDA C, a cubin, a fatbin, an object or a device library",
                   contents->name);
  if (contents->kind == REIN_IMAGE_PTX) rn_ptx_make_ascii(&contents->bytes);
  return rn_text_refuse_nul(text, contents->name);
}

bool rn_contents_have_ptx(const rn_contents *contents) {
  for (size_t i = 0; i < contents->code_count; i++)
    if (contents->codes[i].kind == REIN_IMAGE_PTX) return true;
  return false;
}

rein_status rn_contents_check_size(rn_span data, const char *name) {
  if (data.size > REIN_IMAGE_SIZE_LIMIT)
    return RN_FAIL(REIN_ERROR_LIMIT_EXCEEDED, "\"%s\" has %zu bytes, more than the limit of %zu",
                   name, data.size, REIN_IMAGE_SIZE_LIMIT);
  return REIN_OK;
}

static rein_status begin(rn_span data, const char *name, rn_contents *contents) {
  *contents = (rn_contents){0};
  if (data.size == 0) return RN_FAIL(REIN_ERROR_INVALID_VALUE, "\"%s\" is empty", name);
  if (!data.data) return RN_FAIL(REIN_ERROR_INVALID_VALUE, "the data of \"%s\" is NULL", name);
  REIN_TRY(rn_contents_check_size(data, name));
  contents->kind = binary_kind(data);
  contents->name = rn_arena_copy(&contents->arena, name, strlen(name));
  return contents->name ? REIN_OK : rn_fail_memory();
}

rein_status rn_contents_copy(rn_span data, const char *name, rein_image_kind assumed,
                             rn_contents *contents) {
  REIN_TRY(begin(data, name, contents));
  REIN_TRY(contents->kind == REIN_IMAGE_NONE ? read_text(data, assumed, contents)
                                             : rn_span_copy(data, &contents->bytes));
  return list_codes(contents);
}

rein_status rn_contents_adopt(rn_bytes *bytes, const char *name, rn_contents *contents) {
  RN_AT_EXIT(rn_bytes_free) rn_bytes taken = *bytes;
  *bytes = (rn_bytes){0};
  REIN_TRY(begin(rn_span_of(taken), name, contents));
  if (contents->kind == REIN_IMAGE_NONE) {
    /* A program's host-only file has none of the words that mark CUDA C. */
    const char *extension = strrchr(name, '.');
    bool is_cu = extension && strcmp(extension, ".cu") == 0;
    REIN_TRY(read_text(rn_span_of(taken), is_cu ? REIN_IMAGE_SOURCE : REIN_IMAGE_NONE, contents));
  } else {
    contents->bytes = taken;
    taken = (rn_bytes){0};
  }
  return list_codes(contents);
}

rein_status rn_contents_read_file(const char *path, rn_contents *contents) {
  rn_bytes bytes;
  *contents = (rn_contents){0};
  REIN_TRY(rn_file_read(path, REIN_IMAGE_SIZE_LIMIT, &bytes));
  return rn_contents_adopt(&bytes, path, contents);
}

void rn_contents_free(rn_contents *contents) {
  rn_bytes_free(&contents->bytes);
  rn_free(contents->bundles);
  rn_free(contents->codes);
  rn_arena_free(&contents->arena);
  *contents = (rn_contents){0};
}
