/* Makes the product's calls of libc fail, one chosen call at a time, and counts what it holds. The
 * linker sends those calls here. The simulated GPU and the mock are linked past it. */
#ifndef FMK_TESTS_FAILURES_FAILING_H
#define FMK_TESTS_FAILURES_FAILING_H

#include <stdbool.h>
#include <stdint.h>

typedef enum failing_kind {
    FAILING_MEMORY, /* allocations, mappings and threads */
    FAILING_FILES,  /* with ENOSPC */
    FAILING_DRIVER,
    FAILING_KIND_COUNT,
} failing_kind;

/* One tries every call, and more only a sample. */
extern uint32_t failing_stride;

/* Counts a call, and says whether it is to fail. */
bool failing_now(failing_kind kind);

typedef struct failing_scenario {
    void (*prepare)(void *user); /* may be null */
    void (*run)(void *user);
    /* Nothing fails in here. `is_whole` says that nothing did in the run either. */
    void (*check)(void *user, bool is_whole);
    void *user;
} failing_scenario;

/* Runs the scenario twice for each call of that kind that it makes: once with only that call
 * failing, and once with all from it on. Fails the test on a leak. Returns how many calls. */
uint32_t failing_try_each(failing_kind kind, const failing_scenario *scenario);

/* Says which call was failing when a test failed. */
int failing_teardown(void **state);
/* Each dump is synced, which on a disk would take most of the time. */
#define FAILING_TEST(test)                                                                         \
    cmocka_unit_test_setup_teardown(test, test_memory_folder_setup, failing_teardown)

#endif
