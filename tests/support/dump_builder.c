/* Builds synthetic dumps. */
#include "tests/support/dump_builder.h"

#include "tests/support/test.h"

enum {
    OPERATION_DISPATCH = 1,
    OPERATION_DRAW = 2,
};

static void add_operation(dump_builder *builder, uint32_t id, const char *name,
                          const char *parameters, fmk_operation_traits traits)
{
    const fmk_object_state state = {
        .kind = FMK_OBJECT_OPERATION, .handle = id, .value = fmk_operation_pack(traits)};
    dump_object(builder, state, name, parameters);
}

static void start_queue(dump_builder *builder, fmk_queue_kind kind)
{
    const bool stalled = builder->device.flags & FMK_DEVICE_STALLED;
    builder->queue = (fmk_queue_state){.handle = builder->queue.handle + 1,
                                       .kind = kind,
                                       .still_ms = stalled ? 2 * DUMP_STALL_MS : 0};
    builder->submission = 0;
}

static void end_queue(dump_builder *builder)
{
    assert_false(builder->entries.buffer.failed);
    fmk_dump_write_queue(&builder->writer, &builder->queue);
    for (uint32_t i = 0; i < FMK_LENGTH(builder->entries); i++) {
        fmk_dump_write_entry(&builder->writer, &builder->entries.items[i]);
    }
    fmk_buffer_free(&builder->entries.buffer);
}

void dump_start(dump_builder *builder, fmk_trigger trigger)
{
    *builder = (dump_builder){
        .device = {.api = FMK_API_VULKAN,
                   .flags = trigger == FMK_TRIGGER_STALL ? FMK_DEVICE_STALLED : 0,
                   .loss =
                       trigger == FMK_TRIGGER_DEVICE_LOST ? FMK_LOSS_UNEXPLAINED : FMK_LOSS_NONE},
    };
    fmk_dump_write_run(&builder->writer,
                       &(fmk_run_state){.id = 1, .trigger = trigger, .stall_ms = DUMP_STALL_MS});
    add_operation(builder, OPERATION_DISPATCH, "vkCmdDispatch",
                  "groupCountX:u groupCountY:u groupCountZ:u",
                  (fmk_operation_traits){FMK_STAGE_COMPUTE, FMK_STAGE_COMPUTE, FMK_BIND_COMPUTE});
    add_operation(builder, OPERATION_DRAW, "vkCmdDraw", "vertexCount:u instanceCount:u",
                  (fmk_operation_traits){FMK_STAGES_GEOMETRY, FMK_STAGE_COLOR, FMK_BIND_GRAPHICS});
    start_queue(builder, FMK_QUEUE_GRAPHICS);
}

fmk_buffer dump_finish(dump_builder *builder)
{
    end_queue(builder);
    fmk_dump_write_device(&builder->writer, &builder->device);
    fmk_buffer_free(&builder->words.buffer);
    assert_true(fmk_dump_finish(&builder->writer));
    return builder->writer.file;
}

void dump_record(dump_builder *builder, fmk_record_type type, uint32_t detail, const void *payload,
                 size_t payload_bytes)
{
    static const uint32_t padding = 0;
    const uint32_t words = (uint32_t)((payload_bytes + 3) / 4);
    const uint32_t header = fmk_record_header(type, words, detail);
    assert_in_range(words, 0, FMK_RECORD_MAX_WORDS);
    FMK_PUSH(builder->words, &header);
    fmk_buffer_append(&builder->words.buffer, payload, payload_bytes);
    fmk_buffer_append(&builder->words.buffer, &padding, words * sizeof header - payload_bytes);
}

void dump_begin(dump_builder *builder, const char *scope)
{
    dump_record(builder, FMK_RECORD_SCOPE_BEGIN, (uint32_t)strlen(scope), scope, strlen(scope));
}

void dump_end(dump_builder *builder)
{
    dump_record(builder, FMK_RECORD_SCOPE_END, 0, NULL, 0);
}

void dump_mark(dump_builder *builder, const char *mark)
{
    dump_record(builder, FMK_RECORD_MARK, (uint32_t)strlen(mark), mark, strlen(mark));
}

