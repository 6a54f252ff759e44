/* The disk cache's entries. Nothing here fails: trouble is logged, and a lookup then misses. */
#ifndef RN_COMPILE_CACHE_CACHE_H
#define RN_COMPILE_CACHE_CACHE_H

#include "base/key.h"
#include "compile/common/product.h"
#include "toolkit/toolkit.h"

/* Fills the empty `product` on a hit. An entry whose dependencies no longer hold is a miss;
 * `nvcc_criteria` is for checking them. */
bool rn_cache_load(rn_key key, const rn_tool_criteria *nvcc_criteria, rn_product *product);

/* Does nothing with a product whose dependencies forbid caching. */
void rn_cache_store(rn_key key, const rn_product *product);

#endif
