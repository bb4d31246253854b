/* What the C++ fragments in the manual and the headers take the reader's engine to have. */
#ifndef FMK_TESTS_PACKAGE_EXAMPLES_D3D12_ENGINE_H
#define FMK_TESTS_PACKAGE_EXAMPLES_D3D12_ENGINE_H

#include <d3d12.h>
#include <dxgi.h>
#include <faultmark/d3d12.h>

extern IDXGIAdapter *adapter;
extern IDXGISwapChain *swap_chain;
extern D3D_FEATURE_LEVEL level;
extern ID3D12Device *device;
extern ID3D12CommandQueue *queue;
extern ID3D12CommandAllocator *allocator;
extern ID3D12GraphicsCommandList *commands;
extern ID3D12CommandList *lists[];
extern fmk_d3d12_device *gpu;

#endif