void dump_bind_compute(dump_builder *builder, uint64_t pipeline)
{
    dump_record(builder, FMK_RECORD_BIND, FMK_BIND_COMPUTE, &pipeline, sizeof pipeline);
}

void dump_dispatch(dump_builder *builder, uint32_t x, uint32_t y, uint32_t z)
{
    const uint32_t arguments[] = {x, y, z};
    dump_record(builder, FMK_RECORD_ACTION, OPERATION_DISPATCH, arguments, sizeof arguments);
}

void dump_pass(dump_builder *builder, uint32_t draws)
{
    dump_record(builder, FMK_RECORD_PASS_BEGIN, 0, NULL, 0);
    for (uint32_t i = 1; i <= draws; i++) {
        const uint32_t arguments[] = {3 * i, 1};
        dump_record(builder, FMK_RECORD_ACTION, OPERATION_DRAW, arguments, sizeof arguments);
    }
    dump_record(builder, FMK_RECORD_PASS_END, 0, NULL, 0);
}

void dump_proof(dump_builder *builder, fmk_marker_state state)
{
    const fmk_dependency full = {FMK_STAGES_ALL, FMK_STAGES_ALL};
    dump_record(builder, FMK_RECORD_BARRIER, 0, &full, sizeof full);
    dump_record(builder, FMK_RECORD_MARKER_PASSED, state, NULL, 0);
    dump_record(builder, FMK_RECORD_BARRIER, 0, &full, sizeof full);
}

static void add_entry(dump_builder *builder, fmk_entry entry)
{
    entry.serial = ++builder->serial;
    entry.time_ns = entry.serial;
    entry.frame = builder->frame;
    entry.stages = FMK_STAGES_ALL;
    FMK_PUSH(builder->entries, &entry);
}

void dump_submit(dump_builder *builder)
{
    const fmk_recording_row row = {.id = (uint32_t)builder->serial + 1,
                                   .owner = builder->serial + 1};
    assert_false(builder->words.buffer.failed);
    fmk_dump_begin_recording(&builder->writer, &row);
    fmk_dump_write_records(&builder->writer, builder->words.items, FMK_LENGTH(builder->words));
    fmk_dump_end_recording(&builder->writer);
    builder->words.buffer.size = 0;
    add_entry(builder, (fmk_entry){.kind = FMK_ENTRY_EXECUTE,
                                   .submission = ++builder->submission,
                                   .execute = {.recording = row.id}});
}

void dump_wait(dump_builder *builder, uint64_t semaphore, uint64_t value)
{
    add_entry(builder, (fmk_entry){.kind = FMK_ENTRY_WAIT,
                                   .submission = builder->submission + 1,
                                   .semaphore = semaphore,
                                   .value = value});
}

void dump_signal(dump_builder *builder, uint64_t semaphore, uint64_t value)
{
    add_entry(builder, (fmk_entry){.kind = FMK_ENTRY_SIGNAL,
                                   .submission = builder->submission,
                                   .semaphore = semaphore,
                                   .value = value});
}

void dump_queue(dump_builder *builder, fmk_queue_kind kind)
{
    end_queue(builder);
    start_queue(builder, kind);
}

void dump_object(dump_builder *builder, fmk_object_state state, const char *name, const char *data)
{
    const fmk_object_row row = {state, (uint32_t)strlen(name), (uint32_t)strlen(data)};
    fmk_dump_write_object(&builder->writer, &row, name, data);
}

void dump_text(dump_builder *builder, fmk_object_kind kind, uint8_t device, const char *key,
               const char *value)
{
    const fmk_object_state state = {
        .kind = (uint8_t)kind, .device = device, .handle = ++builder->serial};
    dump_object(builder, state, key, value);
}

void dump_fault(dump_builder *builder, uint64_t address, fmk_access access)
{
    const fmk_finding_row row = {
        .kind = FMK_FINDING_ADDRESS, .detail = access, .value = address, .extra = 1};
    fmk_dump_write_finding_text(&builder->writer, row, NULL);
}
