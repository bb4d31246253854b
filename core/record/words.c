/* Hands out, clears and reads blocks of progress words. */
#include "core/record/words.h"

static fmk_link *link_of_block(void *owner, uint32_t block)
{
    fmk_words *words = owner;
    return &words->links[block];
}

static bool is_small(uint32_t block)
{
    return block < FMK_SMALL_BLOCK_COUNT;
}

static fmk_word_range range_of(uint32_t block)
{
    if (is_small(block)) {
        return (fmk_word_range){block * FMK_SMALL_BLOCK_WORDS, (block + 1) * FMK_SMALL_BLOCK_WORDS};
    }
    const uint32_t first = FMK_SMALL_BLOCK_COUNT * FMK_SMALL_BLOCK_WORDS +
                           (block - FMK_SMALL_BLOCK_COUNT) * FMK_LARGE_BLOCK_WORDS;
    return (fmk_word_range){first, first + FMK_LARGE_BLOCK_WORDS};
}

static uint32_t take_block(fmk_words *words, bool wants_small)
{
    fmk_block_pool *pool = wants_small ? &words->small_blocks : &words->large_blocks;
    const uint32_t first = wants_small ? 1 : FMK_SMALL_BLOCK_COUNT;
    const uint32_t count = wants_small ? FMK_SMALL_BLOCK_COUNT - 1 : FMK_LARGE_BLOCK_COUNT;
    uint32_t block = fmk_stack_pop(&pool->free, link_of_block, words);
    if (!block && atomic_load_explicit(&pool->fresh, memory_order_relaxed) < count) {
        const uint32_t fresh = atomic_fetch_add_explicit(&pool->fresh, 1, memory_order_relaxed);
        block = fresh < count ? first + fresh : 0;
    }
    if (block && !wants_small) {
        atomic_fetch_add_explicit(&pool->taken, 1, memory_order_relaxed);
    }
    return block;
}

fmk_word_range fmk_words_take(fmk_words *words, uint32_t *chain)
{
    const bool is_first = *chain == 0;
    uint32_t block = take_block(words, is_first);
    if (!block) {
        block = take_block(words, !is_first);
    }
    if (!block) {
        return (fmk_word_range){0};
    }
    fmk_link_set(&words->links[block], *chain);
    *chain = block;
    return range_of(block);
}

void fmk_words_give(fmk_words *words, uint32_t chain)
{
    /* Blocks of one size go back as one run. */
    while (chain) {
        uint32_t last = chain;
        uint32_t count = 1;
        uint32_t next = fmk_link_get(&words->links[last]);
        for (; next && is_small(next) == is_small(chain); count++) {
            last = next;
            next = fmk_link_get(&words->links[last]);
        }
        fmk_block_pool *pool = is_small(chain) ? &words->small_blocks : &words->large_blocks;
        fmk_stack_push(&pool->free, chain, &words->links[last]);
        if (!is_small(chain)) {
            atomic_fetch_sub_explicit(&pool->taken, count, memory_order_relaxed);
        }
        chain = next;
    }
}

bool fmk_words_are_scarce(fmk_words *words)
{
    return atomic_load_explicit(&words->large_blocks.taken, memory_order_relaxed) >
           FMK_LARGE_BLOCK_COUNT / 3;
}

static void clear_range(volatile uint32_t *words, fmk_word_range range)
{
    /* The GPU is not using these words, so plain stores will do. */
    memset((uint32_t *)&words[range.first], FMK_WORD_CLEAR_BYTE,
           (range.end - range.first) * sizeof(uint32_t));
}

void fmk_words_clear(fmk_words *words, uint32_t chain)
{
    for (; chain; chain = fmk_link_get(&words->links[chain])) {
        clear_range(words->live, range_of(chain));
        if (words->boxed != words->live) {
            clear_range(words->boxed, range_of(chain));
        }
    }
}

uint32_t fmk_words_read(fmk_words *words, uint32_t chain, uint32_t stamp)
{
    uint32_t landed = 0;
    for (; chain; chain = fmk_link_get(&words->links[chain])) {
        const fmk_word_range range = range_of(chain);
        for (uint32_t i = range.first; i < range.end; i++) {
            /* A marker that was seen to land stays landed, whatever a loss does to the memory. */
            if (words->boxed != words->live && words->boxed[i] != stamp) {
                words->boxed[i] = fmk_word_load(&words->live[i]);
            }
            landed += fmk_word_load(&words->boxed[i]) == stamp;
        }
    }
    return landed;
}
