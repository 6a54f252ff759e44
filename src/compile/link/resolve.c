#include "compile/link/resolve.h"

#include "base/file.h"
#include "compile/common/diagnose.h"
#include "compile/link/choose_tools.h"
#include "image/symbols.h"
#include "image/text.h"

#define DEVICE_RUNTIME "libcudadevrt.a"

static bool is_exported(const rn_symbol *symbol) {
  return symbol && symbol->linkage == RN_LINKAGE_VISIBLE;
}

static void append_place(const rn_unit *unit, const rn_symbol *symbol) {
  rn_error_append("\"%s\"", unit->name);
  if (symbol->line) rn_error_append(" (line %u)", symbol->line);
}

static rein_status refuse_duplicates(const rn_build *build, const rn_unit *unit) {
  for (size_t i = 0; i < unit->interface.count; i++) {
    const rn_symbol *symbol = &unit->interface.symbols[i];
    if (!is_exported(symbol) || !is_exported(rn_interface_find(&build->symbols, symbol->name)))
      continue;
    const rn_link_input *first = build->link_inputs;
    while (!is_exported(rn_interface_find(&first->unit.interface, symbol->name)))
      first++;
    rn_error_set(REIN_ERROR_DUPLICATE_SYMBOL, "%s", "");
    rn_error_append_symbol(symbol->name);
    rn_error_append(" is defined in both ");
    append_place(&first->unit, rn_interface_find(&first->unit.interface, symbol->name));
    rn_error_append(" and ");
    append_place(unit, symbol);
    rn_error_append(
        "; remove one or make it static, or if it is a template, build both with nvcc -rdc=true");
    return REIN_ERROR_DUPLICATE_SYMBOL;
  }
  return REIN_OK;
}

rein_status rn_link_add_input(rn_build *build, rn_unit *unit, size_t input) {
  REIN_TRY(refuse_duplicates(build, unit));
  if (!RN_RESERVE(build->link_inputs, build->link_input_capacity, build->link_input_count + 1))
    return rn_fail_memory();
  REIN_TRY(rn_interface_merge(&build->symbols, &unit->interface));
  build->link_inputs[build->link_input_count++] = (rn_link_input){.unit = *unit, .origin = input};
  *unit = (rn_unit){0};
  return REIN_OK;
}

/* The members of libraries, which are linked only if something needs them. */
typedef struct member_list {
  rn_link_input *members;
  size_t count, capacity;
} member_list;

static void member_list_free(member_list *self) {
  for (size_t i = 0; i < self->count; i++)
    rn_unit_free(&self->members[i].unit);
  rn_free(self->members);
}

static const rn_contents *code_of(const rn_build *build, size_t input) {
  const rn_contents *given = &build->inputs[input].contents;
  return given->kind == REIN_IMAGE_SOURCE ? &build->states[input].contents : given;
}

static rein_status unpack_input(rn_build *build, size_t input, const rn_choice *choice,
                                member_list *library) {
  const rn_contents *contents = code_of(build, input);
  for (size_t i = 0; i < contents->bundle_count; i++) {
    if (!build->consumer.runs_machine_code && rn_is_device_runtime(&contents->bundles[i])) continue;
    RN_AT_EXIT(rn_unit_free) rn_unit unit = {0};
    REIN_TRY(rn_unit_choose(contents, i, choice, &unit));
    if (contents->kind != REIN_IMAGE_LIBRARY) {
      REIN_TRY(rn_link_add_input(build, &unit, input));
      continue;
    }
    if (!RN_RESERVE(library->members, library->capacity, library->count + 1))
      return rn_fail_memory();
    library->members[library->count++] = (rn_link_input){.unit = unit, .origin = input};
    unit = (rn_unit){0};
  }
  return REIN_OK;
}

/* `symbols` keeps one symbol of each name, so a private one can hide that another input needs the
 * name. Then each input is asked. */
static bool is_needed(const rn_build *build, const char *name) {
  const rn_symbol *known = rn_interface_find(&build->symbols, name);
  if (!known || known->linkage != RN_LINKAGE_PRIVATE)
    return known && known->linkage == RN_LINKAGE_UNDEFINED;
  for (size_t i = 0; i < build->link_input_count; i++) {
    known = rn_interface_find(&build->link_inputs[i].unit.interface, name);
    if (known && known->linkage == RN_LINKAGE_UNDEFINED) return true;
  }
  return false;
}

static bool meets_a_need(const rn_build *build, const rn_unit *member) {
  for (size_t i = 0; i < member->interface.count; i++) {
    const rn_symbol *symbol = &member->interface.symbols[i];
    if ((is_exported(symbol) || symbol->linkage == RN_LINKAGE_WEAK) &&
        is_needed(build, symbol->name))
      return true;
  }
  return false;
}

/* LTO IR shows neither what it needs nor what it has, so around it every member is taken. */
static rein_status take_members(rn_build *build, member_list *library) {
  bool takes_all = build->link_input_count == 0 || rn_link_count_inputs(build, REIN_IMAGE_LTO_IR);
  for (size_t i = 0; i < library->count; i++)
    takes_all |= library->members[i].unit.kind == REIN_IMAGE_LTO_IR;
  for (size_t before = SIZE_MAX; before != build->link_input_count;) {
    before = build->link_input_count;
    for (size_t i = 0; i < library->count; i++) {
      rn_link_input *member = &library->members[i];
      if (member->unit.kind != REIN_IMAGE_NONE && (takes_all || meets_a_need(build, &member->unit)))
        REIN_TRY(rn_link_add_input(build, &member->unit, member->origin));
    }
  }
  return REIN_OK;
}

