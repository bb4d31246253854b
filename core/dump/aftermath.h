/* What a dump says of NVIDIA's Nsight Aftermath. */
#ifndef FMK_CORE_DUMP_AFTERMATH_H
#define FMK_CORE_DUMP_AFTERMATH_H

#include "core/base/hash.h"

#define FMK_AFTERMATH_SUFFIX ".nv-gpudmp"

/* Of the run: the name of Aftermath's own dump, which lies beside ours. */
#define FMK_FACT_AFTERMATH_FILE "aftermath_file"
/* Of a device: one of the values below. */
#define FMK_FACT_AFTERMATH "aftermath"
#define FMK_AFTERMATH_PLAIN "on"
#define FMK_AFTERMATH_TEXT_MARKERS "on, with event markers"
#define FMK_AFTERMATH_CHECKPOINTS "on, with checkpoints"

/* A Vulkan checkpoint holds only a number, so this one stands for a scope's name. */
static inline uint32_t fmk_aftermath_checkpoint(const char *name, size_t length)
{
    return (uint32_t)fmk_hash(name, length, 0);
}

#endif
