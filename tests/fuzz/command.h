/* Runs the real subcommands on a fuzzer's file, in this process, and checks what they print. */
#ifndef FMK_TESTS_FUZZ_COMMAND_H
#define FMK_TESTS_FUZZ_COMMAND_H

#include <stdbool.h>

#include "tests/support/test.h"

/* A path in a folder that goes when the process ends. */
test_path fuzz_path(const char *name);
void fuzz_write_file(const char *path, const void *bytes, size_t size);

/* Reports on the file or triages it, in the one format that `choice` picks. */
void fuzz_render(const char *path, uint64_t choice);
void fuzz_render_with_log(const char *dump_path, const char *log_path);

#endif
