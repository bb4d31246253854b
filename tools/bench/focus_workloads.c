/* Frames of 20 labelled passes, which show what focus on one of them costs the other 19. */
#include <stdio.h>
#include <string.h>

#include "tools/bench/bench.h"

enum {
    PASSES = 20,
    COMMANDS = 2000,
};

static bool draws(const bench *run)
{
    return run->workload->groups == 0;
}

static void create(bench *run)
{
    run->options.count = (run->options.count + PASSES - 1) / PASSES * PASSES;
    bench_create_commands(run, 1, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    bench_create_pipelines(run, 1, draws(run) ? bench_draw_pipeline() : bench_dispatch_pipeline());
    for (uint32_t i = 0; draws(run) && i < PASSES; i++) {
        run->targets[i] = vkapp_create_target(run->app, VKAPP_COLOR, "Target");
    }
    if (!draws(run)) {
        run->buffer = bench_create_results(run, run->options.count);
    }
}

static void record_pass(const bench *run, VkCommandBuffer commands, uint32_t pass)
{
    if (draws(run)) {
        bench_record_pass(run, commands, &run->targets[pass], run->options.count / PASSES);
    } else {
        bench_record_runs(run, commands, run->options.count / PASSES);
    }
}

static void record(bench *run, uint32_t thread)
{
    const vkapp *app = run->app;
    VkCommandBuffer commands = run->commands[thread];
    const uint32_t steps = bench_scaled(run, run->workload->steps);
    vkapp_begin(app, commands, run->usage);
    app->vk.CmdBindPipeline(
        commands, draws(run) ? VK_PIPELINE_BIND_POINT_GRAPHICS : VK_PIPELINE_BIND_POINT_COMPUTE,
        run->pipelines[0]);
    vkapp_push(app, commands, &steps, sizeof steps);
    for (uint32_t pass = 0; pass < PASSES; pass++) {
        char label[32];
        snprintf(label, sizeof label, "Pass %u", pass);
        if (!run->options.focused_pass_only || strcmp(label, BENCH_FOCUSED_PASS) == 0) {
            vkapp_begin_label(app, commands, label);
            record_pass(run, commands, pass);
            app->vk.CmdEndDebugUtilsLabelEXT(commands);
        }
    }
    VKAPP_CHECK(app->vk.EndCommandBuffer(commands));
}

#define FRAME(unit) unit, COMMANDS, 1, .create = create, .record = record

const bench_workload *const bench_focus_workloads[] = {
    &(const bench_workload){"tiny-dispatches", FRAME("dispatch"), .groups = 64, .steps = 200,
                            .run_length = 10},
    &(const bench_workload){"medium-dispatches", FRAME("dispatch"), .groups = 1024, .steps = 2000,
                            .run_length = 10},
    &(const bench_workload){"heavy-draws", FRAME("draw"), .steps = 2000},
    NULL,
};
