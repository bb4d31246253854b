/* The library's version, and the words for its results. */
#include "faultmark/faultmark.h"

const char *fmk_version(void)
{
    return FMK_PROJECT_VERSION;
}

const char *fmk_result_text(fmk_result result)
{
    switch (result) {
    case FMK_OK:
        return "success";
    case FMK_ERROR_ARGUMENT:
        return "an argument is not valid";
    case FMK_ERROR_STATE:
        return "it is too early or too late for this call";
    case FMK_ERROR_MEMORY:
        return "out of memory";
    case FMK_ERROR_FILE:
        return "a file could not be read or written";
    case FMK_ERROR_FORMAT:
        return "not a dump that this version can read";
    case FMK_ERROR_UNSUPPORTED:
        return "not supported here";
    }
    return "unknown result";
}
