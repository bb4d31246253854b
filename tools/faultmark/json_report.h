/* A verdict as JSON. docs/report.schema.json describes it. */
#ifndef FMK_TOOLS_FAULTMARK_JSON_REPORT_H
#define FMK_TOOLS_FAULTMARK_JSON_REPORT_H

#include "core/report/api.h"
#include "tools/faultmark/json.h"

/* Prints to standard output. Without `all`, large dumps are folded into ranges. */
void json_report_write(const fmk_report *report, bool all);

/* The members that are lists of commands: suspects, possible, recently_finished and queues. */
void json_report_commands(json_document *document, const fmk_verdict *verdict, bool all);

#endif
