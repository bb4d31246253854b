/* Random programs fail on the simulated GPU, and each verdict is held against the truth.
 *
 *     verdict_property_test [FAILURES [FIRST_SEED]]
 *
 * It prints how many suspects each personality gave. */
#include <inttypes.h>
#include <stdlib.h>

#include "tests/sim/generate.h"
#include "tests/vk/harness.h"

static uint64_t failure_count = 3000;
static uint64_t first_seed = 1;

/* These count only trials whose evidence was intact. */
typedef struct tally {
    FMK_ARRAY(uint32_t) suspect_counts;
    uint32_t ranked_first;
    uint32_t only_possible;
} tally;

typedef struct trial {
    harness *run;
    uint64_t seed;
    sim_config config;
    fmk_precision precision;
    sim_failure_kind kind;
    sim_outcome outcome;
    const script_device *device;
    const fmk_verdict *verdict;
    const fmk_command *culprit;
    bool culprit_ran_ahead;
    bool is_focused; /* on the dump of the same seed's light run */
} trial;

/* One queue of a trial, while its commands are checked in order. */
typedef struct lane_check {
    const script_queue *queue;
    bool is_coarse;
    bool was_overtaken;
    bool is_blocked;
    bool saw_unfinished;
} lane_check;

static void fail_trial(const trial *self, const char *what, const script_step *step)
{
    script_print(self->device, stderr);
    fputs(fmk_report_text(self->run->report, FMK_REPORT_ALL), stderr);
    fail_msg("seed %" PRIu64 ", %s, %s, failure %d: action %u#%u %s", self->seed,
             sim_personality_name(self->config.personality),
             self->is_focused  ? "focused"
             : self->precision ? "exact"
                               : "light",
             self->kind, step->id, step->execution, what);
}

/* Each quirk comes up in a share of the seeds, independently of the others. */
static sim_config configure(uint64_t seed)
{
    uint64_t dice = (seed + 1) * UINT64_C(0x9e3779b97f4a7c15);
    dice = (dice ^ dice >> 29) * UINT64_C(0xbf58476d1ce4e5b9) >> 8;
    sim_config config = {
        .seed = seed,
        .personality = (sim_personality)(seed / 2 % SIM_PERSONALITY_COUNT),
        .unknown_driver = (dice & 7) == 0,
        .loses_writes = (dice >> 3 & 7) == 0,
        .garbles_writes = (dice >> 6 & 7) == 0,
        .waits_succeed_after_loss = (dice >> 9 & 3) == 0,
        .no_memory_import = (dice >> 11 & 3) == 0,
        .refuses_memory_import = (dice >> 13 & 7) == 0,
    };
    /* Device-coherent memory is the promise that a write is not lost. */
    config.device_coherent_memory = !config.loses_writes && (dice >> 16 & 1);
    return config;
}

static bool is_intact(const trial *self)
{
    return !self->outcome.evidence_destroyed && !self->outcome.fault_came_late;
}

static void check_scopes(const trial *self, const script_queue *queue, const script_step *step,
                         const fmk_command *command)
{
    const char *expected[FMK_MAX_SCOPE_DEPTH];
    const char *reported[FMK_MAX_SCOPE_DEPTH];
    const uint32_t depth = script_scopes(queue, step, expected, FMK_MAX_SCOPE_DEPTH);
    bool same = fmk_scope_path(self->verdict, command->scope, reported) == depth;
    for (uint32_t i = 0; same && i < depth; i++) {
        same = strcmp(expected[i], reported[i]) == 0;
    }
    if (!same) {
        fail_trial(self, "has the wrong scopes", step);
    }
}

static bool is_within_bounds(const trial *self, const script_step *step)
{
    if (self->precision == FMK_PRECISION_LIGHT) {
        return step->within_light;
    }
    const bool proves_draws =
        self->config.personality == SIM_CHECKPOINTS ||
        (self->config.personality == SIM_DESKTOP && !self->config.unknown_driver);
    return proves_draws ? step->within_exact : step->within_exact_by_pass;
}

