/* Records and submits the game's frames, no two alike, and lets the last one fail. */
#include "tests/triage/game.h"

#include <stdio.h>
#include <unistd.h>

typedef enum game_pipeline {
    PIPELINE_CULL,
    PIPELINE_SHADE,
    PIPELINE_AMBIENT,
    PIPELINE_BLOOM,
    PIPELINE_PARTICLES,
    PIPELINE_PROBES,
    PIPELINE_UNNAMED,
    PIPELINE_COUNT,
} game_pipeline;

typedef struct game {
    const game_session *session;
    harness *run;
    script_device *device;
    VkPipeline pipelines[PIPELINE_COUNT];
    VkDeviceAddress buffer_address;
    bool full_barriers; /* or only the stages that an engine would name */
    uint32_t frame;
    uint32_t candidates; /* the frame's actions in the guilty place, so far */
    uint32_t culprit;
} game;

static uint32_t between(game *self, uint32_t least, uint32_t most)
{
    return least + sim_below(self->session->random, most - least + 1);
}

static bool one_in(game *self, uint32_t odds)
{
    return sim_one_in(self->session->random, odds);
}

static void create_pipelines(game *self)
{
    static const char *const names[PIPELINE_COUNT] = {"cull_tiles", "shade",    "ambient",
                                                      "bloom",      "simulate", "probes"};
    for (uint32_t i = 0; i < PIPELINE_COUNT; i++) {
        const uint32_t edit = names[i] ? self->session->shader_edit : 0;
        self->pipelines[i] = script_compute_pipeline(self->device, 1 + i + edit * PIPELINE_COUNT);
        const VkDebugUtilsObjectNameInfoEXT name = {
            VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, NULL, VK_OBJECT_TYPE_PIPELINE,
            (uint64_t)self->pipelines[i], names[i]};
        if (names[i]) {
            self->device->vk.SetDebugUtilsObjectNameEXT(self->device->handle, &name);
        }
    }
}

/* ---- Recording ---- */

/* Any of the place's actions is as likely to be the culprit. */
static void note_action(game *self, game_place place, uint32_t id)
{
    if (place == self->session->place && one_in(self, ++self->candidates)) {
        self->culprit = id;
    }
}

static void begin_numbered(script_list *list, const char *name, uint32_t number)
{
    fmk_line label;
    snprintf(label.text, sizeof label.text, "%s%u", name, number);
    script_begin_label(list, label.text);
}

static void barrier_after(game *self, script_list *list, VkPipelineStageFlags source)
{
    const bool computes_only = list->pool->queue->family_index != SIM_GRAPHICS;
    const VkPipelineStageFlags shaders =
        STAGE(COMPUTE_SHADER) | (computes_only ? 0 : STAGE(VERTEX_SHADER) | STAGE(FRAGMENT_SHADER));
    if (self->full_barriers) {
        script_barrier(list, STAGE(ALL_COMMANDS), STAGE(ALL_COMMANDS));
    } else {
        script_barrier(list, source, shaders);
    }
}

static void dispatches(game *self, script_list *list, game_pipeline pipeline, game_place place)
{
    self->device->compute = self->pipelines[pipeline];
    for (uint32_t left = between(self, 1, 4); left > 0; left--) {
        note_action(self, place, script_dispatch(list));
    }
    barrier_after(self, list, STAGE(COMPUTE_SHADER));
}

static void compute_scope(game *self, script_list *list, const char *name, game_pipeline pipeline,
                          game_place place)
{
    script_begin_label(list, name);
    dispatches(self, list, pipeline, place);
    script_end_label(list);
}

