/* Text through the cleaner, the scan, the parser and the linker. */
#include <rein/image.h>

#include "image/image.h"
#include "ptx/link.h"
#include "ptx/module.h"
#include "ptx/overlap.h"
#include "target.h"

static bool parses(rn_span text) {
  RN_AT_EXIT(rn_ptx_module_free) rn_ptx_module module = {0};
  return fuzz_succeeded(
      rn_ptx_parse((rn_ptx_source){"input", text.data, text.size}, RN_PTX_BODIES, &module));
}

/* What the linker writes must be PTX. */
static void link_inputs(const rn_ptx_input *inputs, size_t count) {
  RN_AT_EXIT(rn_text_free) rn_text linked = {0};
  if (fuzz_succeeded(rn_ptx_link(inputs, count, &linked)))
    FUZZ_REQUIRE(parses((rn_span){linked.data, linked.size}));
}

/* So must what the rewriting for overlapped starts does. */
static void overlap_starts(rn_span text, const rn_interface *interface) {
  RN_AT_EXIT(rn_bytes_free) rn_bytes rewritten = {0};
  rn_ptx_source source = {"input", text.data, text.size};
  (void)rn_ptx_overlap_obstacle(source, interface); /* few seeds have a target that passes */
  if (fuzz_succeeded(rn_ptx_overlap_starts(source, interface, NULL, &rewritten)))
    FUZZ_REQUIRE(parses(rn_span_of(rewritten)));
}

void fuzz_ptx(rn_span input) {
  RN_AT_EXIT(rn_contents_free) rn_contents contents = {0};
  RN_AT_EXIT(rn_interface_free) rn_interface interface = {0};
  if (!fuzz_succeeded(rn_contents_copy(input, "input", REIN_IMAGE_PTX, &contents)) ||
      contents.kind != REIN_IMAGE_PTX)
    return;
  rn_span text = rn_span_of(contents.bytes);
  bool scans = fuzz_succeeded(rn_ptx_scan(text.data, text.size, "input", &interface));
  if (!parses(text)) return;
  FUZZ_REQUIRE(scans);
  overlap_starts(text, &interface);
  const rn_ptx_input twice[] = {{"first", text.data, text.size}, {"second", text.data, text.size}};
  link_inputs(twice, 1);
  link_inputs(twice, 2);
}
