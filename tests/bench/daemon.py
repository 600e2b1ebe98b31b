#!/usr/bin/env python3
"""Measures xschedd, and prints a Markdown table.

Times are wall times of whole xschedctl commands. Those that are compared take turns, and each is
the quickest of several runs.
"""
import argparse
import json
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

Line = tuple[str, str]


def wait_until(condition: Callable[[], Any]) -> None:
    end = time.monotonic() + 120
    while not condition():
        if time.monotonic() > end:
            raise TimeoutError
        time.sleep(0.005)


class Daemon:
    def __init__(self, bench: "Bench", name: str, *options: str) -> None:
        socket = bench.folder / f"{name}.sock"
        self.command = [bench.xschedctl, "--socket", str(socket)]
        self.process = bench.serve(socket, str(bench.build / "xschedd"), "--config", os.devnull,
                                   "--socket", str(socket), "--cache-dir",
                                   str(bench.folder / name), *options)

    def run(self, *arguments: str) -> tuple[float, Any]:
        """Its milliseconds, and its output if that is JSON."""
        start = time.perf_counter()
        output = subprocess.check_output([*self.command, *arguments])
        elapsed = 1000 * (time.perf_counter() - start)
        return elapsed, json.loads(output) if "--json" in arguments else None

    def start(self, *arguments: str) -> "subprocess.Popen[bytes]":
        return subprocess.Popen([*self.command, *arguments], stdout=subprocess.PIPE)

    def status(self) -> Any:
        return self.run("status", "--json")[1]

    def anonymous_mib(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(r"RssAnon:\s*(\d+)", status)[0]) / 1024


class Bench:
    def __init__(self, arguments: argparse.Namespace, stack: ExitStack) -> None:
        self.arguments, self.stack = arguments, stack
        self.build: Path = arguments.build
        self.xschedctl = str(self.build / "xschedctl")
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.runs = range(arguments.runs)

    def serve(self, socket: Path, *command: str) -> "subprocess.Popen[bytes]":
        process = self.stack.enter_context(
            subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))
        self.stack.callback(process.terminate)
        wait_until(socket.exists)
        return process

    def generate(self, name: str, *workload: str) -> str:
        path = str(self.folder / name)
        subprocess.check_call([self.xschedctl, "generate", *workload, "-o", path])
        return path

    def model(self) -> str:
        return self.arguments.model or self.generate("model.json", "vit")


def fingerprints(report: Any) -> list[str]:
    return [phase["rowFingerprint"] for phase in report["phases"]]


def quickest(rounds: list[list[float]]) -> list[float]:
    return [min(times) for times in zip(*rounds)]


def under_load(bench: Bench) -> Iterator[Line]:
    large = bench.arguments.large or bench.generate("large.json", "vit", "--transfers", "1200000")
    daemon = Daemon(bench, "load")
    peak, waits = 0.0, []
    with daemon.start("submit", large, "-o", os.devnull) as client:
        while client.poll() is None:
            waits.append(daemon.run("status")[0])
            for _ in range(10):
                peak = max(peak, daemon.anonymous_mib())
                time.sleep(0.002)
    assert client.returncode == 0
    yield "the large job: the daemon's peak anonymous memory", f"{peak:.0f} MiB"
    yield "`status` meanwhile: median, longest", \
        f"{sorted(waits)[len(waits) // 2]:.1f} ms, {max(waits):.1f} ms"
    with daemon.start("submit", large, "--effort", "max") as client:
        wait_until(lambda: any(job["allRead"] for job in daemon.status()["running"]))
        client.kill()
    start = time.perf_counter()
    wait_until(lambda: daemon.status()["busyWorkers"] == 0)
    yield "from killing its client until every worker is free", \
        f"{1000 * (time.perf_counter() - start):.0f} ms"


def behind_searches(bench: Bench) -> Iterator[Line]:
    daemon = Daemon(bench, "busy")
    small = bench.arguments.small or bench.generate("small.json", "mlp", "--tiles", "256")
    known, rounds = bench.generate("known.json", "mlp", "--tiles", "256", "--seed", "99"), []
    files = [bench.generate(f"long{seed}.json", "vit", "--seed", str(seed))
             for seed in range(daemon.status()["workers"] + 2)]
    daemon.run("submit", known)
    alone_ms = daemon.run("submit", small, "--no-cache")[0]
    with ExitStack() as clients:
        for file in files:
            client = clients.enter_context(daemon.start("submit", file, "--effort", "max"))
            clients.callback(client.kill)
        wait_until(lambda: [job["allRead"] for job in daemon.status()["running"]]
                   == [True] * len(files))
        for _ in bench.runs:
            rounds.append([daemon.run("submit", known)[0],
                           daemon.run("submit", small, "--no-cache")[0]])
        status = daemon.status()
        assert status["busyWorkers"] == status["workers"]
    hit_ms, small_ms = (max(times) for times in zip(*rounds))
    yield "every worker on `max` jobs: the slowest hit", f"{hit_ms:.1f} ms"
    yield "likewise: the small job at its slowest, and alone", \
        f"{small_ms:.0f} ms, {alone_ms:.0f} ms"


def in_a_crowd(bench: Bench) -> Iterator[Line]:
    """Without the cache, so that each of the equal jobs does all its own work."""
    job = ["submit", bench.model(), "--no-cache", "--effort", "fast", "-o", os.devnull]
    daemon, peak, counted = Daemon(bench, "crowd", "--memory-budget", "64M"), 0.0, 0
    with ExitStack() as stack:
        clients = [stack.enter_context(daemon.start(*job)) for _ in range(40)]
        while any(client.poll() is None for client in clients):
            counted = max(counted, daemon.status()["memoryBytes"])
            for _ in range(20):
                peak = max(peak, daemon.anonymous_mib())
                time.sleep(0.005)
    assert all(client.returncode == 0 for client in clients)
    yield "the model 40 times at once, with a budget of 64 MiB: peak counted, peak anonymous", \
        f"{counted / 2**20:.0f} MiB, {peak:.0f} MiB"


def alone(bench: Bench) -> Iterator[Line]:
    yield from under_load(bench)
    yield from behind_searches(bench)
    yield from in_a_crowd(bench)
    daemon, model, rounds = Daemon(bench, "repeat"), bench.model(), []
    for _ in bench.runs:
        daemon.run("flush")
        rounds.append([daemon.run("submit", model)[0] for _ in range(2)])
    first, repeat = quickest(rounds)
    yield "the model: first run, repeat", f"{first:.0f} ms, {repeat:.1f} ms ({repeat / first:.3f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subject", choices=["daemon"], nargs="?", default="daemon")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--model", help="a snapshot in place of `generate vit`")
    parser.add_argument("--small", help="a snapshot in place of an MLP on 256 tiles")
    parser.add_argument("--large", help="a snapshot in place of one of 1,200,000 transfers")
    arguments = parser.parse_args()
    print(f"| {arguments.subject} | |\n|---|---|")
    with ExitStack() as stack:
        for what, figure in alone(Bench(arguments, stack)):
            print(f"| {what} | {figure} |", flush=True)


if __name__ == "__main__":
    main()
