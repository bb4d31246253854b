/* Adds to the registry and removes from it, under a lock that readers do not need. */
#include "backend_vk/registry.h"

#include <stdlib.h>

#include "core/os/os.h"

enum {
    NODES_PER_SLAB = 128
};

typedef struct slab {
    struct slab *next;
    fmk_vk_node nodes[NODES_PER_SLAB];
} slab;

_Atomic(fmk_vk_node *) fmk_vk_buckets[1 << FMK_VK_BUCKET_BITS];

static fmk_os_mutex lock;
static slab *slabs;
static fmk_vk_node *spare_nodes;
static size_t key_count;

void *fmk_vk_find(const void *key)
{
    void *state = fmk_vk_find_quickly(key);
    if (!state) {
        fmk_os_lock(&lock);
        state = fmk_vk_find_quickly(key);
        fmk_os_unlock(&lock);
    }
    return state;
}

static void spare(fmk_vk_node *node)
{
    atomic_store(&node->key, NULL);
    atomic_store(&node->next, spare_nodes);
    spare_nodes = node;
}

static fmk_vk_node *take_node(void)
{
    slab *fresh = spare_nodes ? NULL : calloc(1, sizeof *fresh);
    if (fresh) {
        fresh->next = slabs;
        slabs = fresh;
        for (size_t i = 0; i < NODES_PER_SLAB; i++) {
            spare(&fresh->nodes[i]);
        }
    }
    fmk_vk_node *node = spare_nodes;
    spare_nodes = node ? atomic_load(&node->next) : NULL;
    return node;
}

bool fmk_vk_register(const void *key, void *state)
{
    fmk_os_lock(&lock);
    fmk_vk_node *node = take_node();
    if (node) {
        atomic_store(&node->state, state);
        atomic_store(&node->key, key);
        atomic_store(&node->next, atomic_load(fmk_vk_bucket_of(key)));
        atomic_store(fmk_vk_bucket_of(key), node);
        key_count++;
    }
    fmk_os_unlock(&lock);
    return node != NULL;
}

/* With no handle left there is no reader, and the layer may be about to be unloaded. */
static void free_slabs(void)
{
    spare_nodes = NULL;
    while (slabs) {
        slab *next = slabs->next;
        free(slabs);
        slabs = next;
    }
}

void fmk_vk_unregister(const void *key)
{
    fmk_os_lock(&lock);
    _Atomic(fmk_vk_node *) *link = fmk_vk_bucket_of(key);
    fmk_vk_node *node = atomic_load(link);
    while (node && atomic_load(&node->key) != key) {
        link = &node->next;
        node = atomic_load(link);
    }
    if (node) {
        atomic_store(link, atomic_load(&node->next));
        spare(node);
        if (--key_count == 0) {
            free_slabs();
        }
    }
    fmk_os_unlock(&lock);
}
