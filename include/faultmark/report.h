/* Faultmark's report, in your own process: for a crash dialog, a log or an uploader.
 *
 *     fmk_report *report;
 *     if (fmk_report_open(path, &report) == FMK_OK) {
 *         show_dialog(fmk_report_summary(report), fmk_report_text(report, 0));
 *     } else {
 *         log_error(fmk_report_problem(report));
 *     }
 *     fmk_report_close(report);
 *
 * It needs no fmk_init and no GPU, and it may be used from `on_dump`. A dump is not trusted: every
 * text is valid UTF-8 with control characters spelt out, and lasts until the report is closed. */
#ifndef FAULTMARK_REPORT_H
#define FAULTMARK_REPORT_H

#include "faultmark.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct fmk_report fmk_report;

typedef enum fmk_report_flag {
    FMK_REPORT_COLOR = 1 << 0, /* ANSI colours, for a terminal */
    FMK_REPORT_ALL = 1 << 1,   /* every command and all context, instead of one screen */
} fmk_report_flag;

/* Read a dump and reach its verdict. Close `*report` whatever the result: after a failure it holds
 * only the problem, or is null if memory ran out. The bytes are not needed after the call.
 * Threading: any thread. */
FMK_API fmk_result fmk_report_open(const char *path, fmk_report **report);
FMK_API fmk_result fmk_report_open_bytes(const void *bytes, size_t size, fmk_report **report);

/* Accepts null.
 * Threading: any thread, once no other uses this report. */
FMK_API void fmk_report_close(fmk_report *report);

/* Why opening failed, such as "not a Faultmark dump". Empty if it did not.
 * Threading: any thread. */
FMK_API const char *fmk_report_problem(const fmk_report *report);

/* One line: the cause, the place and the first suspect. Empty if opening failed.
 * Threading: any thread. */
FMK_API const char *fmk_report_summary(const fmk_report *report);

/* "page_fault", "hang", "slow", "blocked", "out_of_memory", "reset", "process_died" or "unknown".
 * Empty if opening failed.
 * Threading: any thread. */
FMK_API const char *fmk_report_cause(const fmk_report *report);

/* The same for every dump of the same bug, so use it to group them. Empty if opening failed.
 * Threading: any thread. */
FMK_API const char *fmk_report_signature(const fmk_report *report);

/* What `faultmark report` prints. `flags` combines fmk_report_flag values. Empty if opening failed,
 * a flag is unknown or memory ran out.
 * Threading: one thread at a time for each report. */
FMK_API const char *fmk_report_text(fmk_report *report, uint32_t flags);

#ifdef __cplusplus
}
#endif

#ifdef FMK_DISABLE
#include "disabled/report.h"
#endif

#endif
