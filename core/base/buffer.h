/* Growing bytes, text and arrays. A failed allocation sticks, so callers check once, at the end. */
#ifndef FMK_CORE_BASE_BUFFER_H
#define FMK_CORE_BASE_BUFFER_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "core/base/compiler.h"

/* All zero is an empty buffer. */
typedef struct fmk_buffer {
    uint8_t *bytes;
    size_t size;
    size_t capacity;
    bool failed;
} fmk_buffer;

/* Makes room for `size` more bytes and returns where they start, without counting them. */
void *fmk_buffer_reserve(fmk_buffer *buffer, size_t size);
void fmk_buffer_append(fmk_buffer *buffer, const void *bytes, size_t size);
/* These four keep a terminator after the text, which `size` does not count. The first two cost a
 * tenth of the others, for what is written once for each command. */
void fmk_buffer_print(fmk_buffer *buffer, const char *text);
void fmk_buffer_print_number(fmk_buffer *buffer, uint64_t number);
void fmk_buffer_printf(fmk_buffer *buffer, const char *format, ...) FMK_PRINTF(2, 3);
void fmk_buffer_vprintf(fmk_buffer *buffer, const char *format, va_list arguments);
void fmk_buffer_free(fmk_buffer *buffer);

/* The same as reserving, but the usual case takes no call. */
FMK_INLINE bool fmk_buffer_make_room(fmk_buffer *buffer, size_t size)
{
    const bool has_room =
        buffer->bytes && !buffer->failed && size <= buffer->capacity - buffer->size;
    return has_room || fmk_buffer_reserve(buffer, size);
}

/* The same as appending. With a constant size, the usual case is a few stores. */
FMK_INLINE void fmk_buffer_push(fmk_buffer *buffer, const void *item, size_t size)
{
    if (fmk_buffer_make_room(buffer, size)) {
        memcpy(buffer->bytes + buffer->size, item, size);
        buffer->size += size;
    }
}

/* A buffer of elements: `items` is a typed view of its bytes, and moves when it grows. */
#define FMK_ARRAY(type)                                                                            \
    union {                                                                                        \
        fmk_buffer buffer;                                                                         \
        type *items; /* NOLINT(bugprone-macro-parentheses): it is a type */                        \
    }
#define FMK_LENGTH(array) ((uint32_t)((array).buffer.size / sizeof *(array).items))
/* Appends a copy of `*item`. */
#define FMK_PUSH(array, item)                                                                      \
    fmk_buffer_push(&(array).buffer, 1 ? (item) : (array).items, sizeof *(array).items)

/* Memory that is freed all at once. All zero is an empty arena. */
typedef struct fmk_arena {
    struct fmk_arena_block *blocks;
    bool failed;
} fmk_arena;

/* Zeroed and aligned for any scalar. Null on failure. */
void *fmk_arena_alloc(fmk_arena *arena, size_t size);
/* A terminated copy. An empty string on failure. */
const char *fmk_arena_text(fmk_arena *arena, const void *text, size_t length);
const char *fmk_arena_printf(fmk_arena *arena, const char *format, ...) FMK_PRINTF(2, 3);
const char *fmk_arena_vprintf(fmk_arena *arena, const char *format, va_list arguments);
void fmk_arena_free(fmk_arena *arena);

#endif
