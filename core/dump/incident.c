/* Look-ups in an incident. */
#include "core/dump/incident.h"

#include <stdlib.h>

static int order_recordings(const void *a, const void *b)
{
    const fmk_incident_recording *left = a;
    const fmk_incident_recording *right = b;
    return FMK_COMPARE(left->row.id, right->row.id);
}

static int order_states(const fmk_object_state *a, const fmk_object_state *b)
{
    if (a->kind != b->kind) {
        return FMK_COMPARE(a->kind, b->kind);
    }
    if (a->device != b->device) {
        return FMK_COMPARE(a->device, b->device);
    }
    if (a->handle != b->handle) {
        return FMK_COMPARE(a->handle, b->handle);
    }
    return FMK_COMPARE(a->created_ns, b->created_ns);
}

static int order_objects(const void *a, const void *b)
{
    const fmk_incident_object *left = a;
    const fmk_incident_object *right = b;
    return order_states(&left->state, &right->state);
}

/* How many objects sort before `key` or with it. */
static uint32_t count_up_to(const fmk_incident *incident, const fmk_object_state *key)
{
    uint32_t low = 0;
    uint32_t high = FMK_LENGTH(incident->objects);
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        if (order_states(&incident->objects.items[middle].state, key) <= 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static uint32_t count_up_to_kind(const fmk_incident *incident, uint32_t kind)
{
    const fmk_object_state last = {
        .kind = (uint8_t)kind, .device = UINT8_MAX, .handle = UINT64_MAX, .created_ns = UINT64_MAX};
    return count_up_to(incident, &last);
}

bool fmk_incident_index(fmk_incident *incident)
{
    if (incident->recordings.items) {
        qsort(incident->recordings.items, FMK_LENGTH(incident->recordings),
              sizeof *incident->recordings.items, order_recordings);
    }
    if (incident->objects.items) {
        qsort(incident->objects.items, FMK_LENGTH(incident->objects),
              sizeof *incident->objects.items, order_objects);
    }
    return !incident->arena.failed && !incident->devices.buffer.failed &&
           !incident->queues.buffer.failed && !incident->recordings.buffer.failed &&
           !incident->objects.buffer.failed && !incident->findings.buffer.failed &&
           !incident->ranges.buffer.failed;
}

void fmk_incident_free(fmk_incident *incident)
{
    fmk_buffer_free(&incident->devices.buffer);
    fmk_buffer_free(&incident->queues.buffer);
    fmk_buffer_free(&incident->recordings.buffer);
    fmk_buffer_free(&incident->objects.buffer);
    fmk_buffer_free(&incident->findings.buffer);
    fmk_buffer_free(&incident->ranges.buffer);
    fmk_arena_free(&incident->arena);
}

const fmk_device_state *fmk_incident_device(const fmk_incident *incident, uint32_t index)
{
    for (uint32_t i = 0; i < FMK_LENGTH(incident->devices); i++) {
        if (incident->devices.items[i].index == index) {
            return &incident->devices.items[i];
        }
    }
    return NULL;
}

const fmk_incident_recording *fmk_incident_recording_of(const fmk_incident *incident, uint32_t id)
{
    if (!incident->recordings.items) {
        return NULL;
    }
    const fmk_incident_recording key = {.row.id = id};
    return bsearch(&key, incident->recordings.items, FMK_LENGTH(incident->recordings), sizeof key,
                   order_recordings);
}

const fmk_incident_object *fmk_incident_object_at(const fmk_incident *incident, uint32_t device,
                                                  fmk_object_kind kind, uint64_t handle,
                                                  uint64_t time_ns)
{
    const fmk_object_state key = {
        .kind = (uint8_t)kind, .device = (uint8_t)device, .handle = handle, .created_ns = time_ns};
    const uint32_t count = count_up_to(incident, &key);
    if (count == 0) {
        return NULL;
    }
    const fmk_incident_object *object = &incident->objects.items[count - 1];
    const fmk_object_state *state = &object->state;
    if (state->kind != key.kind || state->device != key.device || state->handle != handle) {
        return NULL;
    }
    return object;
}

const fmk_incident_object *fmk_incident_objects_of(const fmk_incident *incident,
                                                   fmk_object_kind kind, uint32_t *count)
{
    const uint32_t first = kind ? count_up_to_kind(incident, (uint32_t)kind - 1) : 0;
    *count = count_up_to_kind(incident, kind) - first;
    return *count ? &incident->objects.items[first] : NULL;
}

const char *fmk_incident_fact(const fmk_incident *incident, uint32_t device, const char *key)
{
    uint32_t count;
    const fmk_incident_object *facts = fmk_incident_objects_of(incident, FMK_OBJECT_FACT, &count);
    for (uint32_t i = 0; i < count; i++) {
        if (facts[i].state.device == device && strcmp(facts[i].name, key) == 0) {
            return facts[i].data;
        }
    }
    return NULL;
}

const fmk_finding *fmk_incident_finding(const fmk_incident *incident, fmk_finding_kind kind)
{
    for (uint32_t i = 0; i < FMK_LENGTH(incident->findings); i++) {
        if (incident->findings.items[i].row.kind == kind) {
            return &incident->findings.items[i];
        }
    }
    return NULL;
}
