/* How records are packed in a dump.
 *
 * Consecutive commands differ little, so each word is XORed with the same word of the last record
 * of its type and stored in LEB128. That shrinks a recording to under a third at a few nanoseconds
 * a word, with no compression library in the runtime. */
#ifndef FMK_CORE_DUMP_PACKING_H
#define FMK_CORE_DUMP_PACKING_H

#include <stddef.h>

#include "core/dump/records.h"

enum {
    FMK_PACKED_MAX_BYTES_PER_WORD = 5,
    FMK_PACKING_REMEMBERED_WORDS = 16,
};

/* All zero at the start of each recording. */
typedef struct fmk_packer {
    uint32_t last[FMK_RECORD_TYPE_COUNT][FMK_PACKING_REMEMBERED_WORDS];
} fmk_packer;

/* Packs whole records, and returns how many bytes they took. */
size_t fmk_pack_records(fmk_packer *packer, const uint32_t *words, uint32_t count, uint8_t *packed);

typedef struct fmk_unpacked {
    bool is_whole; /* the bytes were exactly `count` words of whole records */
    uint32_t record_count;
    uint32_t types; /* a bit for each that occurs */
} fmk_unpacked;

fmk_unpacked fmk_unpack_records(const uint8_t *packed, size_t size, uint32_t *words,
                                uint32_t count);

#endif
