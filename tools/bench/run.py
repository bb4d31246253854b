#!/usr/bin/env python3
"""Prints what Faultmark's layer, and any other, adds to the CPU cost of a Vulkan program.

A count is callgrind's, on the recording thread: the difference between a long and a short run,
less the same with no layer. The do-nothing driver's own instructions are left out; lavapipe's are
included. Counts are repeatable, and --check holds them to their targets. Times are never checked.
"""

import argparse
import collections
import functools
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, Optional

sys.dont_write_bytecode = True
import callgrind

OUR_LAYER = "VK_LAYER_FAULTMARK_breadcrumbs"
SHORT_FRAMES, LONG_FRAMES = 2, 4
TIMED_RUNS = 3
DRIVER_COUNTS = ("buffer_markers", "checkpoints", "fills", "submits")
MESA_LLVMPIPE_DRIVER_ID = "13"
# Taking a new chunk of the box may lock, once in hundreds of actions.
NEXT_TO_NONE = 0.01


class Layer(NamedTuple):
    name: str
    folder: Path


class Case(NamedTuple):
    """One way to run a benchmark."""

    arguments: str
    driver: str = "markers"  # or "fills", both the do-nothing driver, or "lavapipe"
    program: str = "cpu"  # or "scopes", which links Faultmark instead of loading a layer


class Row(NamedTuple):
    title: str
    case: Case
    figure: str
    least: Optional[float] = None
    most: Optional[float] = None


ACTIONS = Case("actions")
DEEP_LABELS = Case("actions --label-depth 8")
NO_LABELS = Case("actions --label-depth 0")
FILLS = Case("actions", "fills")
LAVAPIPE = Case("actions --no-submit", "lavapipe")
SUBMIT = Case("submit --count 200")

# The rows on markers keep a layer that has stopped writing them from passing as fast.
TARGET_ROWS = [
    Row("Instructions per action, buffer markers", ACTIONS, "layer_instructions", 1, 250),
    Row("  buffer markers written", ACTIONS, "buffer_markers", least=1),
    Row("  fills written", ACTIONS, "fills", most=0),
    Row("  allocations", ACTIONS, "allocations", most=NEXT_TO_NONE),
    Row("  locks", ACTIONS, "locks", most=NEXT_TO_NONE),
    Row("  atomic instructions", ACTIONS, "atomics"),
    Row("  instructions, 8 labels deep", DEEP_LABELS, "layer_instructions", 1, 250),
    Row("Instructions per action, fills only", FILLS, "layer_instructions", 1, 250),
    Row("  fills written", FILLS, "fills", least=0.001),
    Row("Instructions per action, lavapipe", LAVAPIPE, "instructions", 1, 300),
    Row("  calls to the driver", LAVAPIPE, "driver_calls", least=0.001),
    Row("Instructions per submit and wait", SUBMIT, "layer_instructions", 1, 2000),
    Row("  submits to the driver", SUBMIT, "submits", most=0),
]


def scope_row(title, api, names, most):
    return Row(title, Case(f"{api} {names}", program="scopes"), "layer_instructions", 1, most)


D3D12_PAIRS = Case("d3d12 interned", program="scopes")

# On D3D12 a pair includes its two markers, and the calls of a mock that only counts them.
SCOPE_ROWS = [
    scope_row("Instructions per pair, Vulkan, text", "vulkan", "text", 250),
    scope_row("  interned", "vulkan", "interned", 110),
    scope_row("Instructions per pair, D3D12, text", "d3d12", "text", 250),
    scope_row("  interned", "d3d12", "interned", 110),
    scope_row("  interned, told of barriers", "d3d12-barriers", "interned", 110),
    Row("  markers written", D3D12_PAIRS, "buffer_markers", least=2),
    Row("  allocations", D3D12_PAIRS, "allocations", most=NEXT_TO_NONE),
    Row("  locks", D3D12_PAIRS, "locks", most=NEXT_TO_NONE),
]

OTHER_ROWS = [
    Row("Instructions per action, no labels", NO_LABELS, "layer_instructions"),
    Row("Instructions per draw, engine frame", Case("engine --threads 1"), "layer_instructions"),
    Row("Instructions per action, inference", Case("inference"), "layer_instructions"),
    Row("Instructions per buffer of 5 actions", Case("small-buffers"), "layer_instructions"),
]

