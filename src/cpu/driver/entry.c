#include "cpu/driver/entry.h"

#include "base/process.h"
#include "base/text.h"

rn_mutex rn_sw_mutex = RN_MUTEX_INIT;
_Thread_local bool rn_sw_in_host_function;
_Thread_local void (*rn_sw_at_end_of_call)(void);

static _Thread_local rein_status explained;
static _Thread_local rn_cu_detail explanation;

void rn_sw_leave(rn_mutex **held) {
  if (RN_UNLIKELY(rn_sw_at_end_of_call)) {
    rn_sw_at_end_of_call();
    rn_sw_at_end_of_call = NULL;
  }
  rn_unlock(*held);
}

rein_status rn_sw_check_thread(void) {
  if (rn_process_forked())
    return RN_SW_FAIL(REIN_ERROR_NOT_INITIALIZED, "the process forked after using the device");
  if (rn_sw_in_host_function)
    return RN_SW_FAIL(REIN_ERROR_NOT_PERMITTED, "a host function may not call the driver");
  return REIN_OK;
}

void rn_sw_explain(rein_status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  rn_vformat(explanation.text, sizeof explanation.text, format, arguments);
  va_end(arguments);
  explained = status;
}

bool rn_sw_explanation(rein_status status, rn_cu_detail *detail) {
  if (status == REIN_OK || status != explained) return false;
  *detail = explanation;
  return true;
}

rein_status rn_sw_check_flags(unsigned long long flags, unsigned long long known) {
  RN_SW_CHECK(!(flags & ~known), "the flags 0x%llx are not known", flags & ~known);
  return REIN_OK;
}