static void render_pass(game *self, script_list *list, uint32_t draws, game_place place)
{
    script_begin_pass(list, SCRIPT_DYNAMIC_PASS, 0);
    for (uint32_t left = between(self, 1 + draws / 2, 1 + draws * 3 / 2); left > 0; left--) {
        const uint32_t constants[4] = {left, between(self, 0, 9999), self->frame};
        list->vk->CmdPushConstants(list->handle, self->device->layout, VK_SHADER_STAGE_ALL, 0,
                                   sizeof constants, constants);
        if (place == GAME_GBUFFER) {
            begin_numbered(list, one_in(self, 2) ? "Rock_" : "Tree_", between(self, 0, 999));
        }
        note_action(self, place, script_draw(list));
        if (place == GAME_GBUFFER) {
            script_end_label(list);
        }
    }
    script_end_pass(list);
    barrier_after(self, list, STAGE(COLOR_ATTACHMENT_OUTPUT));
}

static void draw_scope(game *self, script_list *list, const char *name, uint32_t draws,
                       game_place place)
{
    script_begin_label(list, name);
    render_pass(self, list, draws, place);
    script_end_label(list);
}

static void record_geometry(game *self, script_list *list)
{
    const uint32_t draws = self->session->draws;
    script_begin_label(list, "Shadows");
    const uint32_t cascades = between(self, 2, 4);
    for (uint32_t i = 0; i < cascades; i++) {
        begin_numbered(list, "Cascade ", i);
        render_pass(self, list, draws / 2 / cascades, GAME_SHADOWS);
        script_end_label(list);
    }
    script_end_label(list);
    draw_scope(self, list, "GBuffer", draws / 2, GAME_GBUFFER);
    if (one_in(self, 2)) {
        draw_scope(self, list, "Decals", draws / 20, GAME_NOWHERE);
    }
}

static void record_lighting(game *self, script_list *list)
{
    script_begin_label(list, "Lighting");
    if (one_in(self, 2)) {
        compute_scope(self, list, "AmbientOcclusion", PIPELINE_AMBIENT, GAME_NOWHERE);
    }
    compute_scope(self, list, "CullTiles", PIPELINE_CULL, GAME_CULL_TILES);
    compute_scope(self, list, "Shade", PIPELINE_SHADE, GAME_NOWHERE);
    script_end_label(list);

    script_begin_label(list, "Post");
    for (uint32_t mip = between(self, 2, 5); mip > 0; mip--) {
        begin_numbered(list, "Bloom mip ", mip);
        dispatches(self, list, PIPELINE_BLOOM, GAME_BLOOM);
        script_end_label(list);
    }
    script_end_label(list);
}

/* In one list, or in two with the frame's scope open across them. */
static script_batch record_graphics(game *self)
{
    script_batch batch = {.lists = {script_open(self->device, SIM_GRAPHICS)}};
    script_list *list = batch.lists[0];
    begin_numbered(list, "Frame ", self->frame);
    record_geometry(self, list);
    if (one_in(self, 2)) {
        list = batch.lists[1] = script_open(self->device, SIM_GRAPHICS);
    }
    record_lighting(self, list);
    script_end_label(list);
    dispatches(self, list, PIPELINE_UNNAMED, GAME_UNLABELLED);
    return batch;
}

static script_list *record_compute(game *self)
{
    script_list *list = script_open(self->device, SIM_COMPUTE);
    if (one_in(self, 2)) {
        compute_scope(self, list, "Probes", PIPELINE_PROBES, GAME_NOWHERE);
    }
    begin_numbered(list, "Emitter #", between(self, 0, 99));
    dispatches(self, list, PIPELINE_PARTICLES, GAME_PARTICLES);
    script_end_label(list);
    return list;
}

static script_list *record_upload(game *self)
{
    script_list *list = script_open(self->device, SIM_TRANSFER);
    begin_numbered(list, "Upload texture ", between(self, 0, 9999));
    for (uint32_t left = between(self, 1, 6); left > 0; left--) {
        note_action(self, GAME_UPLOAD, script_copy(list));
    }
    script_end_label(list);
    return list;
}

/* ---- Frames and endings ---- */

