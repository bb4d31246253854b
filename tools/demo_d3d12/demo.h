/* A small D3D12 program that makes Faultmark's calls, draws a few frames, and can then fail. */
#ifndef FMK_TOOLS_DEMO_D3D12_DEMO_H
#define FMK_TOOLS_DEMO_D3D12_DEMO_H

#include "backend_d3d12/com.h"
#include "faultmark/d3d12.h"

typedef struct demo_renderer {
    ID3D12Device *device;
    fmk_d3d12_device *gpu;
    ID3D12CommandQueue *queue;
    ID3D12CommandAllocator *allocator;
    ID3D12GraphicsCommandList *commands;
    ID3D12RootSignature *root_signature;
    ID3D12PipelineState *pipeline;
    ID3D12Fence *fence;
} demo_renderer;

/* Gets the new device before Faultmark does. */
typedef void demo_device_fn(ID3D12Device *device);

/* The whole program. `on_device` may be null. */
int demo_run(int argc, char **argv, demo_device_fn *on_device);

/* Ends the process, with a message, if `result` is a failure. */
void demo_check(const demo_renderer *renderer, HRESULT result, const char *call);

void demo_create(demo_renderer *renderer, demo_device_fn *on_device);
void demo_destroy(demo_renderer *renderer);
/* Records five dispatches, and leaves the list open. The third runs for minutes if `hangs`. */
void demo_record(const demo_renderer *renderer, uint32_t frame, bool hangs);

#endif
