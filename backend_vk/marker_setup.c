/* Chooses where progress words lie and what writes them. Some drivers advertise markers that write
 * nothing, and any may refuse an import, so each choice is tried out before it is trusted. */
#include "backend_vk/markers.h"

#define TEST_TIMEOUT_NS (2000 * FMK_NS_PER_MS)

enum {
    TEST_FILL_WORD = 1,
    TEST_MARKER_WORD = 2,
    MAX_SHARING_FAMILIES = 32
};

static const VkExternalMemoryHandleTypeFlagBits host_pointer =
    VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT;

/* ---- Memory ---- */

static bool create_buffer(fmk_vk_device *device, bool imported, VkMemoryRequirements *requirements)
{
    uint32_t families[MAX_SHARING_FAMILIES];
    uint32_t count = 0;
    for (uint32_t family = 0; family < FMK_LENGTH(device->gpu.families); family++) {
        if (count < MAX_SHARING_FAMILIES && fmk_vk_count_queues(device, family)) {
            families[count++] = family;
        }
    }
    const VkExternalMemoryBufferCreateInfo external = {
        .sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
        .handleTypes = host_pointer,
    };
    const VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .pNext = imported ? &external : NULL,
        .size = FMK_SEGMENT_BYTES,
        .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT,
        .sharingMode = count > 1 ? VK_SHARING_MODE_CONCURRENT : VK_SHARING_MODE_EXCLUSIVE,
        .queueFamilyIndexCount = count,
        .pQueueFamilyIndices = families,
    };
    if (device->next.CreateBuffer(device->handle, &info, NULL, &device->words_buffer) !=
        VK_SUCCESS) {
        device->words_buffer = VK_NULL_HANDLE;
        return false;
    }
    device->next.GetBufferMemoryRequirements(device->handle, device->words_buffer, requirements);
    return true;
}

static bool is_device_coherent(const fmk_vk_device *device, uint32_t type)
{
    return device->gpu.memory.memoryTypes[type].propertyFlags &
           VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD;
}

/* Zero means unusable. Device-coherent memory needs no flush, which a crash could prevent. */
static uint32_t rate_memory_type(const fmk_vk_device *device, uint32_t type)
{
    const VkMemoryPropertyFlags flags = device->gpu.memory.memoryTypes[type].propertyFlags;
    const VkMemoryPropertyFlags needed =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    const bool device_coherent = is_device_coherent(device, type);
    if ((flags & needed) != needed ||
        (device_coherent && !device->enabled.device_coherent_memory)) {
        return 0;
    }
    return 1u + (device_coherent ? 4u : 0u) +
           (flags & VK_MEMORY_PROPERTY_HOST_CACHED_BIT ? 2u : 0u) +
           (flags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT ? 0u : 1u);
}

static bool choose_memory_type(const fmk_vk_device *device, uint32_t allowed, uint32_t *chosen)
{
    uint32_t best = 0;
    for (uint32_t type = 0; type < device->gpu.memory.memoryTypeCount; type++) {
        const uint32_t rating = allowed >> type & 1 ? rate_memory_type(device, type) : 0;
        if (rating > best) {
            best = rating;
            *chosen = type;
        }
    }
    return best > 0;
}

static bool allocate_and_bind(fmk_vk_device *device, const VkMemoryAllocateInfo *info)
{
    if (device->next.AllocateMemory(device->handle, info, NULL, &device->words_memory) !=
        VK_SUCCESS) {
        device->words_memory = VK_NULL_HANDLE;
        return false;
    }
    device->words_are_device_coherent = is_device_coherent(device, info->memoryTypeIndex);
    return device->next.BindBufferMemory(device->handle, device->words_buffer, device->words_memory,
                                         0) == VK_SUCCESS;
}

/* These return the words, or null. */

