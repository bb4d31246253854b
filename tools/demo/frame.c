/* Creates the demo's resources, records its frame and plants its bugs. */
#include "tools/demo/frame.h"

#include <stdio.h>
#include <sys/mman.h>

#include "cull_tiles.comp.h"
#include "gradient.frag.h"
#include "shade.comp.h"
#include "triangle.vert.h"

enum {
    TILES_X = 32,
    TILES_Y = 16,
    TILE_LISTS_BYTES = TILES_X * TILES_Y * 4,
    WILD_SLOT = 2000000,
    GUARD_BYTES = 16 << 20,
    GUARDED_BYTES = 2 * GUARD_BYTES,
    SHADOW_CASTERS = 12,
    MESHES = 24,
};

/*
 * A software driver's device addresses are process addresses, so a wild write could land in
 * anything. There, TileLists gets one page in the middle of a range that nothing may touch.
 */
static void *reserve_guarded_page(demo_renderer *renderer)
{
    uint8_t *pages = mmap(NULL, GUARDED_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED ||
        mprotect(pages + GUARD_BYTES, TILE_LISTS_BYTES, PROT_READ | PROT_WRITE) != 0) {
        vkapp_fail("cannot reserve memory for TileLists");
    }
    renderer->guarded_pages = pages;
    return pages + GUARD_BYTES;
}

static void create_pipelines(demo_renderer *renderer, vkapp *app)
{
    vkapp_pipeline_info draw = {.name = "shadow_depth", .vertex = VKAPP_SHADER(triangle_vert)};
    renderer->shadow_depth = vkapp_create_pipeline(app, &draw);
    draw.name = "opaque";
    draw.fragment = VKAPP_SHADER(gradient_frag);
    renderer->opaque = vkapp_create_pipeline(app, &draw);
    draw.name = "tonemap";
    renderer->tonemap = vkapp_create_pipeline(app, &draw);

    const vkapp_pipeline_info cull = {"cull_tiles", .compute = VKAPP_SHADER(cull_tiles_comp)};
    const vkapp_pipeline_info shade = {"shade", .compute = VKAPP_SHADER(shade_comp)};
    renderer->cull_tiles = vkapp_create_pipeline(app, &cull);
    renderer->shade = vkapp_create_pipeline(app, &shade);
}

void demo_create(demo_renderer *renderer, vkapp *app)
{
    *renderer = (demo_renderer){.app = app, .pool = vkapp_create_pool(app, &app->graphics)};
    renderer->commands =
        vkapp_create_commands(app, renderer->pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY, "Main");
    renderer->shadow_map = vkapp_create_target(app, VKAPP_DEPTH, "ShadowMap");
    renderer->gbuffer = vkapp_create_target(app, VKAPP_COLOR, "GBuffer");
    renderer->backbuffer = vkapp_create_target(app, VKAPP_COLOR, "Backbuffer");
    create_pipelines(renderer, app);

    vkapp_buffer_info buffer = {.name = "Radiance", .size_bytes = TILE_LISTS_BYTES};
    renderer->radiance = vkapp_create_buffer(app, &buffer);
    buffer.name = "TileLists";
    if (app->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU) {
        buffer.host_pages = reserve_guarded_page(renderer);
    }
    renderer->tile_lists = vkapp_create_buffer(app, &buffer);
    renderer->culling.tile_lists = renderer->tile_lists.address;
}

void demo_destroy(demo_renderer *renderer)
{
    vkapp_destroy_buffer(renderer->app, &renderer->tile_lists);
    vkapp_destroy_buffer(renderer->app, &renderer->radiance);
    if (renderer->guarded_pages) {
        munmap(renderer->guarded_pages, GUARDED_BYTES);
    }
}

