#include <windows.h>

#include "base/os/thread_exit.h"
#include "base/thread.h"

/* In ntdll, and documented, but in no header. */
BOOLEAN NTAPI RtlDllShutdownInProgress(void);

static DWORD exit_slot;

/* The slot's value is the function to run. */
static void WINAPI notify(void *run) {
  if (!RtlDllShutdownInProgress()) ((void (*)(void *))(uintptr_t)run)(NULL);
}

static void create_exit_slot(void) {
  exit_slot = FlsAlloc(notify);
}

bool rn_os_watch_thread_exit(void (*run)(void *)) {
  static rn_once_flag once = RN_ONCE_INIT;
  rn_once(&once, create_exit_slot);
  return exit_slot != FLS_OUT_OF_INDEXES && FlsSetValue(exit_slot, (void *)(uintptr_t)run);
}
