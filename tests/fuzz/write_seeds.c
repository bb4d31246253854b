/* write_fuzz_seeds FOLDER COUNT: has that many random programs fail on the simulated GPU. Each
 * leaves FOLDER/N.fmk, and its box in the form of box.h as FOLDER/N.box. */
#include <stdio.h>
#include <stdlib.h>

#include "core/record/layout.h"
#include "tests/fuzz/box.h"
#include "tests/sim/generate.h"
#include "tests/vk/harness.h"

static test_path seed_path(const char *folder, uint32_t seed, const char *suffix)
{
    fmk_line name;
    snprintf(name.text, sizeof name.text, "%u%s", seed, suffix);
    return test_path_in(folder, name.text);
}

/* As if the process had died before its dump was written, or before the loss. */
static void copy_box(const harness *run, const char *to, bool saw_loss)
{
    test_path from;
    assert_int_equal(harness_count_files(run, ".box", &from), 1);
    void *bytes;
    size_t size;
    assert_int_equal(fmk_os_read_file(from.text, SIZE_MAX - 1, &bytes, &size), 0);
    fmk_box_header *header = bytes;
    for (size_t i = 0; i < FMK_MAX_DEVICES; i++) {
        header->devices[i].dumped = false;
        header->devices[i].state.loss *= saw_loss;
    }
    const uint8_t *box = bytes;
    size_t used = FMK_SEGMENT_BYTES;
    while (!box[used - 1]) {
        used--;
    }
    fmk_buffer seed = {0};
    fmk_buffer_append(&seed, box + FMK_SEGMENT_BYTES, FUZZ_BOX_WORDS_BYTES);
    fmk_buffer_append(&seed, box, used);
    assert_int_equal(fmk_os_write_file(to, seed.bytes, seed.size), 0);
    fmk_buffer_free(&seed);
    free(bytes);
}

static void write_seed(const char *folder, uint32_t seed)
{
    static const sim_failure_kind kinds[] = {SIM_HANG, SIM_FAULT, SIM_LATE_FAULT};
    harness run;
    harness_init(&run, folder,
                 (fmk_config){.precision = seed % 2 ? FMK_PRECISION_EXACT : FMK_PRECISION_LIGHT,
                              .stacks = seed % 5 ? FMK_STACKS_OFF : FMK_STACKS_COMMANDS});
    harness_add_gpu(&run, (sim_config){
                              .seed = seed,
                              .personality = (sim_personality)(seed / 2 % SIM_PERSONALITY_COUNT),
                              .no_memory_import = seed % 7 == 0,
                              .binding_report = seed % 4 != 0,
                              .device_fault = true,
                          });
    sim_generate(run.app, run.gpu, seed, kinds[seed % FMK_COUNT(kinds)]);
    assert_int_equal(rename(run.dump_path.text, seed_path(folder, seed, ".fmk").text), 0);
    copy_box(&run, seed_path(folder, seed, ".box").text, seed % 4 < 2);
    harness_close(&run);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: write_fuzz_seeds FOLDER COUNT\n", stderr);
        return EXIT_FAILURE;
    }
    /* Outside a test, a failed assertion would otherwise be silent. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    const unsigned long count = strtoul(argv[2], NULL, 10);
    for (uint32_t seed = 0; seed < count; seed++) {
        write_seed(argv[1], seed);
    }
    return EXIT_SUCCESS;
}
