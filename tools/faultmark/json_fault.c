/* The fault with its resources, and the driver's findings, as JSON. */
#include "tools/faultmark/json_fault.h"

#include <stdio.h>

#include "core/report/command.h"
#include "core/report/diagnosis.h"
#include "core/report/driver_findings.h"
#include "core/report/outline.h"

/* ---- The fault ---- */

static json_t *touch(const fmk_verdict *verdict, const fmk_touch *from)
{
    const fmk_command *command = &verdict->commands.items[from->command];
    json_t *value = json_object();
    json_object_set_new(value, "index", json_integer(from->command));
    json_object_set_new(value, "command", json_from_text(fmk_command_name(command)));
    json_object_set_new(value, "state", json_string(fmk_state_name((fmk_state)command->state)));
    json_object_set_new(value, "through", json_string(fmk_route_name((fmk_route)from->route)));
    return value;
}

static json_t *ms_before_dump(const fmk_verdict *verdict, uint64_t time_ns)
{
    const uint64_t end_ns = FMK_MAX(verdict->incident->run.end_ns, time_ns);
    return json_real((double)(end_ns - time_ns) / (double)FMK_NS_PER_MS);
}

static void set_range(json_t *value, const fmk_verdict *verdict, const fmk_fault_resource *from)
{
    const fmk_range *range = from->range;
    const uint64_t address = fmk_fault_window(&verdict->fault).address;
    json_object_set_new(value, "base", json_from_hex(range->base));
    json_object_set_new(value, "size_bytes", json_from_u64(range->size_bytes));
    json_object_set_new(value, "partial", json_boolean(range->flags & FMK_RANGE_PARTIAL));
    json_object_set_new(value, "offset_bytes", json_integer((json_int_t)(address - range->base)));
    if (from->relation >= FMK_RELATION_PAST_END) {
        json_object_set_new(value, "distance_bytes", json_from_u64(from->distance_bytes));
    }
    json_object_set_new(value, "bound_ms_ago", ms_before_dump(verdict, range->bound_ns));
    if (from->is_freed) {
        json_object_set_new(value, "freed_ms_ago", ms_before_dump(verdict, from->freed_ns));
        json_object_set_new(value, "only_memory_freed", json_boolean(from->lost_its_memory));
        json_object_set_new(value, "work_pending", json_boolean(from->pending_submission));
    }
}

static json_t *resource(const fmk_verdict *verdict, const fmk_fault_resource *from)
{
    json_t *value = json_object();
    json_object_set_new(value, "kind", json_string(from->kind));
    json_object_set_new(value, "name", json_from_text(*from->name ? from->name : NULL));
    json_object_set_new(value, "handle", json_from_hex(from->handle));
    json_object_set_new(value, "relation", json_string(fmk_relation_name(from->relation)));
    json_object_set_new(value, "freed", json_boolean(from->is_freed));
    if (from->range) {
        set_range(value, verdict, from);
    }
    json_t *touches = json_array();
    for (uint32_t i = 0; i < FMK_MIN(from->touch_count, (uint32_t)FMK_MAX_TOUCHES); i++) {
        json_array_append_new(touches, touch(verdict, &from->touches[i]));
    }
    json_object_set_new(value, "given_to", touches);
    json_object_set_new(value, "given_to_count", json_integer(from->touch_count));
    return value;
}

json_t *json_fault(const fmk_verdict *verdict)
{
    const fmk_fault *fault = &verdict->fault;
    if (!fault->present) {
        return json_null();
    }
    const fmk_diagnosis *diagnosis = fault->diagnosis;
    json_t *evidence = json_array();
    for (uint32_t i = 0; i < diagnosis->evidence_count; i++) {
        json_array_append_new(evidence, json_from_text(diagnosis->evidence[i]));
    }
    json_t *resources = json_array();
    for (uint32_t i = 0; i < diagnosis->resource_count; i++) {
        json_array_append_new(resources, resource(verdict, &diagnosis->resources[i]));
    }
    json_t *value = json_object();
    json_object_set_new(value, "address", json_from_hex(fault->address));
    json_object_set_new(value, "precision_bytes", json_from_u64(fault->precision_bytes));
    json_object_set_new(value, "access", json_string(fmk_access_name(fault->access)));
    json_object_set_new(value, "diagnosis", json_string(fmk_diagnosis_name(diagnosis->kind)));
    json_object_set_new(value, "description",
                        json_from_text(*diagnosis->phrase ? diagnosis->phrase : NULL));
    json_object_set_new(value, "evidence", evidence);
    json_object_set_new(value, "ranges_from",
                        json_from_text(fmk_outline_fact(verdict, FMK_FACT_ADDRESSES)));
    json_object_set_new(value, "resources", resources);
    return value;
}

