/* Holds the only copy of xxHash. */
#include "core/base/hash.h"

#define XXH_INLINE_ALL
#ifndef __clang_analyzer__
#include <xxhash.h>
#else
/* The analyzer follows calls into the library and reports on code that is not ours. */
uint64_t XXH3_64bits_withSeed(const void *bytes, size_t size, uint64_t seed);
#endif

uint64_t fmk_hash(const void *bytes, size_t size, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes, size, seed);
}
