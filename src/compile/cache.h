/* The disk cache's entries. Nothing here fails: trouble is logged, and a lookup then misses. */
#ifndef RN_COMPILE_CACHE_H
#define RN_COMPILE_CACHE_H

#include "compile/key.h"
#include "compile/product.h"

/* Fills the empty `product` on a hit. */
bool rn_cache_load(rn_key key, rn_product *product);

void rn_cache_store(rn_key key, const rn_product *product);

#endif
