/* Paths as text, from any platform: a dump may have been written on another than this one. */
#ifndef FMK_CORE_BASE_PATHS_H
#define FMK_CORE_BASE_PATHS_H

#include <string.h>

static inline const char *fmk_last_path_part(const char *path)
{
    for (const char *slash; (slash = strpbrk(path, "/\\")) != NULL;) {
        path = slash + 1;
    }
    return path;
}

#endif
