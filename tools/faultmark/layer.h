/* Turns our Vulkan layer on for the programs that this process starts. */
#ifndef FMK_TOOLS_FAULTMARK_LAYER_H
#define FMK_TOOLS_FAULTMARK_LAYER_H

#include <stdbool.h>

#define LAYER_NAME "VK_LAYER_FAULTMARK_breadcrumbs"

/* Keeps the layers and layer paths that are set already. Says why if it fails. */
bool layer_enable(void);

#endif
