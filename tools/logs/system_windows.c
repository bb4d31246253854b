/* Opening and decoding a log, by Win32. */
#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <string.h>
#include <windows.h>

#include "tools/logs/lines.h"

FILE *log_open_file(const char *path)
{
    if (strcmp(path, "-") == 0) {
        _setmode(_fileno(stdin), _O_BINARY);
        return stdin;
    }
    wchar_t wide[FMK_PATH_BYTES];
    if (!MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, FMK_PATH_BYTES)) {
        errno = ENAMETOOLONG;
        return NULL;
    }
    return _wfopen(wide, L"rbN");
}

size_t log_utf16_to_utf8(uint16_t *units, size_t count, char *text)
{
    return (size_t)WideCharToMultiByte(CP_UTF8, 0, (const wchar_t *)units, (int)count, text,
                                       (int)count * 3, NULL, NULL);
}
