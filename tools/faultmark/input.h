/* Any file that the command takes as evidence: a dump or a text log. */
#ifndef FMK_TOOLS_FAULTMARK_INPUT_H
#define FMK_TOOLS_FAULTMARK_INPUT_H

#include "tools/logs/logs.h"

/* What to say of a file that was read, and gave no incident. */
#define INPUT_NO_INCIDENT "not a Faultmark dump, and no GPU incident was found in it as a log"

/* Visits a dump's one incident with a null place, or each incident of a log, of which there may be
 * none. The content tells them apart, and "-" is a log on standard input. On failure `problem` has
 * the cause as a phrase. Calls on different threads share nothing. */
fmk_result input_each_incident(const char *path, log_incident_fn *visit, void *user,
                               fmk_line *problem);

#endif
