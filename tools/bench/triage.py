#!/usr/bin/env python3
"""Prints the time and memory that `faultmark triage` takes on 10,000 and 100,000 dumps.

It needs a release build with BUILD_TESTING on, whose simulated fleet makes 2,000 dumps. Hard links
to those fill the folders: triage reads and judges each file in full before it finds the repeats.
"""

import argparse
import itertools
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

DISTINCT_DUMPS = 2000
RUNS = 3
DRAWS_IN_A_FRAME = {"tiny": 20, "ordinary": 3000}


def measure(command):
    """Gives seconds, CPU seconds and peak megabytes. The last is never below this script's own."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def bench(programs, folder, name, draws):
    subprocess.run([programs / "write_fleet", folder, str(DISTINCT_DUMPS), str(draws)], check=True)
    dumps = sorted((folder / "dumps").rglob("*.fmk"))
    kilobytes = statistics.mean(dump.stat().st_size for dump in dumps) / 1000
    for count in (10_000, 100_000):
        links = folder / str(count)
        links.mkdir()
        for number, dump in zip(range(count), itertools.cycle(dumps)):
            os.link(dump, f"{links}/game-{number:020}.fmk")
        runs = [measure([programs / "faultmark", "triage", "--json", links]) for _ in range(RUNS)]
        seconds, cpu_seconds, megabytes = map(statistics.median, zip(*runs))
        print(
            f"{count:7,} {name} dumps of {kilobytes:.0f} kB: "
            f"{seconds:.2f} s, {cpu_seconds:.2f} s of CPU, {megabytes:.0f} MB",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build tree")
    programs = parser.parse_args().build.resolve() / "bin"
    for name, draws in DRAWS_IN_A_FRAME.items():
        with tempfile.TemporaryDirectory(prefix="faultmark-") as folder:
            bench(programs, Path(folder), name, draws)


if __name__ == "__main__":
    main()
