/* The JSON report's lists of commands, and its tree of each queue. */
#include "core/report/command.h"
#include "core/report/outline.h"
#include "core/report/shaders.h"
#include "tools/faultmark/json_report.h"
#include "tools/faultmark/shader_lines.h"
#include "tools/faultmark/symbols.h"

/* What keeps a large dump's report quick. No command is ever left out. */
enum {
    DETAILED_ITEMS = 256,     /* in each list */
    UNFOLDED_COMMANDS = 2048, /* a dump with more gets folded trees */
    UNFOLDED_SIBLINGS = 16,   /* in a row, with one state */
};

static json_t *scope_names(const fmk_verdict *verdict, uint32_t scope)
{
    const char *names[FMK_MAX_SCOPE_DEPTH];
    const uint32_t count = fmk_scope_path(verdict, scope, names);
    json_t *array = json_array();
    for (uint32_t i = 0; i < count; i++) {
        json_array_append_new(array, json_from_text(names[i]));
    }
    return array;
}

static json_t *object_name(const fmk_incident_object *object)
{
    return json_from_text(object && *object->name ? object->name : NULL);
}

static json_t *argument(const fmk_argument *from)
{
    json_t *value = json_pack("{so}", "name", json_from_text(from->name));
    if (from->type == FMK_ARGUMENT_I32) {
        json_object_set_new(value, "value", json_integer((int64_t)from->value));
    } else if (from->type == FMK_ARGUMENT_U32 || from->type == FMK_ARGUMENT_U64) {
        json_object_set_new(value, "value", json_from_u64(from->value));
    } else {
        json_object_set_new(value, "value", json_from_hex(from->value));
        json_object_set_new(value, "object", object_name(from->object));
    }
    return value;
}

static json_t *arguments(const fmk_verdict *verdict, const fmk_command *command)
{
    fmk_argument found[FMK_MAX_ARGUMENTS];
    const uint32_t count = fmk_command_arguments(verdict, command, found);
    json_t *array = json_array();
    for (uint32_t i = 0; i < count; i++) {
        json_array_append_new(array, argument(&found[i]));
    }
    return array;
}

static json_t *pipeline(const fmk_verdict *verdict, const fmk_command *command)
{
    if (!command->pipeline) {
        return json_null();
    }
    const fmk_incident_object *object =
        fmk_command_object(verdict, command, FMK_OBJECT_PIPELINE, command->pipeline);
    return json_pack("{soso}", "handle", json_from_hex(command->pipeline), "name",
                     object_name(object));
}

static json_t *shaders(const fmk_verdict *verdict, const fmk_command *command)
{
    json_t *array = json_array();
    fmk_shader_walk walk = {.verdict = verdict, .command = command};
    for (fmk_shader shader; fmk_command_next_shader(&walk, &shader);) {
        json_array_append_new(array, json_from_shader(&shader));
    }
    return array;
}

/* Where a stretch of commands starts, and how long it is. */
static void set_place(json_t *value, const fmk_verdict *verdict, const fmk_node *node)
{
    const fmk_execution *execution = fmk_outline_execution(verdict, node->first_command);
    json_object_set_new(value, "queue", json_integer(execution->lane));
    json_object_set_new(value, "submission", json_integer(execution->entry->submission));
    json_object_set_new(value, "index", json_integer(node->first_command));
    json_object_set_new(value, "end_index", json_integer(node->end_command));
    json_object_set_new(value, "count", json_from_u64(fmk_outline_tally(verdict, node).total));
}

static json_t *brief_command(const fmk_verdict *verdict, const fmk_command *command)
{
    json_t *value = json_object();
    json_object_set_new(value, "command", json_from_text(fmk_command_name(command)));
    json_object_set_new(value, "scopes", scope_names(verdict, command->scope));
    json_object_set_new(value, "shaders", shaders(verdict, command));
    return value;
}

static bool same_in_brief(const fmk_command *a, const fmk_command *b)
{
    return a->scope == b->scope && a->pipeline == b->pipeline &&
           a->shader_objects == b->shader_objects && fmk_command_name(a) == fmk_command_name(b);
}

static json_t *detailed_command(const fmk_verdict *verdict, uint32_t index)
{
    const fmk_command *command = &verdict->commands.items[index];
    json_t *value = brief_command(verdict, command);
    json_object_set_new(value, "arguments", arguments(verdict, command));
    json_object_set_new(value, "pipeline", pipeline(verdict, command));
    json_object_set_new(value, "mark", json_from_text(command->mark));
    json_set_callers(value, verdict, command);
    json_set_shader_source(value, verdict, command);
    set_place(value, verdict, &(fmk_node){.first_command = index, .end_command = index + 1});
    return value;
}

static void write_suspects(json_document *document, const fmk_verdict *verdict, bool all)
{
    const fmk_command *last_brief = NULL;
    json_document_begin_array(document, "suspects");
    for (uint32_t i = 0; i < FMK_LENGTH(verdict->suspects); i++) {
        const fmk_suspect *suspect = &verdict->suspects.items[i];
        const fmk_command *command = &verdict->commands.items[suspect->command];
        if (all || i < DETAILED_ITEMS) {
            json_t *value = detailed_command(verdict, suspect->command);
            json_object_set_new(value, "evidence", json_from_text(suspect->evidence));
            json_document_item(document, value);
        } else if (last_brief && same_in_brief(last_brief, command)) {
            json_document_repeat_item(document);
        } else {
            json_document_item(document, brief_command(verdict, command));
            last_brief = command;
        }
    }
    json_document_end_array(document);
}

