/* Packs and unpacks records. A record's first byte is its type and which of the header's other
 * fields changed; those follow, and then the payload. */
#include "core/dump/packing.h"

#include "core/base/compiler.h"

enum {
    TYPE_MASK = FMK_RECORD_TYPE_COUNT - 1,
    SIZE_CHANGED = 1 << 5,
    DETAIL_CHANGED = 1 << 6,
    PAYLOAD_CHANGED = 1 << 7,
    USUAL_MAX_BYTES = FMK_PACKING_REMEMBERED_WORDS * FMK_PACKED_MAX_BYTES_PER_WORD,
};

FMK_INLINE uint8_t *put_word(uint8_t *at, uint32_t word)
{
    while (FMK_UNLIKELY(word >= 0x80)) {
        *at++ = (uint8_t)(word | 0x80);
        word >>= 7;
    }
    *at++ = (uint8_t)word;
    return at;
}

/* Null if the number is too long, or the bytes end first. Only `near_end` is that checked. */
FMK_INLINE const uint8_t *get_word(const uint8_t *at, const uint8_t *end, bool near_end,
                                   uint32_t *word)
{
    if (!FMK_UNLIKELY((near_end && at == end) || *at >= 0x80)) { /* most words take one byte */
        *word = *at;
        return at + 1;
    }
    *word = 0;
    for (uint32_t shift = 0; shift < 32 && !(near_end && at == end); shift += 7) {
        const uint8_t byte = *at++;
        *word |= (uint32_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            return at;
        }
    }
    return NULL;
}

static uint8_t *pack_record(uint32_t *last, const uint32_t *record, uint8_t *at)
{
    const uint32_t words = fmk_record_words(record[0]);
    uint8_t *first = at++;
    uint32_t lead = fmk_record_type_of(record[0]);
    if (record[0] != last[0]) {
        if (words != fmk_record_words(last[0])) {
            lead |= SIZE_CHANGED;
            at = put_word(at, words);
        }
        if (fmk_record_detail(record[0]) != fmk_record_detail(last[0])) {
            lead |= DETAIL_CHANGED;
            at = put_word(at, fmk_record_detail(record[0]));
        }
        last[0] = record[0];
    }

    uint8_t *payload = at;
    uint32_t changes = 0;
    for (size_t i = 1; i <= words; i++) {
        const uint32_t word = record[i];
        uint32_t change = word;
        if (!FMK_UNLIKELY(i >= FMK_PACKING_REMEMBERED_WORDS)) {
            change ^= last[i];
            last[i] = word;
        }
        changes |= change;
        at = put_word(at, change);
    }
    *first = (uint8_t)(changes ? lead | PAYLOAD_CHANGED : lead);
    return changes ? at : payload;
}

size_t fmk_pack_records(fmk_packer *packer, const uint32_t *words, uint32_t count, uint8_t *packed)
{
    uint8_t *at = packed;
    for (uint32_t i = 0; i < count; i += 1 + fmk_record_words(words[i])) {
        at = pack_record(packer->last[fmk_record_type_of(words[i])], &words[i], at);
    }
    return (size_t)(at - packed);
}

static const uint8_t *unpack_header(uint8_t lead, const uint8_t *at, const uint8_t *end,
                                    uint32_t *header)
{
    uint32_t words = fmk_record_words(*header);
    uint32_t detail = fmk_record_detail(*header);
    if (lead & SIZE_CHANGED) {
        at = get_word(at, end, true, &words);
    }
    if (at && (lead & DETAIL_CHANGED)) {
        at = get_word(at, end, true, &detail);
    }
    *header = fmk_record_header((fmk_record_type)(lead & TYPE_MASK), words, detail);
    return words > FMK_RECORD_MAX_WORDS ? NULL : at;
}

/* Without `changed` it reads no bytes. Null if they end too soon. A usual record is remembered
 * whole and lies far from the end, which spares two checks for each word. */
FMK_INLINE const uint8_t *unpack_payload(const uint8_t *at, const uint8_t *end, bool changed,
                                         bool is_usual, uint32_t *last, uint32_t *record)
{
    const size_t words = fmk_record_words(record[0]);
    for (size_t i = 1; i <= words; i++) {
        uint32_t word = 0;
        if (changed) {
            at = get_word(at, end, !is_usual, &word);
            if (!at) {
                return NULL;
            }
        }
        if (is_usual || i < FMK_PACKING_REMEMBERED_WORDS) {
            word ^= last[i];
            last[i] = word;
        }
        record[i] = word;
    }
    return at;
}

fmk_unpacked fmk_unpack_records(const uint8_t *packed, size_t size, uint32_t *words, uint32_t count)
{
    fmk_packer packer = {0};
    const uint8_t *at = packed;
    const uint8_t *end = packed + size;
    uint32_t filled = 0;
    fmk_unpacked found = {0};
    while (at && at < end) {
        const uint8_t lead = *at++;
        uint32_t *last = packer.last[lead & TYPE_MASK];
        if (lead & (SIZE_CHANGED | DETAIL_CHANGED)) {
            at = unpack_header(lead, at, end, &last[0]);
        }
        /* A type's first record may have nothing else in its header. */
        const uint32_t header = last[0] | (lead & TYPE_MASK);
        if (!at || fmk_record_words(header) >= count - filled) {
            return found;
        }
        found.record_count++;
        found.types |= 1u << (lead & TYPE_MASK);
        uint32_t *record = &words[filled];
        record[0] = header;
        filled += 1 + fmk_record_words(header);
        const bool changed = lead & PAYLOAD_CHANGED;
        if (FMK_UNLIKELY(fmk_record_words(header) >= FMK_PACKING_REMEMBERED_WORDS ||
                         end - at < USUAL_MAX_BYTES)) {
            at = unpack_payload(at, end, changed, false, last, record);
        } else if (changed) {
            at = unpack_payload(at, end, true, true, last, record);
        } else {
            at = unpack_payload(at, end, false, true, last, record);
        }
    }
    found.is_whole = at == end && filled == count;
    return found;
}
