/* What the Windows files share. */
#ifndef FMK_CORE_OS_WIN32_H
#define FMK_CORE_OS_WIN32_H

#include "core/os/common.h"

#include <windows.h>

static inline fmk_os_error fmk_os_last_error(void)
{
    return (fmk_os_error)GetLastError();
}

/* False, and an empty text, if it does not fit. */
bool fmk_os_to_utf8(const wchar_t *wide, char *text, size_t capacity_bytes);
uint64_t fmk_os_file_time_to_unix_ms(FILETIME time);

#endif
