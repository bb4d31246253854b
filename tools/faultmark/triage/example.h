/* Chooses and describes the report that stands for a bucket. */
#ifndef FMK_TOOLS_FAULTMARK_TRIAGE_EXAMPLE_H
#define FMK_TOOLS_FAULTMARK_TRIAGE_EXAMPLE_H

#include "tools/faultmark/triage/triage.h"

/* Higher for a verdict that tells an engineer more. */
uint64_t triage_worth(const fmk_verdict *verdict);

/* Replaces the example if this report is worth more. Of equals, the first by path and line stays.
 * `path` must outlive the example. */
void triage_example_offer(triage_example *example, const fmk_verdict *verdict, const char *path,
                          uint64_t line);
void triage_example_free(triage_example *example);

#endif
