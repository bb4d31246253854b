#!/bin/sh
# Each build dies at work, the other makes a dump of its box, and both must read that alike.
#
# usage: word_size_test.sh PROGRAM_64 PROGRAM_32
set -eu

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
export FAULTMARK_OUT="$folder" FAULTMARK_BOX_FOLDER="$folder" XDG_STATE_HOME="$folder"

program_64=$1
program_32=$2
run_64() { "$program_64" "$@"; }
run_32() { qemu-i386 "$program_32" "$@"; }

for bits in 32 64; do
    "run_$bits" die || [ $? -eq 137 ]
    "run_$((96 - bits))" recover
    run_32 report "$folder"/*.fmk >"$folder/32.txt"
    run_64 report "$folder"/*.fmk >"$folder/64.txt"
    diff "$folder/32.txt" "$folder/64.txt"
    for text in process_died "$bits bits" '5,\?000,\?000,\?000' 'List [0-9]'; do
        grep -q "$text" "$folder/64.txt" || { echo "the report lacks '$text'" && exit 1; }
    done
    rm "$folder"/*.fmk
done
