/* The functions of bionic and liblog that we call. A library that the test loads finds them too. */
#include "tests/android/system.h"

#pragma GCC visibility push(default)
#include <android/log.h>
#include <sys/system_properties.h>
#pragma GCC visibility pop

#include <stdio.h>

#include "tests/support/test.h"

enum {
    MAX_PROPERTIES = 16,
    LOG_BYTES = 8192,
};

struct prop_info {
    const char *name;
    char value[PROP_VALUE_MAX];
};

static prop_info properties[MAX_PROPERTIES] = {{"ro.build.version.release", "15"}};
static char unread_log[LOG_BYTES];

/* The property, or else the first free place. */
static prop_info *find(const char *name)
{
    size_t i = 0;
    while (properties[i].name && strcmp(properties[i].name, name) != 0) {
        i++;
    }
    assert_true(i + 1 < MAX_PROPERTIES);
    return &properties[i];
}

void android_set_property(const char *name, const char *value)
{
    prop_info *property = find(name);
    property->name = name;
    assert_true(snprintf(property->value, PROP_VALUE_MAX, "%s", value) < PROP_VALUE_MAX);
}

int __system_property_get(const char *name, char *value)
{
    return snprintf(value, PROP_VALUE_MAX, "%s", find(name)->value);
}

int __system_property_foreach(void (*visit)(const prop_info *property, void *cookie), void *cookie)
{
    for (const prop_info *property = properties; property->name; property++) {
        visit(property, cookie);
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
    const size_t length = strlen(unread_log);
    return snprintf(unread_log + length, LOG_BYTES - length, "%s: %s\n", tag, text);
}

const char *android_logcat(void)
{
    static char read_log[LOG_BYTES];
    memcpy(read_log, unread_log, LOG_BYTES);
    unread_log[0] = '\0';
    return read_log;
}
