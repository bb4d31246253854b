/* Takes fillers out of a verdict once they are cleared. An opaque list has one between any two of
 * its scopes, and most hold nothing, so they would only bury the work that has a name. */
#include "core/report/timeline.h"

#include "core/report/command.h"

static bool is_dropped(const fmk_command *command)
{
    return fmk_command_is_filler(command) &&
           (command->state == FMK_STATE_FINISHED || command->state == FMK_STATE_QUEUED);
}

/* `kept_before` has, for each old index, how many commands before it stay. */
static void move_range(const uint32_t *kept_before, uint32_t *first, uint32_t *count)
{
    *count = kept_before[*first + *count] - kept_before[*first];
    *first = kept_before[*first];
}

static void move_track(const uint32_t *kept_before, fmk_track *track)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < track->step_count; i++) {
        fmk_step step = track->steps[i];
        if (step.kind == FMK_STEP_COMMAND) {
            if (kept_before[step.index + 1] == kept_before[step.index]) {
                continue;
            }
            step.index = kept_before[step.index];
        }
        track->steps[kept++] = step;
    }
    track->step_count = kept;
    track->front_command = kept_before[track->front_command];
}

static void move_references(fmk_timeline *timeline, const uint32_t *kept_before)
{
    fmk_verdict *verdict = timeline->verdict;
    for (uint32_t i = 0; i < FMK_LENGTH(verdict->lanes); i++) {
        fmk_lane *lane = &verdict->lanes.items[i];
        move_range(kept_before, &lane->first_command, &lane->command_count);
        move_track(kept_before, &timeline->tracks[i]);
    }
    for (uint32_t i = 0; i < FMK_LENGTH(verdict->executions); i++) {
        fmk_execution *execution = &verdict->executions.items[i];
        move_range(kept_before, &execution->first_command, &execution->command_count);
    }
    for (uint32_t i = 0; i < FMK_LENGTH(verdict->scopes); i++) {
        fmk_scope *scope = &verdict->scopes.items[i];
        move_range(kept_before, &scope->first_command, &scope->command_count);
    }
}

void fmk_drop_fillers(fmk_timeline *timeline)
{
    fmk_verdict *verdict = timeline->verdict;
    fmk_command *commands = verdict->commands.items;
    const uint32_t count = FMK_LENGTH(verdict->commands);
    bool drops = false;
    for (uint32_t i = 0; i < count && !drops; i++) {
        drops = is_dropped(&commands[i]);
    }
    uint32_t *kept_before =
        drops ? fmk_arena_alloc(&verdict->arena, (count + 1) * sizeof *kept_before) : NULL;
    if (!kept_before) {
        return;
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!is_dropped(&commands[i])) {
            commands[kept++] = commands[i];
        }
        kept_before[i + 1] = kept;
    }
    verdict->commands.buffer.size = kept * sizeof *commands;
    move_references(timeline, kept_before);
}
