/* The part of bionic's property interface that we call. Debian packages no NDK. */
#ifndef FMK_TESTS_ANDROID_SYSTEM_PROPERTIES_H
#define FMK_TESTS_ANDROID_SYSTEM_PROPERTIES_H

#include <stdint.h>

#define PROP_VALUE_MAX 92

typedef struct prop_info prop_info;

int __system_property_get(const char *name, char *value);
int __system_property_foreach(void (*visit)(const prop_info *property, void *cookie), void *cookie);
void __system_property_read_callback(const prop_info *property,
                                     void (*visit)(void *cookie, const char *name,
                                                   const char *value, uint32_t serial),
                                     void *cookie);

#endif
