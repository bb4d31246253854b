/* Captures a subcommand's output, and holds it to the promise of its format. */
#include "tests/fuzz/command.h"

#include <jansson.h>

#include "core/base/escape.h"
#include "tests/fuzz/fuzz.h"
#include "tools/faultmark/cli.h"

enum {
    MAX_OPTIONS = 2
};

typedef struct output {
    char *text;
    size_t size;
} output;

typedef struct rendering {
    const cli_command *command;
    void (*check)(output printed);
    const char *options[MAX_OPTIONS];
} rendering;

static void *folder;

static void remove_folder(void)
{
    test_folder_teardown(&folder);
}

test_path fuzz_path(const char *name)
{
    if (!folder) {
        FUZZ_REQUIRE(test_folder_setup(&folder) == 0);
        atexit(remove_folder);
        setenv("XDG_STATE_HOME", test_path_in(folder, "state").text, 1);
        setenv("PATH", folder, 1); /* starting llvm-symbolizer would take most of the time */
    }
    return test_path_in(folder, name);
}

void fuzz_write_file(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");
    FUZZ_REQUIRE(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

/* Escaping finds nothing left to escape. */
static void check_text(output printed)
{
    FUZZ_REQUIRE(strlen(printed.text) == printed.size);
    for (char *line = printed.text; (line = strchr(line, '\n'));) {
        *line = ' ';
    }
    fmk_buffer escaped = {0};
    fmk_escape_terminal(&escaped, printed.text, SIZE_MAX);
    FUZZ_REQUIRE(escaped.size == printed.size);
    fmk_buffer_free(&escaped);
}

static void check_json(output printed)
{
    json_t *document = json_loadb(printed.text, printed.size, JSON_REJECT_DUPLICATES, NULL);
    FUZZ_REQUIRE(document);
    json_decref(document);
}

/* No text ends its element early: each block of data is whole JSON, with no markup in it. */
static void check_html(output printed)
{
    static const char opening[] = "<script type=\"application/json\"";
    char *block = strstr(printed.text, opening);
    FUZZ_REQUIRE(block);
    for (; block; block = strstr(block, opening)) {
        block = strchr(block, '>') + 1;
        check_json((output){block, strcspn(block, "<")});
    }
}

/* The event is the third line. */
static void check_envelope(output printed)
{
    char *event = strchr(strchr(printed.text, '\n') + 1, '\n') + 1;
    check_json((output){event, strcspn(event, "\n")});
}

static void run(const rendering *way, const char *path)
{
    const char *arguments[MAX_OPTIONS + 3] = {way->command->name, path, way->options[0],
                                              way->options[1]};
    int count = 0;
    while (arguments[count]) {
        count++;
    }
    FILE *const real_stdout = stdout;
    FILE *const real_stderr = stderr;
    output printed;
    output said;
    stdout = open_memstream(&printed.text, &printed.size);
    stderr = open_memstream(&said.text, &said.size);
    optind = 0;
    const int status = way->command->main(count, (char **)arguments);
    fclose(stdout);
    fclose(stderr);
    stdout = real_stdout;
    stderr = real_stderr;

    FUZZ_REQUIRE(status == EXIT_SUCCESS ? printed.size : printed.size + said.size);
    if (printed.size) {
        way->check(printed);
    }
    check_text(said);
    free(printed.text);
    free(said.text);
}

void fuzz_render(const char *path, uint64_t choice)
{
    static const rendering ways[] = {
        {&cli_report, check_text, {NULL}},
        {&cli_report, check_text, {"--all"}},
        {&cli_report, check_json, {"--json"}},
        {&cli_report, check_json, {"--json", "--all"}},
        {&cli_report, check_html, {"--html"}},
        {&cli_report, check_envelope, {"--sentry"}},
        {&cli_triage, check_text, {"--threads=1"}},
        {&cli_triage, check_json, {"--threads=1", "--json"}},
        {&cli_triage, check_html, {"--threads=1", "--html"}},
    };
    run(&ways[choice % FMK_COUNT(ways)], path);
}

void fuzz_render_with_log(const char *dump_path, const char *log_path)
{
    run(&(rendering){&cli_report, check_text, {"--log", log_path}}, dump_path);
}
