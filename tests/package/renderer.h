/* A game's renderer, which knows nothing of Faultmark. */
#ifndef FMK_TESTS_PACKAGE_RENDERER_H
#define FMK_TESTS_PACKAGE_RENDERER_H

#include <vulkan/vulkan_core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Draws a frame on a software driver. A shader in Lighting / CullTiles faults, and ends the
 * process.
 */
__attribute__((visibility("default"))) void renderer_crash(PFN_vkGetInstanceProcAddr get_proc_addr);

#ifdef __cplusplus
}
#endif

#endif
