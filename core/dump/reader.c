/* Reads a dump into an incident, one section at a time. */
#include "core/dump/reader.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/base/hash.h"
#include "core/dump/packing.h"

typedef struct cursor {
    const uint8_t *at;
    size_t left;
} cursor;

typedef struct reader {
    fmk_incident *incident;
    uint64_t record_words;
    uint32_t facts;
    bool has_run;
    const char *excess; /* what there is too much of, or null */
    uint32_t limit;     /* of that */
} reader;

static bool fits(reader *self, uint64_t count, uint32_t limit, const char *what)
{
    if (count > limit) {
        self->excess = what;
        self->limit = limit;
    }
    return count <= limit;
}

/* Null if there are not that many bytes. */
static const uint8_t *skip(cursor *from, size_t size)
{
    if (size > from->left) {
        return NULL;
    }
    const uint8_t *start = from->at;
    from->at += size;
    from->left -= size;
    return start;
}

static bool take(cursor *from, void *to, size_t size)
{
    const uint8_t *start = skip(from, size);
    if (start) {
        memcpy(to, start, size);
    }
    return start != NULL;
}

static bool take_text(reader *self, cursor *from, size_t length, const char **text)
{
    const uint8_t *start = skip(from, length);
    if (start) {
        *text = fmk_arena_text(&self->incident->arena, start, length);
    }
    return start != NULL;
}

static bool read_device(reader *self, cursor *from)
{
    fmk_device_state device;
    if (!take(from, &device, sizeof device) || device.index >= FMK_MAX_DEVICES ||
        fmk_incident_device(self->incident, device.index)) {
        return false;
    }
    FMK_PUSH(self->incident->devices, &device);
    return true;
}

static bool read_queue(reader *self, cursor *from)
{
    fmk_incident_queue queue = {0};
    if (!take(from, &queue.state, sizeof queue.state) || from->left % sizeof(fmk_entry) ||
        !fits(self, FMK_LENGTH(self->incident->queues) + 1, FMK_DUMP_MAX_QUEUES, "queues")) {
        return false;
    }
    fmk_entry *entries = fmk_arena_alloc(&self->incident->arena, from->left);
    if (entries) {
        queue.entries = entries;
        queue.entry_count = (uint32_t)(from->left / sizeof *entries);
        take(from, entries, from->left);
        FMK_PUSH(self->incident->queues, &queue);
    }
    return true;
}

static bool read_recording(reader *self, cursor *from)
{
    fmk_incident_recording recording;
    if (!take(from, &recording.row, sizeof recording.row)) {
        return false;
    }
    const uint32_t count = recording.row.word_count;
    const uint8_t *packed = skip(from, recording.row.packed_bytes);
    if (!packed || count / (FMK_RECORD_MAX_WORDS + 1) > recording.row.packed_bytes) {
        return false;
    }
    self->record_words += count;
    if (!fits(self, self->record_words, FMK_DUMP_MAX_RECORD_WORDS, "words of breadcrumbs")) {
        return false;
    }
    uint32_t *words = fmk_arena_alloc(&self->incident->arena, count * sizeof *words);
    if (!words) {
        return false;
    }
    const fmk_unpacked found = fmk_unpack_records(packed, recording.row.packed_bytes, words, count);
    if (!found.is_whole) {
        return false;
    }
    recording.words = words;
    recording.flat_record_count = found.types >> FMK_RECORD_CALL & 1 ? 0 : found.record_count;
    FMK_PUSH(self->incident->recordings, &recording);
    return true;
}

static bool read_object(reader *self, cursor *from)
{
    fmk_object_row row;
    fmk_incident_object object;
    if (!take(from, &row, sizeof row) || !take_text(self, from, row.name_bytes, &object.name) ||
        !take_text(self, from, row.data_bytes, &object.data)) {
        return false;
    }
    self->facts += row.state.kind == FMK_OBJECT_FACT;
    if (!fits(self, FMK_LENGTH(self->incident->objects) + 1, FMK_DUMP_MAX_OBJECTS, "objects") ||
        !fits(self, self->facts, FMK_DUMP_MAX_FACTS, "facts") ||
        !fits(self, FMK_MAX(row.name_bytes, row.data_bytes), FMK_DUMP_MAX_TEXT_BYTES,
              "bytes in an object's name or data")) {
        return false;
    }
    object.state = row.state;
    object.data_bytes = row.data_bytes;
    FMK_PUSH(self->incident->objects, &object);
    return true;
}

static bool read_finding(reader *self, cursor *from)
{
    fmk_finding finding;
    if (!take(from, &finding.row, sizeof finding.row) ||
        !take_text(self, from, finding.row.text_bytes, &finding.text) ||
        !fits(self, FMK_LENGTH(self->incident->findings) + 1, FMK_DUMP_MAX_FINDINGS, "findings")) {
        return false;
    }
    FMK_PUSH(self->incident->findings, &finding);
    return true;
}

static bool read_ranges(reader *self, cursor *from)
{
    fmk_range range = {0};
    while (from->left) {
        const fmk_range previous = range;
        const size_t size = fmk_unpack_range(&previous, from->at, from->left, &range);
        if (!size || !fits(self, FMK_LENGTH(self->incident->ranges) + 1, FMK_DUMP_MAX_RANGES,
                           "address ranges")) {
            return false;
        }
        skip(from, size);
        FMK_PUSH(self->incident->ranges, &range);
    }
    return true;
}

