/* What every suite includes: cmocka with the headers it needs first, and a temp-folder fixture. */
#ifndef FMK_TESTS_SUPPORT_TEST_H
#define FMK_TESTS_SUPPORT_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

enum {
    TEST_PATH_BYTES = 1024
};

/* A UTF-8 path, held by value so that a test has nothing to free. */
typedef struct test_path {
    char text[TEST_PATH_BYTES];
} test_path;

/* Makes an empty folder, and leaves its path in *state as a `const char *`. */
int test_folder_setup(void **state);

/* The same on tmpfs, where the system has that. */
int test_memory_folder_setup(void **state);

/* Removes that folder and all it holds. Fails on Windows if a file in it is still open. */
int test_folder_teardown(void **state);

/* An entry in a suite's table, for a test that gets a folder of its own. */
#define TEST_IN_FOLDER(test)                                                                       \
    cmocka_unit_test_setup_teardown(test, test_folder_setup, test_folder_teardown)

#define TEST_IN_MEMORY_FOLDER(test)                                                                \
    cmocka_unit_test_setup_teardown(test, test_memory_folder_setup, test_folder_teardown)

/* `folder`/`name`. */
test_path test_path_in(const char *folder, const char *name);

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr(text, part)) {                                                                 \
            fail_msg("\"%s\" is not in:\n%s", part, text);                                         \
        }                                                                                          \
    } while (0)

#endif
