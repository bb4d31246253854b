/* A lock-free stack of free things, each known by a number other than zero. */
#ifndef FMK_CORE_RECORD_STACK_H
#define FMK_CORE_RECORD_STACK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "core/base/compiler.h"

typedef _Atomic uint32_t fmk_link;

/* The top is in the low half. The high half counts changes, so that a thread which slept through a
 * pop and a push of the same thing does not trust the link that it read. */
typedef _Atomic uint64_t fmk_stack;

/* Where a thing keeps the number of the one below it. That memory is never unmapped. */
typedef fmk_link *fmk_link_fn(void *owner, uint32_t id);

FMK_INLINE uint32_t fmk_link_get(const fmk_link *link)
{
    return atomic_load_explicit((fmk_link *)link, memory_order_relaxed);
}

/* Also orders earlier stores before this one: a process can be killed between any two. */
FMK_INLINE void fmk_link_set(fmk_link *link, uint32_t id)
{
    atomic_store_explicit(link, id, memory_order_release);
}

FMK_INLINE bool fmk_stack_replace_top(fmk_stack *stack, uint64_t *state, uint32_t top)
{
    const uint64_t successor = ((*state >> 32) + 1) << 32 | top;
    return atomic_compare_exchange_weak_explicit(stack, state, successor, memory_order_acq_rel,
                                                 memory_order_acquire);
}

/* Pushes a chain that is linked already, from `first` to the thing that holds `last_link`. */
FMK_INLINE void fmk_stack_push(fmk_stack *stack, uint32_t first, fmk_link *last_link)
{
    uint64_t state = atomic_load_explicit(stack, memory_order_relaxed);
    do {
        fmk_link_set(last_link, (uint32_t)state);
    } while (!fmk_stack_replace_top(stack, &state, first));
}

/* Zero if the stack is empty. */
FMK_INLINE uint32_t fmk_stack_pop(fmk_stack *stack, fmk_link_fn *link_of, void *owner)
{
    uint64_t state = atomic_load_explicit(stack, memory_order_acquire);
    while ((uint32_t)state) {
        if (fmk_stack_replace_top(stack, &state, fmk_link_get(link_of(owner, (uint32_t)state)))) {
            break;
        }
    }
    return (uint32_t)state;
}

#endif
