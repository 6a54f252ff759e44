/* One input of a build: a copy of its data and, for CUDA C, of how to read it. */
#ifndef RN_COMPILE_COMMON_INPUT_H
#define RN_COMPILE_COMMON_INPUT_H

#include <rein/compile.h>

#include "base/string_list.h"
#include "image/contents.h"

/* Headers in memory, as NVRTC takes them. */
typedef struct rn_headers {
  rn_strings names, texts;
} rn_headers;

void rn_headers_add(rn_headers *headers, const char *name, const char *text);
void rn_headers_free(rn_headers *headers);

/* Zero is empty. */
typedef struct rn_input {
  rn_contents contents;
  rn_text param_types, lowered_names, c_params; /* copied from the rn_image that it came as */
  rein_compiler compiler;                       /* to use for a source, or that made an image */
  bool relocatable, no_pch;
  rn_strings options; /* the defines, the include folders and the rest */
  rn_strings names;
  rn_headers headers;
} rn_input;

/* The caller frees `input` after any of these, on failure too. */
rein_status rn_input_from_source(const rein_source *source, const char *fallback_name,
                                 const rein_compile_desc *desc, rn_input *input);

/* Applies the descriptor if the input's contents are CUDA C. */
rein_status rn_input_describe(rn_input *input, const rein_compile_desc *given);

void rn_input_free(rn_input *input);

#endif
