/* What a buffer's bytes mean, and printing them. */
#ifndef CLI_ARRAY_H
#define CLI_ARRAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CLI_MAX_RANK 32

/* As NumPy has it: the kind is one of "biufcV", and bf16 is a 'V' of 2 bytes. Zero is unknown. */
typedef struct cli_element {
  char kind;
  size_t size;
} cli_element;

typedef struct cli_layout {
  cli_element element;
  size_t rank;
  uint64_t shape[CLI_MAX_RANK];
} cli_layout;

/* The element that the first `length` characters name, such as "f32"; or zero. */
cli_element cli_element_named(const char *name, size_t length);

/* Reads "4x256xf32". False if the first `length` characters are anything else. */
bool cli_layout_parse(const char *text, size_t length, cli_layout *layout);

/* False if the size does not fit. */
bool cli_layout_size(const cli_layout *layout, size_t *size);

/* One dimension of `element`, over `size` bytes. */
cli_layout cli_layout_flat(cli_element element, size_t size);

/* Whether cli_print_array() knows the element. */
bool cli_can_print(cli_element element);

/* Prints a line for each row, or one flat JSON array. Floats have the fewest digits that give them
 * back. */
void cli_print_array(const cli_layout *layout, const char *bytes, size_t size, bool json);

#endif
