/* The signature: equal for two incidents of one bug, whatever their frames and numbered labels. */
#include "core/report/timeline.h"

#include <ctype.h>
#include <inttypes.h>

#include "core/base/hash.h"
#include "core/report/command.h"

/* Changes whenever the same incident would get another hash. */
enum {
    SIGNATURE_VERSION = 1
};

static uint64_t mix_name(uint64_t hash, const char *name)
{
    char letters[FMK_NAME_MAX_BYTES];
    size_t length = 0;
    for (; *name && length < sizeof letters; name++) {
        if (!isdigit((unsigned char)*name)) {
            letters[length++] = *name;
        }
    }
    return fmk_hash(letters, length, hash);
}

static uint64_t mix_command(uint64_t hash, const fmk_verdict *verdict, const fmk_command *command)
{
    const char *names[FMK_MAX_SCOPE_DEPTH];
    const uint32_t depth = fmk_scope_path(verdict, command->scope, names);
    for (uint32_t i = 0; i < depth; i++) {
        hash = mix_name(hash, names[i]);
    }
    const fmk_incident_object *pipeline =
        fmk_command_object(verdict, command, FMK_OBJECT_PIPELINE, command->pipeline);
    hash = mix_name(hash, pipeline ? pipeline->name : "");
    return mix_name(hash, fmk_command_name(command));
}

void fmk_sign_verdict(fmk_verdict *verdict)
{
    uint64_t hash = 0;
    if (FMK_LENGTH(verdict->suspects)) {
        const uint32_t first = verdict->suspects.items[0].command;
        hash = mix_command(hash, verdict, &verdict->commands.items[first]);
    } else if (verdict->cause == FMK_CAUSE_BLOCKED) {
        hash = mix_name(verdict->waits.items[0].outcome, verdict->waits.items[0].name);
    }
    /* A log often names no place, so the driver's own name for the error tells bugs apart. */
    const char *error = fmk_incident_fact(verdict->incident, FMK_NO_DEVICE, FMK_FACT_ERROR);
    if (error) {
        hash = fmk_hash(error, strlen(error), hash + verdict->fault.access);
    }
    verdict->signature = fmk_arena_printf(&verdict->arena, "%d:%s:%016" PRIx64, SIGNATURE_VERSION,
                                          fmk_cause_name(verdict->cause), hash);
}
