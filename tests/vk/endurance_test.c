/* A process that lives on: through many losses, a fork, and a file system that is really full. */
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "tests/support/files.h"
#include "tests/support/process.h"
#include "tests/vk/harness.h"

enum {
    NO_NAMESPACE = 77
};

static void lose_device(harness *run, uint32_t pushes)
{
    script_list *list = script_open(run->device, SIM_GRAPHICS);
    script_begin_label(list, "Lighting");
    sim_fail(run->gpu, SIM_HANG, script_dispatch(list), 0);
    script_barrier(list, STAGE(COMPUTE_SHADER), STAGE(COMPUTE_SHADER));
    for (uint32_t i = 0; i < pushes; i++) {
        run->device->vk.CmdPushConstants(list->handle, run->device->layout, VK_SHADER_STAGE_ALL, 0,
                                         16, (uint32_t[4]){i});
    }
    script_end_label(list);
    script_run(list);
    assert_int_equal(script_wait_idle(run->device), VK_ERROR_DEVICE_LOST);
}

static off_t size_of_box(const harness *run)
{
    test_path box;
    struct stat status;
    assert_int_equal(harness_count_files(run, ".box", &box), 1);
    assert_int_equal(stat(box.text, &status), 0);
    return status.st_size;
}

static void each_recreated_device_gets_its_own_dump_in_the_same_room(void **folder)
{
    harness run;
    harness_init(&run, *folder, (fmk_config){0});
    off_t first_size = 0;
    for (uint32_t round = 1; round <= 3 * FMK_MAX_DEVICES; round++) {
        harness_add_gpu(&run, (sim_config){.seed = round, .no_memory_import = round % 3 == 0});
        run.device = script_add_device(run.app, NULL);
        run.app->next_id += round;
        lose_device(&run, 5000);
        assert_int_equal(run.dump_count, round);
        const fmk_verdict *verdict = harness_verdict(&run);
        assert_int_equal(FMK_LENGTH(verdict->commands), 1);
        assert_int_equal(harness_first_suspect(verdict), SCRIPT_FIRST_ID + round);
        harness_close_app(&run);
        first_size = first_size ? first_size : size_of_box(&run);
    }
    assert_int_equal(size_of_box(&run), first_size);
    assert_int_equal(harness_count_files(&run, ".fmk", NULL), 3 * FMK_MAX_DEVICES);
    harness_close(&run);
}

/* As it does if its exec fails, and exit runs the application's static destructors. */
static void a_forked_child_can_destroy_what_it_inherited(void **folder)
{
    harness run;
    harness_init(&run, *folder, (fmk_config){.stall_ms = 60000});
    harness_add_gpu(&run, (sim_config){.no_memory_import = true, .binding_report = true});
    run.device = script_add_device(run.app, NULL);
    script_list *list = script_open(run.device, SIM_COMPUTE);
    script_begin_label(list, "Still open");
    script_dispatch(list);
    script_run(list);
    const pid_t child = test_fork();
    if (child == 0) {
        harness_close(&run);
        exit(0);
    }
    assert_int_equal(test_wait(child), 0);
    assert_int_equal(harness_count_files(&run, ".box", NULL), 1);
    lose_device(&run, 0);
    assert_contains(run.summary, "Lighting");
    harness_close(&run);
}

/* ---- A full file system ---- */

static bool write_to(const char *path, const char *text)
{
    const int descriptor = open(path, O_WRONLY | O_CLOEXEC);
    return descriptor >= 0 && write(descriptor, text, strlen(text)) > 0 && close(descriptor) == 0;
}

/* What this process mounts from here on, no other sees. */
static bool enter_own_namespace(void)
{
    fmk_line user;
    fmk_line group;
    snprintf(user.text, sizeof user.text, "%u %u 1", geteuid(), geteuid());
    snprintf(group.text, sizeof group.text, "%u %u 1", getegid(), getegid());
    return unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && write_to("/proc/self/setgroups", "deny") &&
           write_to("/proc/self/uid_map", user.text) && write_to("/proc/self/gid_map", group.text);
}

static void mount_small(const char *folder, const char *name, const char *size)
{
    const test_path path = test_path_in(folder, name);
    assert_int_equal(fmk_os_make_folder(path.text), 0);
    if (mount("tmpfs", path.text, "tmpfs", 0, size) != 0) {
        _exit(NO_NAMESPACE);
    }
}

static void fill(const char *folder, const char *name)
{
    static const char page[4096];
    const test_path path = test_path_in(test_path_in(folder, name).text, "filler");
    const int descriptor = open(path.text, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR);
    while (write(descriptor, page, sizeof page) > 0) {
    }
    assert_int_equal(close(descriptor), 0);
}

static void lose_with_room_for_boxes(const char *folder, const char *size, const char *says)
{
    harness run;
    mount_small(folder, "boxes", size);
    harness_open(&run, folder, FMK_PRECISION_LIGHT, (sim_config){0});
    fill(folder, "boxes");
    lose_device(&run, 200000);
    assert_int_equal(harness_first_suspect(harness_verdict(&run)), SCRIPT_FIRST_ID);
    assert_contains(says ? (const char *)run.log.bytes : harness_text(&run),
                    says ? says : "did not fit");
    harness_close(&run);
    assert_int_equal(harness_count_files(&run, ".box", NULL), 0);
}

static void lose_on_a_full_disk(const char *folder)
{
    harness run;
    mount_small(folder, "boxes", "size=8m");
    mount_small(folder, "dumps", "size=4k");
    fill(folder, "dumps");
    harness_open(&run, folder, FMK_PRECISION_LIGHT, (sim_config){0});
    lose_device(&run, 0);
    assert_contains(run.dump_path.text, "boxes");
    assert_int_equal(harness_first_suspect(harness_verdict(&run)), SCRIPT_FIRST_ID);

    fill(folder, "boxes");
    assert_int_equal(fmk_dump(NULL, NULL, 0), FMK_ERROR_FILE);
    assert_contains((const char *)run.log.bytes, "No space left");
    assert_int_equal(harness_count_files(&run, "", NULL), 1);
    harness_close(&run);
}

/* failures_test has the same errors on every system, by making the calls fail. */
static void a_loss_is_reported_on_a_full_file_system(void **folder)
{
    const pid_t child = test_fork();
    if (child == 0) {
        if (!enter_own_namespace()) {
            _exit(NO_NAMESPACE);
        }
        lose_with_room_for_boxes(*folder, "size=4k", "cannot create the box's file");
        lose_with_room_for_boxes(*folder, "size=3m", "the box's file cannot grow");
        lose_with_room_for_boxes(*folder, "size=5m", NULL);
        lose_on_a_full_disk(*folder);
        _exit(0);
    }
    const int status = test_wait(child);
    if (status == NO_NAMESPACE) {
        print_message("not run: this system allows no private mount namespace\n");
        skip();
    }
    assert_int_equal(status, 0);
}

int main(void)
{
    /* Each dump is synced, which on a disk would take most of the time. */
    setenv("TMPDIR", "/dev/shm", 1);
    const struct CMUnitTest tests[] = {
        TEST_IN_FOLDER(each_recreated_device_gets_its_own_dump_in_the_same_room),
        TEST_IN_FOLDER(a_forked_child_can_destroy_what_it_inherited),
        TEST_IN_FOLDER(a_loss_is_reported_on_a_full_file_system),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