static uint32_t *import_box(fmk_vk_device *device)
{
    void *words = fmk_device_boxed_words(device->core);
    const VkDeviceSize alignment = device->gpu.import_alignment;
    VkMemoryHostPointerPropertiesEXT pointer = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT};
    VkMemoryRequirements requirements;
    if ((uintptr_t)words % alignment || FMK_SEGMENT_BYTES % alignment ||
        !device->next.GetMemoryHostPointerPropertiesEXT ||
        device->next.GetMemoryHostPointerPropertiesEXT(device->handle, host_pointer, words,
                                                       &pointer) != VK_SUCCESS ||
        !create_buffer(device, true, &requirements) || requirements.size > FMK_SEGMENT_BYTES) {
        return NULL;
    }

    const VkImportMemoryHostPointerInfoEXT import = {
        .sType = VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT,
        .handleType = host_pointer,
        .pHostPointer = words,
    };
    VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &import, FMK_SEGMENT_BYTES,
                                 0};
    if (!choose_memory_type(device, requirements.memoryTypeBits & pointer.memoryTypeBits,
                            &info.memoryTypeIndex)) {
        return NULL;
    }
    /* A driver that offers device-coherent memory holds other writes back in its caches. */
    if (device->enabled.device_coherent_memory &&
        !is_device_coherent(device, info.memoryTypeIndex)) {
        return NULL;
    }
    return allocate_and_bind(device, &info) ? words : NULL;
}

static uint32_t *allocate_words(fmk_vk_device *device)
{
    VkMemoryRequirements requirements;
    if (!create_buffer(device, false, &requirements)) {
        return NULL;
    }
    VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, requirements.size,
                                 0};
    void *words = NULL;
    if (!choose_memory_type(device, requirements.memoryTypeBits, &info.memoryTypeIndex) ||
        !allocate_and_bind(device, &info) ||
        device->next.MapMemory(device->handle, device->words_memory, 0, VK_WHOLE_SIZE, 0, &words) !=
            VK_SUCCESS) {
        return NULL;
    }
    return words;
}

static void free_words(fmk_vk_device *device)
{
    if (device->words_buffer) {
        device->next.DestroyBuffer(device->handle, device->words_buffer, NULL);
    }
    if (device->words_memory) {
        device->next.FreeMemory(device->handle, device->words_memory, NULL);
    }
    device->words_buffer = VK_NULL_HANDLE;
    device->words_memory = VK_NULL_HANDLE;
}

/* ---- The test ---- */

static fmk_vk_queue *find_test_queue(fmk_vk_device *device)
{
    for (uint32_t i = 0; i < FMK_LENGTH(device->queues); i++) {
        if (fmk_vk_family_takes_markers(device, device->queues.items[i].family)) {
            return &device->queues.items[i];
        }
    }
    return NULL;
}

/* On a timeout the fence stays, as a sign that the test is still pending. */
static VkResult run_and_wait(fmk_vk_queue *queue, VkCommandBuffer commands)
{
    fmk_vk_device *device = queue->device;
    const VkFenceCreateInfo fence_info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    const VkSubmitInfo submit = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .commandBufferCount = 1,
        .pCommandBuffers = &commands,
    };
    VkFence fence = VK_NULL_HANDLE;
    VkResult result = device->next.CreateFence(device->handle, &fence_info, NULL, &fence);
    if (result != VK_SUCCESS) {
        return result;
    }
    result = device->next.QueueSubmit(queue->handle, 1, &submit, fence);
    if (result == VK_SUCCESS && device->next.WaitForFences(device->handle, 1, &fence, VK_TRUE,
                                                           TEST_TIMEOUT_NS) != VK_SUCCESS) {
        device->test_fence = fence;
        return VK_TIMEOUT;
    }
    device->next.DestroyFence(device->handle, fence, NULL);
    return result;
}

