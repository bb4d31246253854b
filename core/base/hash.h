/* The one hash function, for checksums, identities and maps. */
#ifndef FMK_CORE_BASE_HASH_H
#define FMK_CORE_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

/* XXH3, 64 bits. Dumps store its results, so it must never change. */
uint64_t fmk_hash(const void *bytes, size_t size, uint64_t seed);

#endif
