/* Answers as NVML does, for one GPU whose reasons the test sets. */
#include <string.h>

unsigned long long fake_reasons;

int nvmlInit_v2(void);
int nvmlDeviceGetHandleByPciBusId_v2(const char *id, void **gpu);
int nvmlDeviceGetCurrentClocksThrottleReasons(void *gpu, unsigned long long *reasons);

int nvmlInit_v2(void) {
  return 0;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *id, void **gpu) {
  *gpu = &fake_reasons;
  return strlen(id) != strlen("00000000:00:00.0");
}

int nvmlDeviceGetCurrentClocksThrottleReasons(void *gpu, unsigned long long *reasons) {
  *reasons = *(unsigned long long *)gpu;
  return 0;
}
