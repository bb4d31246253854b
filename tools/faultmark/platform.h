/* What the command needs of the system beyond core/os. Text is UTF-8. */
#ifndef FMK_TOOLS_FAULTMARK_PLATFORM_H
#define FMK_TOOLS_FAULTMARK_PLATFORM_H

#include <stdio.h>

#include "core/os/os.h"

#ifdef _WIN32
#define PLATFORM_LIST_SEPARATOR ';'
#else
#define PLATFORM_LIST_SEPARATOR ':'
#endif

/* Call it first: it may replace the arguments. */
void platform_start(int *argc, char ***argv);

/* Writes whole characters, and flushes. On failure errno has the cause. */
bool platform_write(FILE *stream, const void *text, size_t size);
/* False unless the stream is a terminal that takes ANSI colours. */
bool platform_enable_color(FILE *stream);

/* With links resolved. */
fmk_os_error platform_executable_folder(fmk_path *folder);
/* Without "..". It is `path` itself if that cannot be resolved. */
fmk_path platform_real_path(const char *path);

/* From malloc, or null if it is not set. */
char *platform_get_variable(const char *name);
void platform_set_variable(const char *name, const char *value);

typedef struct platform_outcome {
    fmk_os_error error; /* it did not start */
    bool not_found;
    int status;           /* as a shell would give it */
    const char *ended_by; /* describes the signal, if there was one */
} platform_outcome;

/* Runs a program on our streams, and waits for it. From then on, Ctrl-C and requests to terminate
 * go to the program and no longer end this process, which has a dump to recover. */
platform_outcome platform_run(char *const *arguments);

#endif
