"""Starts the benchmark programs, each on its driver, and reads their output."""

import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

OUR_LAYER = "VK_LAYER_FAULTMARK_breadcrumbs"
MESA_LLVMPIPE_DRIVER_ID = "13"
TIMEOUT_SECONDS = 600


class Failure(Exception):
    """Ends a section."""


class Layer(NamedTuple):
    name: str
    folder: Path


class Case(NamedTuple):
    """One way to run a benchmark."""

    arguments: str
    driver: str = "markers"  # or "fills", both the do-nothing driver, or "lavapipe", or "system"
    program: str = "cpu"


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # never below this script's own


def need_tool(name):
    path = shutil.which(name)
    if not path:
        raise Failure(f"{name} was not found; run tools/scripts/setup")
    return path


def find_lavapipe():
    manifests = sorted(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"))
    if not manifests:
        raise Failure("lavapipe was not found; run tools/scripts/setup")
    return os.pathsep.join(map(str, manifests))


def find_our_layer(build):
    for manifest in sorted((build / "share").rglob("VkLayer_faultmark.json")):
        return Layer(OUR_LAYER, manifest.parent)
    raise Failure(f"{OUR_LAYER} has not been built in {build}")


def check_status(command, status, errors):
    if status != 0:
        raise Failure(f"{' '.join(map(str, command))} ended with {status}:\n{errors[-2000:]}")


def run(command, environment):
    process = subprocess.run(
        command,
        env=environment,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
    check_status(command, process.returncode, process.stderr)
    return process


def measure(command, environment):
    """Returns what the command used, and its standard error."""
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        errors = log.read()
    check_status(command, process.returncode, errors)
    return Usage(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000), errors


def read_figures(process):
    """Reads name=value lines."""
    pairs = re.findall(r"^(\w+)=(.*)$", process.stdout, re.MULTILINE)
    return {name: float(text) if re.fullmatch(r"[\d.]+", text) else text for name, text in pairs}


class Bench:
    """A build tree, the layers to measure with ours first, and a folder for what they write."""

    def __init__(self, build, layers, home, options):
        self.build = build
        self.layers = layers
        self.home = home
        self.options = options

    def program(self, name):
        path = self.build / "bin" / name
        if not path.exists():
            raise Failure(f"{name} has not been built in {self.build}")
        return str(path)

    def command(self, case, layer):
        command = [self.program(f"faultmark-bench-{case.program}"), *case.arguments.split()]
        return command + (["--layer", layer.name] if layer else [])

    def environment(self, driver="markers", layer=None, **more):
        """Has none of the user's settings for layers, and keeps files out of their home."""
        left_out = ("FAULTMARK_", "FMK_", "VK_INSTANCE_", "VK_LOADER_", "XDG_STATE", "XDG_CACHE")
        variables = {key: text for key, text in os.environ.items() if not key.startswith(left_out)}
        variables.update(HOME=str(self.home), CDL_OUTPUT_PATH=str(self.home), NODEVICE_SELECT="1")
        if layer:
            variables["VK_LAYER_PATH"] = str(layer.folder)
        if driver != "system":
            null_driver = str(self.build / "null_driver.json")
            manifests = find_lavapipe() if driver == "lavapipe" else null_driver
            variables.update(VK_DRIVER_FILES=manifests, VK_ICD_FILENAMES=manifests)
        if driver == "fills":
            variables.update(FMK_NULL_MARKERS="none", FMK_NULL_DRIVER_ID=MESA_LLVMPIPE_DRIVER_ID)
        return {**variables, **more}

    def figures(self, case, layer=None, **more):
        environment = self.environment(case.driver, layer, **more)
        return read_figures(run(self.command(case, layer), environment))
