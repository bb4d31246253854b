/* Finds the rules that fit each line, in one pass over its bytes. */
#include "tools/logs/reader.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    KEY_BYTES = 4,
    SLOT_BITS = 14,
    MAX_RULES = UINT8_MAX,
};

/* Rules are numbered from 1, and those whose first bytes share a slot are chained. */
typedef struct scanner {
    log_reader reader;
    uint8_t first_in_slot[1 << SLOT_BITS];
    uint8_t next_in_slot[MAX_RULES + 1];
    const log_rule *rules[MAX_RULES + 1];
} scanner;

static void read_boot(log_reader *reader, const log_match *match)
{
    log_restart(reader);
    snprintf(reader->setting.os.text, sizeof reader->setting.os.text, "Linux %.*s",
             match->texts[0].length, match->texts[0].text);
}

static const log_rule kernel_rules[] = {{"Linux version %s (", read_boot}, {0}};

static uint32_t slot_of(const char *text)
{
    uint32_t key;
    memcpy(&key, text, KEY_BYTES);
    return key * UINT32_C(0x9e3779b1) >> (32 - SLOT_BITS);
}

static void index_rules(scanner *self)
{
    static const log_rule *const grammars[] = {
        kernel_rules,    log_adreno_rules, log_amdgpu_rules, log_dxgi_rules,
        log_intel_rules, log_mali_rules,   log_nvidia_rules, log_unreal_rules,
    };
    uint8_t count = 0;
    for (size_t i = 0; i < FMK_COUNT(grammars); i++) {
        for (const log_rule *rule = grammars[i]; rule->pattern && count < MAX_RULES; rule++) {
            uint8_t *link = &self->first_in_slot[slot_of(rule->pattern)];
            while (*link) {
                link = &self->next_in_slot[*link];
            }
            *link = ++count;
            self->rules[count] = rule;
        }
    }
}

/* The first rule that fits wins, so a grammar lists its longer patterns first. */
static void try_rules(scanner *self, const log_line *line, const char *at, uint8_t number)
{
    if (at > line->text && isalnum((unsigned char)at[-1])) {
        return;
    }
    for (; number; number = self->next_in_slot[number]) {
        log_match match;
        if (log_match_at(line, at, self->rules[number]->pattern, &match)) {
            self->rules[number]->read(&self->reader, &match);
            return;
        }
    }
}

static void scan_line(void *user, const log_line *line)
{
    scanner *self = user;
    log_deltas_advance(&self->reader.deltas, line);
    const char *const text = line->text;
    const size_t length = line->length;
    for (size_t i = 0; i + KEY_BYTES <= length; i++) {
        const uint8_t number = self->first_in_slot[slot_of(text + i)];
        if (FMK_UNLIKELY(number)) {
            try_rules(self, line, text + i, number);
        }
    }
    if (!line->cut) {
        self->reader.last_whole_line = line->number;
    }
}

fmk_result log_read(FILE *file, const void *head, size_t head_bytes, log_incident_fn *visit,
                    void *user, fmk_line *problem)
{
    fmk_result result = FMK_ERROR_MEMORY;
    scanner *self = calloc(1, sizeof *self);
    if (self) {
        self->reader.visit = visit;
        self->reader.user = user;
        index_rules(self);
        result = log_each_line(file, head, head_bytes, scan_line, self, problem);
        log_finish(&self->reader);
        result = self->reader.out_of_memory ? FMK_ERROR_MEMORY : result;
        free(self);
    }
    if (result == FMK_ERROR_MEMORY) {
        snprintf(problem->text, sizeof problem->text, "out of memory");
    }
    return result;
}
