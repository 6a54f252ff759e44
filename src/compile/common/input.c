#include "compile/common/input.h"

#include <strings.h>

#include "base/environment.h"
#include "base/process.h"
#include "image/text.h"
#include "object/descriptor.h"

static const char *const compiler_names[] = {[REIN_COMPILER_NONE] = "none",
                                             [REIN_COMPILER_AUTO] = "auto",
                                             [REIN_COMPILER_NVRTC] = "nvrtc",
                                             [REIN_COMPILER_NVCC] = "nvcc"};

const char *rein_compiler_name(rein_compiler compiler) {
  return compiler_names[(size_t)compiler < RN_COUNT(compiler_names) ? compiler
                                                                    : REIN_COMPILER_NONE];
}

rein_status rein_compiler_parse(const char *name, rein_compiler *compiler) {
  RN_OUTPUT(compiler);
  RN_REQUIRE(name);
  REIN_TRY(rn_process_use());
  for (*compiler = REIN_COMPILER_NVCC; *compiler != REIN_COMPILER_NONE; --*compiler)
    if (strcasecmp(name, compiler_names[*compiler]) == 0) return REIN_OK;
  return RN_FAIL(REIN_ERROR_INVALID_VALUE, "\"%.100s\" is no compiler; write auto, nvrtc or nvcc",
                 name);
}

static rein_status choose_compiler(rein_compiler asked, rein_compiler *chosen) {
  const char *variable = rn_env("REIN_COMPILER");
  if ((size_t)asked >= RN_COUNT(compiler_names))
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "`compiler` is %d, which is no REIN_COMPILER_* constant", asked);
  *chosen = asked ? asked : REIN_COMPILER_AUTO;
  if (asked || !variable || rein_compiler_parse(variable, chosen) == REIN_OK) return REIN_OK;
  rn_error_prefix("REIN_COMPILER: ");
  return REIN_ERROR_INVALID_VALUE;
}

void rn_headers_add(rn_headers *headers, const char *name, const char *text) {
  rn_strings_add(&headers->names, "%s", name);
  rn_strings_add(&headers->texts, "%s", text);
  headers->names.failed |= headers->texts.failed;
}

void rn_headers_free(rn_headers *headers) {
  rn_strings_free(&headers->names);
  rn_strings_free(&headers->texts);
}

static rein_status text_of(const rein_source *source, const char *name, rn_span *text) {
  if (!source->text) return RN_FAIL(REIN_ERROR_INVALID_VALUE, "the text of \"%s\" is NULL", name);
  *text = (rn_span){source->text, source->size ? source->size : strlen(source->text)};
  return rn_contents_check_size(*text, name);
}

static rein_status add_header(rn_input *input, const rein_source *header) {
  rn_span text;
  RN_AT_EXIT(rn_bytes_free) rn_bytes clean = {0};
  REIN_TRY(text_of(header, header->name, &text));
  REIN_TRY(rn_text_clean(text, &clean));
  REIN_TRY(rn_text_refuse_nul(rn_span_of(clean), header->name));
  rn_headers_add(&input->headers, header->name, clean.data);
  return REIN_OK;
}

rein_status rn_input_describe(rn_input *input, const rein_compile_desc *given) {
  RN_DESCRIPTOR(rein_compile_desc, desc, given);
  if (input->contents.kind != REIN_IMAGE_SOURCE) return REIN_OK;
  REIN_TRY(choose_compiler(desc.compiler, &input->compiler));
  input->relocatable = desc.relocatable;
  input->no_pch = desc.no_pch;
  rn_strings_add_each(&input->options, "--define-macro=", desc.defines);
  rn_strings_add_each(&input->options, "--include-path=", desc.include_folders);
  rn_strings_add_each(&input->options, "", desc.options);
  rn_strings_add_each(&input->names, "", desc.names);
  for (const rein_source *header = desc.headers; header && header->name; header++)
    REIN_TRY(add_header(input, header));
  bool failed = input->options.failed || input->names.failed || input->headers.names.failed;
  return failed ? rn_fail_memory() : REIN_OK;
}

rein_status rn_input_from_source(const rein_source *source, const char *fallback_name,
                                 const rein_compile_desc *desc, rn_input *input) {
  RN_REQUIRE(source);
  const char *name = source->name ? source->name : fallback_name;
  rn_span text;
  REIN_TRY(text_of(source, name, &text));
  REIN_TRY(rn_contents_copy(text, name, REIN_IMAGE_SOURCE, &input->contents));
  if (input->contents.kind != REIN_IMAGE_SOURCE)
    return RN_FAIL(REIN_ERROR_INVALID_VALUE,
                   "\"%s\" is %s, not CUDA C; load it or link it as it is", name,
                   rn_image_kind_description(input->contents.kind));
  return rn_input_describe(input, desc);
}

void rn_input_free(rn_input *input) {
  rn_contents_free(&input->contents);
  rn_text_free(&input->param_types);
  rn_text_free(&input->lowered_names);
  rn_text_free(&input->c_params);
  rn_strings_free(&input->options);
  rn_strings_free(&input->names);
  rn_headers_free(&input->headers);
  *input = (rn_input){0};
}
