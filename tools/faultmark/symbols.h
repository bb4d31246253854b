/* Source lines for the call stacks of a verdict's suspects. */
#ifndef FMK_TOOLS_FAULTMARK_SYMBOLS_H
#define FMK_TOOLS_FAULTMARK_SYMBOLS_H

#include <jansson.h>

#include "core/report/verdict.h"

/* Sets the verdict's `code_lines`, and adds a note for what it cannot find. `places` are files and
 * folders to look in, up to a null, or null. It does nothing for a dump without stacks. */
void symbols_resolve(fmk_verdict *verdict, const char *const *places);

/* In json_callers.c. Adds `source` and `stack` to a command, if it has a stack. */
void json_set_callers(json_t *value, const fmk_verdict *verdict, const fmk_command *command);

#endif
