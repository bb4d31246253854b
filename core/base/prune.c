/* Removes the oldest of our files from a folder. */
#include "core/base/prune.h"

#include <stdlib.h>

#include "core/base/buffer.h"
#include "core/os/os.h"

typedef struct listing {
    const fmk_prune_rule *rule;
    uint64_t now_unix_ms;
    FMK_ARRAY(fmk_os_folder_entry) files;
    fmk_arena names;
    uint64_t total_bytes;
} listing;

/* What has been kept so far, from the newest file on. */
typedef struct allowance {
    const fmk_prune_rule *rule;
    uint64_t count;
    uint64_t bytes;
} allowance;

bool fmk_opens_with(const char *text, const char *pattern)
{
    for (; *pattern; text++, pattern++) {
        const bool is_digit = (*text >= '0' && *text <= '9') || (*text >= 'a' && *text <= 'f');
        if (*pattern == 'x' ? !is_digit : *text != *pattern) {
            return false;
        }
    }
    return true;
}

bool fmk_name_fits(const void *user, const char *name, size_t length)
{
    return length == strlen(user) && fmk_opens_with(name, user);
}

static void list_file(void *user, const fmk_os_folder_entry *entry)
{
    listing *self = user;
    const fmk_prune_rule *rule = self->rule;
    const size_t length = strlen(entry->name);
    const bool is_young =
        rule->min_age_ms && entry->modified_unix_ms + rule->min_age_ms > self->now_unix_ms;
    if (!is_young && rule->is_ours(rule->user, entry->name, length - strlen(rule->suffix))) {
        fmk_os_folder_entry copy = *entry;
        copy.name = fmk_arena_text(&self->names, entry->name, length);
        FMK_PUSH(self->files, &copy);
        self->total_bytes += entry->size_bytes;
    }
}

/* File times are coarse. Within one tick, a longer or later name has a higher number. */
static int compare_newest_first(const void *left, const void *right)
{
    const fmk_os_folder_entry *a = left;
    const fmk_os_folder_entry *b = right;
    if (a->modified_unix_ms != b->modified_unix_ms) {
        return a->modified_unix_ms > b->modified_unix_ms ? -1 : 1;
    }
    const int longer = (int)strlen(b->name) - (int)strlen(a->name);
    return longer ? longer : strcmp(b->name, a->name);
}

static bool has_room_for(allowance *kept, const fmk_os_folder_entry *file)
{
    kept->count++;
    kept->bytes += file->size_bytes;
    return kept->count <= kept->rule->max_count &&
           (kept->count == 1 || kept->bytes <= kept->rule->max_bytes);
}

static void keep_or_remove(allowance *kept, const char *path, const fmk_os_folder_entry *file)
{
    fmk_os_file claimed;
    uint64_t size_bytes;
    if (!kept->rule->have_holders) {
        if (!has_room_for(kept, file)) {
            fmk_os_remove_file(path);
        }
    } else if (fmk_os_file_claim(path, &claimed, &size_bytes) == 0) {
        if (!has_room_for(kept, file)) {
            fmk_os_file_discard(&claimed, path);
        }
        fmk_os_file_close(&claimed);
    }
}

void fmk_prune(const char *folder, const fmk_prune_rule *rule)
{
    listing self = {.rule = rule, .now_unix_ms = fmk_os_unix_ms()};
    fmk_os_each_file(folder, rule->suffix, list_file, &self);
    const uint32_t count = FMK_LENGTH(self.files);
    const bool is_whole = !self.files.buffer.failed && !self.names.failed;
    /* Within bounds nothing is claimed, since that would hide a box from its own recovery. */
    if (count && is_whole && (count > rule->max_count || self.total_bytes > rule->max_bytes)) {
        qsort(self.files.items, count, sizeof *self.files.items, compare_newest_first);
        allowance kept = {.rule = rule};
        for (uint32_t i = 0; i < count; i++) {
            fmk_path path;
            if (fmk_os_join_path(folder, self.files.items[i].name, &path) == 0) {
                keep_or_remove(&kept, path.text, &self.files.items[i]);
            }
        }
    }
    fmk_buffer_free(&self.files.buffer);
    fmk_arena_free(&self.names);
}
