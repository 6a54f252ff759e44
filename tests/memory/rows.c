#include "memory/rows.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/library.h"

static const char marker_ptx[] =
    TEST_PTX_HEADER ".visible .entry mark(.param .u64 rows, .param .u64 pitch) {\n"
                    "  .reg .u32 %x, %y, %word; .reg .u64 %at, %pitch, %row;\n"
                    "  ld.param.u64 %at, [rows]; ld.param.u64 %pitch, [pitch];\n"
                    "  mov.u32 %x, %tid.x; mov.u32 %y, %ctaid.x; cvt.u64.u32 %row, %y;\n"
                    "  mad.lo.u64 %at, %row, %pitch, %at; mad.wide.u32 %at, %x, 4, %at;\n"
                    "  ld.u32 %word, [%at]; mad.lo.u32 %word, %y, 1000, %word;\n"
                    "  add.u32 %word, %word, %x; add.u32 %word, %word, 1; st.u32 [%at], %word;\n"
                    "  ret;\n"
                    "}\n";

rein_function new_marker(rein_context context) {
  return test_load_kernel(context, marker_ptx, "mark");
}

void mark_rows(rein_stream stream, rein_function marker, rein_buffer buffer, size_t pitch,
               unsigned words, unsigned rows) {
  assert_ok(rein_launch(stream, marker,
                        REIN_LAUNCH(.grid = REIN_DIM(rows), .block = REIN_DIM(words)),
                        REIN_ARGS(buffer, pitch)));
}

rein_buffer new_cleared(rein_stream stream, size_t size, const rein_buffer_desc *desc) {
  rein_buffer buffer;
  assert_ok(rein_buffer_create(stream, size, desc, &buffer));
  assert_ok(rein_fill(stream, buffer, 0, "", 1, size));
  return buffer;
}

uint32_t word_at(rein_stream stream, rein_buffer buffer, size_t offset) {
  uint32_t word;
  assert_ok(rein_download(stream, &word, buffer, offset, sizeof word));
  return word;
}

rein_pool_stats device_stats(rein_context context) {
  rein_pool_stats stats = REIN_POOL_STATS_INIT;
  assert_ok(rein_pool_get_stats(context, REIN_MEMORY_DEVICE, &stats));
  return stats;
}

rein_function load_kernel(rein_context context, const char *file, const char *name) {
  char path[4096];
  snprintf(path, sizeof path, TEST_SOURCE_DIR "/memory/texture/%s", file);
  char *ptx = test_read_file(path, NULL);
  rein_function kernel = test_load_kernel(context, ptx, name);
  free(ptx);
  return kernel;
}

any_function nvidia_entry(const char *name) {
  RN_AT_EXIT(rn_text_free) rn_text tried = {0};
  void *library = rn_library_open("libcuda.so.1", &tried);
  assert_non_null(library);
  any_function entry = (any_function)rn_library_symbol(library, name);
  assert_non_null(entry);
  return entry;
}
