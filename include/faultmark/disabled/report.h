/* What the calls of report.h become under FMK_DISABLE. Do not include it yourself. */
#ifndef FAULTMARK_DISABLED_REPORT_H
#define FAULTMARK_DISABLED_REPORT_H

static inline fmk_result fmk_disabled_open(fmk_report **report)
{
    if (report) {
        *report = NULL;
    }
    return FMK_ERROR_UNSUPPORTED;
}

#define FMK_NEVER_TEXT(call) (FMK_NEVER(call), fmk_disabled_text(""))

#define fmk_report_open(path, report)                                                              \
    (FMK_NEVER(fmk_report_open(path, NULL)), fmk_disabled_open(report))
#define fmk_report_open_bytes(bytes, size, report)                                                 \
    (FMK_NEVER(fmk_report_open_bytes(bytes, size, NULL)), fmk_disabled_open(report))
#define fmk_report_close(...) FMK_NEVER(fmk_report_close(__VA_ARGS__))
#define fmk_report_problem(...)                                                                    \
    (FMK_NEVER(fmk_report_problem(__VA_ARGS__)), fmk_result_text(FMK_ERROR_UNSUPPORTED))
#define fmk_report_summary(...) FMK_NEVER_TEXT(fmk_report_summary(__VA_ARGS__))
#define fmk_report_cause(...) FMK_NEVER_TEXT(fmk_report_cause(__VA_ARGS__))
#define fmk_report_signature(...) FMK_NEVER_TEXT(fmk_report_signature(__VA_ARGS__))
#define fmk_report_text(...) FMK_NEVER_TEXT(fmk_report_text(__VA_ARGS__))

#endif
