/* Works out each action's true state, and the bounds on the suspects. */
#include "tests/sim/truth.h"

/* Steps of one trace, both included. */
typedef struct span {
    int32_t first;
    int32_t last;
} span;

const script_step *script_steps(const script_queue *queue, uint32_t *count)
{
    *count = utarray_len(&queue->trace);
    return (script_step *)queue->trace.d;
}

/* Whoever waits for this stage of an action waits for all of it. */
static sim_stages last_stage(const script_step *action)
{
    return SIM_BIT(31 - __builtin_clz(action->stages));
}

static bool is_unfinished(const script_step *step)
{
    return step->kind == SCRIPT_STEP_ACTION && step->state != SIM_FINISHED;
}

static sim_stages proved_by(const script_step *step)
{
    return step->kind == SCRIPT_STEP_BARRIER && step->pass == SCRIPT_NO_STEP ? step->stages : 0;
}

static span widen(span range, const script_step *steps, int32_t count, int32_t opening)
{
    if (opening != SCRIPT_NO_STEP) {
        const int32_t end = steps[opening].end == SCRIPT_NO_STEP ? count - 1 : steps[opening].end;
        range.first = opening < range.first ? opening : range.first;
        range.last = end > range.last ? end : range.last;
    }
    return range;
}

static void bound_light(script_step *steps, int32_t count, span blame)
{
    span passes = widen(blame, steps, count, steps[blame.first].label);
    passes = widen(passes, steps, count, steps[blame.last].label);
    passes = widen(passes, steps, count, steps[blame.first].pass);
    passes = widen(passes, steps, count, steps[blame.last].pass);

    sim_stages proved = 0;
    for (int32_t i = passes.first - 1; i >= 0; i--) {
        proved |= proved_by(&steps[i]);
        steps[i].within_light =
            steps[i].kind == SCRIPT_STEP_ACTION && !(proved & last_stage(&steps[i]));
    }
    sim_stages awaited = 0;
    for (int32_t i = blame.first; i <= blame.last; i++) {
        awaited |= is_unfinished(&steps[i]) ? last_stage(&steps[i]) : 0;
    }
    for (int32_t i = passes.first; i < count && awaited; i++) {
        awaited &= i > passes.last && steps[i].destination ? ~proved_by(&steps[i]) : awaited;
        steps[i].within_light = steps[i].kind == SCRIPT_STEP_ACTION;
    }
}

static void bound_exact(script_step *steps, int32_t count, int32_t first_unfinished)
{
    const span pass = widen((span){first_unfinished, first_unfinished}, steps, count,
                            steps[first_unfinished].pass);
    for (int32_t i = pass.first; i <= pass.last; i++) {
        steps[i].within_exact_by_pass = steps[i].kind == SCRIPT_STEP_ACTION;
        steps[i].within_exact = steps[i].within_exact_by_pass && i >= first_unfinished;
    }
}

static const script_step *judge_queue(script_queue *queue, sim_gpu *gpu, const sim_outcome *outcome)
{
    script_step *steps = (script_step *)queue->trace.d;
    const int32_t count = (int32_t)utarray_len(&queue->trace);
    const script_step *culprit = NULL;
    span blame = {SCRIPT_NO_STEP, SCRIPT_NO_STEP};
    for (int32_t i = 0; i < count; i++) {
        script_step *step = &steps[i];
        if (step->kind != SCRIPT_STEP_ACTION) {
            continue;
        }
        step->state = sim_action_state(gpu, step->id, step->execution);
        step->is_culprit = outcome->kind != SIM_NO_FAILURE && step->id == outcome->culprit_id &&
                           step->execution == outcome->culprit_execution;
        step->within_light = step->within_exact = step->within_exact_by_pass = false;
        if (is_unfinished(step) && blame.first == SCRIPT_NO_STEP) {
            blame = (span){i, i};
        }
        if (step->state == SIM_STARTED && !(culprit && is_unfinished(culprit))) {
            blame.last = i;
        }
        culprit = step->is_culprit ? step : culprit;
    }
    if (blame.first != SCRIPT_NO_STEP) {
        bound_light(steps, count, blame);
        bound_exact(steps, count, blame.first);
    }
    return culprit;
}

const script_step *script_judge(script_device *device, sim_gpu *gpu)
{
    const sim_outcome outcome = sim_get_outcome(gpu);
    const script_step *culprit = NULL;
    for (uint32_t i = 0; i < device->queue_count; i++) {
        const script_step *found = judge_queue(&device->queues[i], gpu, &outcome);
        culprit = found ? found : culprit;
    }
    return culprit;
}

const script_step *script_find(const script_device *device, uint32_t id, uint32_t execution,
                               const script_queue **queue)
{
    for (uint32_t q = 0; q < device->queue_count; q++) {
        uint32_t count;
        const script_step *steps = script_steps(&device->queues[q], &count);
        for (uint32_t i = 0; i < count; i++) {
            if (steps[i].kind == SCRIPT_STEP_ACTION && steps[i].id == id &&
                steps[i].execution == execution) {
                if (queue) {
                    *queue = &device->queues[q];
                }
                return &steps[i];
            }
        }
    }
    return NULL;
}

uint32_t script_scopes(const script_queue *queue, const script_step *step, const char **names,
                       uint32_t capacity)
{
    if (step->label == SCRIPT_NO_STEP) {
        return 0;
    }
    const script_step *label = (script_step *)queue->trace.d + step->label;
    uint32_t count = script_scopes(queue, label, names, capacity);
    if (count < capacity) {
        names[count++] = label->name;
    }
    return count;
}

static void print_step(const script_step *step, FILE *out)
{
    static const char *const kinds[] = {"action",    "barrier",    "begin label",
                                        "end label", "begin pass", "end pass"};
    static const char *const states[] = {"not started", "started", "finished"};
    fprintf(out, "  %3u %s %s", step->submission, kinds[step->kind], step->name);
    if (step->kind == SCRIPT_STEP_BARRIER) {
        fprintf(out, "%03x -> %03x", step->stages, step->destination);
    } else if (step->kind == SCRIPT_STEP_ACTION) {
        fprintf(out, " %u#%u: %s%s%s%s", step->id, step->execution, states[step->state],
                step->within_light ? ", light" : "", step->within_exact ? ", exact" : "",
                step->is_culprit ? ", CULPRIT" : "");
    }
    fputc('\n', out);
}

void script_print(const script_device *device, FILE *out)
{
    for (uint32_t q = 0; q < device->queue_count; q++) {
        uint32_t count;
        const script_step *steps = script_steps(&device->queues[q], &count);
        fprintf(out, "family %u, queue %u\n", q / 2, q % 2);
        for (uint32_t i = 0; i < count; i++) {
            print_step(&steps[i], out);
        }
    }
}
