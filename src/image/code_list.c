#include "image/code_list.h"

rein_status rn_contents_add_bundle(rn_contents *contents, const char *name, rn_span fatbin) {
  size_t count = contents->bundle_count;
  if (count && contents->bundles[count - 1].code_count == 0) count--;
  if (!RN_RESERVE(contents->bundles, contents->bundle_capacity, count + 1)) return rn_fail_memory();
  contents->bundles[count] = (rn_bundle){name, fatbin, contents->code_count, 0};
  contents->bundle_count = count + 1;
  return REIN_OK;
}

rein_status rn_fail_unpacked_size(const char *name, uint64_t size) {
  return RN_FAIL(REIN_ERROR_LIMIT_EXCEEDED,
                 "\"%s\" unpacks to %llu bytes or more, which is past the limit of %zu", name,
                 (unsigned long long)size, REIN_IMAGE_SIZE_LIMIT);
}

rein_status rn_contents_add_code(rn_contents *contents, const rn_code *code) {
  if (!RN_RESERVE(contents->codes, contents->code_capacity, contents->code_count + 1))
    return rn_fail_memory();
  contents->codes[contents->code_count++] = *code;
  contents->bundles[contents->bundle_count - 1].code_count++;
  return REIN_OK;
}
