/* What the calls of faultmark.h become under FMK_DISABLE. Do not include it yourself. */
#ifndef FAULTMARK_DISABLED_FAULTMARK_H
#define FAULTMARK_DISABLED_FAULTMARK_H

/* The call stays in a branch that is never taken. So its arguments are checked and count as used,
 * yet no compiler evaluates them or refers to the function, at any optimization. */
#define FMK_NEVER(call) ((void)((0) ? ((void)(call), 0) : 0))

/* Results come from functions, since compilers warn of a constant that is thrown away. */
static inline fmk_result fmk_disabled_result(fmk_result result)
{
    return result;
}

static inline uint32_t fmk_disabled_count(void)
{
    return 0;
}

static inline fmk_list *fmk_disabled_list(void)
{
    return NULL;
}

static inline fmk_name fmk_disabled_name(void)
{
    const fmk_name empty = {0};
    return empty;
}

static inline const char *fmk_disabled_text(const char *text)
{
    return text;
}

/* Stands for the calls that are also passed by name, as to atexit. */
static inline void fmk_disabled_nothing(void)
{
}

#define FMK_NEVER_OK(call) (FMK_NEVER(call), fmk_disabled_result(FMK_OK))
#define FMK_NEVER_LIST(call) (FMK_NEVER(call), fmk_disabled_list())

#define fmk_init(...) FMK_NEVER_OK(fmk_init(__VA_ARGS__))
#define fmk_shutdown fmk_disabled_nothing
#define fmk_begin(...) FMK_NEVER(fmk_begin(__VA_ARGS__))
#define fmk_begin_n(...) FMK_NEVER(fmk_begin_n(__VA_ARGS__))
#define fmk_begin_name(...) FMK_NEVER(fmk_begin_name(__VA_ARGS__))
#define fmk_end(...) FMK_NEVER(fmk_end(__VA_ARGS__))
#define fmk_mark(...) FMK_NEVER(fmk_mark(__VA_ARGS__))
#define fmk_mark_n(...) FMK_NEVER(fmk_mark_n(__VA_ARGS__))
#define fmk_mark_name(...) FMK_NEVER(fmk_mark_name(__VA_ARGS__))
#define fmk_intern(...) (FMK_NEVER(fmk_intern(__VA_ARGS__)), fmk_disabled_name())
#define fmk_intern_n(...) (FMK_NEVER(fmk_intern_n(__VA_ARGS__)), fmk_disabled_name())
#define fmk_frame(...) FMK_NEVER(fmk_frame(__VA_ARGS__))
#define fmk_annotate(...) FMK_NEVER(fmk_annotate(__VA_ARGS__))
#define fmk_focus(...) FMK_NEVER_OK(fmk_focus(__VA_ARGS__))
#define fmk_dump(...) (FMK_NEVER(fmk_dump(__VA_ARGS__)), fmk_disabled_result(FMK_ERROR_UNSUPPORTED))
#define fmk_recover fmk_disabled_count
#define fmk_poll fmk_disabled_nothing
#define fmk_result_text(...)                                                                       \
    (FMK_NEVER(fmk_result_text(__VA_ARGS__)), fmk_disabled_text("Faultmark is compiled out"))
#define fmk_version() fmk_disabled_text("")

#endif
