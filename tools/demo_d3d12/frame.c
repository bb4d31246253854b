/* Creates the demo's objects, and records its frame. The scopes are those of the Vulkan demo. */
#include "tools/demo_d3d12/demo.h"

#include <d3dcompiler.h>
#include <stdio.h>

enum {
    HANG_GROUPS = 32767
};

#define CHECK(call) demo_check(renderer, (call), #call)

static void create_pipeline(demo_renderer *renderer)
{
    static const char source[] = "[numthreads(64, 1, 1)] void main() {}";
    static const IID root_signature_id = {
        0xc54a6b66, 0x72df, 0x4ee8, {0x8b, 0xe5, 0xa9, 0x46, 0xa1, 0x42, 0x92, 0x14}};
    ID3DBlob *root = NULL;
    ID3DBlob *code = NULL;
    CHECK(D3D12SerializeRootSignature(&(D3D12_ROOT_SIGNATURE_DESC){0}, D3D_ROOT_SIGNATURE_VERSION_1,
                                      &root, NULL));
    CHECK(ID3D12Device_CreateRootSignature(renderer->device, 0, ID3D10Blob_GetBufferPointer(root),
                                           ID3D10Blob_GetBufferSize(root), &root_signature_id,
                                           (void **)&renderer->root_signature));
    CHECK(D3DCompile(source, sizeof source - 1, NULL, NULL, NULL, "main", "cs_5_0", 0, 0, &code,
                     NULL));
    const D3D12_COMPUTE_PIPELINE_STATE_DESC desc = {
        .pRootSignature = renderer->root_signature,
        .CS = {ID3D10Blob_GetBufferPointer(code), ID3D10Blob_GetBufferSize(code)},
    };
    CHECK(ID3D12Device_CreateComputePipelineState(renderer->device, &desc, &fmk_iid_pipeline,
                                                  (void **)&renderer->pipeline));
    fmk_d3d12_track(renderer->gpu, (ID3D12Object *)renderer->pipeline, "idle");
    const fmk_d3d12_shader shader = {.stage = FMK_D3D12_COMPUTE,
                                     .code = desc.CS.pShaderBytecode,
                                     .size_bytes = desc.CS.BytecodeLength,
                                     .entry_point = "main"};
    fmk_d3d12_shaders(renderer->gpu, renderer->pipeline, 1, &shader);
    fmk_com_release(code);
    fmk_com_release(root);
}

void demo_create(demo_renderer *renderer, demo_device_fn *on_device)
{
    static const IID device_id = {
        0x189819f1, 0x1db6, 0x4b57, {0xbe, 0x54, 0x18, 0x21, 0x33, 0x9b, 0x85, 0xf7}};
    fmk_d3d12_enable(NULL);
    CHECK(D3D12CreateDevice(NULL, D3D_FEATURE_LEVEL_11_0, &device_id, (void **)&renderer->device));
    ID3D12Device *device = renderer->device;
    if (on_device) {
        on_device(device);
    }
    fmk_d3d12_attach(device, &renderer->gpu);

    const D3D12_COMMAND_QUEUE_DESC queue = {.Type = D3D12_COMMAND_LIST_TYPE_DIRECT};
    CHECK(
        ID3D12Device_CreateCommandQueue(device, &queue, &fmk_iid_queue, (void **)&renderer->queue));
    CHECK(ID3D12Device_CreateCommandAllocator(device, queue.Type, &fmk_iid_allocator,
                                              (void **)&renderer->allocator));
    CHECK(ID3D12Device_CreateCommandList(device, 0, queue.Type, renderer->allocator, NULL,
                                         &fmk_iid_list, (void **)&renderer->commands));
    CHECK(ID3D12GraphicsCommandList_Close(renderer->commands));
    CHECK(ID3D12Device_CreateFence(device, 0, D3D12_FENCE_FLAG_NONE, &fmk_iid_fence,
                                   (void **)&renderer->fence));
    fmk_d3d12_track(renderer->gpu, (ID3D12Object *)renderer->queue, "Main");
    fmk_d3d12_track(renderer->gpu, (ID3D12Object *)renderer->fence, "Frames");
    create_pipeline(renderer);
}

void demo_destroy(demo_renderer *renderer)
{
    fmk_d3d12_detach(renderer->gpu);
    fmk_com_release(renderer->pipeline);
    fmk_com_release(renderer->root_signature);
    fmk_com_release(renderer->fence);
    fmk_com_release(renderer->commands);
    fmk_com_release(renderer->allocator);
    fmk_com_release(renderer->queue);
    fmk_com_release(renderer->device);
}

static void record_pass(const demo_renderer *renderer, fmk_list *list, const char *name, bool hangs)
{
    const D3D12_RESOURCE_BARRIER barrier = {.Type = D3D12_RESOURCE_BARRIER_TYPE_UAV};
    const UINT groups = hangs ? HANG_GROUPS : 1;
    fmk_begin(list, name);
    ID3D12GraphicsCommandList_SetPipelineState(renderer->commands, renderer->pipeline);
    fmk_d3d12_pipeline(list, renderer->pipeline);
    ID3D12GraphicsCommandList_Dispatch(renderer->commands, groups, groups, 2);
    fmk_end(list);
    ID3D12GraphicsCommandList_ResourceBarrier(renderer->commands, 1, &barrier);
    fmk_d3d12_barrier(list);
}

void demo_record(const demo_renderer *renderer, uint32_t frame, bool hangs)
{
    char name[32];
    snprintf(name, sizeof name, "Frame %u", frame);
    CHECK(ID3D12CommandAllocator_Reset(renderer->allocator));
    CHECK(ID3D12GraphicsCommandList_Reset(renderer->commands, renderer->allocator, NULL));
    fmk_list *list = fmk_d3d12_begin(renderer->gpu, renderer->commands, 0);
    ID3D12GraphicsCommandList_SetComputeRootSignature(renderer->commands, renderer->root_signature);

    fmk_begin(list, name);
    record_pass(renderer, list, "Shadows", false);
    record_pass(renderer, list, "Geometry", false);
    fmk_begin(list, "Lighting");
    record_pass(renderer, list, "CullTiles", hangs);
    record_pass(renderer, list, "Shade", false);
    fmk_end(list);
    record_pass(renderer, list, "Post", false);
    fmk_end(list);
}
