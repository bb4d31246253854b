/* Shader stages on their way to the driver, whether in a pipeline or as shader objects. */
#ifndef FMK_BACKEND_VK_SHADERS_H
#define FMK_BACKEND_VK_SHADERS_H

#include "backend_vk/device.h"
#include "core/runtime/shaders.h"

/* Where a stage's code comes from. The first that is set counts. */
typedef struct fmk_vk_stage {
    VkShaderModule module;
    const void *code; /* SPIR-V */
    const void *identifier;
    const void *binary; /* the driver's own */
    size_t size_bytes;  /* of any of the three */

    VkShaderStageFlagBits stage;
    const char *entry_point;
    const char *name; /* null unless the create info gives one */
} fmk_vk_stage;

/* Every stage of every pipeline and shader object passes through here, before it is forwarded.
 * Appends its identity to `shaders`, and returns its hash. Zero if it has no code that we know. */
uint64_t fmk_vk_add_stage(fmk_vk_device *device, const fmk_vk_stage *stage, fmk_buffer *shaders);

/* ---- pipelines.c ---- */

/* The pipelines or shader objects of one call, each with its shaders. */
typedef struct fmk_vk_batch {
    fmk_vk_device *device;
    uint32_t count; /* zero if the device goes unrecorded, or there was no memory */
    fmk_buffer *shaders;
} fmk_vk_batch;

fmk_vk_batch fmk_vk_batch_begin(fmk_vk_device *device, uint32_t count);
/* Remembers those that the driver made, and frees the batch. `handles` may be null. */
void fmk_vk_batch_end(fmk_vk_batch *batch, fmk_object_kind kind, const void *handles);

/* For a device whose deferred operations the application did not destroy. */
void fmk_vk_forget_deferred(fmk_vk_device *device);

#endif