static bool read_rows(reader *self, cursor *from, bool (*read_row)(reader *, cursor *))
{
    while (from->left) {
        if (!read_row(self, from)) {
            return false;
        }
    }
    return true;
}

static bool read_section(reader *self, uint32_t tag, cursor payload)
{
    switch (tag) {
    case FMK_SECTION_RUN:
        self->has_run = take(&payload, &self->incident->run, sizeof self->incident->run);
        return self->has_run;
    case FMK_SECTION_DEVICE:
        return read_device(self, &payload);
    case FMK_SECTION_QUEUE:
        return read_queue(self, &payload);
    case FMK_SECTION_RECORDINGS:
        return read_rows(self, &payload, read_recording);
    case FMK_SECTION_OBJECTS:
        return read_rows(self, &payload, read_object);
    case FMK_SECTION_FINDINGS:
        return read_rows(self, &payload, read_finding);
    case FMK_SECTION_RANGES:
        return read_ranges(self, &payload);
    default:
        self->incident->unknown_sections++;
        return true;
    }
}

static bool at_section(cursor from, fmk_section_header *header)
{
    return take(&from, header, sizeof *header) && header->magic == (uint32_t)FMK_SECTION_MAGIC &&
           header->header_check ==
               (uint32_t)fmk_hash(header, offsetof(fmk_section_header, header_check), 0);
}

/* Returns how many sections were whole. */
static uint32_t read_sections(reader *self, cursor file)
{
    uint32_t whole = 0;
    bool searching = false;
    while (file.left && !self->excess) {
        fmk_section_header header;
        if (!at_section(file, &header)) {
            self->incident->damaged_sections += !searching;
            searching = true;
            skip(&file, 1);
            continue;
        }
        searching = false;
        skip(&file, sizeof header);
        const size_t size = FMK_MIN((size_t)header.size_bytes, file.left);
        const cursor payload = {skip(&file, size), size};
        if (fmk_hash(payload.at, size, 0) == header.checksum &&
            read_section(self, header.tag, payload)) {
            whole++;
        } else {
            self->incident->damaged_sections++;
        }
    }
    return whole;
}

static fmk_result fail(fmk_line *problem, fmk_result result, const char *cause)
{
    snprintf(problem->text, sizeof problem->text, "%s", cause);
    return result;
}

bool fmk_dump_has_magic(const void *bytes, size_t size)
{
    const size_t before_line_ends = strcspn(FMK_DUMP_MAGIC, "\r");
    return size >= before_line_ends && memcmp(bytes, FMK_DUMP_MAGIC, before_line_ends) == 0;
}

fmk_result fmk_dump_read(const void *bytes, size_t size, fmk_incident *incident, fmk_line *problem)
{
    *incident = (fmk_incident){0};
    if (!fmk_dump_has_magic(bytes, size)) {
        return fail(problem, FMK_ERROR_FORMAT, "not a Faultmark dump");
    }
    const size_t magic_bytes = sizeof FMK_DUMP_MAGIC - 1;
    if (size < magic_bytes || memcmp(bytes, FMK_DUMP_MAGIC, magic_bytes) != 0) {
        return fail(problem, FMK_ERROR_FORMAT,
                    "a dump that was cut short, or copied as text instead of as binary");
    }
    cursor file = {bytes, size};
    fmk_dump_header header = {.version = FMK_DUMP_VERSION};
    if (take(&file, &header, sizeof header) && header.version != FMK_DUMP_VERSION) {
        snprintf(problem->text, sizeof problem->text,
                 "a dump of format %u, but this Faultmark reads format %d", header.version,
                 FMK_DUMP_VERSION);
        return FMK_ERROR_FORMAT;
    }

    reader self = {.incident = incident};
    const uint32_t whole = read_sections(&self, file);
    if (self.excess) {
        snprintf(problem->text, sizeof problem->text, "more than a dump may hold: over %u %s",
                 self.limit, self.excess);
        return FMK_ERROR_FORMAT;
    }
    if (!fmk_incident_index(incident)) {
        return fail(problem, FMK_ERROR_MEMORY, "too large for the memory that is free");
    }
    if (whole == 0) {
        return fail(problem, FMK_ERROR_FORMAT, "a dump with no whole section left");
    }
    if (header.section_count > whole) {
        incident->damaged_sections =
            FMK_MAX(incident->damaged_sections, header.section_count - whole);
    }
    if (!self.has_run) {
        incident->run.trigger = FMK_TRIGGER_UNKNOWN;
    }
    return FMK_OK;
}

fmk_result fmk_dump_read_file(const char *path, fmk_incident *incident, fmk_line *problem)
{
    void *bytes = NULL;
    size_t size = 0;
    const fmk_os_error error = fmk_os_read_file(path, FMK_DUMP_MAX_BYTES, &bytes, &size);
    if (error) {
        *incident = (fmk_incident){0};
        *problem = fmk_os_error_text(error);
        return FMK_ERROR_FILE;
    }
    const fmk_result result = fmk_dump_read(bytes, size, incident, problem);
    free(bytes);
    return result;
}
