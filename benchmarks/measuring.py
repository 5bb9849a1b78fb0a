"""Clocks, memory gauges and tables for the benchmarks."""

import contextlib
import subprocess
import sys
import tempfile
import time

import psutil

SKACHENE = [sys.executable, "-m", "skachene"]


def best_time(function, repeats=1):
    """The seconds of the fastest of several calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def best_times(*functions, rounds=5, seconds=1.0):
    """The fastest call of each. They take turns, so that a busy spell falls on them all."""
    times = [[] for _ in functions]
    for _ in range(rounds):
        for function, own in zip(functions, times, strict=True):
            end = time.perf_counter() + seconds
            while time.perf_counter() < end:
                own.append(best_time(function))
    return [min(own) for own in times]


def ratio(seconds, other):
    """Two times, and the first over the second."""
    return f"{seconds:.3f} s / {other:.3f} s = {seconds / other:.3g}"


def resident_bytes(process):
    """The memory of a process and all of its children."""
    total = 0
    with contextlib.suppress(psutil.Error):
        for member in [process, *process.children(recursive=True)]:
            total += member.memory_info().rss
    return total


def run_command(*arguments, env=None):
    """Run ``skachene``, and return its seconds and its peak bytes."""
    with tempfile.TemporaryFile("w+") as log:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(
            [*SKACHENE, *arguments], stdout=log, stderr=subprocess.STDOUT, env=env
        )
        while process.poll() is None:
            peak = max(peak, resident_bytes(process))
            time.sleep(0.02)
        if process.returncode:
            log.seek(0)
            raise SystemExit(log.read())
    return time.perf_counter() - start, peak


def print_table(rows, header=("Measure", "Result", "Target")):
    """Print rows as Markdown, each as soon as it is ready."""
    print("|", " | ".join(header), "|\n|" + "---|" * len(header))
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)
