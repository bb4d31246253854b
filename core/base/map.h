/* uthash, set up for a runtime that must never exit: an add that runs out of memory does nothing,
 * which FMK_MAP_HOLDS shows. Include this instead of uthash.h. */
#ifndef FMK_CORE_BASE_MAP_H
#define FMK_CORE_BASE_MAP_H

#include "core/base/hash.h"

#define HASH_NONFATAL_OOM 1
#define HASH_FUNCTION(key, size, result) ((result) = (unsigned)fmk_hash(key, size, 0))
#include <uthash.h>

#define FMK_MAP_HOLDS(item) ((item)->hh.tbl != NULL)

#endif
