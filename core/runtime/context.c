/* Keeps the last errors of debug layers, and the id that tells one installation from another. */
#include "core/runtime/context.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/base/hash.h"

enum {
    KEPT_ERRORS = 4,
    ERROR_MAX_BYTES = 2048,
    INSTALL_ID_DIGITS = 16,
};

/* It has a lock of its own, since the watchdog holds the runtime's while it calls the driver. */
typedef struct error_log {
    fmk_os_mutex lock;
    fmk_objects *objects;
    uint64_t count;
    uint64_t hashes[KEPT_ERRORS];
} error_log;

static error_log errors;

static fmk_object_key error_key(uint64_t number)
{
    return (fmk_object_key){number, FMK_OBJECT_LAYER_ERROR, FMK_NO_DEVICE};
}

/* An error that recurs each frame must not push out the others. */
static bool is_kept(uint64_t hash)
{
    for (size_t i = 0; i < KEPT_ERRORS; i++) {
        if (errors.hashes[i] == hash) {
            return true;
        }
    }
    return false;
}

void fmk_keep_layer_error(const char *text)
{
    const size_t length = text ? fmk_fit_text(text, strlen(text), ERROR_MAX_BYTES) : 0;
    const uint64_t hash = length ? fmk_hash(text, length, 0) : 0;
    fmk_os_lock(&errors.lock);
    if (errors.objects && length && !is_kept(hash)) {
        const fmk_object_details details = {.data = text, .data_bytes = length};
        fmk_object_create(errors.objects, error_key(errors.count), &details);
        fmk_object_destroy(errors.objects, error_key(errors.count - KEPT_ERRORS));
        errors.hashes[errors.count++ % KEPT_ERRORS] = hash;
    }
    fmk_os_unlock(&errors.lock);
}

void fmk_send_layer_errors_to(fmk_objects *objects)
{
    fmk_os_lock(&errors.lock);
    errors.objects = objects;
    memset(errors.hashes, 0, sizeof errors.hashes);
    fmk_os_unlock(&errors.lock);
}

void fmk_forget_layer_errors_in_child(void)
{
    errors = (error_log){0};
}

void fmk_device_set_pci_ids(fmk_device *device, uint32_t vendor_id, uint32_t device_id)
{
    fmk_line text;
    snprintf(text.text, sizeof text.text, "0x%04" PRIx32, vendor_id);
    fmk_device_set_fact(device, FMK_FACT_VENDOR_ID, text.text);
    snprintf(text.text, sizeof text.text, "0x%04" PRIx32, device_id);
    fmk_device_set_fact(device, FMK_FACT_DEVICE_ID, text.text);
}

/* ---- The install id ---- */

/* Nothing but an id may get from this file into a dump. */
static bool read_install_id(const char *path, fmk_line *id)
{
    void *bytes = NULL;
    size_t size = 0;
    const bool found = !fmk_os_read_file(path, FMK_LINE_BYTES, &bytes, &size) &&
                       strspn(bytes, "0123456789abcdef") == INSTALL_ID_DIGITS;
    if (found) {
        memcpy(id->text, bytes, INSTALL_ID_DIGITS);
    }
    free(bytes);
    return found;
}

/* An id that cannot be kept would count each run as a machine, so then there is none. */
static bool find_install_id(fmk_line *id)
{
    fmk_path folder;
    fmk_path path;
    if (fmk_os_state_folder(&folder) || fmk_os_join_path(folder.text, "install.id", &path)) {
        return false;
    }
    if (read_install_id(path.text, id)) {
        return true;
    }
    fmk_line fresh;
    snprintf(fresh.text, sizeof fresh.text, "%016" PRIx64 "\n", fmk_os_random());
    if (!fmk_os_make_folder(folder.text)) {
        fmk_os_write_file(path.text, fresh.text, strlen(fresh.text));
    }
    return read_install_id(path.text, id);
}

void fmk_write_install_id(fmk_dump_writer *writer)
{
    fmk_line id = {{0}};
    if (find_install_id(&id)) {
        fmk_dump_write_text(writer, FMK_OBJECT_FACT, FMK_FACT_INSTALL, id.text);
    }
}
