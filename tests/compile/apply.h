/* One program in many forms. Its kernel is apply(a, x, n): x[i] = a * scale(x[i]) + table[i % 4],
 * where scale() doubles and the table is 10, 20, 30, 40. */
#ifndef TEST_APPLY_H
#define TEST_APPLY_H

#include <stdlib.h>
#include <string.h>

#include "support/command.h"
#include "support/device.h"
#include "toolkit/toolkit.h"

#define FIXTURE(name) (TEST_SOURCE_DIR "/image/fixtures/" name)
#define BUILT(name) TEST_BUILD_DIR "/image/built/" name

/* The kernel, what it needs, and both together. */
extern const char caller_ptx[], scale_ptx[], whole_ptx[];

bool runs_machine_code(const test_device *on);
rein_target target_of(const test_device *on);

/* Gives this program a cache of its own, so that no result of an earlier build is found. */
void use_empty_cache(void);

bool has_tool(rn_tool_kind kind);
#define SKIP_WITHOUT(kind)                                                                         \
  if (!has_tool(kind)) skip()

/* Runs its body with `jit` set for the driver's linker, and then for the default route. */
#define EACH_ROUTE(jit)                                                                            \
  for (rein_jit_desc *jit = REIN_JIT(.route = REIN_ROUTE_DRIVER, .no_cache = 1); jit->route >= 0;  \
       jit->route--)

/* The module's `apply` gives the right results. If `typed`, it also refuses an integer for `a`. */
void assert_module_applies(const test_device *on, rein_module module, bool typed);

/* The same for an image, which it releases. */
void assert_image_applies(const test_device *on, rein_image *image, bool typed);

/* Links PTX texts, named a.ptx, b.ptx and so on; `texts` ends with NULL. */
rein_status link_texts(rein_context context, const rein_jit_desc *jit, const char *const *texts,
                       rein_image *image);
rein_status link_files(rein_context context, const rein_jit_desc *jit, const char *const *paths,
                       rein_image *image);

/* `text` with its first `old` replaced; valid until the next call. */
const char *replaced(const char *text, const char *old, const char *replacement);

#endif
