/* CUDA C, through all that rein reads in it before a compiler does. No compiler runs. */
#include "compile/source/declarations.h"
#include "compile/source/dependencies.h"
#include "compile/source/failure.h"
#include "compile/source/overlay.h"
#include "target.h"

static size_t line_count(const char *text) {
  return rn_c_line_at(text, strlen(text));
}

static void read_kernels(const rn_includes *includes) {
  const rn_param params[] = {{.size = 8}, {.offset = 8, .size = 8}};
  RN_AT_EXIT(rn_interface_free) rn_interface interface = {0};
  RN_AT_EXIT(rn_text_free) rn_text c_params = {0};
  const rn_symbol kernel = {.name = "k", .param_count = RN_COUNT(params), .params = params};
  FUZZ_REQUIRE(rn_interface_add(&interface, &kernel) == REIN_OK);
  FUZZ_REQUIRE(rn_declarations_read(includes, &interface, &c_params, NULL) == REIN_OK);
}

static void write_overlays(const rn_includes *includes) {
  static const rn_dialect dialects[] = {RN_DIALECT_PLAIN, RN_DIALECT_MINIMAL, RN_DIALECT_NVCC};
  for (size_t i = 0; i < RN_COUNT(dialects); i++) {
    RN_AT_EXIT(rn_overlay_free) rn_overlay overlay = {0};
    RN_AT_EXIT(rn_text_free) rn_text lines = {0};
    FUZZ_REQUIRE(rn_overlay_make(includes, dialects[i], RN_NOWHERE, false, &overlay) == REIN_OK);
    FUZZ_REQUIRE(rn_header_prefix(overlay.source.data, &lines) <= overlay.source.size);
    FUZZ_REQUIRE(dialects[i] == RN_DIALECT_NVCC ||
                 line_count(overlay.source.data) == line_count(includes->files->text));
  }
}

void fuzz_source(rn_span input) {
  RN_AT_EXIT(rn_bytes_free) rn_bytes copy = {0};
  RN_AT_EXIT(rn_input_free) rn_input source = {0};
  RN_AT_EXIT(rn_includes_free) rn_includes includes = {0};
  RN_AT_EXIT(rn_strings_free) rn_strings files = {0};
  const rn_header_folders no_folders = {0};
  FUZZ_REQUIRE(rn_span_copy(input, &copy) == REIN_OK);
  rn_dependencies_read_rule(copy.data, &files);

  /* It must not make the search read this machine's own files. */
  for (char *at = copy.data; (at = strchr(at, '/')); at++)
    if (at > copy.data && strchr("\"<.=I \te", at[-1]) && !strchr("/*", at[1])) *at = '_';
  char option[64];
  rn_format(option, sizeof option, "%.*s", (int)strcspn(copy.data, "/\n"), copy.data);
  const rein_source headers[] = {{"self.h", copy.data, 0}, {0}};
  if (!fuzz_succeeded(rn_input_from_source(&(rein_source){"k.cu", copy.data, 0}, "",
                                           REIN_COMPILE(.headers = headers,
                                                        .options = REIN_STRINGS(option, "self.h"),
                                                        .names = REIN_STRINGS("k")),
                                           &source)))
    return;
  FUZZ_REQUIRE(rn_includes_trace(&source, &no_folders, &includes) == REIN_OK);
  write_overlays(&includes);
  read_kernels(&includes);

  rn_error_set(REIN_ERROR_INVALID_SOURCE, "it does not compile");
  rn_error_set_log(copy.data);
  rn_failure_explain(&includes, NULL);
}
