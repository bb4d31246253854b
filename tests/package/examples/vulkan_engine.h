/* What the C fragments in the manual and the headers take the reader's engine to have. */
#ifndef FMK_TESTS_PACKAGE_EXAMPLES_VULKAN_ENGINE_H
#define FMK_TESTS_PACKAGE_EXAMPLES_VULKAN_ENGINE_H

#include <volk.h>

#include <faultmark/report.h>
#include <faultmark/vk.h>

/* As in NVIDIA's GFSDK_Aftermath_Defines.h. */
enum {
    GFSDK_Aftermath_Version_API = 0x219
};

extern VkCommandBuffer command_buffer;
extern const char *path;

PFN_vkGetInstanceProcAddr start_faultmark(PFN_vkGetInstanceProcAddr loader);
void upload_later(void *user, const char *path, const char *summary);
void show_dialog(const char *title, const char *text);
void log_error(const char *text);

#endif
