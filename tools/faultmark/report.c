/* faultmark report: prints the verdict of one dump. */
#include <stdlib.h>

#include "core/report/api.h"
#include "core/report/text.h"
#include "tools/faultmark/cli.h"
#include "tools/faultmark/json_report.h"

typedef struct report_options {
    const char *path;
    bool json;
    bool all;
} report_options;

static report_options parse_options(int argc, char **argv)
{
    static const struct option known[] = {
        {"json", no_argument, NULL, 'j'},
        {"all", no_argument, NULL, 'a'},
        CLI_LAST_OPTIONS,
    };
    report_options options = {0};
    int option;
    while ((option = cli_next_option(&cli_report, argc, argv, known, CLI_OPTIONS_ANYWHERE)) != -1) {
        options.json |= option == 'j';
        options.all |= option == 'a';
    }
    if (argc - optind != 1) {
        cli_usage_error(&cli_report, "report takes one dump, and got %d", argc - optind);
    }
    options.path = argv[optind];
    return options;
}

static int report_main(int argc, char **argv)
{
    const report_options options = parse_options(argc, argv);
    fmk_report *report;
    const fmk_result result = fmk_report_open(options.path, &report);
    if (result != FMK_OK) {
        cli_say("%s: %s", options.path, fmk_report_problem(report));
    } else if (options.json) {
        json_report_write(report, options.all);
    } else {
        const fmk_text_options text_options = {
            .color = cli_wants_color(stdout), .all = options.all, .path = options.path};
        fmk_buffer text = {0};
        fmk_text_report(fmk_report_verdict(report), &text_options, &text);
        cli_write(stdout, &text);
    }
    fmk_report_close(report);
    return result == FMK_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}

const cli_command cli_report = {
    .name = "report",
    .summary = "print the verdict of a dump",
    .help = "Usage: faultmark report [--json] [--all] FILE\n"
            "Prints the verdict of a dump: the cause, the suspects and the state of each queue.\n"
            "\n"
            "  --json  print JSON instead of text\n"
            "  --all   fold nothing: every command, suspect and fact\n",
    .main = report_main,
};
