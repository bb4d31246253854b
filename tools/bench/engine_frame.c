/*
 * A frame as an engine makes it: threads record each pass into a secondary buffer, with many
 * pipelines and freshly formatted labels. Compute work runs on its own queue beside the first half
 * of the passes, and the second half waits for it.
 */
#include <stdio.h>

#include "tools/bench/bench.h"

enum {
    DRAWS_PER_PIPELINE = 5,
    DRAWS_PER_LABEL = 25,
    DRAWS_PER_DISPATCH = 50,
    FRAGMENT_STEPS = 200,
    HALVES = 2,
    LABEL_BYTES = 48,
};

typedef struct engine {
    VkCommandBuffer halves[HALVES];
    VkCommandPool compute_pool;
    VkCommandBuffer compute_commands;
    VkPipeline compute_pipeline;
    VkSemaphore compute_done;
    VkBuffer indices;
} engine;

static uint32_t count_dispatches(const bench *run)
{
    return (run->options.count + DRAWS_PER_DISPATCH - 1) / DRAWS_PER_DISPATCH;
}

static VkBuffer create_indices(const bench *run, VkCommandBuffer commands)
{
    static const uint32_t triangle[] = {0, 1, 2};
    vkapp *app = run->app;
    const vkapp_buffer_info info = {.name = "Indices", .size_bytes = sizeof triangle};
    const vkapp_buffer indices = vkapp_create_buffer(app, &info);
    vkapp_own(app, VK_OBJECT_TYPE_DEVICE_MEMORY, (uint64_t)indices.memory);
    vkapp_own(app, VK_OBJECT_TYPE_BUFFER, (uint64_t)indices.handle);

    vkapp_begin(app, commands, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
    app->vk.CmdUpdateBuffer(commands, indices.handle, 0, sizeof triangle, triangle);
    vkapp_barrier(app, commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                  VK_PIPELINE_STAGE_VERTEX_INPUT_BIT);
    VKAPP_CHECK(app->vk.EndCommandBuffer(commands));
    VKAPP_CHECK(vkapp_submit_and_wait(app, &app->graphics, &commands, 1));
    return indices.handle;
}

static void create_compute(bench *run, engine *frame)
{
    vkapp *app = run->app;
    const vkapp_pipeline_info pipeline = bench_dispatch_pipeline();
    const VkSemaphoreCreateInfo semaphore = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
    frame->compute_pool = vkapp_create_pool(app, &app->compute);
    frame->compute_commands = vkapp_create_commands(app, frame->compute_pool,
                                                    VK_COMMAND_BUFFER_LEVEL_PRIMARY, "Particles");
    frame->compute_pipeline = vkapp_create_pipeline(app, &pipeline);
    VKAPP_CHECK(app->vk.CreateSemaphore(app->device, &semaphore, NULL, &frame->compute_done));
    vkapp_own(app, VK_OBJECT_TYPE_SEMAPHORE, (uint64_t)frame->compute_done);
    run->buffer = bench_create_results(run, count_dispatches(run));
}

static void create_frame(bench *run)
{
    engine *frame = vkapp_calloc(1, sizeof *frame);
    run->state = frame;
    run->options.count = (run->options.count + BENCH_PASSES - 1) / BENCH_PASSES * BENCH_PASSES;
    bench_create_commands(run, BENCH_PASSES, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    bench_create_pipelines(run, run->options.count / DRAWS_PER_PIPELINE, bench_draw_pipeline());
    for (uint32_t pass = 0; pass < BENCH_PASSES; pass++) {
        run->targets[pass] = vkapp_create_target(run->app, VKAPP_COLOR, "Target");
    }
    for (uint32_t half = 0; half < HALVES; half++) {
        frame->halves[half] = vkapp_create_commands(run->app, run->threads[0].pool,
                                                    VK_COMMAND_BUFFER_LEVEL_PRIMARY, "Scene");
    }
    frame->indices = create_indices(run, frame->halves[0]);
    create_compute(run, frame);
}

static void record_batch(const bench *run, VkCommandBuffer commands, uint32_t first, uint32_t end)
{
    const vkapp *app = run->app;
    char label[LABEL_BYTES];
    snprintf(label, sizeof label, "Meshes %u-%u, frame %u", first, end - 1, run->frame);
    vkapp_begin_label(app, commands, label);
    for (uint32_t draw = first; draw < end; draw++) {
        const uint32_t constants[8] = {bench_scaled(run, FRAGMENT_STEPS), draw};
        if (draw == first || draw % DRAWS_PER_PIPELINE == 0) {
            app->vk.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS,
                                    run->pipelines[draw / DRAWS_PER_PIPELINE]);
        }
        vkapp_push(app, commands, constants, sizeof constants);
        app->vk.CmdDrawIndexed(commands, 3, 1, 0, 0, draw);
    }
    app->vk.CmdEndDebugUtilsLabelEXT(commands);
}

static void record_passes(bench *run, uint32_t thread)
{
    const vkapp *app = run->app;
    const engine *frame = run->state;
    const uint32_t draws_per_pass = run->options.count / BENCH_PASSES;
    for (uint32_t pass = thread; pass < BENCH_PASSES; pass += run->options.threads) {
        VkCommandBuffer commands = run->commands[pass];
        const uint32_t end = (pass + 1) * draws_per_pass;
        vkapp_begin(app, commands, run->usage | VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT);
        app->vk.CmdBindIndexBuffer(commands, frame->indices, 0, VK_INDEX_TYPE_UINT32);
        for (uint32_t first = pass * draws_per_pass; first < end; first += DRAWS_PER_LABEL) {
            const uint32_t next = first + DRAWS_PER_LABEL;
            record_batch(run, commands, first, next < end ? next : end);
        }
        VKAPP_CHECK(app->vk.EndCommandBuffer(commands));
    }
}

static void record_half(const bench *run, VkCommandBuffer commands, uint32_t first_pass)
{
    const vkapp *app = run->app;
    char label[LABEL_BYTES];
    snprintf(label, sizeof label, "Frame %u", run->frame);
    vkapp_begin(app, commands, run->usage);
    vkapp_begin_label(app, commands, label);
    for (uint32_t pass = first_pass; pass < first_pass + BENCH_PASSES / HALVES; pass++) {
        const vkapp_target *target = &run->targets[pass];
        snprintf(label, sizeof label, "Pass %u", pass);
        vkapp_begin_label(app, commands, label);
        vkapp_begin_pass(app, commands, target, VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
        app->vk.CmdExecuteCommands(commands, 1, &run->commands[pass]);
        vkapp_end_pass(app, commands, target, VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT);
        app->vk.CmdEndDebugUtilsLabelEXT(commands);
    }
    app->vk.CmdEndDebugUtilsLabelEXT(commands);
    VKAPP_CHECK(app->vk.EndCommandBuffer(commands));
}

static void assemble_frame(bench *run)
{
    const vkapp *app = run->app;
    const engine *frame = run->state;
    for (uint32_t half = 0; half < HALVES; half++) {
        record_half(run, frame->halves[half], half * BENCH_PASSES / HALVES);
    }
    VKAPP_CHECK(app->vk.ResetCommandPool(app->device, frame->compute_pool, 0));
    bench_record_dispatches(run, frame->compute_commands, frame->compute_pipeline,
                            count_dispatches(run));
}

static void submit_frame(bench *run)
{
    const vkapp *app = run->app;
    const engine *frame = run->state;
    const VkPipelineStageFlags consumer = VK_PIPELINE_STAGE_VERTEX_SHADER_BIT;
    const VkSubmitInfo compute = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .commandBufferCount = 1,
        .pCommandBuffers = &frame->compute_commands,
        .signalSemaphoreCount = 1,
        .pSignalSemaphores = &frame->compute_done,
    };
    const VkSubmitInfo graphics[HALVES] = {
        {
            .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
            .commandBufferCount = 1,
            .pCommandBuffers = &frame->halves[0],
        },
        {
            .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
            .waitSemaphoreCount = 1,
            .pWaitSemaphores = &frame->compute_done,
            .pWaitDstStageMask = &consumer,
            .commandBufferCount = 1,
            .pCommandBuffers = &frame->halves[1],
        },
    };
    VKAPP_CHECK(app->vk.QueueSubmit(app->compute.handle, 1, &compute, VK_NULL_HANDLE));
    VKAPP_CHECK(app->vk.QueueSubmit(app->graphics.handle, HALVES, graphics, app->fence));
    VKAPP_CHECK(vkapp_wait(app));
}

const bench_workload bench_engine_frame = {
    .name = "engine",
    .unit = "draw",
    .count = 10000,
    .threads = 8,
    .groups = 256,
    .steps = 500,
    .run_length = 10,
    .create = create_frame,
    .record = record_passes,
    .assemble = assemble_frame,
    .submit = submit_frame,
};
