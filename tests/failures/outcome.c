/* Configures the scenarios' recorder, and judges what it leaves. */
#include "tests/failures/outcome.h"

#include "tests/core/plain_device.h"
#include "tests/support/files.h"

typedef struct review {
    const char *folder;
    uint32_t blaming_dumps;
} review;

fmk_config outcome_config(const char *folder)
{
    fmk_config config = plain_quiet_config(folder);
    config.save_shaders = folder;
    config.keep_dumps = 5;
    config.stall_ms = 1;
    config.watchdog = FMK_WATCHDOG_POLL;
    return config;
}

void outcome_await_stall(void)
{
    fmk_poll();
    fmk_os_pause();
    fmk_poll();
}

static void check_dump(void *user, const fmk_os_folder_entry *file)
{
    review *self = user;
    fmk_report *report;
    assert_int_equal(fmk_report_open(test_path_in(self->folder, file->name).text, &report), FMK_OK);
    const fmk_verdict *verdict = fmk_report_verdict(report);
    assert_int_equal(verdict->incident->damaged_sections, 0);
    bool blames = false;
    for (uint32_t i = 0; i < FMK_LENGTH(verdict->commands); i++) {
        const fmk_command *command = &verdict->commands.items[i];
        if (strcmp(test_scope_path(verdict, command).text, GUILTY_SCOPE) == 0) {
            blames |= command->state == FMK_STATE_SUSPECT;
            if (command->state == FMK_STATE_FINISHED || command->state == FMK_STATE_QUEUED) {
                fail_msg("the culprit is cleared:\n%s", fmk_report_text(report, FMK_REPORT_ALL));
            }
        }
    }
    if (verdict->cause == FMK_CAUSE_BLOCKED) {
        fail_msg("no queue was blocked:\n%s", fmk_report_text(report, FMK_REPORT_ALL));
    }
    self->blaming_dumps += blames;
    fmk_report_close(report);
}

void outcome_check(const char *folder, bool is_whole)
{
    review self = {.folder = folder};
    fmk_os_each_file(folder, FMK_DUMP_SUFFIX, check_dump, &self);
    if (is_whole) {
        assert_int_equal(self.blaming_dumps, 1);
        assert_int_equal(test_count_files(folder, FMK_DUMP_SUFFIX), 1);
        assert_int_equal(test_count_files(folder, ".box"), 0);
    }
    test_remove_files(folder);
}

void outcome_try_all(const failing_scenario *scenario, failing_kind end)
{
    static const char *const names[] = {"allocations", "file operations", "driver calls"};
    for (uint32_t kind = 0; kind < end && kind < FMK_COUNT(names); kind++) {
        print_message("%u %s\n", failing_try_each((failing_kind)kind, scenario), names[kind]);
    }
}
