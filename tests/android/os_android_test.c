/* The OS layer's Android branches, run on Linux against simulated properties, logcat and ids. */
#include "core/os/os.h"
#include "tests/android/system.h"
#include "tests/support/test.h"

#include <unistd.h>

/* An app of the device's second user. The build links our calls of geteuid to this. */
uid_t __wrap_geteuid(void)
{
    return 1010123;
}

static void check_setting(void *user, const char *name, const char *value)
{
    (void)user;
    check_expected(name);
    check_expected(value);
}

static void properties_are_settings(void **state)
{
    (void)state;
    char *no_variables[] = {NULL};
    char **variables = environ;
    android_set_property("debug.faultmark.stall_ms", "500");
    android_set_property("debug.vulkan.faultmark_breadcrumbs.stall_ms", "900");
    android_set_property("debug.faultmark.cleared", "");
    android_set_property("debug.faultmarks", "not ours");
    android_set_property("debug.faultmark.aftermath_library", "/data/local/tmp/planted.so");
    /* The later one wins. */
    expect_string_count(check_setting, name, "FAULTMARK_STALL_MS", 2);
    expect_string(check_setting, value, "900");
    expect_string(check_setting, value, "500");
    environ = no_variables;
    fmk_os_each_setting(check_setting, NULL);
    environ = variables;
}

static void the_log_reaches_logcat(void **state)
{
    (void)state;
    fmk_os_log("a line");
    assert_string_equal(android_logcat(), "faultmark: a line\n");
}

static void state_lives_in_the_apps_cache(void **state)
{
    (void)state;
    fmk_path folder;
    assert_int_equal(fmk_os_state_folder(&folder), 0);
    assert_string_equal(folder.text, "/data/user/10/os_android_test/cache/faultmark");
    assert_memory_equal(fmk_os_description().text, "Android 15 ", strlen("Android 15 "));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(properties_are_settings),
        cmocka_unit_test(the_log_reaches_logcat),
        cmocka_unit_test(state_lives_in_the_apps_cache),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
