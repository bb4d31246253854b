/* The three things that word_size_test.sh asks of each build. FAULTMARK_* names the folders. */
#include <signal.h>
#include <stdio.h>

#include "faultmark/report.h"
#include "tests/core/busy.h"

static int print_report(const char *path)
{
    fmk_report *report;
    const fmk_result result = fmk_report_open(path, &report);
    printf("%s%s\n%s", fmk_report_problem(report), fmk_report_signature(report),
           fmk_report_text(report, FMK_REPORT_ALL));
    fmk_report_close(report);
    return (int)result;
}

int main(int argc, char **argv)
{
    static busy_truth truth;
    if (argc == 3 && strcmp(argv[1], "report") == 0) {
        return print_report(argv[2]);
    }
    if (argc != 2 || fmk_init(NULL) != FMK_OK) {
        fputs("usage: word_size_program die | recover | report DUMP\n", stderr);
        return 2;
    }
    if (strcmp(argv[1], "die") == 0) {
        fmk_frame(UINT64_C(5000000000));
        fmk_annotate("pointers", sizeof(void *) == 4 ? "32 bits" : "64 bits");
        busy_start(&truth, 1, (fmk_backend){0});
        busy_await(&truth, 100);
        raise(SIGKILL);
    }
    return 0;
}