TIMED_ROWS = [
    ("ns per action", Case("actions --frames 100")),
    ("ns per submit and wait", Case("submit --frames 20")),
    ("ns per draw, engine frame on one thread", Case("engine --threads 1")),
    ("ns per action, inference", Case("inference")),
    ("ns per buffer of 5 actions", Case("small-buffers")),
    ("ns per action, a million in one buffer", Case("million --frames 3 --warm-up 1")),
    ("ns per pipeline", Case("pipelines --frames 5")),
    ("ns per bind and unbind, 200,000 live", Case("binds --frames 5 --warm-up 1")),
    ("ns to create an instance and a device", Case("startup --frames 3 --warm-up 1")),
]


def find_lavapipe():
    manifests = sorted(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"))
    if not manifests:
        sys.exit("run.py: lavapipe was not found; run tools/scripts/setup")
    return os.pathsep.join(map(str, manifests))


def find_our_layer(build):
    for folder in (build / "share", *build.glob("lib*")):
        for manifest in sorted(folder.rglob("*.json")):
            if OUR_LAYER in manifest.read_text(encoding="utf-8"):
                return Layer(OUR_LAYER, manifest.parent)
    sys.exit(f"run.py: {OUR_LAYER} has not been built in {build}")


def read_figures(process):
    if process.returncode != 0:
        sys.exit(f"run.py: {' '.join(process.args)} failed:\n{process.stderr}")
    pairs = re.findall(r"^(\w+)=([\d.]+)$", process.stdout, re.MULTILINE)
    return {name: float(value) for name, value in pairs}


class Bench:
    """Runs faultmark-bench-cpu, and remembers each result."""

    def __init__(self, build, home):
        self.build = build
        self.home = home

    def command(self, case, layer):
        command = [str(self.build / f"bin/faultmark-bench-{case.program}"), *case.arguments.split()]
        return command + (["--layer", layer.name] if layer else [])

    def environment(self, case, layer):
        """Has none of the user's settings, and keeps layers' files out of their home."""
        variables = {
            "PATH": os.environ.get("PATH", os.defpath),
            "HOME": self.home,
            # Other programs' boxes would be looked at, and counted.
            "FAULTMARK_BOX_FOLDER": self.home,
            "NODEVICE_SELECT": "1",
            "VK_DRIVER_FILES": str(self.build / "null_driver.json"),
        }
        if layer:
            variables["VK_LAYER_PATH"] = str(layer.folder)
        if case.driver == "fills":
            variables.update(FMK_NULL_MARKERS="none", FMK_NULL_DRIVER_ID=MESA_LLVMPIPE_DRIVER_ID)
        if case.driver == "lavapipe":
            variables["VK_DRIVER_FILES"] = find_lavapipe()
        return variables

    def count(self, case, layer, frames):
        command = self.command(case, layer) + ["--warm-up", "0", "--frames", str(frames)]
        driver = "vulkan_lvp" if case.driver == "lavapipe" else "null_driver"
        process, counts = callgrind.profile(command, self.environment(case, layer), driver)
        figures = read_figures(process)
        counts["units"] = figures["units_per_frame"] * frames
        counts["layer_instructions"] = counts["instructions"] - counts["driver_instructions"]
        if case.driver != "lavapipe":
            counts.update({name: figures[name] for name in DRIVER_COUNTS if name in figures})
        return counts

    @functools.lru_cache(maxsize=None)
    def count_per_unit(self, case, layer):
        with ThreadPoolExecutor() as pool:
            short, long = pool.map(
                functools.partial(self.count, case, layer), (SHORT_FRAMES, LONG_FRAMES)
            )
        units = long["units"] - short["units"]
        return collections.Counter({name: (long[name] - short[name]) / units for name in long})

    def added_count(self, row, layer):
        if row.case.program == "scopes":
            without = row.case._replace(arguments=f"{row.case.arguments.split()[0]} none")
            with_scopes = self.count_per_unit(row.case, None)[row.figure]
            return with_scopes - self.count_per_unit(without, None)[row.figure]
        with_layer = self.count_per_unit(row.case, layer)[row.figure]
        return with_layer - self.count_per_unit(row.case, None)[row.figure]

    @functools.lru_cache(maxsize=None)
    def time(self, case, layer):
        """The figures of the fastest of a few runs."""
        run = functools.partial(
            subprocess.run,
            self.command(case, layer),
            env=self.environment(case, layer),
            capture_output=True,
            text=True,
            errors="replace",
        )
        runs = [read_figures(run()) for _ in range(TIMED_RUNS)]
        return min(runs, key=lambda figures: figures["ns_per_unit"])

    def added_figure(self, case, layer, figure):
        return self.time(case, layer)[figure] - self.time(case, None)[figure]

    def two_thread_scaling(self, layer):
        one, two = (
            self.time(Case(f"actions --count 100000 --frames 15 --no-submit --threads {n}"), layer)
            for n in (1, 2)
        )
        return one["ns_per_unit"] / two["ns_per_unit"]


def print_line(title, cells, note=""):
    print(f"{title:<44}{''.join(f'{cell:>12}' for cell in cells)}  {note}".rstrip(), flush=True)


def print_values(title, values, note=""):
    cells = [f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}" for value in values]
    print_line(title, cells, note)


def print_counts(bench, rows, layers):
    """Returns how many targets our layer missed."""
    misses = 0
    for row in rows:
        values = {layer.name: round(bench.added_count(row, layer), 4) for layer in layers}
        note = ""
        if row.most is not None:
            note = f"at most {row.most:,}"
        elif row.least is not None:
            note = f"at least {row.least:,}"
        ours = values.get(OUR_LAYER)
        if ours is not None and (
            (row.least is not None and ours < row.least)
            or (row.most is not None and ours > row.most)
        ):
            misses += 1
            note += "  MISSED"
        print_values(row.title, values.values(), note)
    return misses


def print_times(bench, layers):
    for title, case in TIMED_ROWS:
        print_values(title, [bench.added_figure(case, layer, "ns_per_unit") for layer in layers])
    frame = Case("engine --threads 1")
    memory_kib = [bench.added_figure(frame, layer, "peak_memory_kib") for layer in layers]
    print_values("KiB of peak memory, engine frame", memory_kib)
    print_values(
        "Two threads' throughput over one's",
        [bench.two_thread_scaling(layer) for layer in layers],
        f"{bench.two_thread_scaling(None):.2f} with no layer",
    )


def parse_layer(text):
    name, _, folder = text.partition("=")
    if not folder or not Path(folder).is_dir():
        raise argparse.ArgumentTypeError("expected NAME=FOLDER, the folder of the layer's manifest")
    return Layer(name, Path(folder).resolve())


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--build",
        type=Path,
        default=Path(__file__).resolve().parents[2] / "build/release",
        help="an optimized build tree (default: build/release)",
    )
    parser.add_argument(
        "--layer",
        type=parse_layer,
        action="append",
        default=[],
        metavar="NAME=FOLDER",
        help="measure this layer too; FOLDER holds its manifest",
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--check",
        action="store_true",
        help="measure only the counts that have targets, and fail if one is missed",
    )
    mode.add_argument("--others-only", action="store_true", help="leave our layer out")
    parser.add_argument("--scopes-only", action="store_true", help="count only begin and end pairs")
    arguments = parser.parse_args()
    if arguments.others_only and not arguments.layer:
        parser.error("--others-only needs a --layer")
    return arguments


