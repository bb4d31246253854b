/* The wrappers, and the loop over the calls. CMakeLists.txt lists the same functions. */
#include "tests/failures/failing.h"

#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "core/base/buffer.h"
#include "tests/support/process.h"

uint32_t failing_stride = 1;

static struct {
    failing_kind kind;
    uint32_t first;
    uint32_t last;
    _Atomic bool is_armed;
    _Atomic uint32_t calls;
} plan;

static _Thread_local bool is_exempt;
static _Atomic int32_t allocations;
static _Atomic int32_t mappings;
static _Atomic int32_t threads;

bool failing_now(failing_kind kind)
{
    if (!plan.is_armed || kind != plan.kind || is_exempt) {
        return false;
    }
    const uint32_t call = plan.calls++;
    const bool fails = call >= plan.first && call <= plan.last;
    if (fails) {
        errno = kind == FAILING_MEMORY ? ENOMEM : ENOSPC;
    }
    return fails;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists */
#define WRAP(type, name, parameters)                                                               \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters

#define WRAP_FILE_CALL(type, name, parameters, arguments)                                          \
    WRAP(type, name, parameters)                                                                   \
    {                                                                                              \
        return failing_now(FAILING_FILES) ? -1 : __real_##name arguments;                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* ---- Memory ---- */

static void *counted(void *memory)
{
    allocations += memory != NULL;
    return memory;
}

WRAP(void *, malloc, (size_t size))
{
    return failing_now(FAILING_MEMORY) ? NULL : counted(__real_malloc(size));
}

WRAP(void *, calloc, (size_t count, size_t size))
{
    return failing_now(FAILING_MEMORY) ? NULL : counted(__real_calloc(count, size));
}

WRAP(void *, realloc, (void *memory, size_t size))
{
    if (failing_now(FAILING_MEMORY)) {
        return NULL;
    }
    return memory ? __real_realloc(memory, size) : counted(__real_malloc(size));
}

WRAP(void, free, (void *memory))
{
    allocations -= memory != NULL;
    __real_free(memory);
}

WRAP(void *, mmap64, (void *at, size_t size, int access, int flags, int file, off_t offset))
{
    void *memory = failing_now(FAILING_MEMORY)
                       ? MAP_FAILED
                       : __real_mmap64(at, size, access, flags, file, offset);
    mappings += memory != MAP_FAILED;
    return memory;
}

WRAP(int, munmap, (void *memory, size_t size))
{
    mappings--;
    return __real_munmap(memory, size);
}

WRAP(int, madvise, (void *memory, size_t size, int advice))
{
    return failing_now(FAILING_MEMORY) ? -1 : __real_madvise(memory, size, advice);
}

WRAP(int, pthread_create,
     (pthread_t * thread, const pthread_attr_t *attributes, void *(*run)(void *), void *user))
{
    const int error =
        failing_now(FAILING_MEMORY) ? EAGAIN : __real_pthread_create(thread, attributes, run, user);
    threads += error == 0;
    return error;
}

WRAP(int, pthread_join, (pthread_t thread, void **result))
{
    threads--;
    return __real_pthread_join(thread, result);
}

/* The mock keeps its lists in the product's buffers. */
void exempt_buffer_append(fmk_buffer *buffer, const void *bytes, size_t size)
{
    is_exempt = true;
    fmk_buffer_append(buffer, bytes, size);
    is_exempt = false;
}

void *exempt_buffer_reserve(fmk_buffer *buffer, size_t size)
{
    is_exempt = true;
    void *end = fmk_buffer_reserve(buffer, size);
    is_exempt = false;
    return end;
}

/* ---- Files ---- */

WRAP_FILE_CALL(int, open64, (const char *path, int flags, mode_t mode), (path, flags, mode))
WRAP_FILE_CALL(ssize_t, read, (int file, void *bytes, size_t size), (file, bytes, size))
WRAP_FILE_CALL(ssize_t, write, (int file, const void *bytes, size_t size), (file, bytes, size))
WRAP_FILE_CALL(int, fsync, (int file), (file))
WRAP_FILE_CALL(int, flock, (int file, int operation), (file, operation))
WRAP_FILE_CALL(int, ftruncate64, (int file, off_t size), (file, size))
WRAP_FILE_CALL(int, fstat64, (int file, struct stat *status), (file, status))
WRAP_FILE_CALL(int, lstat64, (const char *path, struct stat *status), (path, status))
WRAP_FILE_CALL(int, stat64, (const char *path, struct stat *status), (path, status))
WRAP_FILE_CALL(int, mkdir, (const char *path, mode_t mode), (path, mode))
WRAP_FILE_CALL(int, rename, (const char *from, const char *to), (from, to))
WRAP_FILE_CALL(int, unlink, (const char *path), (path))

WRAP(int, posix_fallocate64, (int file, off_t offset, off_t size))
{
    return failing_now(FAILING_FILES) ? ENOSPC : __real_posix_fallocate64(file, offset, size);
}

WRAP(int, scandir64, (const char *path, struct dirent ***entries, void *filter, void *compare))
{
    const int count =
        failing_now(FAILING_FILES) ? -1 : __real_scandir64(path, entries, filter, compare);
    allocations += count > 0 ? count + 1 : 0;
    return count;
}

/* ---- The loop ---- */

/* Returns how many calls the scenario made. */
static uint32_t try_once(const failing_scenario *scenario, uint32_t first, uint32_t last)
{
    if (scenario->prepare) {
        scenario->prepare(scenario->user);
    }
    const int32_t before[] = {allocations, mappings, threads, test_count_entries("/proc/self/fd")};
    plan.first = first;
    plan.last = last;
    plan.calls = 0;
    plan.is_armed = true;
    scenario->run(scenario->user);
    plan.is_armed = false;
    const int32_t after[] = {allocations, mappings, threads, test_count_entries("/proc/self/fd")};
    if (memcmp(before, after, sizeof before) != 0) {
        fail_msg("leaked %d allocations, %d mappings, %d threads and %d descriptors",
                 after[0] - before[0], after[1] - before[1], after[2] - before[2],
                 after[3] - before[3]);
    }
    scenario->check(scenario->user, plan.calls <= first);
    return plan.calls;
}

uint32_t failing_try_each(failing_kind kind, const failing_scenario *scenario)
{
    plan.kind = kind;
    uint32_t count = 0;
    for (uint32_t call = 0; (count = try_once(scenario, call, call)) > call;
         call += failing_stride) {
        try_once(scenario, call, UINT32_MAX);
    }
    assert_true(count > 0);
    return count;
}

int failing_teardown(void **state)
{
    if (plan.is_armed || plan.calls > plan.first) {
        print_error("call %u of kind %d was made to fail%s\n", plan.first, plan.kind,
                    plan.last == plan.first ? "" : ", and all after it");
    }
    plan.is_armed = false;
    plan.calls = 0;
    return test_folder_teardown(state);
}
