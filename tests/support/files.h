/* Writing and checking small text files, for suites that link fmk_os. */
#ifndef FMK_TESTS_SUPPORT_FILES_H
#define FMK_TESTS_SUPPORT_FILES_H

#include "core/os/os.h"
#include "tests/support/test.h"

#include <stdlib.h>
#include <string.h>

static inline void test_write_text(const char *path, const char *text)
{
    assert_int_equal(fmk_os_write_file(path, text, strlen(text)), 0);
}

static inline void test_expect_text(const char *path, const char *text)
{
    void *bytes = NULL;
    size_t size = 0;
    assert_int_equal(fmk_os_read_file(path, strlen(text), &bytes, &size), 0);
    assert_int_equal(size, strlen(text));
    assert_string_equal(bytes, text);
    free(bytes);
}

#endif
