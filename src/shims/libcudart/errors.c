/* The last error of each thread, and the errors' names. */
#include <pthread.h>
#include <search.h>
#include <stdio.h>

#include "shims/libcudart/call.h"

RN_RT_API rein_status cudaGetLastError(void);
RN_RT_API rein_status cudaPeekAtLastError(void);
RN_RT_API const char *cudaGetErrorName(int error);
RN_RT_API const char *cudaGetErrorString(int error);

#define UNKNOWN "unrecognized error code"

static const struct error_row {
  int number;
  const char *name, *text;
} errors[] = {
#define RN_ERROR(number, name, text) {number, "cuda" #name, text},
#include "shims/libcudart/errors.def"
#undef RN_ERROR
};

static _Thread_local rein_status last_error;

static int compare_names(const void *a, const void *b) {
  return strcmp(a, b);
}

/* Many programs ignore what a call returns, and would otherwise go wrong in silence. */
static void name_once(const char *call) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  static void *named;
  pthread_mutex_lock(&mutex);
  if (!tfind(call, &named, compare_names)) {
    tsearch(call, &named, compare_names);
    fprintf(stderr, "rein: %s is not supported here, so that work needs a GPU\n", call);
  }
  pthread_mutex_unlock(&mutex);
}

rein_status rn_rt_finish(const char *call, rein_status status) {
  if (status == REIN_OK || status == REIN_ERROR_NOT_READY) return status;
  if (status == REIN_ERROR_NOT_SUPPORTED) name_once(call);
  return last_error = RN_MIN(status, REIN_ERROR_UNKNOWN);
}

rein_status cudaPeekAtLastError(void) {
  return last_error;
}

rein_status cudaGetLastError(void) {
  rein_status error = last_error;
  last_error = REIN_OK;
  return error;
}

static const struct error_row *row_of(int error) {
  static const struct error_row unknown = {0, UNKNOWN, UNKNOWN};
  for (size_t i = 0; i < RN_COUNT(errors); i++)
    if (errors[i].number == error) return &errors[i];
  return &unknown;
}

const char *cudaGetErrorName(int error) {
  return row_of(error)->name;
}

const char *cudaGetErrorString(int error) {
  return row_of(error)->text;
}