void demo_plant_bug(demo_renderer *renderer, demo_bug bug)
{
    switch (bug) {
    case DEMO_BUG_OVERRUN:
        renderer->culling.sun_slot = WILD_SLOT;
        break;
    case DEMO_BUG_USE_AFTER_FREE:
        vkapp_destroy_buffer(renderer->app, &renderer->tile_lists);
        /* As a GPU's driver would, take the freed page away. */
        if (renderer->guarded_pages &&
            mprotect(renderer->guarded_pages, GUARDED_BYTES, PROT_NONE) != 0) {
            vkapp_fail("cannot unmap TileLists");
        }
        break;
    case DEMO_BUG_NULL:
        renderer->culling.tile_lists = 0;
        break;
    case DEMO_BUG_NONE:
        break;
    }
}

static void record_pass(const demo_renderer *renderer, const char *label,
                        const vkapp_target *target, VkPipeline pipeline, uint32_t draw_count)
{
    const vkapp *app = renderer->app;
    VkCommandBuffer commands = renderer->commands;
    vkapp_begin_label(app, commands, label);
    vkapp_begin_pass(app, commands, target, VK_SUBPASS_CONTENTS_INLINE);
    app->vk.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    for (uint32_t i = 0; i < draw_count; i++) {
        const float size = 4.0F / (float)draw_count;
        const float corner = (float)i * size / 2 - 1;
        const float placement[] = {corner, corner, size, 0.5F};
        vkapp_push(app, commands, placement, sizeof placement);
        app->vk.CmdDraw(commands, 3, 1, 0, 0);
    }
    vkapp_end_pass(app, commands, target,
                   VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT | VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
    app->vk.CmdEndDebugUtilsLabelEXT(commands);
}

static void record_cull_tiles(const demo_renderer *renderer)
{
    const vkapp *app = renderer->app;
    VkCommandBuffer commands = renderer->commands;
    vkapp_begin_label(app, commands, "CullTiles");
    app->vk.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, renderer->cull_tiles);
    vkapp_push(app, commands, &renderer->culling, sizeof renderer->culling);
    app->vk.CmdDispatch(commands, TILES_X / 8, TILES_Y / 8, 1);
    app->vk.CmdEndDebugUtilsLabelEXT(commands);
}

static void record_shade(const demo_renderer *renderer)
{
    const vkapp *app = renderer->app;
    VkCommandBuffer commands = renderer->commands;
    const VkDeviceAddress buffers[] = {renderer->culling.tile_lists, renderer->radiance.address};
    vkapp_begin_label(app, commands, "Shade");
    app->vk.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, renderer->shade);
    vkapp_push(app, commands, buffers, sizeof buffers);
    app->vk.CmdDispatch(commands, TILES_X * TILES_Y / 64, 1, 1);
    app->vk.CmdEndDebugUtilsLabelEXT(commands);
}

static void record_lighting(const demo_renderer *renderer)
{
    const vkapp *app = renderer->app;
    VkCommandBuffer commands = renderer->commands;
    const VkPipelineStageFlags compute = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
    vkapp_begin_label(app, commands, "Lighting");
    record_cull_tiles(renderer);
    vkapp_barrier(app, commands, compute, compute);
    record_shade(renderer);
    vkapp_barrier(app, commands, compute, VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT);
    app->vk.CmdEndDebugUtilsLabelEXT(commands);
}

void demo_record(const demo_renderer *renderer, uint32_t frame)
{
    const vkapp *app = renderer->app;
    char label[32];
    snprintf(label, sizeof label, "Frame %u", frame);
    VKAPP_CHECK(app->vk.ResetCommandPool(app->device, renderer->pool, 0));
    vkapp_begin(app, renderer->commands, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
    vkapp_begin_label(app, renderer->commands, label);
    record_pass(renderer, "Shadows", &renderer->shadow_map, renderer->shadow_depth, SHADOW_CASTERS);
    record_pass(renderer, "Geometry", &renderer->gbuffer, renderer->opaque, MESHES);
    record_lighting(renderer);
    record_pass(renderer, "Post", &renderer->backbuffer, renderer->tonemap, 1);
    app->vk.CmdEndDebugUtilsLabelEXT(renderer->commands);
    VKAPP_CHECK(app->vk.EndCommandBuffer(renderer->commands));
}