rein_status rn_build_resolve(rn_build *build) {
  rn_choice choice = {.consumer = build->consumer,
                      .prefer_ptx = build->jit.prefer == REIN_PREFER_PTX || build->links_ptx,
                      .prefer_lto = build->jit.lto && !build->links_ptx,
                      .must_relocate =
                          build->input_count > 1 || code_of(build, 0)->bundle_count > 1};
  /* nvJitLink may read newer PTX than the driver does. */
  if (*build->nvjitlink.path || build->links_ptx) choice.consumer.ptx_version = 0;
  RN_AT_EXIT(member_list_free) member_list library = {0};
  for (size_t i = 0; i < build->input_count; i++)
    REIN_TRY(unpack_input(build, i, &choice, &library));
  return take_members(build, &library);
}

/* A compiler states its own version whatever its code needs. The linker still refuses an
 * instruction that it does not know. */
void rn_build_lower_own_ptx(rn_build *build) {
  int version = rn_build_linker_version(build);
  for (rn_link_input *input = build->link_inputs;
       version && input < build->link_inputs + build->link_input_count; input++) {
    rn_unit *unit = &input->unit;
    if (unit->kind == REIN_IMAGE_PTX && unit->ptx_version > rn_highest_ptx(version) &&
        rn_link_input_is_compiled(build, input))
      rn_ptx_restate_version(&unit->bytes, unit->ptx_version = rn_highest_ptx(version));
  }
}

rein_status rn_build_add_device_runtime(rn_build *build) {
  const char *call = rn_device_runtime_call(&build->symbols);
  bool might_call = rn_link_count_inputs(build, REIN_IMAGE_LTO_IR);
  if (!build->consumer.runs_machine_code || !(call || might_call)) return REIN_OK;

  rn_tool library;
  rn_error_slot attempt;
  rn_error_divert(&attempt);
  rein_status status = rn_build_choose_device_runtime(build, &library);
  if (status != REIN_OK && call) rn_error_prefix("the code calls \"%s\", but ", call);
  rn_error_undivert(&attempt);
  if (status != REIN_OK)
    return status == REIN_ERROR_NO_COMPILER && !call ? REIN_OK : rn_error_adopt(&attempt);

  RN_AT_EXIT(rn_unit_free) rn_unit unit = {.name = DEVICE_RUNTIME, .kind = REIN_IMAGE_LIBRARY};
  REIN_TRY(rn_file_read(library.path, REIN_IMAGE_SIZE_LIMIT, &unit.bytes));
  return rn_link_add_input(build, &unit, RN_NO_ORIGIN);
}

/* A compiler that builds a whole program drops the functions that it does not call, and keeps the
 * rest private. Nothing else in PTX shows how it was built. */
static bool may_have_dropped_code(const rn_build *build, const rn_link_input *input) {
  const rn_interface *interface = &input->unit.interface;
  if (input->origin == RN_NO_ORIGIN || input->unit.kind != REIN_IMAGE_PTX ||
      rn_link_input_is_compiled(build, input))
    return false;
  for (size_t i = 0; i < interface->count; i++)
    if (interface->symbols[i].kind != RN_SYMBOL_KERNEL && is_exported(&interface->symbols[i]))
      return false;
  return true;
}

static void suggest_relocating(const rn_build *build, const rn_link_input *needing) {
  enum { MOST_NAMED = 3 };
  size_t count = 0;
  for (const rn_link_input *input = build->link_inputs;
       input < build->link_inputs + build->link_input_count; input++)
    if (input != needing && may_have_dropped_code(build, input) && count++ < MOST_NAMED)
      rn_error_append("%s\"%s\"", count > 1 ? ", " : ". Nothing but kernels is exported by ",
                      input->unit.name);
  if (count)
    rn_error_append("%s; an input that should define it must be built relocatable, with `rein "
                    "compile --relocatable` or `nvcc -rdc=true`",
                    count > MOST_NAMED ? " and others" : "");
}

rein_status rn_link_fail(const rn_build *build, rein_status reported, rn_span log) {
  for (const rn_link_input *input = build->link_inputs;
       input < build->link_inputs + build->link_input_count; input++) {
    if (!rn_explain_undefined(&input->unit, &build->symbols, log)) continue;
    suggest_relocating(build, input);
    return REIN_ERROR_UNDEFINED_SYMBOL;
  }
  rn_span cause = rn_log_first_error(log);
  rein_status status = reported == REIN_ERROR_INVALID_PTX ? reported : REIN_ERROR_LINK_FAILED;
  if (rn_span_contains(cause, "Undefined reference")) status = REIN_ERROR_UNDEFINED_SYMBOL;
  if (rn_span_contains(cause, "multiply defined") || rn_span_contains(cause, "Multiple definition"))
    status = REIN_ERROR_DUPLICATE_SYMBOL;
  rn_error_set(status, "the inputs do not link: %.*s", (int)cause.size, cause.data);
  return rn_error_attach_log(log, NULL);
}
