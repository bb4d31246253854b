"""The section that runs real programs on lavapipe, and compares their CPU time with and without."""

import contextlib
import re
import subprocess

from programs import Case, Failure, measure, need_tool

RUNS = 3
ZINK = dict(LIBGL_ALWAYS_SOFTWARE="1", MESA_LOADER_DRIVER_OVERRIDE="zink", GALLIUM_DRIVER="zink")
PROGRAMS = [
    ("vkcube --c 300", {}),
    (
        """ffmpeg -nostdin -loglevel error -init_hw_device vulkan=vk:0 -filter_hw_device vk
        -f lavfi -i testsrc2=s=320x240:r=30:d=2
        -vf format=yuv420p,hwupload,hflip_vulkan,libplacebo=w=160:h=120,hwdownload,format=yuv420p
        -f md5 -""",
        {},
    ),
    (
        """mpv --no-config --vo=gpu-next --gpu-api=vulkan --gpu-context=x11vk --ao=null --untimed
        --vulkan-device={device} --frames=60 av://lavfi:testsrc2=s=320x240""",
        {},
    ),
    ("glmark2 --reuse-context -s 320x240 -b build:nframes=60 -b shadow:nframes=30", ZINK),
]


@contextlib.contextmanager
def virtual_display():
    command = [need_tool("Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            number = server.stdout.readline().decode().strip()
            if not number:
                raise Failure("Xvfb did not start")
            yield f":{number}"
        finally:
            server.terminate()


def least_cpu_seconds(bench, command, layer, variables):
    """Also returns the last run's log."""
    environment = bench.environment("lavapipe", layer, FAULTMARK_LOG="info", **variables)
    if layer:
        environment["VK_INSTANCE_LAYERS"] = layer.name
    usages, logs = zip(*(measure(command, environment) for _ in range(RUNS)))
    return min(usage.cpu_seconds for usage in usages), logs[-1]


def applications(bench, table):
    device = bench.figures(Case("submit --count 1 --frames 1", "lavapipe"))["device"]
    with virtual_display() as display:
        for text, variables in PROGRAMS:
            command = [word.format(device=device) for word in text.split()]
            need_tool(command[0])
            (plain, _), *layered = (
                least_cpu_seconds(bench, command, layer, {**variables, "DISPLAY": display})
                for layer in (None, *bench.layers)
            )
            actions = sum(map(int, re.findall(r"closed: (\d+) actions", layered[0][1])))
            if not actions:
                raise Failure(f"Faultmark recorded nothing of {command[0]}")
            table.row(
                f"CPU time of {command[0]} over that with no layer",
                [seconds / plain for seconds, _ in layered],
                note=f"{plain:.2f} s, {actions:,} actions",
            )
