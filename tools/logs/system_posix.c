/* Opening and decoding a log, by the C library. */
#include <iconv.h>
#include <string.h>

#include "tools/logs/lines.h"

FILE *log_open_file(const char *path)
{
    return strcmp(path, "-") == 0 ? stdin : fopen(path, "rbe");
}

size_t log_utf16_to_utf8(uint16_t *units, size_t count, char *text)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16LE");
    if (converter == (iconv_t)-1) {
        return SIZE_MAX;
    }
    char *in = (char *)units;
    char *out = text;
    size_t in_bytes = count * sizeof *units;
    size_t out_bytes = count * 3;
    while (iconv(converter, &in, &in_bytes, &out, &out_bytes) == (size_t)-1) {
        units[count - in_bytes / sizeof *units] = 0xfffd;
    }
    iconv_close(converter);
    return (size_t)(out - text);
}
