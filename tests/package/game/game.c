/* A game that embeds Faultmark, in both C and C++. With an argument it crashes; without, it prints
 * the report of the run before. */
#include <faultmark/d3d12.h>
#include <faultmark/report.h>
#include <faultmark/vk.h>
#include <stdio.h>
#include <string.h>

#include "../renderer.h"

static void print_report(void *user, const char *path, const char *summary)
{
    (void)user;
    fmk_report *report;
    if (fmk_report_open(path, &report) == FMK_OK) {
        printf("%s\n%s", summary, fmk_report_text(report, FMK_REPORT_ALL));
    }
    fmk_report_close(report);
}

int main(int argc, char **argv)
{
    fmk_config config;
    memset(&config, 0, sizeof config);
    config.size = sizeof config;
    config.out = "dumps";
    config.on_dump = print_report;
    if (fmk_init(&config) != FMK_OK) {
        return 1;
    }
    if (argc > 1) {
        fmk_annotate("level", argv[1]);
        renderer_crash(fmk_vk_intercept(vkGetInstanceProcAddr));
    }
    fmk_shutdown();
    return 0;
}
