/* What our own tools see of a fmk_report, so that they open dumps as an engine does. */
#ifndef FMK_CORE_REPORT_API_H
#define FMK_CORE_REPORT_API_H

#include "core/report/verdict.h"
#include "faultmark/report.h"

/* Null if opening failed. */
const fmk_verdict *fmk_report_verdict(const fmk_report *report);

#endif
