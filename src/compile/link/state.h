/* The state of one build, which its steps share. A build compiles the inputs that are sources,
 * resolves all of them into link inputs, and links those. compile/build.c runs the steps. */
#ifndef RN_COMPILE_LINK_STATE_H
#define RN_COMPILE_LINK_STATE_H

#include "compile/common/jit.h"
#include "compile/common/product.h"
#include "compile/source/dialect.h"
#include "compile/source/includes.h"
#include "image/unit.h"

typedef enum rn_goal {
  RN_GOAL_LINKED,      /* an image that loads */
  RN_GOAL_RELOCATABLE, /* of one source: code for a later link */
  RN_GOAL_PTX,         /* of one source */
  RN_GOAL_LINKED_PTX,  /* PTX that loads, made with no device */
} rn_goal;

/* What a build has made of one of the user's inputs. Only a source has the first three. */
typedef struct rn_input_state {
  rn_includes includes;
  rn_product compiled; /* its code moves to `contents` */
  rn_contents contents;
  bool reported; /* to the progress callback */
} rn_input_state;

/* What a linker is given. One of the user's inputs may give several, as a library does. */
typedef struct rn_link_input {
  rn_unit unit;         /* may also be the whole of libcudadevrt */
  size_t origin;        /* the index of the user's input, or RN_NO_ORIGIN if the build added it */
  rn_product assembled; /* the cubin of PTX that was compiled ahead of the link */
} rn_link_input;
#define RN_NO_ORIGIN SIZE_MAX

typedef struct rn_build {
  bool implies_lines;  /* sources get line numbers unasked, for the CPU device's reports */
  rn_context *context; /* may be NULL */
  rein_jit_desc jit;
  rn_image_consumer consumer;
  rn_goal goal;
  const rn_input *inputs;
  rn_input_state *states; /* one for each input */
  size_t input_count, source_count;

  rn_tool nvrtc, nvjitlink; /* with an empty path if there is none */
  rn_tool_criteria nvcc_criteria;
  rn_header_folders cuda_headers;
  rn_key options_key;       /* the start of each of the build's cache keys */
  rn_dialect first_dialect; /* the first that a source is compiled in */
  bool expects_link;        /* there is only one source, but it needs a link */
  bool was_refused; /* a linker failed, perhaps because it is older than one of the cubins */
  bool links_ptx;   /* PTX stands in for each cubin that has it, to suit such a linker */

  rn_link_input *link_inputs;
  size_t link_input_count, link_input_capacity;
  rn_interface symbols; /* of all link inputs */

  rn_mutex progress_lock;
  size_t reported_count;
} rn_build;

/* Tells the user's callback that one of the user's inputs is done, unless it has been told. */
void rn_build_report_progress(rn_build *build, size_t input);

/* The version of the driver that is to load the machine code, or 0 if there is none. */
int rn_build_driver_version(const rn_build *build);

size_t rn_link_count_inputs(const rn_build *build, rein_image_kind kind);
void rn_link_free_inputs(rn_build *build);

/* Whether this build compiled it from a source. */
bool rn_link_input_is_compiled(const rn_build *build, const rn_link_input *input);

/* These give the target the "a" or "f" suffix that one unit needs, or that any link input does. */
rein_target rn_target_for_unit(rein_target target, const rn_unit *unit);
rein_target rn_link_target(const rn_build *build);

#endif
