/* The calls that led to a point in the host's code: os/stack_linux.c or os/stack_nonlinux.c. */
#ifndef RN_BASE_STACK_H
#define RN_BASE_STACK_H

#include <stddef.h>
#include <stdint.h>

typedef struct rn_stack {
  void *returns[32]; /* the innermost first, and then NULLs */
} rn_stack;

/* It stays empty on a system that cannot tell. */
void rn_stack_capture(rn_stack *stack);

/* A line of source; or with a `line` of 0, just the file of a program or a library. */
typedef struct rn_source_line {
  char file[256], function[128]; /* the function may be empty */
  uint32_t line;
} rn_source_line;

/* Gives the program's own calls, from the one into rein or CUDA out to main, and returns how many.
 * It is slow, since it runs addr2line if that is installed. */
size_t rn_stack_describe(const rn_stack *stack, rn_source_line *lines, size_t capacity);

#endif
