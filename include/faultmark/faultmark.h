/* Faultmark: GPU crash breadcrumbs that are cheap enough to ship.
 *
 * WALKTHROUGH
 *
 * 1. Start the recorder before you create a device. Zero means default in every field.
 *
 *        fmk_init(&(fmk_config){.size = sizeof(fmk_config), .app = "Game", .build = "1.4.2",
 *                               .on_dump = upload_later});
 *
 * 2. Connect your graphics API: one line for Vulkan (vk.h), a few calls for D3D12 (d3d12.h).
 *
 * 3. Name your work. Vulkan debug labels are already scopes. These calls need no extension:
 *
 *        fmk_list *list = fmk_vk_list(command_buffer);
 *        fmk_begin(list, "Shadows");
 *        fmk_mark(list, "Cascade 2");
 *        vkCmdDraw(command_buffer, 3, 1, 0, 0);
 *        fmk_end(list);
 *
 * 4. When the device is lost, Faultmark writes a dump and calls `on_dump`. If the process dies
 *    first, the next fmk_init writes it. Read it with `faultmark report FILE`, or in process
 *    through report.h.
 *
 * 5. Call fmk_shutdown, or just exit. A clean exit leaves nothing behind.
 *
 * Faultmark installs no signal handler, sends nothing anywhere and never ends your process.
 * Recording cannot fail: what does not fit is dropped and counted, and the report says so.
 *
 * Define FMK_DISABLE to compile every call away, with its arguments, and link no library.
 *
 * All text is UTF-8 and is copied before a call returns. Names are cut at 255 bytes. */
#ifndef FAULTMARK_FAULTMARK_H
#define FAULTMARK_FAULTMARK_H

#include <stddef.h>
#include <stdint.h>

#ifndef FMK_API
#if defined(__GNUC__) && !defined(_WIN32)
#define FMK_API __attribute__((visibility("default")))
#else
#define FMK_API
#endif
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef enum fmk_result {
    FMK_OK = 0,
    FMK_ERROR_ARGUMENT = 1,    /* a null pointer, a wrong size or a value out of range */
    FMK_ERROR_STATE = 2,       /* too early or too late for this call */
    FMK_ERROR_MEMORY = 3,      /* an allocation failed */
    FMK_ERROR_FILE = 4,        /* a file could not be read or written */
    FMK_ERROR_FORMAT = 5,      /* the file is not a dump that this version can read */
    FMK_ERROR_UNSUPPORTED = 6, /* the platform or driver lacks the feature */
} fmk_result;

typedef enum fmk_precision {
    /* Proof at your own barriers and at the ends of passes and lists. Made to be left on. */
    FMK_PRECISION_LIGHT = 0,
    /* Proof after every command, with barriers of our own. Slow, and it can hide a race. */
    FMK_PRECISION_EXACT = 1,
} fmk_precision;

typedef enum fmk_watchdog {
    FMK_WATCHDOG_THREAD = 0, /* a thread of ours, which sleeps while the GPU is idle */
    FMK_WATCHDOG_POLL = 1,   /* no thread: you call fmk_poll */
} fmk_watchdog;

/* CPU call stacks, which let a report name the source line. Each takes microseconds. */
typedef enum fmk_stacks {
    FMK_STACKS_OFF = 0,
    FMK_STACKS_SCOPES = 1,   /* one where each scope begins */
    FMK_STACKS_COMMANDS = 2, /* and on Vulkan, one for each command */
} fmk_stacks;

typedef enum fmk_log_level {
    FMK_LOG_INFO = 0,    /* what is active; only a callback or FAULTMARK_LOG=info shows it */
    FMK_LOG_WARNING = 1, /* something was lost, ignored or replaced by a fallback */
    FMK_LOG_ERROR = 2,   /* a dump was written, or could not be */
} fmk_log_level;

/* Called on any thread, perhaps with a lock of ours held: do not call Faultmark or the graphics
 * API from it. */
typedef void fmk_log_fn(void *user, fmk_log_level level, const char *message);

/* Called once per dump when the file is complete, on the thread that noticed the loss (on D3D12 it
 * can be the watchdog's) or called fmk_init, fmk_recover or fmk_dump. No lock is held. The texts
 * last until it returns. */
typedef void fmk_dump_fn(void *user, const char *path, const char *summary);

/* A FAULTMARK_* environment variable overrides its field, so a shipped build can be steered. */
typedef struct fmk_config {
    /* sizeof(fmk_config). Fields are only ever added at the end. */
    uint32_t size;
    /* Names the dumps. Default: the executable's name. */
    const char *app;
    /* Your version, for the report. */
    const char *build;
    /* Where dumps go; created when first needed. Default: faultmark/<app> in the user's state
     * folder. */
    const char *out;
    fmk_precision precision;
    /* How far the box may grow, from 4 to 2048. Default: 256. */
    uint32_t box_limit_mib;
    fmk_watchdog watchdog;
    /* How long submitted work may stand still before a provisional dump. Default: 1500. */
    uint32_t stall_ms;
    /* Default: warnings and errors go to standard error. */
    fmk_log_fn *log;
    fmk_dump_fn *on_dump;
    /* Passed to both callbacks. */
    void *user;
    /* A folder that gets each shader's code, named by its hash. Dumps hold only the hash. */
    const char *save_shaders;
    /* For how many launches, at most 100, to focus on the newest dump in `out`, as fmk_focus would.
     * A dump of a focused launch ends that. Default: none. */
    uint32_t focus_launches;
    fmk_stacks stacks;
    /* Not zero: a dump also gets the Vulkan driver's own crash data. That is up to 64 MiB, and may
     * hold shader code and GPU memory. Default: only under `faultmark run`. */
    uint32_t vendor_binary;
    /* Turns the Nsight Aftermath bridge on: GFSDK_Aftermath_Version_API of the library that you
     * ship. Leave it zero if you call that library yourself. */
    uint32_t aftermath_version;
    /* A relative path counts from your executable's folder. Default: NVIDIA's name for it. */
    const char *aftermath_library;
    /* Not zero: scopes also become Aftermath's markers, which cost GPU time. */
    uint32_t aftermath_markers;
    /* How many of this application's dumps stay in `out`, within 256 MiB; the oldest go first.
     * Default: 1000. It does not apply to a folder that FAULTMARK_OUT names. */
    uint32_t keep_dumps;
} fmk_config;

