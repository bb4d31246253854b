/* Messages for the application's log. They need no allocation, so they work when memory is out. */
#include "core/base/log.h"

#include <stdarg.h>
#include <stdio.h>

#include "core/os/os.h"

#define PREFIX "faultmark: "

void fmk_log(const fmk_logger *logger, fmk_log_level level, const char *format, ...)
{
    if (!logger->callback && (uint32_t)level < logger->threshold) {
        return;
    }
    char line[2 * FMK_PATH_BYTES] = PREFIX;
    char *message = line + sizeof PREFIX - 1;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof line - sizeof PREFIX, format, arguments);
    va_end(arguments);

    if (logger->callback) {
        logger->callback(logger->user, level, message);
    } else {
        fmk_os_log(line);
    }
}
