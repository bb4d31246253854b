/* Follows the creation of pipelines: whole, in libraries, linked, and deferred. */
#include <stdlib.h>
#include <utlist.h>

#include "backend_vk/creation.h"
#include "backend_vk/shaders.h"

/* ---- Batches ---- */

fmk_vk_batch fmk_vk_batch_begin(fmk_vk_device *device, uint32_t count)
{
    fmk_buffer *shaders = device->core && count ? calloc(count, sizeof *shaders) : NULL;
    return (fmk_vk_batch){.device = device, .count = shaders ? count : 0, .shaders = shaders};
}

/* Whatever the call's result, each handle is either good or null. */
void fmk_vk_batch_end(fmk_vk_batch *batch, fmk_object_kind kind, const void *handles)
{
    for (uint32_t i = 0; i < batch->count; i++) {
        uint64_t handle = 0;
        if (handles) {
            memcpy(&handle, (const char *)handles + i * sizeof handle, sizeof handle);
        }
        if (handle) {
            fmk_shaders_remember(batch->device->core, kind, handle, &batch->shaders[i]);
        }
        fmk_buffer_free(&batch->shaders[i]);
    }
    free(batch->shaders);
}

/* ---- Stages and libraries ---- */

static fmk_vk_stage stage_of_pipeline(const VkPipelineShaderStageCreateInfo *info)
{
    const VkDebugUtilsObjectNameInfoEXT *name =
        fmk_vk_find_in_chain(info->pNext, VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT);
    fmk_vk_stage stage = {
        .module = info->module,
        .stage = info->stage,
        .entry_point = info->pName,
        .name = name ? name->pObjectName : NULL,
    };
    const VkShaderModuleCreateInfo *code =
        fmk_vk_find_in_chain(info->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    const VkPipelineShaderStageModuleIdentifierCreateInfoEXT *identifier = fmk_vk_find_in_chain(
        info->pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);
    if (code && code->codeSize) {
        stage.code = code->pCode;
        stage.size_bytes = code->codeSize;
    } else if (identifier && identifier->identifierSize) {
        stage.identifier = identifier->pIdentifier;
        stage.size_bytes = identifier->identifierSize;
    }
    return stage;
}

/* What every kind of pipeline is made of. */
typedef struct pipeline_parts {
    const VkPipelineShaderStageCreateInfo *stages;
    uint32_t stage_count;
    const VkPipelineLibraryCreateInfoKHR *libraries; /* may be null */
} pipeline_parts;

static void add_pipeline(const fmk_vk_batch *batch, uint32_t index, pipeline_parts parts)
{
    fmk_buffer *shaders = &batch->shaders[index];
    for (uint32_t i = 0; i < parts.stage_count; i++) {
        const fmk_vk_stage stage = stage_of_pipeline(&parts.stages[i]);
        fmk_vk_add_stage(batch->device, &stage, shaders);
    }
    fmk_device *core = batch->device->core;
    for (uint32_t i = 0; parts.libraries && i < parts.libraries->libraryCount; i++) {
        const uint64_t library = FMK_VK_HANDLE(parts.libraries->pLibraries[i]);
        fmk_object_read(fmk_device_objects(core),
                        fmk_device_key(core, FMK_OBJECT_PIPELINE, library), NULL, shaders);
    }
}

/* ---- Graphics and compute ---- */

static bool is_library(const VkGraphicsPipelineCreateInfo *info)
{
#ifdef VK_KHR_maintenance5
    const VkPipelineCreateFlags2CreateInfoKHR *flags = fmk_vk_find_in_chain(
        info->pNext, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR);
    if (flags) {
        return flags->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
    }
#endif
    return info->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
}

/* Where the call itself defines no shader state, its stages are ignored and may be garbage. */
static pipeline_parts graphics_parts(const VkGraphicsPipelineCreateInfo *info)
{
    const VkPipelineLibraryCreateInfoKHR *libraries =
        fmk_vk_find_in_chain(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
    const VkGraphicsPipelineLibraryCreateInfoEXT *subsets = fmk_vk_find_in_chain(
        info->pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
    bool has_stages = !is_library(info) && !(libraries && libraries->libraryCount);
    if (subsets) {
        has_stages =
            subsets->flags & (VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                              VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT);
    }
    return (pipeline_parts){info->pStages, has_stages ? info->stageCount : 0, libraries};
}

VKAPI_ATTR VkResult VKAPI_CALL fmk_vk_CreateGraphicsPipelines(
    VkDevice device, VkPipelineCache pipelineCache, uint32_t createInfoCount,
    const VkGraphicsPipelineCreateInfo *pCreateInfos, const VkAllocationCallbacks *pAllocator,
    VkPipeline *pPipelines)
{
    fmk_vk_device *owner = fmk_vk_device_of(device);
    fmk_vk_batch batch = fmk_vk_batch_begin(owner, createInfoCount);
    for (uint32_t i = 0; i < batch.count; i++) {
        add_pipeline(&batch, i, graphics_parts(&pCreateInfos[i]));
    }
    const VkResult result = owner->next.CreateGraphicsPipelines(
        device, pipelineCache, createInfoCount, pCreateInfos, pAllocator, pPipelines);
    fmk_vk_batch_end(&batch, FMK_OBJECT_PIPELINE, pPipelines);
    return fmk_vk_check(owner, result, "vkCreateGraphicsPipelines");
}

VKAPI_ATTR VkResult VKAPI_CALL fmk_vk_CreateComputePipelines(
    VkDevice device, VkPipelineCache pipelineCache, uint32_t createInfoCount,
    const VkComputePipelineCreateInfo *pCreateInfos, const VkAllocationCallbacks *pAllocator,
    VkPipeline *pPipelines)
{
    fmk_vk_device *owner = fmk_vk_device_of(device);
    fmk_vk_batch batch = fmk_vk_batch_begin(owner, createInfoCount);
    for (uint32_t i = 0; i < batch.count; i++) {
        add_pipeline(&batch, i, (pipeline_parts){&pCreateInfos[i].stage, 1, NULL});
    }
    const VkResult result = owner->next.CreateComputePipelines(
        device, pipelineCache, createInfoCount, pCreateInfos, pAllocator, pPipelines);
    fmk_vk_batch_end(&batch, FMK_OBJECT_PIPELINE, pPipelines);
    return fmk_vk_check(owner, result, "vkCreateComputePipelines");
}

/* ---- Ray tracing, whose handles may arrive later ---- */

typedef struct fmk_vk_deferred {
    VkDeferredOperationKHR operation;
    fmk_vk_batch batch;
    const VkPipeline *pipelines;
    struct fmk_vk_deferred *next;
} fmk_vk_deferred;

static void defer(fmk_vk_batch *batch, VkDeferredOperationKHR operation,
                  const VkPipeline *pipelines)
{
    fmk_vk_device *device = batch->device;
    fmk_vk_deferred *deferred = malloc(sizeof *deferred);
    if (!deferred) {
        fmk_vk_batch_end(batch, FMK_OBJECT_PIPELINE, NULL);
        return;
    }
    *deferred = (fmk_vk_deferred){.operation = operation, .batch = *batch, .pipelines = pipelines};
    fmk_os_lock(&device->deferred_lock);
    LL_PREPEND(device->deferred, deferred);
    fmk_os_unlock(&device->deferred_lock);
}

/* The application may free its array once it learns that the operation is complete. Each way to
 * learn that leads here, and the lock keeps a second thread from learning it before we have read.
 */
static void conclude(fmk_vk_device *device, VkDeferredOperationKHR operation, bool has_handles)
{
    fmk_os_lock(&device->deferred_lock);
    fmk_vk_deferred *deferred;
    LL_SEARCH_SCALAR(device->deferred, deferred, operation, operation);
    if (deferred) {
        LL_DELETE(device->deferred, deferred);
        fmk_vk_batch_end(&deferred->batch, FMK_OBJECT_PIPELINE,
                         has_handles ? deferred->pipelines : NULL);
        free(deferred);
    }
    fmk_os_unlock(&device->deferred_lock);
}

void fmk_vk_forget_deferred(fmk_vk_device *device)
{
    while (device->deferred) {
        conclude(device, device->deferred->operation, false);
    }
}

VKAPI_ATTR VkResult VKAPI_CALL fmk_vk_CreateRayTracingPipelinesKHR(
    VkDevice device, VkDeferredOperationKHR deferredOperation, VkPipelineCache pipelineCache,
    uint32_t createInfoCount, const VkRayTracingPipelineCreateInfoKHR *pCreateInfos,
    const VkAllocationCallbacks *pAllocator, VkPipeline *pPipelines)
{
    fmk_vk_device *owner = fmk_vk_device_of(device);
    fmk_vk_batch batch = fmk_vk_batch_begin(owner, createInfoCount);
    for (uint32_t i = 0; i < batch.count; i++) {
        const VkRayTracingPipelineCreateInfoKHR *info = &pCreateInfos[i];
        add_pipeline(&batch, i,
                     (pipeline_parts){info->pStages, info->stageCount, info->pLibraryInfo});
    }
    const VkResult result = owner->next.CreateRayTracingPipelinesKHR(
        device, deferredOperation, pipelineCache, createInfoCount, pCreateInfos, pAllocator,
        pPipelines);
    if (result == VK_OPERATION_DEFERRED_KHR) {
        defer(&batch, deferredOperation, pPipelines);
    } else {
        fmk_vk_batch_end(&batch, FMK_OBJECT_PIPELINE, pPipelines);
    }
    return result;
}

VKAPI_ATTR VkResult VKAPI_CALL fmk_vk_CreateRayTracingPipelinesNV(
    VkDevice device, VkPipelineCache pipelineCache, uint32_t createInfoCount,
    const VkRayTracingPipelineCreateInfoNV *pCreateInfos, const VkAllocationCallbacks *pAllocator,
    VkPipeline *pPipelines)
{
    fmk_vk_device *owner = fmk_vk_device_of(device);
    fmk_vk_batch batch = fmk_vk_batch_begin(owner, createInfoCount);
    for (uint32_t i = 0; i < batch.count; i++) {
        add_pipeline(&batch, i,
                     (pipeline_parts){pCreateInfos[i].pStages, pCreateInfos[i].stageCount, NULL});
    }
    const VkResult result = owner->next.CreateRayTracingPipelinesNV(
        device, pipelineCache, createInfoCount, pCreateInfos, pAllocator, pPipelines);
    fmk_vk_batch_end(&batch, FMK_OBJECT_PIPELINE, pPipelines);
    return result;
}

VKAPI_ATTR VkResult VKAPI_CALL fmk_vk_DeferredOperationJoinKHR(VkDevice device,
                                                               VkDeferredOperationKHR operation)
{
    fmk_vk_device *owner = fmk_vk_device_of(device);
    const VkResult result = owner->next.DeferredOperationJoinKHR(device, operation);
    /* The last joiner to leave may be told only that there is no more for it to do. */
    if (result == VK_SUCCESS ||
        (result == VK_THREAD_DONE_KHR &&
         owner->next.GetDeferredOperationResultKHR(device, operation) != VK_NOT_READY)) {
        conclude(owner, operation, true);
    }
    return result;
}

VKAPI_ATTR VkResult VKAPI_CALL
fmk_vk_GetDeferredOperationResultKHR(VkDevice device, VkDeferredOperationKHR operation)
{
    fmk_vk_device *owner = fmk_vk_device_of(device);
    const VkResult result = owner->next.GetDeferredOperationResultKHR(device, operation);
    if (result != VK_NOT_READY) {
        conclude(owner, operation, true);
    }
    return result;
}

VKAPI_ATTR void VKAPI_CALL fmk_vk_DestroyDeferredOperationKHR(
    VkDevice device, VkDeferredOperationKHR operation, const VkAllocationCallbacks *pAllocator)
{
    fmk_vk_device *owner = fmk_vk_device_of(device);
    conclude(owner, operation, false);
    owner->next.DestroyDeferredOperationKHR(device, operation, pAllocator);
}
