/* faultmark-demo: a plain Vulkan program that draws a few frames and then faults in a shader. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/demo/frame.h"

enum {
    LAST_FRAME = 4,
    EXIT_USAGE = 2,
    EXIT_DEVICE_LOST = 3,
};

static const char usage[] =
    "Usage: faultmark-demo [--bug BUG] [--crash-physical-gpu]\n"
    "Draws three good frames on a software Vulkan driver, then one whose shader faults.\n"
    "\n"
    "  --bug BUG             overrun (default), use-after-free, null or none\n"
    "  --crash-physical-gpu  use a physical GPU; this can take the desktop down with it\n"
    "\n"
    "Exits with 3 when the device is lost.\n";

typedef struct options {
    demo_bug bug;
    vkapp_device_choice device_choice;
} options;

static demo_bug parse_bug(const char *text)
{
    static const char *const names[] = {
        [DEMO_BUG_NONE] = "none",
        [DEMO_BUG_OVERRUN] = "overrun",
        [DEMO_BUG_USE_AFTER_FREE] = "use-after-free",
        [DEMO_BUG_NULL] = "null",
    };
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        if (strcmp(text, names[i]) == 0) {
            return (demo_bug)i;
        }
    }
    fputs("faultmark-demo: --bug takes overrun, use-after-free, null or none\n", stderr);
    exit(EXIT_USAGE);
}

static options parse_options(int argc, char **argv)
{
    static const struct option known[] = {
        {"bug", required_argument, NULL, 'b'},
        {"crash-physical-gpu", no_argument, NULL, 'g'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    options chosen = {.bug = DEMO_BUG_OVERRUN, .device_choice = VKAPP_CPU_ONLY};
    int option;
    while ((option = getopt_long(argc, argv, "h", known, NULL)) != -1 && option != '?') {
        if (option == 'b') {
            chosen.bug = parse_bug(optarg);
        } else if (option == 'g') {
            chosen.device_choice = VKAPP_PREFER_GPU;
        } else {
            fputs(usage, stdout);
            exit(EXIT_SUCCESS);
        }
    }
    if (option == '?' || optind != argc) {
        fputs(usage, stderr);
        exit(EXIT_USAGE);
    }
    return chosen;
}

static int draw_frames(demo_renderer *renderer, demo_bug bug)
{
    const vkapp *app = renderer->app;
    for (uint32_t frame = 1; frame <= LAST_FRAME; frame++) {
        if (frame == LAST_FRAME) {
            demo_plant_bug(renderer, bug);
        }
        demo_record(renderer, frame);
        const VkResult result = vkapp_submit_and_wait(app, &app->graphics, &renderer->commands, 1);
        if (result == VK_ERROR_DEVICE_LOST) {
            fprintf(stderr, "faultmark-demo: VK_ERROR_DEVICE_LOST in frame %u\n", frame);
            return EXIT_DEVICE_LOST;
        }
        vkapp_check(result, "submitting a frame");
        printf("Frame %u drawn\n", frame);
        fflush(stdout);
    }
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    const options chosen = parse_options(argc, argv);
    const char *const extension = VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME;
    const vkapp_config config = {
        .name = "faultmark-demo",
        .device_choice = chosen.device_choice,
        .device_extensions = &extension,
        .device_extension_count = chosen.device_choice == VKAPP_CPU_ONLY ? 1 : 0,
    };
    vkapp app;
    vkapp_open(&app, &config);
    if (chosen.device_choice == VKAPP_PREFER_GPU &&
        app.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU) {
        vkapp_close(&app);
        vkapp_fail("--crash-physical-gpu found no physical GPU");
    }
    printf("Drawing on %s\n", app.properties.deviceName);

    demo_renderer renderer;
    demo_create(&renderer, &app);
    const int status = draw_frames(&renderer, chosen.bug);
    demo_destroy(&renderer);
    vkapp_close(&app);
    return status;
}
