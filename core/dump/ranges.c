/* Packs a range as six signed differences, each in groups of seven bits. */
#include "core/dump/ranges.h"

enum {
    FIELD_COUNT = 6,
    MORE = 0x80,
};

typedef struct fields {
    uint64_t values[FIELD_COUNT];
} fields;

static fields fields_of(const fmk_range *range)
{
    const uint64_t identity =
        range->kind | (uint64_t)range->flags << 8 | (uint64_t)range->device << 24;
    const uint64_t lifetime_ns = range->freed_ns ? range->freed_ns - range->bound_ns + 1 : 0;
    return (fields){
        {identity, range->handle, range->base, range->size_bytes, range->bound_ns, lifetime_ns}};
}

size_t fmk_pack_range(const fmk_range *previous, const fmk_range *range, uint8_t *packed)
{
    const fields before = fields_of(previous);
    const fields now = fields_of(range);
    size_t size = 0;
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        const uint64_t difference = now.values[i] - before.values[i];
        uint64_t rest = difference << 1 ^ (0 - (difference >> 63));
        for (; rest >= MORE; rest >>= 7) {
            packed[size++] = (uint8_t)(rest | MORE);
        }
        packed[size++] = (uint8_t)rest;
    }
    return size;
}

size_t fmk_unpack_range(const fmk_range *previous, const uint8_t *packed, size_t size,
                        fmk_range *range)
{
    fields now = fields_of(previous);
    size_t used = 0;
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        uint64_t folded = 0;
        uint8_t byte = MORE;
        for (uint32_t shift = 0; byte & MORE; shift += 7) {
            if (used == size || shift >= 64) {
                return 0;
            }
            byte = packed[used++];
            folded |= (uint64_t)(byte & (MORE - 1)) << shift;
        }
        now.values[i] += folded >> 1 ^ (0 - (folded & 1));
    }
    *range = (fmk_range){
        .kind = (uint8_t)now.values[0],
        .flags = (uint16_t)(now.values[0] >> 8),
        .device = (uint8_t)(now.values[0] >> 24),
        .handle = now.values[1],
        .base = now.values[2],
        .size_bytes = now.values[3],
        .bound_ns = now.values[4],
        .freed_ns = now.values[5] ? now.values[4] + now.values[5] - 1 : 0,
    };
    return range->size_bytes && range->size_bytes <= UINT64_MAX - range->base ? used : 0;
}
