/* Builds a synthetic dump of one device, in the order that an application would make its work. */
#ifndef FMK_TESTS_SUPPORT_DUMP_BUILDER_H
#define FMK_TESTS_SUPPORT_DUMP_BUILDER_H

#include "core/dump/writer.h"

enum {
    DUMP_STALL_MS = 1500
};

typedef struct dump_builder {
    /* These may be changed until dump_finish, and `queue` until the next dump_queue. */
    fmk_device_state device;
    fmk_queue_state queue;
    uint64_t frame;

    fmk_dump_writer writer; /* for whatever has no call here */
    FMK_ARRAY(uint32_t) words;
    FMK_ARRAY(fmk_entry) entries;
    uint64_t serial;
    uint32_t submission;
} dump_builder;

/* A Vulkan device at light precision, lost or stalled as the trigger says, with a graphics queue.
 */
void dump_start(dump_builder *builder, fmk_trigger trigger);
/* Gives the file, which the caller frees. */
fmk_buffer dump_finish(dump_builder *builder);

/* ---- The list that is being recorded ---- */

void dump_record(dump_builder *builder, fmk_record_type type, uint32_t detail, const void *payload,
                 size_t payload_bytes);
void dump_begin(dump_builder *builder, const char *scope);
void dump_end(dump_builder *builder);
void dump_mark(dump_builder *builder, const char *mark);
void dump_bind_compute(dump_builder *builder, uint64_t pipeline);
void dump_dispatch(dump_builder *builder, uint32_t x, uint32_t y, uint32_t z);
/* A render pass of that many draws. */
void dump_pass(dump_builder *builder, uint32_t draws);
/* A marker between two full barriers: it proves all before it, or holds back all after it. */
void dump_proof(dump_builder *builder, fmk_marker_state state);

/* ---- The queue ---- */

/* Submits the list, with the waits before it and the signals after it, and starts a new list. */
void dump_submit(dump_builder *builder);
void dump_wait(dump_builder *builder, uint64_t semaphore, uint64_t value);
void dump_signal(dump_builder *builder, uint64_t semaphore, uint64_t value);
/* Goes on to another queue. */
void dump_queue(dump_builder *builder, fmk_queue_kind kind);

/* ---- All else ---- */

void dump_object(dump_builder *builder, fmk_object_state state, const char *name, const char *data);
/* `kind` is a fact, an annotation or a note; `device` is zero or FMK_NO_DEVICE. */
void dump_text(dump_builder *builder, fmk_object_kind kind, uint8_t device, const char *key,
               const char *value);
void dump_fault(dump_builder *builder, uint64_t address, fmk_access access);

#endif
