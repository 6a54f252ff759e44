#include "image/unit.h"

#include "base/log.h"
#include "base/text.h"
#include "image/cubin.h"
#include "image/fatbin.h"
#include "image/kept_ptx.h"
#include "image/symbols.h"
#include "image/text.h"
#include "ptx/overlap.h"

#define EACH_CODE(code, contents, bundle)                                                          \
  for (const rn_code *code = (contents)->codes + (bundle)->first_code,                             \
                     *code##_end = code + (bundle)->code_count;                                    \
       code < code##_end; code++)

void rn_unit_free(rn_unit *unit) {
  rn_bytes_free(&unit->bytes);
  rn_interface_free(&unit->interface);
  *unit = (rn_unit){0};
}

static rein_status fail_version(const char *name, int version, int highest, const char *reader) {
  return RN_FAIL(REIN_ERROR_UNSUPPORTED_PTX_VERSION,
                 "\"%s\" is PTX %d.%d, but %s reads up to PTX %d.%d; update that, or compile with "
                 "an older CUDA toolkit, or to machine code with nvcc -cubin",
                 name, version / 10, version % 10, reader, highest / 10, highest % 10);
}

rein_status rn_unit_check_version(const rn_unit *unit, int highest, const char *reader) {
  if (highest == 0 || unit->ptx_version <= highest) return REIN_OK;
  return fail_version(unit->name, unit->ptx_version, highest, reader);
}

static rein_status scan_ptx(rn_unit *unit) {
  rein_status status =
      rn_ptx_scan(unit->bytes.data, unit->bytes.size, unit->name, &unit->interface);
  if (status == REIN_ERROR_INVALID_PTX && !*rein_last_error_log())
    rn_error_set_log(rein_last_error()->message);
  return status;
}

static rein_status open_code(const rn_bundle *bundle, const rn_code *code, rn_unit *unit) {
  rn_unit_free(unit);
  *unit = (rn_unit){.name = bundle->name,
                    .kind = code->kind,
                    .target = code->target,
                    .ptx_version = code->ptx_version};
  if (code->kind == REIN_IMAGE_LTO_IR)
    return rn_span_copy(bundle->fatbin.size ? bundle->fatbin : code->stored, &unit->bytes);
  REIN_TRY(rn_code_unpack(code, unit->name, &unit->bytes));
  if (code->kind == REIN_IMAGE_CUBIN)
    return rn_cubin_scan(rn_span_of(unit->bytes), unit->name, &unit->interface);
  return scan_ptx(unit);
}

/* Later architectures rank higher, and among equals the more specialised. */
static int rank(const rn_code *code) {
  return 3 * rn_target_number(code->target) + (code->target & REIN_TARGET_SPECIFIC ? 2 : 0) +
         (code->target & REIN_TARGET_FAMILY ? 1 : 0);
}

static const rn_code *best_for(const rn_contents *contents, const rn_bundle *bundle,
                               rein_image_kind kind, rein_target device) {
  const rn_code *best = NULL;
  EACH_CODE(code, contents, bundle) {
    if (code->kind != kind || !rn_target_serves(kind, code->target, device)) continue;
    if (!best || rank(code) > rank(best)) best = code;
  }
  return best;
}

static const rn_code *oldest(const rn_contents *contents, const rn_bundle *bundle,
                             rein_image_kind kind) {
  const rn_code *found = NULL;
  EACH_CODE(code, contents, bundle) {
    if (code->kind == kind && (!found || rank(code) < rank(found))) found = code;
  }
  return found;
}

static rein_status fail_no_match(const rn_contents *contents, const rn_bundle *bundle,
                                 const rn_image_consumer *consumer) {
  RN_AT_EXIT(rn_text_free) rn_text held = {0};
  EACH_CODE(code, contents, bundle) {
    rn_text_printf(&held, "%s%s", held.size ? ", " : "", rn_image_kind_description(code->kind));
    if (code->target) rn_text_printf(&held, " for %s", RN_TARGET_NAME(code->target));
  }
  int number = rn_target_number(consumer->target);
  if (!consumer->runs_machine_code)
    return RN_FAIL(REIN_ERROR_NO_BINARY_FOR_GPU,
                   "\"%s\" holds only %s, and this device runs PTX alone; build it again under "
                   "`rein exec`, or with nvcc -ptx or -gencode arch=compute_%d,code=compute_%d",
                   bundle->name, rn_text_string(&held), number, number);
  return RN_FAIL(contents->kind == REIN_IMAGE_PTX ? REIN_ERROR_INVALID_PTX
                                                  : REIN_ERROR_NO_BINARY_FOR_GPU,
                 "\"%s\" holds %s, which cannot run on sm_%d; build it with nvcc -arch=sm_%d",
                 bundle->name, rn_text_string(&held), number, number);
}

/* The cubin is what runs, so PTX that rein cannot read only costs the check of argument types. */
static rein_status borrow_types(const rn_bundle *bundle, const rn_code *ptx, rn_unit *cubin) {
  RN_AT_EXIT(rn_unit_free) rn_unit typed = {0};
  rn_error_slot attempt;
  rn_error_divert(&attempt);
  rein_status status = open_code(bundle, ptx, &typed);
  rn_error_undivert(&attempt);
  if (status != REIN_OK && status != REIN_ERROR_INVALID_PTX) return rn_error_adopt(&attempt);
  rn_error_discard(&attempt);
  return status == REIN_OK ? rn_types_copy(&cubin->interface, &typed.interface) : REIN_OK;
}

static rein_status open_ptx(const rn_bundle *bundle, const rn_code *ptx,
                            const rn_image_consumer *consumer, rn_unit *unit) {
  if (consumer->ptx_version && ptx->ptx_version > consumer->ptx_version)
    return fail_version(bundle->name, ptx->ptx_version, consumer->ptx_version, "the driver");
  return open_code(bundle, ptx, unit);
}

/* For a device that runs PTX alone, and a bundle with none but what a cubin may have kept. */
static rein_status open_kept_ptx(const rn_contents *contents, const rn_bundle *bundle,
                                 const rn_image_consumer *consumer, rn_unit *unit) {
  const rn_code *cubin = best_for(contents, bundle, REIN_IMAGE_CUBIN, consumer->target);
  if (!cubin) cubin = oldest(contents, bundle, REIN_IMAGE_CUBIN);
  if (!cubin) return fail_no_match(contents, bundle, consumer);
  RN_AT_EXIT(rn_bytes_free) rn_bytes bytes = {0};
  REIN_TRY(rn_code_unpack(cubin, bundle->name, &bytes));
  rn_unit_free(unit);
  *unit = (rn_unit){.name = bundle->name, .kind = REIN_IMAGE_PTX};
  REIN_TRY(rn_cubin_kept_ptx(rn_span_of(bytes), bundle->name, &unit->bytes));
  if (!unit->bytes.size) return fail_no_match(contents, bundle, consumer);
  rn_ptx_read_header(rn_span_of(unit->bytes), &unit->ptx_version, &unit->target);
  REIN_TRY(rn_unit_check_version(unit, consumer->ptx_version, "the driver"));
  return scan_ptx(unit);
}

rein_status rn_unit_choose(const rn_contents *contents, size_t index, const rn_choice *choice,
                           rn_unit *unit) {
  const rn_bundle *bundle = &contents->bundles[index];
  const rn_image_consumer *consumer = &choice->consumer;
  const rn_code *ptx = best_for(contents, bundle, REIN_IMAGE_PTX, consumer->target);
  const rn_code *any_ptx = ptx ? ptx : oldest(contents, bundle, REIN_IMAGE_PTX);
  if (!consumer->runs_machine_code)
    return any_ptx ? open_ptx(bundle, any_ptx, consumer, unit)
                   : open_kept_ptx(contents, bundle, consumer, unit);

  const rn_code *lto = best_for(contents, bundle, REIN_IMAGE_LTO_IR, consumer->target);
  const rn_code *cubin = best_for(contents, bundle, REIN_IMAGE_CUBIN, consumer->target);
  if (lto && (choice->prefer_lto || (!ptx && !cubin))) return open_code(bundle, lto, unit);
  if (cubin && !(ptx && choice->prefer_ptx)) {
    REIN_TRY(open_code(bundle, cubin, unit));
    if (!choice->must_relocate || rn_cubin_is_relocatable(rn_span_of(unit->bytes)))
      return any_ptx ? borrow_types(bundle, any_ptx, unit) : REIN_OK;
    if (!ptx)
      return RN_FAIL(REIN_ERROR_LINK_FAILED,
                     "\"%s\" is finished machine code, which cannot be linked with other code; "
                     "build it with nvcc -rdc=true",
                     bundle->name);
  }
  return ptx ? open_ptx(bundle, ptx, consumer, unit) : fail_no_match(contents, bundle, consumer);
}

rein_status rn_unit_inspect(const rn_contents *contents, size_t index, rn_unit *unit) {
  const rn_bundle *bundle = &contents->bundles[index];
  const rn_code *code = oldest(contents, bundle, REIN_IMAGE_PTX);
  if (!code) code = oldest(contents, bundle, REIN_IMAGE_CUBIN);
  return open_code(bundle, code ? code : &contents->codes[bundle->first_code], unit);
}

static rn_ptx_source text_of(const rn_unit *unit) {
  return (rn_ptx_source){unit->name, unit->bytes.data, unit->bytes.size};
}

const char *rn_unit_overlap_obstacle(const rn_unit *unit) {
  return unit->kind == REIN_IMAGE_PTX ? rn_ptx_overlap_obstacle(text_of(unit), &unit->interface)
                                      : "it is not PTX";
}

rein_status rn_unit_overlap_starts(rn_unit *unit, const rn_interface *rivals) {
  const char *obstacle = rn_unit_overlap_obstacle(unit);
  if (obstacle) {
    rn_log(REIN_LOG_WARNING, "the kernels of \"%s\" will not overlap their starts, because %s",
           unit->name, obstacle);
    return REIN_OK;
  }
  rn_bytes rewritten;
  REIN_TRY(rn_ptx_overlap_starts(text_of(unit), &unit->interface, rivals, &rewritten));
  rn_bytes_free(&unit->bytes);
  rn_interface_free(&unit->interface);
  unit->bytes = rewritten;
  rn_ptx_read_header(rn_span_of(rewritten), &unit->ptx_version, &unit->target);
  return rn_ptx_scan(rewritten.data, rewritten.size, unit->name, &unit->interface);
}

bool rn_unit_needs_link(const rn_unit *unit) {
  if (unit->kind == REIN_IMAGE_PTX) return rn_device_runtime_call(&unit->interface);
  return unit->kind != REIN_IMAGE_CUBIN || rn_cubin_is_relocatable(rn_span_of(unit->bytes));
}
