/* Not part of CUDA: what rein knows of a kernel's buffer argument, for a back end that checks. */
#ifndef RN_DRIVER_ARGUMENT_H
#define RN_DRIVER_ARGUMENT_H

#include <stdbool.h>
#include <stdint.h>

typedef struct rn_cu_argument {
  uint32_t index; /* of the parameter, which may point anywhere in the buffer */
  bool is_view;   /* so the allocation goes on beyond it */
  uint64_t address, size;
  char label[64]; /* or empty */
} rn_cu_argument;

#endif
