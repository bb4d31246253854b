/* The demo's options, its frame loop and its bugs. */
#include "tools/demo_d3d12/demo.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    LAST_FRAME = 4,
    HANG_PATIENCE_MS = 3000,
    EXIT_USAGE = 2,
    EXIT_DEVICE_LOST = 3,
};

typedef enum demo_bug {
    BUG_UNCLOSED,
    BUG_KILLED,
    BUG_HANG,
    BUG_NONE,
} demo_bug;

static const char usage[] =
    "Usage: faultmark-demo-d3d12 [--bug BUG]\n"
    "Runs three good frames on the default adapter, then one with a bug:\n"
    "\n"
    "  unclosed  (default) executes a list that is not closed, which removes the device\n"
    "  killed    ends the process with work in flight; the next run writes the dump\n"
    "  hang      dispatches billions of groups; this freezes a physical GPU until it is reset\n"
    "  none\n"
    "\n"
    "Exits with 3 after the bug.\n";

static demo_bug parse_bug(int argc, char **argv)
{
    static const char *const names[] = {"unclosed", "killed", "hang", "none"};
    if (argc == 1) {
        return BUG_UNCLOSED;
    }
    for (size_t i = 0; argc == 3 && i < sizeof names / sizeof names[0]; i++) {
        if (strcmp(argv[1], "--bug") == 0 && strcmp(argv[2], names[i]) == 0) {
            return (demo_bug)i;
        }
    }
    const bool wants_help = strcmp(argv[1], "--help") == 0;
    fputs(usage, wants_help ? stdout : stderr);
    exit(wants_help ? EXIT_SUCCESS : EXIT_USAGE);
}

void demo_check(const demo_renderer *renderer, HRESULT result, const char *call)
{
    if (FAILED(fmk_d3d12_check(renderer->gpu, result, call))) {
        fprintf(stderr, "faultmark-demo-d3d12: %s failed with 0x%08lx\n", call, result);
        const bool is_lost =
            renderer->device && FAILED(ID3D12Device_GetDeviceRemovedReason(renderer->device));
        exit(is_lost ? EXIT_DEVICE_LOST : EXIT_FAILURE);
    }
}

/* False if the frame did not finish in time. */
static bool wait_for_frame(const demo_renderer *renderer, uint32_t frame, DWORD patience_ms)
{
    HANDLE finished = CreateEventW(NULL, FALSE, FALSE, NULL);
    demo_check(renderer, ID3D12Fence_SetEventOnCompletion(renderer->fence, frame, finished),
               "SetEventOnCompletion");
    if (WaitForSingleObject(finished, patience_ms) != WAIT_OBJECT_0) {
        return false;
    }
    CloseHandle(finished);
    demo_check(renderer, ID3D12Device_GetDeviceRemovedReason(renderer->device), "the frame");
    return true;
}

static void run_frame(const demo_renderer *renderer, uint32_t frame, demo_bug bug)
{
    ID3D12CommandList *lists[] = {(ID3D12CommandList *)renderer->commands};
    fmk_frame(frame);
    demo_record(renderer, frame, bug == BUG_HANG);
    if (bug != BUG_UNCLOSED) {
        demo_check(renderer, fmk_d3d12_close(renderer->gpu, renderer->commands), "Close");
    }
    if (bug == BUG_KILLED) {
        /* Nothing signals this, so the frame is sure to be unfinished. */
        fmk_d3d12_wait(renderer->gpu, renderer->queue, renderer->fence, frame + 1);
    }
    fmk_d3d12_execute(renderer->gpu, renderer->queue, 1, lists);
    if (bug == BUG_KILLED) {
        TerminateProcess(GetCurrentProcess(), EXIT_DEVICE_LOST);
    }
    demo_check(renderer, ID3D12Device_GetDeviceRemovedReason(renderer->device), "the frame");
    demo_check(renderer, fmk_d3d12_signal(renderer->gpu, renderer->queue, renderer->fence, frame),
               "Signal");
    if (!wait_for_frame(renderer, frame, bug == BUG_HANG ? HANG_PATIENCE_MS : INFINITE)) {
        /* A software driver is never reset, and an orderly exit would wait for it. */
        fmk_shutdown();
        TerminateProcess(GetCurrentProcess(), EXIT_DEVICE_LOST);
    }
    printf("Frame %u done\n", frame);
    fflush(stdout);
}

int demo_run(int argc, char **argv, demo_device_fn *on_device)
{
    const demo_bug bug = parse_bug(argc, argv);
    fmk_init(&(fmk_config){.size = sizeof(fmk_config), .app = "faultmark-demo-d3d12"});
    demo_renderer renderer = {0};
    demo_create(&renderer, on_device);
    for (uint32_t frame = 1; frame <= LAST_FRAME; frame++) {
        run_frame(&renderer, frame, frame == LAST_FRAME ? bug : BUG_NONE);
    }
    demo_destroy(&renderer);
    fmk_shutdown();
    return EXIT_SUCCESS;
}
