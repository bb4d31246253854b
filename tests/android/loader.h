/* A small Vulkan loader that treats a layer as Android's does, over the simulated GPU. It has no
 * manifests and does not negotiate. What Android's would skip a layer for fails the test. */
#ifndef FMK_TESTS_ANDROID_LOADER_H
#define FMK_TESTS_ANDROID_LOADER_H

#include <vulkan/vulkan_core.h>

typedef struct loader_layer {
    const char *path;
    VkLayerProperties properties;
    VkExtensionProperties instance_extension;
    uint32_t device_extension_count;
} loader_layer;

/* Loads the library, asks what it holds, and unloads it. */
loader_layer loader_discover(const char *path);

/* Loads it again, for the instances that are created through the result. */
PFN_vkGetInstanceProcAddr loader_enable(const loader_layer *layer);
void loader_unload(void);

#endif
