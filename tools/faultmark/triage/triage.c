/* The memory and the names that the steps of a triage share. */
#include "tools/faultmark/triage/triage.h"

#include "tools/faultmark/cli.h"
#include "tools/faultmark/triage/example.h"

void *triage_allocate(triage *all, size_t size)
{
    void *memory = fmk_arena_alloc(&all->arena, size);
    if (all->arena.failed) {
        cli_out_of_memory();
    }
    return memory;
}

void triage_skip_path(triage *all, const char *path, const char *reason)
{
    const triage_skip skip = {fmk_arena_text(&all->arena, path, strlen(path)),
                              fmk_arena_text(&all->arena, reason, strlen(reason))};
    FMK_PUSH(all->skipped, &skip);
}

triage_value *triage_value_of(triage *all, triage_facet facet, const char *text)
{
    text = text ? text : "";
    const unsigned length = (unsigned)strlen(text);
    triage_value *value = NULL;
    HASH_FIND(hh, all->values[facet], text, length, value);
    if (!value) {
        value = triage_allocate(all, sizeof *value);
        value->text = memcpy(triage_allocate(all, length + 1), text, length);
        HASH_ADD_KEYPTR(hh, all->values[facet], value->text, length, value);
        if (!FMK_MAP_HOLDS(value)) {
            cli_out_of_memory();
        }
    }
    return value;
}

void triage_free(triage *all)
{
    for (triage_bucket *bucket = all->buckets; bucket; bucket = bucket->hh.next) {
        triage_example_free(&bucket->example);
        for (int facet = 0; facet < TRIAGE_FACET_COUNT; facet++) {
            HASH_CLEAR(hh, bucket->splits[facet]);
        }
    }
    HASH_CLEAR(hh, all->buckets);
    for (int facet = 0; facet < TRIAGE_FACET_COUNT; facet++) {
        HASH_CLEAR(hh, all->values[facet]);
    }
    fmk_buffer_free(&all->files.buffer);
    fmk_buffer_free(&all->skipped.buffer);
    fmk_buffer_free(&all->reports.buffer);
    fmk_arena_free(&all->arena);
}

const char *triage_facet_name(triage_facet facet)
{
    static const char *const names[TRIAGE_FACET_COUNT] = {
        [TRIAGE_BUILD] = "build",   [TRIAGE_VENDOR] = "vendor", [TRIAGE_GPU] = "gpu",
        [TRIAGE_DRIVER] = "driver", [TRIAGE_API] = "api",       [TRIAGE_OS] = "os",
    };
    return names[facet];
}

const char *triage_change_name(triage_change change)
{
    static const char *const names[TRIAGE_CHANGE_COUNT] = {
        [TRIAGE_NOT_COMPARED] = "not_compared",
        [TRIAGE_IN_NEITHER] = "in_neither",
        [TRIAGE_NEW] = "new",
        [TRIAGE_GONE] = "gone",
        [TRIAGE_STILL_THERE] = "still_there",
        [TRIAGE_TOO_LITTLE_DATA] = "too_little_data",
    };
    return names[change];
}