/* ---- The driver's findings ---- */

static json_t *address(const fmk_finding_row *row, const char *kind, const char *type)
{
    json_t *value = json_object();
    json_object_set_new(value, "kind", json_string(kind));
    json_object_set_new(value, "type", type ? json_string(type) : json_integer(row->detail));
    json_object_set_new(value, "address", json_from_hex(row->value));
    json_object_set_new(value, "precision_bytes", json_from_u64(row->extra));
    return value;
}

static json_t *vendor_header(const fmk_finding *binary)
{
    fmk_vendor_header header;
    if (!fmk_vendor_header_read(binary, &header)) {
        return json_null();
    }
    char uuid[2 * sizeof header.pipeline_cache_uuid + 1];
    for (size_t i = 0; i < sizeof header.pipeline_cache_uuid; i++) {
        snprintf(&uuid[2 * i], 3, "%02x", header.pipeline_cache_uuid[i]);
    }
    const char *application = fmk_vendor_header_name(binary, header.application_name_offset);
    const char *engine = fmk_vendor_header_name(binary, header.engine_name_offset);
    json_t *value = json_object();
    json_object_set_new(value, "vendor_id", json_from_hex(header.vendor_id));
    json_object_set_new(value, "device_id", json_from_hex(header.device_id));
    json_object_set_new(value, "driver_version", json_integer(header.driver_version));
    json_object_set_new(value, "pipeline_cache_uuid", json_string(uuid));
    json_object_set_new(value, "application", json_from_text(application));
    json_object_set_new(value, "application_version", json_integer(header.application_version));
    json_object_set_new(value, "engine", json_from_text(engine));
    json_object_set_new(value, "engine_version", json_integer(header.engine_version));
    json_object_set_new(value, "api_version", json_integer(header.api_version));
    return value;
}

static void append(json_t *findings, const char *key, json_t *item)
{
    json_array_append_new(json_object_get(findings, key), item);
}

static void add_finding(json_t *findings, const fmk_finding *finding, fmk_arena *arena)
{
    const fmk_finding_row *row = &finding->row;
    const char *access = fmk_access_name((fmk_access)row->detail);
    switch (row->kind) {
    case FMK_FINDING_ADDRESS:
        append(findings, "addresses", address(row, "memory", access));
        break;
    case FMK_FINDING_MASKED_ADDRESS:
        append(findings, "addresses", address(row, "masked", access));
        break;
    case FMK_FINDING_INSTRUCTION:
        append(findings, "addresses",
               address(row, "instruction", fmk_instruction_type_name(row->detail)));
        break;
    case FMK_FINDING_DESCRIPTION:
        append(findings, "descriptions", json_from_text(finding->text));
        break;
    case FMK_FINDING_ABORT:
        append(findings, "shader_aborts", json_from_text(fmk_abort_text(arena, finding)));
        break;
    case FMK_FINDING_VENDOR:
        append(findings, "vendor_records",
               json_pack("{sososo}", "description", json_from_text(finding->text), "code",
                         json_from_hex(row->value), "data", json_from_hex(row->extra)));
        break;
    case FMK_FINDING_MEMORY_HEAP:
        append(findings, "heaps",
               json_pack("{sIsoso}", "index", (json_int_t)row->detail, "used_bytes",
                         json_from_u64(row->value), "budget_bytes", json_from_u64(row->extra)));
        break;
    case FMK_FINDING_VENDOR_BINARY:
        json_object_set_new(findings, "vendor_binary",
                            json_pack("{sosbso}", "size_bytes", json_from_u64(row->value), "kept",
                                      row->text_bytes != 0, "header", vendor_header(finding)));
        break;
    default:
        break;
    }
}

json_t *json_driver_findings(const fmk_incident *incident)
{
    json_t *findings = json_pack("{s[]s[]s[]s[]s[]sn}", "descriptions", "addresses",
                                 "vendor_records", "shader_aborts", "heaps", "vendor_binary");
    fmk_arena arena = {0};
    for (uint32_t i = 0; i < FMK_LENGTH(incident->findings); i++) {
        if (incident->findings.items[i].row.source == FMK_SOURCE_DRIVER) {
            add_finding(findings, &incident->findings.items[i], &arena);
        }
    }
    fmk_arena_free(&arena);
    return findings;
}
