/* The OS layer's Android branches, run on Linux against simulated properties, logcat and ids. */
#include "core/os/os.h"
#include "tests/support/test.h"

#include <android/log.h>
#include <stdio.h>
#include <string.h>
#include <sys/system_properties.h>
#include <unistd.h>

struct prop_info {
    const char *name;
    const char *value;
};

static const prop_info properties[] = {
    {"debug.faultmark.dump_dir", "/sdcard/Dumps"},
    {"debug.faultmark.cleared", ""},
    {"debug.faultmarks", "not ours"},
};

int __system_property_get(const char *name, char *value)
{
    assert_string_equal(name, "ro.build.version.release");
    return snprintf(value, PROP_VALUE_MAX, "15");
}

int __system_property_foreach(void (*visit)(const prop_info *property, void *cookie), void *cookie)
{
    for (size_t i = 0; i < sizeof properties / sizeof properties[0]; i++) {
        visit(&properties[i], cookie);
    }
    return 0;
}

void __system_property_read_callback(const prop_info *property,
                                     void (*visit)(void *cookie, const char *name,
                                                   const char *value, uint32_t serial),
                                     void *cookie)
{
    visit(cookie, property->name, property->value, 0);
}

int __android_log_write(int prio, const char *tag, const char *text)
{
    (void)prio;
    check_expected(tag);
    check_expected(text);
    return 1;
}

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
    expect_string(check_setting, name, "FAULTMARK_DUMP_DIR");
    expect_string(check_setting, value, "/sdcard/Dumps");
    environ = no_variables;
    fmk_os_each_setting(check_setting, NULL);
    environ = variables;
}

static void the_log_reaches_logcat(void **state)
{
    (void)state;
    expect_string(__android_log_write, tag, "faultmark");
    expect_string(__android_log_write, text, "a line");
    fmk_os_log("a line");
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
