/* The faultmark command: picks the subcommand. */
#include <stdlib.h>
#include <string.h>

#include "faultmark/faultmark.h"
#include "tools/faultmark/cli.h"
#include "tools/faultmark/platform.h"

static const cli_command *const commands[] = {&cli_run, &cli_report, &cli_triage, &cli_extract,
                                              &cli_doctor};

static void write_help(FILE *stream)
{
    fmk_buffer text = {0};
    fmk_buffer_printf(&text, "Usage: faultmark COMMAND [ARGUMENT...]\n"
                             "Says which GPU command is to blame for a crash or a hang.\n\n");
    for (size_t i = 0; i < FMK_COUNT(commands); i++) {
        fmk_buffer_printf(&text, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    }
    fmk_buffer_printf(&text, "\n"
                             "  --help     show this; after a command, show its options\n"
                             "  --version  show the version\n");
    cli_write(stream, &text);
}

int main(int argc, char **argv)
{
    platform_start(&argc, &argv);
    if (argc < 2) {
        write_help(stderr);
        return CLI_EXIT_USAGE;
    }
    const char *word = argv[1];
    for (size_t i = 0; i < FMK_COUNT(commands); i++) {
        if (strcmp(word, commands[i]->name) == 0) {
            return commands[i]->main(argc - 1, argv + 1);
        }
    }

    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
        write_help(stdout);
    } else if (strcmp(word, "--version") == 0) {
        fmk_buffer text = {0};
        fmk_buffer_printf(&text, "faultmark %s\n", fmk_version());
        cli_write(stdout, &text);
    } else {
        cli_usage_error(NULL, "unknown %s '%s'", word[0] == '-' ? "option" : "command", word);
    }
    return EXIT_SUCCESS;
}
