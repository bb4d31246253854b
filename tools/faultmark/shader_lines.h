/* The shader line of a verdict: from a debug build, and as JSON. */
#ifndef FMK_TOOLS_FAULTMARK_SHADER_LINES_H
#define FMK_TOOLS_FAULTMARK_SHADER_LINES_H

#include "core/report/verdict.h"
#include "tools/faultmark/json.h"

/* Gives a stripped shader's instruction its line, if one of `places` is its debug build, or is a
 * folder with that as a .spv file. They end with a null. */
void shader_lines_resolve(fmk_verdict *verdict, const char *const *places);

/* ---- json_checks.c ---- */

json_t *json_shader_checks(const fmk_verdict *verdict);
/* Makes the shader's line the `source` of a command that ran it. */
void json_set_shader_source(json_t *value, const fmk_verdict *verdict, const fmk_command *command);

#endif
