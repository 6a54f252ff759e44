#include "base/key.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

void rn_key_add(rn_key *key, const void *data, size_t size) {
  XXH128_hash_t part = XXH3_128bits(size ? data : "", size);
  const uint64_t chain[] = {key->low, key->high, part.low64, part.high64};
  XXH128_hash_t digest = XXH3_128bits(chain, sizeof chain);
  *key = (rn_key){digest.low64, digest.high64};
}
