/* Measures memory, idle CPU time and the writing of a dump. */
#include "tools/bench/probes.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "core/os/os.h"
#include "faultmark/faultmark.h"
#include "tools/bench/bench.h"

enum {
    SETTLE_SECONDS = 2,
    IDLE_SECONDS = 2,
};

/* Not from getrusage, whose figure starts at the peak of the process that started this one. */
static void print_status(const char *key, const char *name)
{
    FILE *status = fopen("/proc/self/status", "r");
    if (!status) {
        vkapp_fail("cannot read /proc/self/status");
    }
    char line[256];
    while (fgets(line, sizeof line, status)) {
        if (strncmp(line, key, strlen(key)) == 0) {
            printf("%s=%ld\n", name, strtol(line + strlen(key), NULL, 10));
        }
    }
    fclose(status);
}

void probe_memory(const char *name)
{
    print_status("VmRSS:", name);
}

void probe_peak_memory(void)
{
    print_status("VmHWM:", "peak_memory_kib");
}

void probe_idle(void)
{
    sleep(SETTLE_SECONDS);
    const clock_t start = clock();
    sleep(IDLE_SECONDS);
    printf("idle_us_per_s=%.1f\n", (double)(clock() - start) * 1e6 / CLOCKS_PER_SEC / IDLE_SECONDS);
}

static uint64_t first_sync_ns;

/* Takes the place of libc's for the runtime that is linked in, to see when the disk's part begins.
 * NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int fsync(int descriptor)
{
    if (!first_sync_ns) {
        first_sync_ns = bench_now_ns();
    }
    return (int)syscall(SYS_fsync, descriptor);
}

void probe_dump(void)
{
    fmk_path path;
    first_sync_ns = 0;
    const uint64_t start_ns = bench_now_ns();
    if (fmk_dump("benchmark", path.text, sizeof path.text) != FMK_OK || !first_sync_ns) {
        vkapp_fail("no dump was written and synced; --dump needs --intercept");
    }
    printf("dump_ns=%" PRIu64 "\n", bench_now_ns() - start_ns);
    printf("dump_before_sync_ns=%" PRIu64 "\ndump=%s\n", first_sync_ns - start_ns, path.text);
}
