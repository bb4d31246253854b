/* Lists of extension names. */
#include "backend_vk/creation.h"

#include <string.h>

bool fmk_vk_names_hold(const char *const *names, uint32_t count, const char *name)
{
    for (uint32_t i = 0; i < count; i++) {
        if (strcmp(names[i], name) == 0) {
            return true;
        }
    }
    return false;
}

void fmk_vk_extensions_init(fmk_vk_extensions *extensions, const char *const *names, uint32_t count)
{
    *extensions = (fmk_vk_extensions){0};
    fmk_buffer_append(&extensions->buffer, names, count * sizeof *names);
}

void fmk_vk_extensions_add(fmk_vk_extensions *extensions, const char *name)
{
    if (!fmk_vk_names_hold(extensions->items, FMK_LENGTH(*extensions), name)) {
        FMK_PUSH(*extensions, &name);
    }
}
