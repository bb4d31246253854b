"""Sections that time the CPU's side. Unless a row says so, on the do-nothing driver."""

import functools
import os
import re

from programs import Case, Failure, need_tool, run

RUNS = 3
STARTS = 9
SOAK_FRAMES, SOAK_WARM_UP = 100_000, 1000
ENGINE = "engine --threads 1"

TIMED_ROWS = [
    ("ns per action", "actions --frames 100"),
    ("ns per submit and wait", "submit --frames 20"),
    ("ns per draw, engine frame on one thread", ENGINE),
    ("ns per action, inference", "inference"),
    ("ns per buffer of 5 actions", "small-buffers"),
    ("ns per action, a million in one buffer", "million --frames 3 --warm-up 1"),
    ("ns per pipeline", "pipelines --frames 5"),
    ("ns per buffer bound and freed, 200,000 live", "binds --frames 3 --warm-up 1"),
]


@functools.lru_cache(maxsize=None)
def ranked(bench, case, layer, runs):
    results = [bench.figures(case, layer) for _ in range(runs)]
    return sorted(results, key=lambda figures: figures["ns_per_unit"])


def fastest(bench, case, layer, runs=RUNS):
    return ranked(bench, case, layer, runs)[0]


def added(bench, case, figure="ns_per_unit", runs=RUNS):
    plain = fastest(bench, case, None, runs)[figure]
    return [fastest(bench, case, layer, runs)[figure] - plain for layer in bench.layers]


def recording(bench, table):
    for title, arguments in TIMED_ROWS:
        table.row(title, added(bench, Case(arguments)))
    plain, intercepted = (
        fastest(bench, Case(f"actions --frames 100{door}"), None)["ns_per_unit"]
        for door in ("", " --intercept")
    )
    table.row("ns per action, fmk_vk_intercept", [intercepted - plain])


def start_up(bench, table):
    """Each start is the first of its process, so it includes loading the layer."""
    for driver in ("markers", "system"):
        case = Case("startup --frames 1 --warm-up 0", driver)
        plain_ms = [figures["ns_per_unit"] / 1e6 for figures in ranked(bench, case, None, STARTS)]
        table.row(
            f"ms of start-up, {'system' if driver == 'system' else 'do-nothing'} driver",
            [ns / 1e6 for ns in added(bench, case, runs=STARTS)],
            most=5,
            note=f"with no layer, the best three took {plain_ms[0]:.1f} to {plain_ms[2]:.1f}",
        )


def footprint(bench, table):
    memory_kib = added(bench, Case(f"{ENGINE} --frames 300"), "final_memory_kib", runs=1)
    memory_mib = [kib / 1024 for kib in memory_kib]
    table.row("MiB of memory with the whole box, engine frame", memory_mib, most=8)
    idle = added(bench, Case(f"{ENGINE} --idle"), "idle_us_per_s", runs=1)
    table.row("Microseconds of CPU per idle second", idle, most=100)


def size(bench, table):
    kilobytes = []
    for layer in bench.layers:
        manifests = (path.read_text(encoding="utf-8") for path in layer.folder.glob("*.json"))
        manifest = next((text for text in manifests if layer.name in text), "")
        library = re.search(r'"library_path"\s*:\s*"([^"]+)"', manifest)
        if not library:
            raise Failure(f"no manifest in {layer.folder} names the library of {layer.name}")
        stripped = bench.home / "stripped.so"
        run([need_tool("strip"), "-o", stripped, layer.folder / library[1]], None)
        kilobytes.append(stripped.stat().st_size / 1000)
    table.row("kB of stripped layer", kilobytes, most=400)


def speed_up(bench, arguments, threads, layer):
    one, many = (
        fastest(bench, Case(f"{arguments} --no-submit --threads {count}"), layer)["ns_per_unit"]
        for count in (1, threads)
    )
    return one / many


def scaling(bench, table):
    for threads in (2, 8):
        if len(os.sched_getaffinity(0)) < threads:
            raise Failure(f"{threads} threads need as many cores")
        for name, arguments in (
            ("actions", "actions --count 50000 --frames 30"),
            ("engine frame", "engine --frames 300"),
        ):
            plain = speed_up(bench, arguments, threads, None)
            table.row(
                f"Throughput of {threads} threads over one, {name}",
                [speed_up(bench, arguments, threads, layer) for layer in bench.layers],
                least=0.95 * plain,
                note=f"{plain:.2f} with no layer",
            )


def hitches(bench, table):
    """The added time at a percentile is the difference of two runs' times at that percentile."""
    frames = SOAK_FRAMES // bench.options.scale
    case = Case(f"{ENGINE} --warm-up {SOAK_WARM_UP} --frames {frames}")
    plain, ours = (bench.figures(case, layer) for layer in (None, bench.layers[0]))
    median_us, tail_us = (
        (ours[name] - plain[name]) * ours["units_per_frame"] / 1000
        for name in ("ns_per_unit", "p999_ns_per_unit")
    )
    plain_growth, growth = (
        figures["final_memory_kib"] - figures["warm_memory_kib"] for figures in (plain, ours)
    )
    table.row(f"Microseconds added to each of {frames:,} engine frames", [median_us], note="median")
    table.row("  99.9th percentile over median", [tail_us / median_us], most=3)
    table.row("  KiB of growth, with labels that never repeat", [growth - plain_growth], most=256)
