#!/usr/bin/env python3
"""Measures the HTML report at 100,000 commands. Takes a build tree that has the tests."""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests" / "html"))
from browser import Browser

RUNS = 5
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"


def timed_ms(action):
    start = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - start)


def measure(faultmark, browser, dump):
    page = dump.with_suffix(".html")
    with open(page, "wb") as file:
        write_ms = timed_ms(lambda: subprocess.run([faultmark, "report", "--html", dump], stdout=file, check=True))
    browser.open(page.as_uri())
    ready_ms = browser.evaluate(PAINTED)
    browser.press("/")
    search_ms = timed_ms(lambda: (browser.type("9"), browser.settle()))
    unfold_ms = timed_ms(lambda: browser.click("button", "Unfold all"))
    return page.stat().st_size / 1000, write_ms, ready_ms, search_ms, unfold_ms


def main():
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    programs = Path(sys.argv[1]) / "bin"
    with tempfile.TemporaryDirectory(prefix="faultmark-") as name:
        folder = Path(name)
        subprocess.run([programs / "write_scenes", folder], check=True)
        browser = Browser(shutil.which("chromium"), folder)
        print("| Dump | File, kB | Writing, ms | Usable after, ms | Search, ms | Unfold all, ms |")
        for dump in sorted(folder.glob("many_*.fmk")):
            runs = [measure(programs / "faultmark", browser, dump) for _ in range(RUNS)]
            medians = [f"{statistics.median(column):,.0f}" for column in zip(*runs)]
            print(f"| `{dump.stem}` | {' | '.join(medians)} |")
        browser.close()


if __name__ == "__main__":
    main()
