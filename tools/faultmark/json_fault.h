/* The JSON report's fault, and all else that the driver said. */
#ifndef FMK_TOOLS_FAULTMARK_JSON_FAULT_H
#define FMK_TOOLS_FAULTMARK_JSON_FAULT_H

#include "core/report/verdict.h"
#include "tools/faultmark/json.h"

json_t *json_fault(const fmk_verdict *verdict);
json_t *json_driver_findings(const fmk_incident *incident);

#endif
