/* The one table of DXGI's removal reasons. */
#include "core/dump/removal.h"

#include "core/base/compiler.h"

static const fmk_removal_reason reasons[] = {
    {0x887a0001, FMK_LOSS_INVALID_CALL, false, "DXGI_ERROR_INVALID_CALL",
     "the application made an invalid call"},
    /* Calls fail with this whatever the reason was, so it explains nothing. */
    {0x887a0005, FMK_LOSS_UNEXPLAINED, true, "DXGI_ERROR_DEVICE_REMOVED", "the device was removed"},
    {0x887a0006, FMK_LOSS_HUNG, true, "DXGI_ERROR_DEVICE_HUNG",
     "the GPU stopped responding to this application's commands"},
    /* A bystander gets this, but so does a badly formed command, so it clears nobody. */
    {0x887a0007, FMK_LOSS_UNEXPLAINED, true, "DXGI_ERROR_DEVICE_RESET", "the GPU was reset"},
    {0x887a0020, FMK_LOSS_DRIVER_ERROR, true, "DXGI_ERROR_DRIVER_INTERNAL_ERROR",
     "the driver had an internal error"},
    {0x887a002b, FMK_LOSS_INVALID_CALL, false, "DXGI_ERROR_ACCESS_DENIED",
     "the application used a resource without the right to"},
    {0x8007000e, FMK_LOSS_OUT_OF_MEMORY, false, "E_OUTOFMEMORY", "memory ran out"},
};

const fmk_removal_reason *fmk_removal_reason_of(uint32_t code)
{
    for (size_t i = 0; i < FMK_COUNT(reasons); i++) {
        if (reasons[i].code == code) {
            return &reasons[i];
        }
    }
    return NULL;
}

const fmk_removal_reason *fmk_removal_reason_named(const char *name, size_t length)
{
    for (size_t i = 0; i < FMK_COUNT(reasons); i++) {
        if (strlen(reasons[i].name) == length && memcmp(reasons[i].name, name, length) == 0) {
            return &reasons[i];
        }
    }
    return NULL;
}
