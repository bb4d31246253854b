/* The host's side of the control block. */
#include <stdlib.h>

#include "tests/spirv/fixture.h"

static fmk_shader_control control;
static fmk_shader_control other;

static void adding_and_setting_give_the_same_merged_table(void **state)
{
    (void)state;
    enum {
        RANGES = 300,
        SPACE_BYTES = 4000,
        LONGEST_BYTES = 20
    };
    fmk_shader_range ranges[RANGES];
    bool live[SPACE_BYTES + LONGEST_BYTES] = {0};
    unsigned seed = 1;
    fmk_shader_control_init(&control, 0, false);
    fmk_shader_control_init(&other, 0, false);
    for (size_t i = 0; i < RANGES; i++) {
        const uint64_t begin = (uint64_t)rand_r(&seed) % SPACE_BYTES;
        ranges[i] = (fmk_shader_range){begin, begin + (uint64_t)rand_r(&seed) % LONGEST_BYTES};
        assert_true(fmk_shader_control_add_range(&control, ranges[i]));
        for (uint64_t byte = begin; byte < ranges[i].end; byte++) {
            live[byte] = true;
        }
    }
    assert_true(fmk_shader_control_set_ranges(&other, ranges, RANGES));
    assert_memory_equal(control.ranges, other.ranges, sizeof control.ranges);

    const fmk_shader_range *range = control.ranges + 1;
    for (uint64_t byte = 0; byte < FMK_COUNT(live); byte++) {
        range += byte > range->end;
        assert_int_equal(byte >= range->begin && byte < range->end, live[byte]);
    }
}

static void overflow_turns_checks_off_until_the_ranges_fit(void **state)
{
    (void)state;
    static fmk_shader_range ranges[FMK_SHADER_RANGE_SLOTS];
    for (uint64_t i = 0; i < FMK_COUNT(ranges); i++) {
        ranges[i] = (fmk_shader_range){i * 4, i * 4 + 1};
    }
    fmk_shader_control_init(&control, 0, false);
    assert_false(fmk_shader_control_set_ranges(&control, ranges, FMK_COUNT(ranges)));
    assert_int_equal(control.generation % 2, 0);
    assert_false(fmk_shader_control_add_range(&control, ranges[0]));

    assert_true(fmk_shader_control_set_ranges(&control, ranges, FMK_COUNT(ranges) - 1));
    assert_int_equal(control.generation % 2, 1);
    assert_false(fmk_shader_control_add_range(&control, ranges[FMK_COUNT(ranges) - 1]));
    assert_int_equal(control.generation % 2, 0);

    assert_true(fmk_shader_control_set_ranges(&control, NULL, 0));
    assert_int_equal(control.ranges[1].begin, UINT64_MAX);
}

static void only_a_complete_and_plausible_record_is_read(void **state)
{
    (void)state;
    fmk_shader_record copy;
    fmk_shader_record shared = {.state = FMK_SHADER_RECORD_CLAIMED, .event = FMK_SHADER_LOAD};
    assert_false(fmk_shader_record_read(&shared, &copy));
    shared.state = FMK_SHADER_RECORD_COMPLETE;
    assert_true(fmk_shader_record_read(&shared, &copy));
    shared.event = 99;
    assert_false(fmk_shader_record_read(&shared, &copy));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(adding_and_setting_give_the_same_merged_table),
        cmocka_unit_test(overflow_turns_checks_off_until_the_ranges_fit),
        cmocka_unit_test(only_a_complete_and_plausible_record_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
