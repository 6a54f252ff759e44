/* Writing members so that a C compiler puts each where the kernel's compiler did. */
#ifndef CLI_BUNDLE_LAYOUT_H
#define CLI_BUNDLE_LAYOUT_H

#include "c_type.h"

typedef struct c_layout {
  const char *lines;
  uint64_t alignment;
  bool is_packed; /* it needs #pragma pack(1), and spells out its padding */
} c_layout;

/* `members` are in order, and end within `size` bytes. Any padding is named in `scope`. False if
 * those of a struct overlap. */
bool bundle_lay_out(const bundle_list *members, uint64_t size, bool is_union, bundle_list *scope,
                    c_layout *layout);

/* The same, but packed even if it need not be. */
bool bundle_lay_out_packed(const bundle_list *members, uint64_t size, bool is_union,
                           bundle_list *scope, c_layout *layout);

#endif