def main():
    arguments = parse_arguments()
    build = arguments.build.resolve()
    if not (build / "bin/faultmark-bench-cpu").exists():
        sys.exit(f"run.py: the benchmarks have not been built in {build}")
    if not shutil.which("valgrind"):
        sys.exit("run.py: valgrind was not found; run tools/scripts/setup")
    layers = ([] if arguments.others_only else [find_our_layer(build)]) + arguments.layer
    if len({layer.name for layer in layers}) != len(layers):
        sys.exit("run.py: a layer is named twice")

    letters = [chr(ord("A") + index) for index in range(len(layers))]
    for letter, layer in zip(letters, layers):
        print(f"{letter}: {layer.name}")
    print_line("Added by the layer", letters, "Faultmark's target")
    with tempfile.TemporaryDirectory() as home:
        bench = Bench(build, home)
        misses = print_counts(bench, [] if arguments.scopes_only else TARGET_ROWS, layers)
        if not arguments.others_only:
            misses += print_counts(bench, SCOPE_ROWS, layers[:1])
        if not arguments.check and not arguments.scopes_only:
            print_counts(bench, OTHER_ROWS, layers)
            print_times(bench, layers)
    if arguments.check and misses:
        sys.exit(f"run.py: targets missed: {misses}")


if __name__ == "__main__":
    main()
