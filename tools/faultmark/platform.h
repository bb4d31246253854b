/* What the command needs of the system beyond core/os. Text is UTF-8. */
#ifndef FMK_TOOLS_FAULTMARK_PLATFORM_H
#define FMK_TOOLS_FAULTMARK_PLATFORM_H

#include <stdio.h>

#include "core/base/buffer.h"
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
bool platform_is_terminal(FILE *stream);
/* False unless the stream is a terminal that takes ANSI colours. */
bool platform_enable_color(FILE *stream);

/* With links resolved. */
fmk_os_error platform_executable_folder(fmk_path *folder);
/* Without "..". It is `path` itself if that cannot be resolved. */
fmk_path platform_real_path(const char *path);

/* Those that this process may use; at least one. */
uint32_t platform_core_count(void);

typedef struct platform_file_info {
    bool is_folder;
    uint64_t size_bytes;
} platform_file_info;

/* Follows links. All zero if there is no such file. */
platform_file_info platform_file_info_of(const char *path);

typedef enum platform_file_kind {
    PLATFORM_FILE, /* or a link to one, or to nothing */
    PLATFORM_FOLDER,
    PLATFORM_LINK_TO_FOLDER,
    PLATFORM_SPECIAL_FILE,
} platform_file_kind;

/* Visits a folder's entries, in no order. */
typedef void platform_entry_fn(void *user, const char *name, platform_file_kind kind);
fmk_os_error platform_list_folder(const char *folder, platform_entry_fn *visit, void *user);

/* From malloc, or null if it is not set. */
char *platform_get_variable(const char *name);
void platform_set_variable(const char *name, const char *value);

/* Runs a program from the PATH, with no shell and with its messages dropped, and appends its
 * standard output. False unless it ran and succeeded. */
bool platform_capture(char *const *arguments, fmk_buffer *output);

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
