#include "base/stack.h"

void rn_stack_capture(rn_stack *stack) {
  *stack = (rn_stack){{0}};
}

size_t rn_stack_describe(const rn_stack *stack, rn_source_line *lines, size_t capacity) {
  (void)stack, (void)lines, (void)capacity;
  return 0;
}