/* At light, the marker that would prove a finished command can lie behind a wait for an event. */
static bool is_proven_behind_event(const trial *self, const script_step *step,
                                   const fmk_command *command)
{
    const fmk_incident_recording *recording =
        self->verdict->executions.items[command->execution].recording;
    bool waits = false;
    for (uint32_t i = 0; i < recording->row.word_count;
         i += 1 + fmk_record_words(recording->words[i])) {
        waits |= fmk_record_type_of(recording->words[i]) == FMK_RECORD_EVENT_WAIT;
    }
    return waits && step->state == SIM_FINISHED && self->precision == FMK_PRECISION_LIGHT;
}

static void check_command(trial *self, lane_check *lane, const script_step *step,
                          const fmk_command *command)
{
    if (harness_id_of(self->verdict, command) != step->id ||
        strcmp(fmk_command_name(command), step->name) != 0) {
        fail_trial(self, "is not the command that the dump has in its place", step);
    }
    check_scopes(self, lane->queue, step, command);
    if (command->state == FMK_STATE_FINISHED && step->state != SIM_FINISHED) {
        fail_trial(self, "is called finished", step);
    }
    if (command->state == FMK_STATE_QUEUED && step->state != SIM_NOT_STARTED) {
        fail_trial(self, "is called queued", step);
    }
    if (command->state == FMK_STATE_SUSPECT && is_intact(self) && !lane->is_coarse &&
        !lane->was_overtaken && !is_within_bounds(self, step) &&
        !is_proven_behind_event(self, step, command)) {
        fail_trial(self, "is a suspect beyond the bounds", step);
    }
    if (step->is_culprit) {
        /* A fault in work that overtook the first unproven interval, or a wait, leaves the same
         * markers as one inside that interval. A hang does not, as all that can finish does. */
        self->culprit = command;
        self->culprit_ran_ahead = (lane->saw_unfinished && self->kind == SIM_FAULT) ||
                                  lane->is_blocked || lane->is_coarse;
    }
    lane->saw_unfinished |= step->state != SIM_FINISHED;
}

/* No bound applies where markers cannot follow the work: in a list that has none or shares them, or
 * behind a semaphore wait of some stages only, which can hold the markers and let the work pass. */
static bool is_coarse(const fmk_verdict *verdict, const fmk_lane *lane)
{
    for (uint32_t i = 0; i < FMK_LENGTH(verdict->executions); i++) {
        const fmk_execution *execution = &verdict->executions.items[i];
        if (execution->is_coarse && &verdict->lanes.items[execution->lane] == lane) {
            return true;
        }
    }
    uint32_t pending_submission = UINT32_MAX;
    for (uint32_t i = lane->queue->entry_count; i-- > 0;) {
        const fmk_entry *entry = &lane->queue->entries[i];
        pending_submission =
            entry->flags & FMK_ENTRY_RETIRED ? pending_submission : entry->submission;
        if (entry->kind == FMK_ENTRY_WAIT && entry->submission >= pending_submission &&
            entry->stages != FMK_STAGES_ALL) {
            return true;
        }
    }
    return false;
}

/* True if a marker proves that later work overtook the queue's first suspect. The queue is then in
 * two places at once, and the bounds, which know the culprit, allow for only one. */
static bool was_overtaken(const fmk_verdict *verdict, const fmk_lane *lane)
{
    bool saw_suspect = false;
    for (uint32_t i = 0; i < lane->command_count; i++) {
        const fmk_command *command = &verdict->commands.items[lane->first_command + i];
        if (saw_suspect && command->state == FMK_STATE_FINISHED) {
            return true;
        }
        saw_suspect |= command->state == FMK_STATE_SUSPECT;
    }
    return false;
}

