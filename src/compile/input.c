#include "compile/input.h"

#include "base/descriptor.h"
#include "image/text.h"

void rn_headers_add(rn_headers *headers, const char *name, const char *text) {
  rn_strings_add(&headers->names, "%s", name);
  rn_strings_add(&headers->texts, "%s", text);
  headers->names.failed |= headers->texts.failed;
}

bool rn_headers_has(const rn_headers *headers, const char *name) {
  for (size_t i = 0; i < headers->names.count; i++)
    if (strcmp(headers->names.items[i], name) == 0) return true;
  return false;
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
  input->relocatable = desc.relocatable;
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
  rn_strings_free(&input->options);
  rn_strings_free(&input->names);
  rn_headers_free(&input->headers);
  *input = (rn_input){0};
}
