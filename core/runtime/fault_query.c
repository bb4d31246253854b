/* Asks the driver about a loss once its dump is safe, and appends the answer. A driver can block
 * here for good, so another thread asks, and the application's goes on. */
#include "core/runtime/runtime.h"

#include <stdlib.h>

#include "core/os/modules.h"

/* How long the application's thread waits for a driver that is asked about the fault. */
enum {
    QUERY_TIMEOUT_MS = 3000
};

typedef struct fmk_fault_query {
    fmk_device *device;
    fmk_dump_writer findings;
    fmk_os_identity identity;
    fmk_os_event *answered;
    fmk_os_thread *thread;
    /* Set by the first to come of the answer and fmk_device_finish_later. The second finishes. */
    _Atomic bool one_has_come;
    void (*finish)(void *user);
} fmk_fault_query;

static void free_query(fmk_fault_query *query)
{
    if (query->thread) {
        fmk_os_thread_join(query->thread);
    }
    if (query->answered) {
        fmk_os_event_destroy(query->answered);
    }
    fmk_buffer_free(&query->findings.file);
    free(query);
}

static void finish_device(fmk_fault_query *query)
{
    void (*finish)(void *user) = query->finish;
    void *user = query->device->user;
    free_query(query);
    finish(user);
}

static void run_query(void *user)
{
    fmk_fault_query *query = user;
    query->device->backend->query_fault(query->device, &query->findings);
    fmk_os_event_raise(query->answered);
    if (atomic_exchange(&query->one_has_come, true)) {
        fmk_os_thread_detach(query->thread);
        query->thread = NULL;
        finish_device(query);
    }
}

void fmk_device_finish_later(fmk_device *device, void (*finish)(void *user))
{
    /* The query returns into our code, and a loader unloads a layer with its instance. */
    fmk_os_stay_loaded();
    fmk_runtime *runtime = fmk_runtime_of(device);
    fmk_os_lock(&runtime->lock);
    fmk_fault_query *query = runtime->slots[device->index].stuck_query;
    runtime->slots[device->index].stuck_query = NULL;
    fmk_os_unlock(&runtime->lock);
    query->finish = finish;
    if (atomic_exchange(&query->one_has_come, true)) {
        finish_device(query);
    }
}

bool fmk_query_reap(fmk_device_slot *slot)
{
    if (slot->stuck_query && fmk_os_event_wait(slot->stuck_query->answered, QUERY_TIMEOUT_MS)) {
        free_query(slot->stuck_query);
        slot->stuck_query = NULL;
    }
    return !slot->stuck_query;
}

void fmk_query_append(fmk_announcement *dump, fmk_dump_writer *findings)
{
    if (fmk_dump_finish(findings) && findings->file.size) {
        if (dump->path.text[0]) {
            fmk_os_append_file(dump->path.text, findings->file.bytes, findings->file.size);
        }
        fmk_buffer_append(&dump->bytes, findings->file.bytes, findings->file.size);
    }
}

static void append_failure(fmk_announcement *dump, const char *why)
{
    fmk_dump_writer failure = {0};
    fmk_dump_write_finding_text(&failure, (fmk_finding_row){.kind = FMK_FINDING_QUERY_FAILED}, why);
    fmk_query_append(dump, &failure);
    fmk_buffer_free(&failure.file);
}

void fmk_query_ask(fmk_device *device, fmk_announcement *dump)
{
    fmk_fault_query *query = calloc(1, sizeof *query);
    if (!query) {
        return;
    }
    query->device = device;
    fmk_os_identify(&query->identity);
    query->findings.hidden = &query->identity;
    query->answered = fmk_os_event_create();
    query->thread =
        query->answered ? fmk_os_thread_start("faultmark query", run_query, query) : NULL;
    if (!query->thread) {
        append_failure(dump, "no thread could be started for it");
    } else if (fmk_os_event_wait(query->answered, QUERY_TIMEOUT_MS)) {
        fmk_query_append(dump, &query->findings);
    } else {
        append_failure(dump, "the driver did not answer in time");
        fmk_runtime_of(device)->slots[device->index].stuck_query = query;
        return;
    }
    free_query(query);
}
