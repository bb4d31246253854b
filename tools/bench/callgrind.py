"""Runs a program under callgrind, and adds up what its main thread did in its measured frames."""

import collections
import subprocess
import tempfile
from pathlib import Path

ALLOCATORS = {"malloc", "calloc", "realloc", "aligned_alloc", "posix_memalign", "memalign", "mmap"}
LOCKS = {
    "pthread_mutex_lock",
    "pthread_mutex_trylock",
    "pthread_rwlock_rdlock",
    "pthread_rwlock_wrlock",
    "pthread_spin_lock",
}


def read_profile(lines, driver):
    """Counts instructions, atomics, allocations and locks, and the driver's share.

    `driver` is part of the file name of the driver's library.
    """
    counts = collections.Counter()
    library = callee_library = callee = ""
    after_call = False
    for line in lines:
        if line[0].isdigit():
            # The line after a call repeats the callee's cost, which has its own lines.
            if not after_call:
                _, instructions, atomics, *_ = line.split() + ["0", "0"]
                counts["instructions"] += int(instructions)
                if driver in library:
                    counts["driver_instructions"] += int(instructions)
                else:
                    counts["atomics"] += int(atomics)
            after_call = False
            continue
        key, _, value = line.rstrip().partition("=")
        if key == "ob":
            library = Path(value).name
        elif key == "cob":
            callee_library = Path(value).name
        elif key == "cfn":
            callee = value.partition("@")[0]
        elif key == "calls":
            calls = int(value.split()[0])
            if not library.startswith("libc.so"):
                counts["allocations"] += calls * (callee in ALLOCATORS)
                counts["locks"] += calls * (callee in LOCKS)
            if driver in callee_library and driver not in library:
                counts["driver_calls"] += calls
            callee_library = ""
            after_call = True
    return counts


def profile(command, environment, driver):
    """Returns the finished process, and its counts if it succeeded."""
    with tempfile.TemporaryDirectory() as folder:
        options = [
            "--tool=callgrind",
            "--quiet",
            "--vgdb=no",
            "--instr-atstart=no",
            "--separate-threads=yes",
            "--collect-bus=yes",
            "--compress-strings=no",
            "--compress-pos=no",
            "--dump-line=no",
            f"--callgrind-out-file={folder}/profile",
        ]
        process = subprocess.run(
            ["valgrind", *options, *command],
            env=environment,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        if process.returncode != 0:
            return process, collections.Counter()
        with open(f"{folder}/profile-01", encoding="utf-8", errors="replace") as lines:
            return process, read_profile(lines, driver)
