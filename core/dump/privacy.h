/* Takes the user out of the texts that go into a dump. */
#ifndef FMK_CORE_DUMP_PRIVACY_H
#define FMK_CORE_DUMP_PRIVACY_H

#include "core/os/modules.h"

/* Rewrites `text` in place and returns its new length, which is never greater. The home folder
 * becomes "~". The user's and the host's name become "*" beside a slash, a backslash or an "@".
 * Elsewhere they stay: a user may be called "root", and so may a signature. */
size_t fmk_anonymize(const fmk_os_identity *identity, char *text, size_t length);

#endif
