/* Finds the home folder, the user's name and the host's name in a text. */
#include "core/dump/privacy.h"

#include <string.h>

static bool is_joint(char byte)
{
    return byte == '/' || byte == '\\' || byte == '@';
}

/* Windows spells one path in either case and with either slash. */
static int folded(char byte)
{
    if (byte == '\\') {
        return '/';
    }
    return byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : (unsigned char)byte;
}

static bool is_in_word(char byte)
{
    const int letter = folded(byte);
    return (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9') || letter >= 0x80;
}

/* The length of `secret` if the text opens with all of it and its last word ends there, or zero. */
static size_t match(const char *secret, const char *text, size_t length)
{
    if (!length || folded(text[0]) != folded(secret[0])) {
        return 0;
    }
    size_t size = strlen(secret);
    while (size && is_joint(secret[size - 1])) {
        size--;
    }
    if (size > length || (size < length && is_in_word(text[size]))) {
        return 0;
    }
    for (size_t i = 0; i < size; i++) {
        if (folded(text[i]) != folded(secret[i])) {
            return 0;
        }
    }
    return size;
}

static size_t match_name(const char *name, char before, const char *text, size_t length)
{
    const size_t size = match(name, text, length);
    return is_joint(before) || (size < length && is_joint(text[size])) ? size : 0;
}

size_t fmk_anonymize(const fmk_os_identity *identity, char *text, size_t length)
{
    if (!memchr(text, '/', length) && !memchr(text, '\\', length) && !memchr(text, '@', length)) {
        return length;
    }
    size_t kept = 0;
    char before = '\0';
    for (size_t at = 0; at < length;) {
        const size_t home = match(identity->home.text, text + at, length - at);
        size_t hidden = home;
        if (!hidden && !is_in_word(before)) {
            hidden = match_name(identity->host.text, before, text + at, length - at);
            hidden =
                hidden ? hidden : match_name(identity->user.text, before, text + at, length - at);
        }
        at += hidden ? hidden : 1;
        before = text[at - 1];
        text[kept] = before;
        if (hidden) {
            text[kept] = home ? '~' : '*';
        }
        kept++;
    }
    return kept;
}