/* Returns the best writer whose marker landed. */
static fmk_vk_writer test_writers(fmk_vk_queue *queue, volatile uint32_t *words)
{
    fmk_vk_device *device = queue->device;
    const bool has_markers = device->enabled.buffer_markers && device->next.CmdWriteBufferMarkerAMD;
    const uint32_t stamp = fmk_stamp_of(0);
    VkCommandBuffer commands = words ? fmk_vk_begin_own_commands(queue) : NULL;
    if (!commands) {
        return FMK_VK_WRITER_NONE;
    }
    words[TEST_FILL_WORD] = FMK_WORD_CLEAR;
    words[TEST_MARKER_WORD] = FMK_WORD_CLEAR;
    device->next.CmdFillBuffer(commands, device->words_buffer, TEST_FILL_WORD * sizeof stamp,
                               sizeof stamp, stamp);
    if (has_markers) {
        device->next.CmdWriteBufferMarkerAMD(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                             device->words_buffer, TEST_MARKER_WORD * sizeof stamp,
                                             stamp);
    }
    VkResult result = device->next.EndCommandBuffer(commands);
    result = result == VK_SUCCESS ? run_and_wait(queue, commands) : result;
    if (result == VK_TIMEOUT) {
        fmk_device_note(
            device->core, FMK_LOG_WARNING,
            "The GPU was too busy to test markers at start-up, so fills are used untested.");
        return FMK_VK_WRITER_FILLS;
    }
    device->next.FreeCommandBuffers(device->handle, queue->pool, 1, &commands);

    if (words[TEST_MARKER_WORD] == stamp) {
        return FMK_VK_WRITER_BUFFER_MARKERS;
    }
    if (words[TEST_FILL_WORD] != stamp) {
        return FMK_VK_WRITER_NONE;
    }
    if (has_markers) {
        fmk_device_note(device->core, FMK_LOG_WARNING,
                        "The driver offers buffer markers that write nothing, so fills are used.");
    }
    const bool has_checkpoints = device->enabled.checkpoints && device->next.CmdSetCheckpointNV &&
                                 device->next.GetQueueCheckpointDataNV;
    return has_checkpoints ? FMK_VK_WRITER_CHECKPOINTS : FMK_VK_WRITER_FILLS;
}

/* ---- The choice ---- */

static void announce(fmk_vk_device *device, bool imported)
{
    static const char *const writers[] = {
        [FMK_VK_WRITER_NONE] = "none",
        [FMK_VK_WRITER_FILLS] = "vkCmdFillBuffer",
        [FMK_VK_WRITER_CHECKPOINTS] = "vkCmdFillBuffer and vkCmdSetCheckpointNV",
        [FMK_VK_WRITER_BUFFER_MARKERS] = "vkCmdWriteBufferMarkerAMD",
    };
    const char *words = imported ? "imported" : "copied";
    fmk_device_set_fact(device->core, FMK_FACT_MARKERS, writers[device->writer]);
    fmk_device_set_fact(device->core, FMK_FACT_WORDS, device->writer ? words : NULL);
    if (device->writer) {
        fmk_device_log(device->core, FMK_LOG_INFO, "%s: %s precision, %s, %s progress words",
                       device->gpu.properties.deviceName,
                       device->core->precision == FMK_PRECISION_EXACT ? "exact" : "light",
                       writers[device->writer], words);
    } else {
        fmk_device_note(device->core, FMK_LOG_WARNING,
                        "No marker could be written on this device, so nothing proves how far its "
                        "work got.");
    }
}

void fmk_vk_markers_start(fmk_vk_device *device)
{
    fmk_vk_queue *queue = find_test_queue(device);
    uint32_t *words = NULL;
    if (queue && device->enabled.import) {
        words = import_box(device);
        device->writer = test_writers(queue, words);
    }
    const bool imported = device->writer != FMK_VK_WRITER_NONE;
    if (queue && !imported) {
        free_words(device);
        words = allocate_words(device);
        device->writer = test_writers(queue, words);
    }
    if (device->writer) {
        fmk_marker_plan plan = fmk_vk_gpu_plan(&device->gpu, device->writer);
        plan.writes_may_vanish = !device->words_are_device_coherent &&
                                 device->gpu.properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU;
        fmk_device_use_markers(device->core, plan, words);
    }
    announce(device, imported);
}

void fmk_vk_markers_finish(fmk_vk_device *device)
{
    if (device->test_fence) {
        device->next.WaitForFences(device->handle, 1, &device->test_fence, VK_TRUE, UINT64_MAX);
        device->next.DestroyFence(device->handle, device->test_fence, NULL);
    }
    for (uint32_t i = 0; i < FMK_LENGTH(device->queues); i++) {
        fmk_vk_free_own_commands(&device->queues.items[i]);
    }
    free_words(device);
}
