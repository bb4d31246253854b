/* The temp-folder fixture. It does not use core/os, which is tested with it. */
#include "tests/support/test.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef _WIN32
#include <windows.h>

#include <shellapi.h>

static bool make_folder(test_path *folder, bool in_memory)
{
    (void)in_memory;
    wchar_t parent[MAX_PATH];
    wchar_t path[MAX_PATH];
    /* GetTempFileNameW claims its name by making a file. */
    return GetTempPathW(MAX_PATH, parent) && GetTempFileNameW(parent, L"fmk", 0, path) &&
           DeleteFileW(path) && CreateDirectoryW(path, NULL) &&
           WideCharToMultiByte(CP_UTF8, 0, path, -1, folder->text, TEST_PATH_BYTES, NULL, NULL);
}

static bool remove_folder(const char *folder)
{
    wchar_t paths[TEST_PATH_BYTES + 1] = {0}; /* a list, ended by an empty string */
    SHFILEOPSTRUCTW removal = {.wFunc = FO_DELETE, .pFrom = paths, .fFlags = FOF_NO_UI};
    return MultiByteToWideChar(CP_UTF8, 0, folder, -1, paths, TEST_PATH_BYTES) &&
           SHFileOperationW(&removal) == 0;
}

#else
#include <ftw.h>

static bool make_folder(test_path *folder, bool in_memory)
{
    const char *parent = in_memory ? "/dev/shm" : getenv("TMPDIR");
    *folder = test_path_in(parent && *parent ? parent : "/tmp", "faultmark-test-XXXXXX");
    return mkdtemp(folder->text) != NULL;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

static bool remove_folder(const char *folder)
{
    const int open_folders = 16;
    return nftw(folder, remove_entry, open_folders, FTW_DEPTH | FTW_PHYS) == 0;
}
#endif

test_path test_path_in(const char *folder, const char *name)
{
    test_path path;
    int length = snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    assert_in_range(length, 1, sizeof path.text - 1);
    return path;
}

static int set_up(void **state, bool in_memory)
{
    test_path *folder = malloc(sizeof *folder);
    if (!folder || !make_folder(folder, in_memory)) {
        free(folder);
        return -1;
    }
    *state = folder; /* also the address of its text */
    return 0;
}

int test_folder_setup(void **state)
{
    return set_up(state, false);
}

int test_memory_folder_setup(void **state)
{
    return set_up(state, true);
}

int test_folder_teardown(void **state)
{
    bool removed = remove_folder(*state);
    free(*state);
    return removed ? 0 : -1;
}