/* The breadcrumbs of one command buffer or command list. Every call accepts null and then does
 * nothing. */
typedef struct fmk_list fmk_list;

/* A name that was interned ahead. It is good for the life of the process. */
typedef struct fmk_name {
    uint32_t id;
} fmk_name;

/* ---- Life cycle ---- */

/* Starts the recorder and then does what fmk_recover does. Null means all defaults. A device that
 * is created first starts it with those. A folder that cannot be written is logged, and is not
 * an error. Fails with FMK_ERROR_STATE if the recorder is running.
 * Threading: any thread. */
FMK_API fmk_result fmk_init(const fmk_config *config);

/* Stops the watchdog, removes the box and ends the callbacks. Always safe: before fmk_init, twice,
 * or while devices live, which then work on without dumps.
 * Threading: any thread, but not from the log callback. */
FMK_API void fmk_shutdown(void);

/* ---- Scopes and marks ----
 *
 * A scope names the commands inside it, and may end in a later list on the same queue. A mark names
 * the commands from there to the next mark or the end of its scope.
 * Threading: the thread that records the list. They take no lock and allocate nothing. */

FMK_API void fmk_begin(fmk_list *list, const char *name);
FMK_API void fmk_begin_n(fmk_list *list, const char *name, size_t length);
FMK_API void fmk_begin_name(fmk_list *list, fmk_name name);
FMK_API void fmk_end(fmk_list *list);

FMK_API void fmk_mark(fmk_list *list, const char *name);
FMK_API void fmk_mark_n(fmk_list *list, const char *name, size_t length);
FMK_API void fmk_mark_name(fmk_list *list, fmk_name name);

/* Interns a name for good, so use it for fixed names and pass changing ones as text. The same text
 * gives the same name. Past 65,535 names the result is an empty name.
 * Threading: any thread, also before fmk_init. Takes a lock. */
FMK_API fmk_name fmk_intern(const char *name);
FMK_API fmk_name fmk_intern_n(const char *name, size_t length);

/* ---- Context ---- */

/* Gives later submissions this frame number. Until it is called, presents are counted.
 * Threading: any thread. */
FMK_API void fmk_frame(uint64_t number);

/* Sets a pair that every later dump carries, such as "level" and "Harbor". A null value removes it.
 * There is room for 256 keys, and values are cut at 2,048 bytes.
 * Threading: any thread, after fmk_init. Takes a lock. */
FMK_API void fmk_annotate(const char *key, const char *value);

/* ---- Focus ---- */

/* Records some work exactly, in the lists that are begun from now on, and leaves the rest light:
 * what the dump at the path `dump` suspects, the `scopes` ("Lighting/CullTiles; Post"), and the
 * pipelines that have one of the `shaders` ("9f3c01ab; 5d2e7710"). Each may be null, and all null
 * ends the focus. Call it before you create pipelines and render passes, or it stops at the command
 * or the pass. On failure the log names the cause, and the focus stays as it was. Fails with
 * FMK_ERROR_STATE where a FAULTMARK_FOCUS variable has set the focus, and after 64 calls.
 * Threading: any thread, after fmk_init. It reads the dump, and takes a lock. */
FMK_API fmk_result fmk_focus(const char *dump, const char *scopes, const char *shaders);

/* ---- Dumps ---- */

/* Writes a dump of the work in flight now, and calls `on_dump`. `reason` may be null. If `path` is
 * not null it gets the file's path, cut to `path_size`.
 * Threading: any thread. Submits wait while it copies the box, but not while it writes. */
FMK_API fmk_result fmk_dump(const char *reason, char *path, size_t path_size);

/* Turns what dead processes left for this dump folder into dumps, calls `on_dump` for each, and
 * returns how many there were. A launcher calls it when the game has exited.
 * Threading: any thread, after fmk_init. */
FMK_API uint32_t fmk_recover(void);

/* One step of the watchdog, for FMK_WATCHDOG_POLL. Call it about ten times a second from a thread
 * that does not wait for the GPU.
 * Threading: any thread. */
FMK_API void fmk_poll(void);

/* ---- About ---- */

/* Static strings. Threading: any thread. */
FMK_API const char *fmk_result_text(fmk_result result);
FMK_API const char *fmk_version(void);

#ifdef __cplusplus
}
#endif

#ifdef FMK_DISABLE
#include "disabled/faultmark.h"
#endif

#endif
