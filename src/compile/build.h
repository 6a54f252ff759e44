/* One build: inputs are compiled, resolved into pieces and linked, each step through the cache. */
#ifndef RN_COMPILE_BUILD_H
#define RN_COMPILE_BUILD_H

#include "compile/common/jit.h"
#include "compile/common/product.h"
#include "compile/source/dialect.h"
#include "compile/source/includes.h"
#include "image/unit.h"

typedef enum rn_goal {
  RN_GOAL_LINKED,      /* an image that loads */
  RN_GOAL_RELOCATABLE, /* of one source: code for a later link */
  RN_GOAL_PTX,         /* of one source */
} rn_goal;

/* Borrows the inputs. `context` may be NULL; `jit` comes from rn_jit_read(). */
rein_status rn_build_image(rn_context *context, const rein_jit_desc *jit, const rn_input *inputs,
                           size_t count, rn_goal goal, rn_image **image);

/* Whether a driver can load `unit` only once it has been linked. */
bool rn_unit_needs_link(const rn_unit *unit);

/* The rest is shared by the steps of a build. */

typedef struct rn_input_state {
  rn_includes includes; /* of a source */
  rn_product compiled;  /* of a source; its code moves to `contents` */
  rn_contents contents;
  bool reported;
} rn_input_state;

/* What a linker is given. */
typedef struct rn_piece {
  rn_unit unit; /* may also be the whole of libcudadevrt */
  size_t input; /* RN_NO_INPUT if the build added it */
  rn_product assembled;
} rn_piece;
#define RN_NO_INPUT SIZE_MAX

typedef struct rn_build {
  rn_context *context;
  rein_jit_desc jit;
  rn_image_consumer consumer;
  rn_goal goal;
  const rn_input *inputs;
  rn_input_state *states;
  size_t input_count, source_count;

  rn_tool nvrtc, nvjitlink;
  rn_tool_wish nvcc_wish;
  rn_header_folders cuda_headers;
  rn_key options_key;
  rn_dialect first_dialect;
  bool expects_link; /* although there is only one source */
  bool was_refused;  /* by a linker, which may be older than one of the cubins */
  bool links_ptx;    /* in place of any cubin that it can, for that reason */

  rn_piece *pieces;
  size_t piece_count, piece_capacity;
  rn_interface symbols; /* of all pieces */

  rn_mutex progress_lock;
  size_t reported_count;
} rn_build;

/* Tells the user's callback, once for each input. */
void rn_build_report(rn_build *build, size_t input);

/* 0 unless a driver is to load machine code. */
int rn_build_driver_version(const rn_build *build);

/* matching.c. The nvJitLink that is looked for goes into the key, and is only the first. The one to
 * link with is chosen once the pieces are known, and choosing the device runtime may change it. */
rn_tool_wish rn_build_wish_for_nvcc(const rn_build *build);
rein_status rn_build_choose_nvrtc(rn_build *build);
rein_status rn_build_look_for_nvjitlink(rn_build *build);
rein_status rn_build_choose_nvjitlink(rn_build *build, int least_version);
rein_status rn_build_choose_device_runtime(rn_build *build, rn_tool *library);
bool rn_build_prefers_nvjitlink(const rn_build *build);

/* Of nvJitLink, or else the driver. 0 if it is not known. */
int rn_build_linker_version(const rn_build *build);

/* sources.c. Compiling sets `*finished` if the one source's product needs no link. */
rein_status rn_build_trace_sources(rn_build *build);
rein_status rn_build_compile_sources(rn_build *build, bool *finished);

/* Whether the sources were compiled in dialects whose int64_t differ. If so, the next compilation
 * starts from the later one, so that their symbols agree. */
bool rn_build_unify_dialects(rn_build *build);

/* Gives a new image what the inputs know beyond the product: C types, names and the compiler. */
rein_status rn_build_describe_image(const rn_build *build, const rn_product *product,
                                    rn_image *image);

/* pieces.c. Resolving unpacks the inputs, picks library members and refuses duplicate symbols. */
rein_status rn_build_resolve(rn_build *build);
rein_status rn_build_add_piece(rn_build *build, rn_unit *unit, size_t input);
rein_status rn_build_add_device_runtime(rn_build *build);
bool rn_build_compiled(const rn_build *build, const rn_piece *piece); /* from a source */
void rn_build_lower_own_ptx(rn_build *build);
size_t rn_build_count_pieces(const rn_build *build, rein_image_kind kind);
void rn_build_free_pieces(rn_build *build);

/* Records why the pieces did not link, and returns the status. */
rein_status rn_build_fail_link(const rn_build *build, rein_status reported, rn_span log);

/* The target with the "a" or "f" that one unit needs, or that any piece does. */
rein_target rn_build_link_target(const rn_build *build);
rein_target rn_target_for_unit(rein_target target, const rn_unit *unit);

/* nvjitlink.c. Optimising replaces pieces that are all LTO IR with one of PTX. Linking fails with
 * REIN_ERROR_NOT_SUPPORTED, _UNSUPPORTED_PTX_VERSION or _NO_COMPILER where the driver might do. */
rein_status rn_nvjitlink_optimize(rn_build *build, rn_product *product);
rein_status rn_nvjitlink_link(rn_build *build, rn_product *product);

/* driver_link.c */
bool rn_driver_links_in_parallel(const rn_build *build);
rein_status rn_driver_link(rn_build *build, rn_product *product);

#endif
