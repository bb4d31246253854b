/* Messages for the application's log. */
#ifndef FMK_CORE_BASE_LOG_H
#define FMK_CORE_BASE_LOG_H

#include "core/base/compiler.h"
#include "faultmark/faultmark.h"

typedef struct fmk_logger {
    fmk_log_fn *callback; /* gets every level; null means the system's log */
    void *user;
    uint32_t threshold; /* the lowest fmk_log_level that the system's log gets */
} fmk_logger;

void fmk_log(const fmk_logger *logger, fmk_log_level level, const char *format, ...)
    FMK_PRINTF(3, 4);

#endif