/* The dump holds a run of whole submissions, so the two lists of actions go in step. */
static void check_lane(trial *self, const fmk_lane *lane)
{
    const script_queue *queue = self->device->queues;
    while ((uintptr_t)queue->handle != lane->queue->state.handle) {
        queue++;
    }
    uint32_t step_count;
    const script_step *steps = script_steps(queue, &step_count);
    lane_check check = {queue, is_coarse(self->verdict, lane), was_overtaken(self->verdict, lane),
                        lane->blocked, false};
    uint32_t at = 0;
    for (uint32_t i = 0; i < lane->command_count; i++, at++) {
        const fmk_command *command = &self->verdict->commands.items[lane->first_command + i];
        const fmk_entry *entry = self->verdict->executions.items[command->execution].entry;
        while (at < step_count && (steps[at].kind != SCRIPT_STEP_ACTION ||
                                   steps[at].submission + 1 < entry->submission)) {
            at++;
        }
        assert_true(at < step_count);
        check_command(self, &check, &steps[at], command);
    }
}

static void check_culprit(const trial *self, const script_step *truth, tally *counts)
{
    const fmk_command *culprit = self->culprit;
    if (!culprit || !(culprit->state == FMK_STATE_SUSPECT || culprit->state == FMK_STATE_POSSIBLE ||
                      culprit->recent)) {
        fail_trial(self, "is the culprit, and is left out", truth);
        return;
    }
    if (!is_intact(self)) {
        return;
    }
    if (culprit->state != FMK_STATE_SUSPECT && !self->culprit_ran_ahead) {
        fail_trial(self, "is the culprit, and no suspect", truth);
    }
    counts->only_possible += culprit->state != FMK_STATE_SUSPECT;
    const uint32_t suspect_count = FMK_LENGTH(self->verdict->suspects);
    FMK_PUSH(counts->suspect_counts, &suspect_count);

    counts->ranked_first += suspect_count && harness_first_suspect(self->verdict) == truth->id;
}

static void check_verdict(trial *self, const script_step *truth, tally *counts)
{
    for (uint32_t i = 0; i < FMK_LENGTH(self->verdict->lanes); i++) {
        check_lane(self, &self->verdict->lanes.items[i]);
    }
    check_culprit(self, truth, counts);
}

/* In a hang all that can run has run, so the watchdog would have seen these very markers. A verdict
 * draws more from a stall than from a loss, and that must be true as well. */
static void check_as_stall(trial self, const script_step *truth)
{
    const fmk_incident *incident = self.verdict->incident;
    incident->devices.items[0].flags |= FMK_DEVICE_STALLED;
    for (uint32_t i = 0; i < FMK_LENGTH(incident->queues); i++) {
        incident->queues.items[i].state.still_ms = incident->run.stall_ms;
    }
    fmk_verdict verdict;
    fmk_line problem;
    assert_int_equal(fmk_verdict_reach(incident, &verdict, &problem), FMK_OK);
    self.verdict = &verdict;
    if (verdict.cause != FMK_CAUSE_HANG) {
        fail_trial(&self, "stalls the GPU, and the cause is not a hang", truth);
    }
    tally uncounted = {0};
    check_verdict(&self, truth, &uncounted);
    fmk_buffer_free(&uncounted.suspect_counts.buffer);
    fmk_verdict_free(&verdict);
}

static void run_trial(harness *run, uint64_t seed, fmk_precision precision, bool is_focused,
                      tally *tallies)
{
    static const sim_failure_kind kinds[] = {SIM_HANG, SIM_FAULT, SIM_LATE_FAULT};
    trial self = {
        .run = run,
        .seed = seed,
        .config = configure(seed),
        .precision = precision,
        .is_focused = is_focused,
        .kind = kinds[seed % FMK_COUNT(kinds)],
    };
    harness_add_gpu(run, self.config);
    run->dump_count = 0;
    run->log.size = 0;
    script_device *device = sim_generate(run->app, run->gpu, seed, self.kind);
    const script_step *truth = script_judge(device, run->gpu);
    assert_non_null(truth);
    assert_int_equal(run->dump_count, 1);

    self.device = device;
    self.outcome = sim_get_outcome(run->gpu);
    self.verdict = harness_verdict(run);
    check_verdict(&self, truth, &tallies[self.config.personality]);
    if (self.kind == SIM_HANG && is_intact(&self)) {
        check_as_stall(self, truth);
    }
    harness_close_app(run);
}

