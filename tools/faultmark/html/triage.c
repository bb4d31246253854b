/* The data of a triage's page: its buckets, and a whole report of each one's example. */
#include "tools/faultmark/triage/triage.h"

#include "tools/faultmark/html/html.h"
#include "tools/faultmark/input.h"
#include "tools/faultmark/symbols.h"

/* What keeps the file small enough to attach. */
enum {
    EXAMPLES = 100,
    PLAIN_BUCKETS = 20,
};

typedef struct example_search {
    const triage_bucket *bucket;
    json_t *report;
} example_search;

static void take_example(void *user, fmk_incident *incident, const log_place *place)
{
    example_search *search = user;
    const triage_example *example = &search->bucket->example;
    if (search->report || (place ? place->line : 0) != example->line) {
        return;
    }
    fmk_verdict verdict;
    fmk_line problem;
    /* The file may have changed since it was counted. */
    if (fmk_verdict_reach(incident, &verdict, &problem) == FMK_OK &&
        strcmp(verdict.signature, search->bucket->signature) == 0) {
        symbols_resolve(&verdict, NULL);
        search->report = html_report(&verdict, example->path);
    }
    fmk_verdict_free(&verdict);
}

/* Triage keeps no verdicts, so the file is read again. */
static json_t *example_report(const triage_bucket *bucket)
{
    example_search search = {.bucket = bucket};
    fmk_line problem;
    input_each_incident(bucket->example.path, take_example, &search, &problem);
    return search.report ? search.report : json_null();
}

static json_t *buckets(const triage *all, fmk_page *page)
{
    json_t *array = json_array();
    uint32_t number = 0;
    for (const triage_bucket *from = all->buckets; from; from = from->hh.next) {
        json_t *value = html_make_visible(triage_json_bucket(all, from));
        triage_text_bucket(page, all, from, ++number);
        json_object_set_new(value, "text", html_take_text(page));
        json_array_append_new(array, value);
    }
    return array;
}

static json_t *skipped(const triage *all)
{
    json_t *array = json_array();
    for (uint32_t i = 0; i < FMK_LENGTH(all->skipped); i++) {
        const triage_skip *skip = &all->skipped.items[i];
        json_array_append_new(
            array, json_pack("[oo]", json_from_text(skip->path), json_from_text(skip->reason)));
    }
    return html_make_visible(array);
}

static json_t *overview(const triage *all)
{
    fmk_buffer text = {0};
    fmk_page page = {.options = &(fmk_text_options){.tabular = true}, .text = &text};
    json_t *value = json_object();
    triage_text_heading(&page, all);
    json_object_set_new(value, "heading", html_take_text(&page));
    json_object_set_new(value, "comparison",
                        html_make_visible(triage_json_comparison(&all->comparison)));
    json_object_set_new(value, "buckets", buckets(all, &page));
    json_object_set_new(value, "skipped", skipped(all));
    fmk_buffer_free(&text);
    return value;
}

static void begin_page(const triage *all)
{
    fmk_buffer plain = {0};
    fmk_page page = {.options = &(fmk_text_options){0}, .text = &plain};
    triage_text_heading(&page, all);
    const triage_bucket *bucket = all->buckets;
    for (uint32_t number = 1; bucket && number <= PLAIN_BUCKETS; bucket = bucket->hh.next) {
        triage_text_bucket(&page, all, bucket, number++);
    }
    html_begin("Faultmark triage", &plain);
}

void triage_write_html(const triage *all, bool everything)
{
    json_exit_without_memory();
    begin_page(all);
    html_write_data("triage", overview(all));

    uint32_t number = 1;
    for (const triage_bucket *bucket = all->buckets; bucket && (everything || number <= EXAMPLES);
         bucket = bucket->hh.next) {
        fmk_line id;
        snprintf(id.text, sizeof id.text, "example-%u", number++);
        html_write_data(id.text, example_report(bucket));
    }
}
