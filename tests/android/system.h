/* What Android gives a process, simulated: system properties and logcat. */
#ifndef FMK_TESTS_ANDROID_SYSTEM_H
#define FMK_TESTS_ANDROID_SYSTEM_H

/* As on a device, a property stays for good, and can only be emptied. The name is not copied. */
void android_set_property(const char *name, const char *value);

/* All that was logged since the last call, as lines of "tag: text". */
const char *android_logcat(void);

#endif
