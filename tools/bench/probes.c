/* Measures memory, idle CPU time and the writing of a dump. */
#include "tools/bench/probes.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <valgrind/callgrind.h>

#include "core/os/os.h"
#include "faultmark/faultmark.h"
#include "tools/bench/bench.h"

enum {
    SETTLE_SECONDS = 2,
    IDLE_SECONDS = 2,
};

/* Zero unless the line opens with the key. */
static long read_kib(const char *line, const char *key)
{
    return strncmp(line, key, strlen(key)) == 0 ? strtol(line + strlen(key), NULL, 10) : 0;
}

void probe_memory(const char *name)
{
    FILE *mappings = fopen("/proc/self/smaps", "r");
    if (!mappings) {
        vkapp_fail("cannot read /proc/self/smaps");
    }
    char line[1024];
    bool is_box = false;
    long total_kib = 0;
    while (fgets(line, sizeof line, mappings)) {
        if (!isupper((unsigned char)line[0])) { /* the heading of a mapping */
            is_box = strstr(line, ".box") != NULL;
        }
        total_kib += read_kib(line, is_box ? "Size:" : "Rss:");
    }
    fclose(mappings);
    printf("%s=%ld\n", name, total_kib);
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
    CALLGRIND_START_INSTRUMENTATION;
    const uint64_t start_ns = bench_now_ns();
    if (fmk_dump("benchmark", path.text, sizeof path.text) != FMK_OK || !first_sync_ns) {
        vkapp_fail("no dump was written and synced; --dump needs --intercept");
    }
    printf("dump_ns=%" PRIu64 "\n", bench_now_ns() - start_ns);
    printf("dump_before_sync_ns=%" PRIu64 "\ndump=%s\n", first_sync_ns - start_ns, path.text);
}
