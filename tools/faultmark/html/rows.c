/* A verdict's outline as a table: a row for each queue, scope and command, each before its
 * children.
 *
 * Neighbours differ little, so a column holds the steps from row to row, and a step that repeats as
 * [step, count]. Each text is stored once, and columns hold its number. */
#include <stdlib.h>

#include "core/report/callers.h"
#include "core/report/command.h"
#include "tools/faultmark/cli.h"
#include "tools/faultmark/html/html.h"

enum {
    SUSPECTS_WITH_CALLERS = 256
};

typedef enum column_id {
    COLUMN_DEPTH, /* zero for a queue */
    COLUMN_STATE,
    COLUMN_TEXT,
    /* Only the rows of commands, which are those without children, set the rest. */
    COLUMN_WEIGHT,
    COLUMN_BINDINGS,
    COLUMN_SUBMISSION,
    COLUMN_RANK, /* from 1 for a suspect, or zero */
    COLUMN_EVIDENCE,
    COLUMN_CALLERS,
    COLUMN_COUNT,
} column_id;

typedef struct column {
    json_t *steps;
    json_int_t last;
    json_int_t step;
    json_int_t repeats;
} column;

typedef struct table {
    fmk_page page;
    json_t *texts;
    json_t *text_numbers;
    uint32_t *ranks;             /* by command */
    const fmk_command *previous; /* the latest that got a row */
    json_int_t row[COLUMN_COUNT];
    json_int_t row_count;
    column columns[COLUMN_COUNT];
} table;

static void flush_steps(column *to)
{
    if (to->repeats) {
        json_array_append_new(to->steps, to->repeats == 1
                                             ? json_integer(to->step)
                                             : json_pack("[II]", to->step, to->repeats));
    }
    to->repeats = 0;
}

/* The number of what was written on the page. The empty text has zero. */
static json_int_t take_text(table *rows)
{
    if (rows->page.text->size == 0) {
        return 0;
    }
    json_t *text = html_take_text(&rows->page);
    json_t *number = json_object_get(rows->text_numbers, json_string_value(text));
    if (!number) {
        number = json_integer((json_int_t)json_array_size(rows->texts));
        json_object_set_new_nocheck(rows->text_numbers, json_string_value(text), number);
        json_array_append(rows->texts, text);
    }
    json_decref(text);
    return json_integer_value(number);
}

/* Its text is what was written on the page. */
static void add_row(table *rows, uint32_t depth, fmk_state state)
{
    rows->row[COLUMN_DEPTH] = depth;
    rows->row[COLUMN_STATE] = state;
    rows->row[COLUMN_TEXT] = take_text(rows);
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        column *to = &rows->columns[i];
        if (rows->row[i] - to->last != to->step) {
            flush_steps(to);
            to->step = rows->row[i] - to->last;
        }
        to->last = rows->row[i];
        to->repeats++;
    }
    rows->row_count++;
}

static void add_heading(table *rows, const char *name, const fmk_node *node, uint32_t depth)
{
    const fmk_tally tally = fmk_outline_tally(rows->page.verdict, node);
    fmk_page_name(&rows->page, name);
    add_row(rows, depth, fmk_tally_state(&tally));
}

static bool same_bindings(const fmk_command *a, const fmk_command *b)
{
    return a->execution == b->execution && a->pipeline == b->pipeline &&
           a->shader_objects == b->shader_objects && a->mark == b->mark;
}

static void add_command(table *rows, uint32_t index, uint32_t depth)
{
    fmk_page *page = &rows->page;
    const fmk_verdict *verdict = page->verdict;
    const fmk_command *command = &verdict->commands.items[index];
    const uint32_t rank = rows->ranks[index];

    rows->row[COLUMN_WEIGHT] = fmk_command_weight(command);
    rows->row[COLUMN_RANK] = rank;
    if (!fmk_outline_is_a_log(verdict)) {
        rows->row[COLUMN_SUBMISSION] = fmk_outline_execution(verdict, index)->entry->submission;
    }
    if (!rows->previous || !same_bindings(rows->previous, command)) {
        fmk_text_bindings(page, command);
        rows->row[COLUMN_BINDINGS] = take_text(rows);
    }
    rows->previous = command;

    if (rank) {
        fmk_page_sentence(page, verdict->suspects.items[rank - 1].evidence);
    }
    rows->row[COLUMN_EVIDENCE] = take_text(rows);
    if (rank && rank <= SUSPECTS_WITH_CALLERS) {
        fmk_text_callers(page, command, "");
    }
    rows->row[COLUMN_CALLERS] = take_text(rows);

    fmk_page_call(page, command);
    add_row(rows, depth, command->state);
}

static void add_run(table *rows, const fmk_node *run, uint32_t depth)
{
    const fmk_command *first = &rows->page.verdict->commands.items[run->first_command];
    if (first->pass != FMK_NONE && run->scope == FMK_NONE) {
        add_heading(rows, "render pass", run, depth++);
    }
    for (uint32_t i = run->first_command; i < run->end_command; i++) {
        add_command(rows, i, depth);
    }
}

static void add_branch(table *rows, const char *name, const fmk_node *node, uint32_t depth)
{
    const fmk_verdict *verdict = rows->page.verdict;
    add_heading(rows, name, node, depth);
    for (fmk_node child = {0}; fmk_outline_next(verdict, node, &child);) {
        if (child.is_run) {
            add_run(rows, &child, depth + 1);
        } else {
            add_branch(rows, verdict->scopes.items[child.scope].name, &child, depth + 1);
        }
    }
}

static uint32_t *rank_commands(const fmk_verdict *verdict)
{
    uint32_t *ranks = calloc((size_t)FMK_LENGTH(verdict->commands) + 1, sizeof *ranks);
    if (!ranks) {
        cli_out_of_memory();
    }
    for (uint32_t i = 0; i < FMK_LENGTH(verdict->suspects); i++) {
        ranks[verdict->suspects.items[i].command] = i + 1;
    }
    return ranks;
}

json_t *html_rows(const fmk_verdict *verdict)
{
    static const char *const names[COLUMN_COUNT] = {
        [COLUMN_DEPTH] = "depth",       [COLUMN_STATE] = "state",
        [COLUMN_TEXT] = "text",         [COLUMN_WEIGHT] = "weight",
        [COLUMN_BINDINGS] = "bindings", [COLUMN_SUBMISSION] = "submission",
        [COLUMN_RANK] = "rank",         [COLUMN_EVIDENCE] = "evidence",
        [COLUMN_CALLERS] = "callers",
    };
    const fmk_text_options options = {.tabular = true, .all = true};
    fmk_buffer text = {0};
    table rows = {.page = {.verdict = verdict, .options = &options, .text = &text},
                  .texts = json_pack("[s]", ""),
                  .text_numbers = json_object(),
                  .ranks = rank_commands(verdict)};
    json_t *columns = json_object();
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        rows.columns[i].steps = json_array();
        json_object_set_new(columns, names[i], rows.columns[i].steps);
    }

    for (uint32_t i = 0; i < FMK_LENGTH(verdict->lanes); i++) {
        const fmk_node root = fmk_outline_root(&verdict->lanes.items[i]);
        add_branch(&rows, verdict->lanes.items[i].name, &root, 0);
    }

    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        flush_steps(&rows.columns[i]);
    }
    free(rows.ranks);
    json_decref(rows.text_numbers);
    fmk_buffer_free(&text);
    return json_pack("{sIsoso}", "count", rows.row_count, "columns", columns, "texts", rows.texts);
}
