#include "cpu/sanitize/findings.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "cpu/sanitize/journal.h"
#include "cpu/sanitize/leaks.h"
#include "ptx/cxx_name.h"

static const rein_status statuses[RN_CHECK_COUNT] = {
#define RN_CHECK(id, name, status, observer) REIN_ERROR_##status,
#include "cpu/sanitize/checks.def"
#undef RN_CHECK
};

rn_finding rn_finding_at(const rn_block *block, const rn_access_event *event, rn_check check) {
  return (rn_finding){.check = check,
                      .deed =
                          rn_thread_deed(block->run->launch, block->index, event->thread, event->op,
                                         rn_action_of(event->access.kind), event->access.size),
                      .space = event->space,
                      .address = event->space == RN_SPACE_GLOBAL ? (uintptr_t)event->host
                                                                 : (uint32_t)event->access.address};
}

/* Which of two deeds came first does not matter. */
static rn_key key_of(const rn_finding *finding) {
  const rn_key one = rn_deed_key(&finding->deed), other = rn_deed_key(&finding->other);
  rn_key key = {one.low + other.low, one.high + other.high};
  rn_key_add_string(&key, finding->problem);
  rn_key_add_number(&key, finding->check);
  return key;
}

static rn_place place_of(const rn_finding *finding, const rn_block *block) {
  const rn_kernel *kernel = finding->deed.kernel ? finding->deed.kernel : finding->other.kernel;
  rn_place place = {.size = 0};
  if (finding->address && block)
    place = rn_place_in_block(block, finding->deed.op, finding->space, finding->address);
  else if (finding->address)
    place = rn_global_place(kernel ? kernel->program : NULL, RN_CPU_NOW, finding->address);
  if (finding->place) rn_format(place.text, sizeof place.text, "%s", finding->place);
  return place;
}

/* A buffer has no name of its own but the label that rein gives it, so it goes by the argument. */
static void name_buffer(const rn_cpu_launch *launch, uint64_t address, rn_account *account) {
  rn_place *place = &account->place;
  for (uint32_t i = 0; i < launch->buffer_count; i++) {
    const rn_cu_argument *buffer = &launch->buffers[i];
    if (address - buffer->address >= buffer->size || !*buffer->label) continue;
    rn_format(place->name, sizeof place->name, "%s", buffer->label);
    rn_format(account->buffer, sizeof account->buffer, "argument %u, \"%s\"", buffer->index + 1,
              buffer->label);
    return;
  }
  for (uint32_t i = 0; launch->params && i < launch->kernel->param_count; i++) {
    uint64_t value;
    if (launch->kernel->params[i].size != sizeof value) continue;
    memcpy(&value, (const char *)launch->params + launch->kernel->params[i].offset, sizeof value);
    if (value - place->region >= place->size) continue;
    rn_format(account->buffer, sizeof account->buffer, "argument %u", i + 1);
    return;
  }
}

static rn_verdict enter(const rn_finding *finding, const rn_block *block, rn_key key) {
  rn_account *account = rn_alloc(sizeof *account);
  if (!account) return RN_UNSEEN;
  account->check = rn_check_name(finding->check);
  account->remedy = finding->remedy;
  rn_format(account->problem, sizeof account->problem, "%s%s%s", finding->problem,
            finding->reason ? ", " : "", finding->reason ? finding->reason : "");
  rn_witness_of(&finding->deed, block ? block->frame : NULL, &account->witnesses[0]);
  rn_witness_of(&finding->other, NULL, &account->witnesses[1]);
  account->place = place_of(finding, block);
  if (account->place.region && !*account->place.name) {
    if (block && !finding->place) name_buffer(block->run->launch, finding->address, account);
    if (rn_keeps_going() || rn_has_report_file())
      rn_recall_allocation(account->place.region, &account->witnesses[2]);
  }
  rn_verdict verdict = rn_journal_enter(key, account, 1, rn_keeps_going());
  rn_free(account);
  return verdict;
}

