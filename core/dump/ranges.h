/* A range of GPU addresses and its owner, as the box and a dump hold it. */
#ifndef FMK_CORE_DUMP_RANGES_H
#define FMK_CORE_DUMP_RANGES_H

#include <stddef.h>
#include <stdint.h>

enum {
    /* A piece that an unbind cut from a larger range, so its ends are not its owner's. */
    FMK_RANGE_PARTIAL = 1 << 0,
    /* Memory that was placed by the address of a buffer in it, and not by the driver's word. */
    FMK_RANGE_INFERRED = 1 << 1,
    /* Reserved for its owner, but any part of it may lack memory. */
    FMK_RANGE_SPARSE = 1 << 2,
    /* The driver said that its owner has all of it. */
    FMK_RANGE_REPORTED = 1 << 3,
};

typedef struct fmk_range {
    uint8_t kind; /* its owner's fmk_object_kind; FMK_OBJECT_NONE for the driver's own */
    uint8_t device;
    uint16_t flags;
    uint32_t reserved;
    uint64_t handle;
    uint64_t base;       /* canonical */
    uint64_t size_bytes; /* not zero, and it does not wrap */
    uint64_t bound_ns;
    uint64_t freed_ns; /* zero while it lives */
} fmk_range;

static inline uint64_t fmk_range_last(const fmk_range *range)
{
    return range->base + range->size_bytes - 1;
}

/* Vulkan drivers extend the sign of a 48-bit address, and kernels do not. This is the kernels'. */
static inline uint64_t fmk_canonical_address(uint64_t address)
{
    return address >> 47 == 0x1ffff ? address & ((UINT64_C(1) << 48) - 1) : address;
}

enum {
    FMK_PACKED_RANGE_MAX_BYTES = 64
};

/* A dump holds each range as its difference from the one before, which is all zero at the start of
 * a section. Both return the packed size; unpacking gives zero for bytes that are no range. */
size_t fmk_pack_range(const fmk_range *previous, const fmk_range *range, uint8_t *packed);
size_t fmk_unpack_range(const fmk_range *previous, const uint8_t *packed, size_t size,
                        fmk_range *range);

#endif
