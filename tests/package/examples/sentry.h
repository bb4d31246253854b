/* Stands in for sentry-native 0.16.3, which Debian 12 lacks: only what the manual calls. */
#ifndef FMK_TESTS_PACKAGE_EXAMPLES_SENTRY_H
#define FMK_TESTS_PACKAGE_EXAMPLES_SENTRY_H

#include <stdint.h>

typedef struct {
    uint64_t opaque;
} sentry_value_t;

typedef struct {
    char opaque[16];
} sentry_uuid_t;

typedef enum {
    SENTRY_LEVEL_FATAL = 3
} sentry_level_t;

typedef struct sentry_scope sentry_scope_t;
typedef struct sentry_attachment sentry_attachment_t;

sentry_value_t sentry_value_new_message_event(sentry_level_t, const char *, const char *);
sentry_value_t sentry_value_new_list(void);
sentry_value_t sentry_value_new_string(const char *);
int sentry_value_append(sentry_value_t, sentry_value_t);
int sentry_value_set_by_key(sentry_value_t, const char *, sentry_value_t);
sentry_scope_t *sentry_local_scope_new(void);
sentry_attachment_t *sentry_scope_attach_file(sentry_scope_t *, const char *);
sentry_uuid_t sentry_scope_capture_event(sentry_scope_t *, sentry_value_t);
int sentry_flush(uint64_t);

#endif