static sim_failure_kind failure_of(game_ending ending)
{
    if (ending == GAME_HANG || ending == GAME_DEATH) {
        return SIM_HANG_FOREVER;
    }
    return SIM_FAULT;
}

static void play_frame(game *self, bool is_last)
{
    const game_session *session = self->session;
    fmk_frame(++self->frame);
    self->candidates = 0;
    script_batch graphics = record_graphics(self);
    const bool computes = session->place == GAME_PARTICLES || !one_in(self, 3);
    const bool uploads = session->place == GAME_UPLOAD || one_in(self, 2);
    script_list *compute = computes ? record_compute(self) : NULL;
    script_list *upload = uploads ? record_upload(self) : NULL;

    if (is_last && session->place != GAME_NOWHERE) {
        sim_fail(self->run->gpu, failure_of(session->ending), self->culprit, 0);
    }
    if (is_last && session->ending == GAME_BLOCKED) {
        graphics.wait.semaphore = script_semaphore(self->device, VK_SEMAPHORE_TYPE_TIMELINE);
        graphics.wait.value = self->frame;
    }
    if (upload) {
        script_run(upload);
    }
    if (compute) {
        script_run(compute);
    }
    script_submit(graphics.lists[0]->pool->queue, &graphics, 1, VK_NULL_HANDLE);
}

static sim_fault describe_fault(game *self, VkDeviceFaultAddressInfoEXT *address)
{
    const game_session *session = self->session;
    if (session->ending != GAME_FAULT) {
        return (sim_fault){
            .description = session->ending == GAME_OUT_OF_MEMORY ? "out of device memory" : NULL};
    }
    const VkDeviceAddress wild = sim_random_bits(session->random) >> 18;
    *address = (VkDeviceFaultAddressInfoEXT){
        session->place == GAME_GBUFFER ? VK_DEVICE_FAULT_ADDRESS_TYPE_READ_INVALID_EXT
                                       : VK_DEVICE_FAULT_ADDRESS_TYPE_WRITE_INVALID_EXT,
        session->place == GAME_UPLOAD ? self->buffer_address + between(self, 0, 4095) : wild, 1};
    return (sim_fault){.addresses = address, .address_count = 1};
}

static void stall(game *self)
{
    harness_watch(HARNESS_STALL_MS + 1);
    test_path provisional;
    assert_int_equal(harness_count_files(self->run, ".stalled.fmk", &provisional), 1);
    if (one_in(self, 4)) {
        assert_int_equal(link(provisional.text, self->session->early_upload), 0);
    }
}

static void end_session(game *self)
{
    const game_ending ending = self->session->ending;
    VkDeviceFaultAddressInfoEXT address;
    const sim_fault fault = describe_fault(self, &address);
    sim_set_fault(self->run->gpu, &fault);
    if (ending == GAME_RESET) {
        script_wait_idle(self->device);
    } else {
        sim_run(self->device->handle);
    }
    if (ending == GAME_DEATH) {
        harness_watch(1); /* where progress is copied, only a look tells how far the GPU came */
        _exit(0);
    }
    if (ending == GAME_HANG || ending == GAME_BLOCKED) {
        stall(self);
    }
    sim_lose_device(self->device->handle);
    assert_int_not_equal(script_wait_idle(self->device), VK_SUCCESS);
}

void game_play(harness *run, const game_session *session)
{
    game self = {.session = session, .run = run, .device = run->device};
    const VkBufferDeviceAddressInfo buffer = {VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, NULL,
                                              run->device->buffer.handle};
    self.buffer_address = run->device->vk.GetBufferDeviceAddress(run->device->handle, &buffer);
    self.full_barriers = one_in(&self, 2);
    self.frame = between(&self, 0, 200000);
    create_pipelines(&self);

    for (uint32_t left = between(&self, 0, 2); left > 0; left--) {
        play_frame(&self, false);
        if (one_in(&self, 2)) {
            script_wait_idle(run->device);
        }
    }
    play_frame(&self, true);
    end_session(&self);
}
