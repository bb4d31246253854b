/* Reads a log for a test, and sums up the verdict of each incident in one line. */
#ifndef FMK_TESTS_LOGS_READING_H
#define FMK_TESTS_LOGS_READING_H

#include "tests/support/test.h"
#include "tools/logs/logs.h"

typedef struct reading {
    fmk_result result;
    /* "page_fault 0x1000 write pid=7 frame=3 Frame 3/Lighting:Dispatch; hang", where parts that the
     * verdict lacks are left out. */
    char verdicts[2048];
    char signature[64]; /* of the last incident, like the text */
    char text[8192];
} reading;

reading read_bytes(const char *folder, const void *bytes, size_t size);
reading read_text(const char *folder, const char *text);

/* A terminated file of samples/. */
fmk_buffer load_sample(const char *name);

#endif
