/* Joins what a script submitted with what the simulated GPU did, to judge a report by. */
#ifndef FMK_TESTS_SIM_TRUTH_H
#define FMK_TESTS_SIM_TRUTH_H

#include <stdio.h>

#include "tests/sim/script.h"

/* Gives each action in the device's traces its state, and says whether it may be a suspect.
 * Returns the culprit's step, or null if no failure was reached on this device.
 *
 * Each queue has a span of blame. It starts at the first unfinished action, and ends at the culprit
 * or, where there is none or it finished, at the last action still running. A queue that finished
 * everything may have no suspect.
 * - within_light: widen the span to whole passes: the innermost label, and the render pass. An
 *   earlier action is out if a barrier between it and the span names its last stage as a source.
 *   Later actions are out from the barrier at which all that is unfinished in the span has been so
 *   named, by a barrier that holds anything back. Only the application's pipeline barriers outside
 * render passes count.
 * - within_exact: the first unfinished action, and the rest of its render pass.
 * - within_exact_by_pass: the same with the whole render pass, for tilers and fills. */
const script_step *script_judge(script_device *device, sim_gpu *gpu);

const script_step *script_steps(const script_queue *queue, uint32_t *count);
/* The action with that id and execution, or null. Its queue goes to `queue` unless that is null. */
const script_step *script_find(const script_device *device, uint32_t id, uint32_t execution,
                               const script_queue **queue);
/* Writes the labels around a step, outermost first, and returns how many it wrote. */
uint32_t script_scopes(const script_queue *queue, const script_step *step, const char **names,
                       uint32_t capacity);
/* Every trace, a line for each step, to read beside a wrong verdict. */
void script_print(const script_device *device, FILE *out);

#endif