/* Takes in the runs that follow `run` without a gap, and gives it the scope that holds them all. */
static void join_runs(const fmk_verdict *verdict, fmk_doubt doubt, fmk_node *run)
{
    const uint32_t lane = fmk_outline_execution(verdict, run->first_command)->lane;
    fmk_node next = *run;
    while (fmk_outline_next_doubt(verdict, doubt, &next) &&
           next.first_command == run->end_command &&
           fmk_outline_execution(verdict, next.first_command)->lane == lane) {
        run->end_command = next.end_command;
    }
    run->scope = fmk_outline_widen(verdict, run->scope, run->end_command - 1);
}

/* Single commands while they are few, then a range for each scope, then ranges across scopes. */
static void write_doubts(json_document *document, const char *key, const fmk_verdict *verdict,
                         fmk_doubt doubt, bool all)
{
    uint32_t commands = 0;
    uint32_t ranges = 0;
    json_document_begin_array(document, key);
    for (fmk_node run = {0}; fmk_outline_next_doubt(verdict, doubt, &run);) {
        commands += run.end_command - run.first_command;
        if (all || commands <= DETAILED_ITEMS) {
            for (uint32_t i = run.first_command; i < run.end_command; i++) {
                json_document_item(document, detailed_command(verdict, i));
            }
            continue;
        }
        if (++ranges > DETAILED_ITEMS) {
            join_runs(verdict, doubt, &run);
        }
        json_t *range = json_pack("{snso}", "command", "scopes", scope_names(verdict, run.scope));
        set_place(range, verdict, &run);
        json_document_item(document, range);
    }
    json_document_end_array(document);
}

static json_t *counts(const fmk_tally *tally)
{
    json_t *value = json_object();
    for (int state = 0; state < FMK_STATE_COUNT; state++) {
        json_object_set_new(value, fmk_state_name((fmk_state)state),
                            json_from_u64(tally->by_state[state]));
    }
    return value;
}

static json_t *tree_node(const fmk_verdict *verdict, const fmk_node *node)
{
    const fmk_tally tally = fmk_outline_tally(verdict, node);
    const char *scope = node->is_run ? NULL : verdict->scopes.items[node->scope].name;
    json_t *value = json_object();
    json_object_set_new(value, "scope", json_from_text(scope));
    json_object_set_new(value, "state", json_string(fmk_state_name(fmk_tally_state(&tally))));
    json_object_set_new(value, "counts", counts(&tally));
    json_object_set_new(value, "index", json_integer(node->first_command));
    json_object_set_new(value, "end_index", json_integer(node->end_command));
    return value;
}

/* The state of all its commands, or FMK_STATE_COUNT if they differ. */
static fmk_state only_state(const fmk_verdict *verdict, const fmk_node *node)
{
    const fmk_tally tally = fmk_outline_tally(verdict, node);
    const fmk_state state = fmk_tally_state(&tally);
    return tally.by_state[state] == tally.total ? state : FMK_STATE_COUNT;
}

static json_t *tree_children(const fmk_verdict *verdict, const fmk_node *parent, bool folded)
{
    json_t *array = json_array();
    fmk_state streak_state = FMK_STATE_COUNT;
    uint32_t streak = 0;
    for (fmk_node child = {0}; fmk_outline_next(verdict, parent, &child);) {
        const fmk_state state = folded ? only_state(verdict, &child) : FMK_STATE_COUNT;
        streak = state != FMK_STATE_COUNT && state == streak_state ? streak + 1 : 0;
        streak_state = state;
        if (streak == UNFOLDED_SIBLINGS) {
            child.is_run = true;
            fmk_node next = child;
            while (fmk_outline_next(verdict, parent, &next) &&
                   only_state(verdict, &next) == state) {
                child.end_command = next.end_command;
            }
        }

        json_t *value = tree_node(verdict, &child);
        if (!child.is_run && state == FMK_STATE_COUNT) {
            json_object_set_new(value, "children", tree_children(verdict, &child, folded));
        }
        json_array_append_new(array, value);
    }
    return array;
}

static json_t *queue(const fmk_verdict *verdict, const fmk_lane *lane, bool folded)
{
    const fmk_node root = fmk_outline_root(lane);
    const fmk_tally tally = fmk_outline_tally(verdict, &root);
    json_t *value = json_object();
    json_object_set_new(value, "name", json_from_text(lane->name));
    json_object_set_new(value, "blocked", json_boolean(lane->blocked));
    json_object_set_new(value, "counts", counts(&tally));
    json_object_set_new(value, "tree", tree_children(verdict, &root, folded));
    return value;
}

void json_report_commands(json_document *document, const fmk_verdict *verdict, bool all)
{
    write_suspects(document, verdict, all);
    write_doubts(document, "possible", verdict, FMK_DOUBT_NOT_HELD_BACK, all);
    write_doubts(document, "recently_finished", verdict, FMK_DOUBT_RECENTLY_FINISHED, all);

    const bool folded = !all && FMK_LENGTH(verdict->commands) > UNFOLDED_COMMANDS;
    json_document_begin_array(document, "queues");
    for (uint32_t i = 0; i < FMK_LENGTH(verdict->lanes); i++) {
        json_document_item(document, queue(verdict, &verdict->lanes.items[i], folded));
    }
    json_document_end_array(document);
}
