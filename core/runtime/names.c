/* Interned names. They belong to the process, so that a static initializer can make one, and each
 * run's box gets a copy. */
#include "core/runtime/runtime.h"

#include <stdlib.h>

#include "core/base/map.h"

enum {
    MAX_NAMES = 65535
};

typedef struct interned {
    UT_hash_handle hh;
    uint32_t id;
    char text[];
} interned;

static interned *names;
static const char *_Atomic texts[MAX_NAMES + 1]; /* by id, for readers without the lock */

static void copy_name(fmk_runtime *runtime, const interned *name)
{
    const fmk_object_key key = {name->id, FMK_OBJECT_NAME, FMK_NO_DEVICE};
    fmk_object_set_name(&runtime->recorder.objects, key, name->text);
}

fmk_name fmk_names_intern(fmk_runtime *runtime, const char *text, size_t length)
{
    length = fmk_fit_text(text, length, FMK_NAME_MAX_BYTES);
    interned *name;
    HASH_FIND(hh, names, text, (unsigned)length, name);
    if (name) {
        return (fmk_name){name->id};
    }

    name = HASH_COUNT(names) < MAX_NAMES ? calloc(1, sizeof *name + length + 1) : NULL;
    if (name) {
        name->id = HASH_COUNT(names) + 1;
        memcpy(name->text, text, length);
        HASH_ADD_KEYPTR(hh, names, name->text, (unsigned)length, name);
    }
    if (!name || !FMK_MAP_HOLDS(name)) {
        free(name);
        return (fmk_name){0};
    }
    atomic_store_explicit(&texts[name->id], name->text, memory_order_release);
    if (runtime) {
        copy_name(runtime, name);
    }
    return (fmk_name){name->id};
}

/* Empty for an id that we never gave. It takes no lock. */
static const char *text_of(fmk_name name)
{
    const char *text =
        name.id <= MAX_NAMES ? atomic_load_explicit(&texts[name.id], memory_order_acquire) : NULL;
    return text ? text : "";
}

void fmk_names_copy_to(fmk_runtime *runtime)
{
    for (const interned *name = names; name; name = name->hh.next) {
        copy_name(runtime, name);
    }
}

const char *fmk_label_text(const uint32_t *record, size_t *length)
{
    const uint32_t detail = fmk_record_detail(record[0]);
    const bool is_interned = fmk_record_words(record[0]) == 0;
    const char *text = is_interned ? text_of((fmk_name){detail}) : (const char *)(record + 1);
    *length = is_interned ? strlen(text) : detail;
    return text;
}