static int order_counts(const void *a, const void *b)
{
    return (int)*(const uint32_t *)a - (int)*(const uint32_t *)b;
}

static void print_tally(tally *counts, sim_personality personality, const char *mode)
{
    const uint32_t total = FMK_LENGTH(counts->suspect_counts);
    if (total) {
        uint32_t *sorted = counts->suspect_counts.items;
        qsort(sorted, total, sizeof *sorted, order_counts);
        printf("%s, %s: %u intact; suspects: median %u, 95th percentile %u; culprit first %.0f%%, "
               "only possible %.1f%%\n",
               mode, sim_personality_name(personality), total, sorted[total / 2],
               sorted[total * 95 / 100], 100.0 * counts->ranked_first / total,
               100.0 * counts->only_possible / total);
    }
    fmk_buffer_free(&counts->suspect_counts.buffer);
}

/* Even seeds run at light precision, and odd ones at exact. */
static void check_precision(const char *folder, fmk_precision precision)
{
    tally tallies[SIM_PERSONALITY_COUNT] = {0};
    harness run;
    harness_init(&run, folder, (fmk_config){.precision = precision});
    for (uint64_t seed = first_seed; seed < first_seed + failure_count; seed++) {
        if (seed % 2 == precision) {
            run_trial(&run, seed, precision, false, tallies);
            assert_int_equal(remove(run.dump_path.text), 0);
        }
    }
    harness_close(&run);
    for (int personality = 0; personality < SIM_PERSONALITY_COUNT; personality++) {
        print_tally(&tallies[personality], (sim_personality)personality,
                    precision ? "exact" : "light");
    }
}

static void light_verdicts_are_true(void **folder)
{
    check_precision(*folder, FMK_PRECISION_LIGHT);
}

static void exact_verdicts_are_true(void **folder)
{
    check_precision(*folder, FMK_PRECISION_EXACT);
}

/* Each program fails twice. A recorder takes only so many focuses, so each gets its own. */
static void focused_verdicts_are_true(void **folder)
{
    tally tallies[2][SIM_PERSONALITY_COUNT] = {0};
    for (uint64_t seed = first_seed; seed < first_seed + failure_count / 4; seed++) {
        harness run;
        harness_init(&run, *folder, (fmk_config){0});
        run_trial(&run, seed, FMK_PRECISION_LIGHT, false, tallies[0]);
        assert_int_equal(fmk_focus(run.dump_path.text, NULL, NULL), FMK_OK);
        assert_int_equal(remove(run.dump_path.text), 0);
        run_trial(&run, seed, FMK_PRECISION_LIGHT, true, tallies[1]);
        assert_int_equal(remove(run.dump_path.text), 0);
        harness_close(&run);
    }
    for (int personality = 0; personality < SIM_PERSONALITY_COUNT; personality++) {
        print_tally(&tallies[0][personality], (sim_personality)personality, "before focus");
        print_tally(&tallies[1][personality], (sim_personality)personality, "focused");
    }
}

int main(int argc, char **argv)
{
    failure_count = argc > 1 ? strtoull(argv[1], NULL, 10) : failure_count;
    first_seed = argc > 2 ? strtoull(argv[2], NULL, 10) : first_seed;
    /* Each dump is synced, which on a disk would take most of the time. */
    setenv("TMPDIR", "/dev/shm", 1);
    const struct CMUnitTest tests[] = {
        TEST_IN_FOLDER(light_verdicts_are_true),
        TEST_IN_FOLDER(exact_verdicts_are_true),
        TEST_IN_FOLDER(focused_verdicts_are_true),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
