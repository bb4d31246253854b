/* Notices that a device has been removed, and puts the reason into words. */
#include "backend_d3d12/backend.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct reason {
    HRESULT code;
    fmk_loss loss;
    const char *name;
    const char *words;
} reason;

/* RESET and REMOVED are what a bystander gets, but also what bad commands can: neither is proof. */
static const reason reasons[] = {
    {DXGI_ERROR_DEVICE_HUNG, FMK_LOSS_HUNG, "DXGI_ERROR_DEVICE_HUNG",
     "this application's commands made the GPU stop responding."},
    {DXGI_ERROR_DEVICE_RESET, FMK_LOSS_UNEXPLAINED, "DXGI_ERROR_DEVICE_RESET",
     "the GPU was reset after a bad command, which may have been another application's."},
    {DXGI_ERROR_DEVICE_REMOVED, FMK_LOSS_UNEXPLAINED, "DXGI_ERROR_DEVICE_REMOVED",
     "the device is gone, as after a fault, a driver update or the unplugging of the GPU."},
    {DXGI_ERROR_DRIVER_INTERNAL_ERROR, FMK_LOSS_DRIVER_ERROR, "DXGI_ERROR_DRIVER_INTERNAL_ERROR",
     "the driver ran into a problem of its own."},
    {DXGI_ERROR_INVALID_CALL, FMK_LOSS_INVALID_CALL, "DXGI_ERROR_INVALID_CALL",
     "the application made an invalid call, such as executing a list that is not closed. The debug "
     "layer names the call."},
    {FMK_DXGI_ACCESS_DENIED, FMK_LOSS_INVALID_CALL, "DXGI_ERROR_ACCESS_DENIED",
     "the application used a resource that it may not, such as a back buffer out of turn."},
    {E_OUTOFMEMORY, FMK_LOSS_OUT_OF_MEMORY, "E_OUTOFMEMORY", "there was not enough memory."},
};

static reason explain(HRESULT code)
{
    for (size_t i = 0; i < FMK_COUNT(reasons); i++) {
        if (reasons[i].code == code) {
            return reasons[i];
        }
    }
    return (reason){code, FMK_LOSS_UNEXPLAINED, "an unknown HRESULT", NULL};
}

/* The device is asked, because the code of a call that failed is often a vaguer one. */
static bool find_removal(const fmk_d3d12_device *device, const char *call, fmk_loss_sign *sign)
{
    const HRESULT code = ID3D12Device_GetDeviceRemovedReason(device->native);
    if (SUCCEEDED(code)) {
        return false;
    }
    const reason why = explain(code);
    *sign = (fmk_loss_sign){
        .loss = why.loss,
        .result_code = (uint32_t)code,
        .result = why.name,
        .noticed_by = call,
        .can_query = true,
    };
    return true;
}

bool fmk_d3d12_find_loss(fmk_device *core, fmk_loss_sign *sign)
{
    /* This runs at each of the watchdog's looks, so fences are let go of soon after they arrive. */
    fmk_d3d12_poll_fences(core);
    return find_removal(core->user, "Faultmark's watchdog", sign);
}

int32_t fmk_d3d12_check(fmk_d3d12_device *device, int32_t result, const char *call)
{
    fmk_loss_sign sign;
    if (device && FAILED(result) && find_removal(device, call ? call : "the application", &sign)) {
        fmk_device_lost(device->core, &sign);
    }
    return result;
}

void fmk_d3d12_query_fault(fmk_device *core, fmk_dump_writer *findings)
{
    const fmk_d3d12_device *device = core->user;
    const reason why = explain((HRESULT)core->boxed->state.result_code);
    fmk_line text;
    snprintf(text.text, sizeof text.text, "the device was removed with code 0x%08" PRIx32 ".",
             (uint32_t)why.code);
    fmk_dump_write_finding_text(findings,
                                (fmk_finding_row){.kind = FMK_FINDING_LOSS, .detail = why.loss},
                                why.words ? why.words : text.text);

    /* If DRED was known to be off, a note says so already. */
    const HRESULT result = fmk_d3d12_read_dred(device->native, findings);
    if (SUCCEEDED(result) || !device->has_dred) {
        fmk_dump_write_finding_text(findings, (fmk_finding_row){.kind = FMK_FINDING_QUERY_DONE},
                                    NULL);
        return;
    }
    snprintf(text.text, sizeof text.text, "DRED answered 0x%08" PRIx32, (uint32_t)result);
    fmk_dump_write_finding_text(findings, (fmk_finding_row){.kind = FMK_FINDING_QUERY_FAILED},
                                result == DXGI_ERROR_UNSUPPORTED ? device->why_no_dred : text.text);
}
