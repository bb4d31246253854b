/* DXGI's reasons for removing a device, which the D3D12 backend and logs both give. */
#ifndef FMK_CORE_DUMP_REMOVAL_H
#define FMK_CORE_DUMP_REMOVAL_H

#include <stddef.h>

#include "core/dump/format.h"

typedef struct fmk_removal_reason {
    uint32_t code; /* the HRESULT */
    fmk_loss loss;
    bool only_of_removal; /* the others are also what calls on a healthy device fail with */
    const char *name;
    const char *meaning; /* a phrase in lower case */
} fmk_removal_reason;

/* Both return null for one that is not a known reason. */
const fmk_removal_reason *fmk_removal_reason_of(uint32_t code);
const fmk_removal_reason *fmk_removal_reason_named(const char *name, size_t length);

#endif
