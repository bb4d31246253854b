/* Devices that were created past fmk_vk_intercept, on an instance that was created through it. A
 * library that links the loader makes such devices, and the application then calls our hooks. */
#ifndef FMK_BACKEND_VK_STRANGERS_H
#define FMK_BACKEND_VK_STRANGERS_H

#include "backend_vk/device.h"

/* For an instance that was created through fmk_vk_intercept, while it lives. */
void fmk_vk_admit_strangers(fmk_vk_instance *instance);
void fmk_vk_dismiss_strangers(fmk_vk_instance *instance);

/* The state that all such devices share. It records nothing, and has no handle and no instance. */
fmk_vk_device *fmk_vk_stranger(void);

static inline bool fmk_vk_is_stranger(const fmk_vk_device *device)
{
    return !device->instance;
}

#endif
