/* The parts of the OS layer that are the same on every platform. */
#include "core/os/common.h"

#include <stdio.h>
#include <string.h>

#include "core/os/modules.h"

#ifdef _WIN32
#define SEPARATORS "/\\"
#else
#define SEPARATORS "/"
#endif

fmk_line fmk_os_line(const char *text)
{
    fmk_line line = {{0}};
    size_t length = strlen(text);
    if (length >= sizeof line.text) {
        length = sizeof line.text - 1;
        while (length > 0 && ((unsigned char)text[length] & 0xC0) == 0x80) {
            length--;
        }
    }
    memcpy(line.text, text, length);
    return line;
}

fmk_line fmk_os_error_text(fmk_os_error error)
{
    switch (error) {
    case FMK_OS_PATH_TOO_LONG:
        return fmk_os_line("The path is too long");
    case FMK_OS_NOT_A_PLAIN_FILE:
        return fmk_os_line("Not a plain file");
    case FMK_OS_NOT_PRIVATE:
        return fmk_os_line("It is a link, or another user owns it or can write to it");
    case FMK_OS_IN_USE:
        return fmk_os_line("A running process is using it");
    case FMK_OS_TOO_LARGE:
        return fmk_os_line("The file is too large");
    case FMK_OS_NO_HOME:
        return fmk_os_line("The environment names no home folder");
    case FMK_OS_FOLDER_FULL:
        return fmk_os_line("The folder has reached its limit");
    default:
        return fmk_os_system_error_text(error);
    }
}

bool fmk_os_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

void fmk_os_visit_variable(const char *variable, fmk_os_setting_fn *visit, void *user)
{
    const char *equals = strchr(variable, '=');
    if (!equals || strncmp(variable, FMK_OS_SETTING_PREFIX, strlen(FMK_OS_SETTING_PREFIX)) != 0) {
        return;
    }
    fmk_line name;
    snprintf(name.text, sizeof name.text, "%.*s", (int)(equals - variable), variable);
    visit(user, name.text, equals + 1);
}

fmk_os_error fmk_os_concat_path(const char *head, const char *middle, const char *tail,
                                fmk_path *path)
{
    fmk_path whole;
    int length = snprintf(whole.text, sizeof whole.text, "%s%s%s", head, middle, tail);
    if (length < 0 || length >= FMK_PATH_BYTES) {
        path->text[0] = '\0';
        return FMK_OS_PATH_TOO_LONG;
    }
    memcpy(path->text, whole.text, (size_t)length + 1);
    return 0;
}

fmk_os_error fmk_os_join_path(const char *folder, const char *name, fmk_path *path)
{
    size_t length = strlen(folder);
    bool separated = length == 0 || strchr(SEPARATORS, folder[length - 1]);
    return fmk_os_concat_path(folder, separated ? "" : "/", name, path);
}

const char *fmk_os_file_name(const char *path)
{
    const char *name = path + strlen(path);
    while (name > path && !strchr(SEPARATORS, name[-1])) {
        name--;
    }
    return name;
}

fmk_os_error fmk_os_path_from_program(const char *path, fmk_path *absolute)
{
    if (fmk_os_is_absolute(path)) {
        return fmk_os_concat_path(path, "", "", absolute);
    }
    fmk_path folder = fmk_os_module_path(&(fmk_os_module){.is_program = true});
    folder.text[fmk_os_file_name(folder.text) - folder.text] = '\0';
    return folder.text[0] ? fmk_os_concat_path(folder.text, "", path, absolute)
                          : FMK_OS_PATH_TOO_LONG;
}

fmk_os_error fmk_os_make_folder(const char *path)
{
    fmk_path parent;
    fmk_os_error error = fmk_os_concat_path(path, "", "", &parent);
    if (error || fmk_os_make_one_folder(path) == 0) {
        return error;
    }

    /* The first parts may be a drive or a server, so one failure does not end the walk. The first
     * failure after the last success is the cause: the later ones only say "not found". */
    for (size_t end = 1; end <= strlen(path); end++) {
        if (path[end] == '\0' || strchr(SEPARATORS, path[end])) {
            parent.text[end] = '\0';
            fmk_os_error step = fmk_os_make_one_folder(parent.text);
            error = step && error ? error : step;
            parent.text[end] = path[end];
        }
    }
    return *path ? error : fmk_os_make_one_folder(path);
}

bool fmk_os_lock_by(fmk_os_mutex *mutex, uint64_t deadline_ns)
{
    while (!fmk_os_try_lock(mutex)) {
        if (fmk_os_now_ns() >= deadline_ns) {
            return false;
        }
        fmk_os_pause();
    }
    return true;
}
