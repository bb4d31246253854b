/* A folder with little room, as on a small tmpfs.
 *
 * The linker sends the program's writes, reservations and mappings here, where they are held to
 * the folder's size. That needs no privilege, so it runs in any container. */
#ifndef FMK_TESTS_SUPPORT_SMALL_DISK_H
#define FMK_TESTS_SUPPORT_SMALL_DISK_H

#include <stdint.h>

/* From here on each one is a real tmpfs, in a mount namespace of this process's own. The process
 * must have one thread. It fails the test where the system allows no such namespace. */
void small_disk_use_real_mounts(void);

/* Makes the folder, which lasts as long as the process. Only the files right in it count. */
void small_disk_create(const char *path, int64_t size_bytes);
/* Takes all the room that is left. */
void small_disk_fill(const char *path);

#endif
