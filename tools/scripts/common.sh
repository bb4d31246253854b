# What the scripts in this folder share. Sourced, not run.

scripts=$(cd "$(dirname "$0")" && pwd)
root=${scripts%/tools/scripts}

# Shared by all clones. cmake/Cache.cmake names the same folder.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/faultmark-deps

die() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
    exit 2
}

# Prints the comment that opens the calling script.
usage() {
    sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
}
