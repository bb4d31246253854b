/* What faultmark-bench-cpu measures beside its frames. Each prints name=value lines. */
#ifndef FMK_TOOLS_BENCH_PROBES_H
#define FMK_TOOLS_BENCH_PROBES_H

/* Resident memory, and all of the box, whose storage is reserved before it is touched. */
void probe_memory(const char *name);

/* Lets the process settle, and then measures the CPU time of all its threads while it sleeps. */
void probe_idle(void);

/* Writes a dump, and times it up to the file's sync. It needs fmk_vk_intercept. */
void probe_dump(void);

#endif
