#include "cpu/sanitize/failures.h"

#include "base/alloc.h"
#include "cpu/sanitize/checks.h"
#include "cpu/sanitize/deed.h"
#include "cpu/sanitize/journal.h"
#include "cpu/sanitize/leaks.h"

void rn_cpu_note_fault(const rn_cpu_fault *fault) {
  rn_account *account =
      !fault->is_finding && rn_has_report_file() ? rn_alloc(sizeof *account) : NULL;
  if (!account) return;
  rn_key key = {0};
  if (fault->op) {
    const rn_deed deed =
        rn_thread_deed(&fault->launch, fault->block, fault->thread, fault->op, "fault", 0);
    key = rn_deed_key(&deed);
    rn_witness_of(&deed, NULL, account->witnesses);
    rn_recall_allocation(fault->region, &account->witnesses[2]);
  } else {
    rn_key_add_string(&key, fault->text);
  }
  account->check = RN_FAULT_NAME;
  rn_format(account->problem, sizeof account->problem, "%s", fault->text + fault->cause_offset);
  rn_journal_enter(key, account, 1, false);
  rn_free(account);
}

void rn_cpu_note_refusal(const char *entry, const char *cause) {
  if (!rn_check_is_on(RN_CHECK_CALLS)) return;
  rn_stack stack;
  rn_key key = {0};
  rn_stack_capture(&stack);
  rn_key_add(&key, &stack, sizeof stack);
  rn_account *account = rn_journal_repeat(key) == RN_UNSEEN ? rn_alloc(sizeof *account) : NULL;
  if (!account) return;
  rn_witness *call = account->witnesses;
  account->check = rn_check_name(RN_CHECK_CALLS);
  account->remedy = "Correct the call, and look at the status that it returns.";
  rn_format(account->problem, sizeof account->problem, "%s", cause);
  rn_format(call->action, sizeof call->action, "refusal");
  rn_format(call->work, sizeof call->work, "%s", entry);
  call->line_count = rn_stack_describe(&stack, call->lines, RN_COUNT(call->lines));
  rn_journal_enter(key, account, 1, true);
  rn_free(account);
}