static bool goes_on(const rn_finding *finding, const rn_block *block) {
  const rn_key key = key_of(finding);
  rn_verdict verdict = rn_journal_repeat(key);
  if (verdict == RN_UNSEEN) verdict = enter(finding, block, key);
  return verdict == RN_SUPPRESSED || (verdict == RN_COUNTED && rn_keeps_going());
}

/* It leaves out the kernel and the block if they are those of `beside`, which may be NULL. */
static void write_doer(const rn_deed *deed, const rn_deed *beside, rn_text *text) {
  bool same_launch = beside && deed->kernel == beside->kernel && deed->stream == beside->stream;
  if (!deed->kernel)
    rn_text_printf(text, "%s", deed->work ? deed->work : "other work");
  else if (!same_launch || !deed->op)
    rn_text_printf(text, "kernel `%.120s`", RN_READABLE(deed->kernel->described.name));
  if (deed->stream && !(same_launch && deed->op))
    rn_text_printf(text, " in stream %" PRIu64, deed->stream);
  if (!deed->kernel || !deed->op) return;
  if (!same_launch || memcmp(deed->block, beside->block, sizeof deed->block) != 0)
    rn_text_printf(text, "%sblock (%u,%u,%u), ", same_launch ? "" : ", ", deed->block[0],
                   deed->block[1], deed->block[2]);
  rn_text_printf(text, "%s",
                 rn_locate_site(deed->kernel->program, deed->thread, deed->op->site).text);
}

/* The one line of an error's message, after whoever did the deed. */
static void write_cause(const rn_finding *finding, const rn_place *place, rn_text *text) {
  const rn_deed *deed = &finding->deed;
  rn_text_printf(text, "%s", finding->problem);
  if (finding->other.action) {
    rn_text_printf(text, " with the %s by ", finding->other.action);
    write_doer(&finding->other, deed, text);
  }
  if (finding->reason) rn_text_printf(text, ", %s", finding->reason);
  if (*place->text) rn_text_printf(text, ": %s", deed->action);
  if (*place->text && deed->size)
    rn_text_printf(text, " of %u byte%s", deed->size, deed->size == 1 ? "" : "s");
  if (*place->text) rn_text_printf(text, " at %s", place->text);
  if (finding->remedy) rn_text_printf(text, ". %s", finding->remedy);
  /* The message goes on after it. */
  if (text->size && text->data[text->size - 1] == '.') text->data[--text->size] = '\0';
}

rein_status rn_report(const rn_finding *finding, rn_cpu_fault *fault) {
  if (goes_on(finding, NULL)) return REIN_OK;
  const rn_place place = place_of(finding, NULL);
  RN_AT_EXIT(rn_text_free) rn_text text = {0};
  write_doer(&finding->deed, NULL, &text);
  rn_text_printf(&text, ": ");
  write_cause(finding, &place, &text);
  *fault = (rn_cpu_fault){.address = finding->address, .region = place.region, .is_finding = true};
  rn_format(fault->text, sizeof fault->text, "%s", rn_text_string(&text));
  return statuses[finding->check];
}

bool rn_report_in_block(rn_block *block, const rn_finding *finding) {
  if (goes_on(finding, block)) return true;
  const rn_place place = place_of(finding, block);
  const uint32_t *id = finding->deed.thread, *size = block->run->launch->block;
  RN_AT_EXIT(rn_text_free) rn_text cause = {0};
  write_cause(finding, &place, &cause);
  rn_fault(block,
           (rn_fault_info){statuses[finding->check], finding->deed.op,
                           id[0] + size[0] * (id[1] + size[1] * id[2]),
                           place.region ? finding->address : 0, place.region},
           "%s", rn_text_string(&cause));
  RN_LOCKED(&block->run->lock);
  if (block->run->failed_block == block->index) block->run->fault->is_finding = true;
  return false;
}
