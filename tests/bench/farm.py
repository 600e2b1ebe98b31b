#!/usr/bin/env python3
"""Measures a farm on this machine, with private stores, and prints a Markdown table.

Times are wall times of whole xschedctl commands. Those that are compared take turns.
"""
import argparse
import json
import re
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from typing import Any

from daemon import Bench, Daemon, Line, fingerprints, quickest, wait_until

DELAY_MS = 50


def start_redis(bench: Bench, name: str) -> Path:
    socket = bench.folder / f"{name}.redis"
    bench.serve(socket, "redis-server", "--port", "0", "--unixsocket", str(socket), "--save", "")
    return socket


def traffic(redis: Path) -> tuple[int, ...]:
    """Requests, and bytes in and out, since the last call."""
    command = ["redis-cli", "-s", str(redis)]
    text = subprocess.check_output([*command, "INFO", "stats"], text=True)
    subprocess.check_output([*command, "CONFIG", "RESETSTAT"])
    return tuple(int(re.findall(rf"total_{name}:(\d+)", text)[0])
                 for name in ["commands_processed", "net_input_bytes", "net_output_bytes"])


def from_redis(bench: Bench) -> Iterator[Line]:
    redis, job = start_redis(bench, "fetch"), ["submit", bench.model(), "--json"]
    warm, cold = (Daemon(bench, name, "--remote", str(redis)) for name in ["warm", "cold"])
    single, rounds = Daemon(bench, "single"), []
    report = warm.run(*job, "--effort", "max")[1]
    plans = warm.status()["misses"]
    warm.run("stop")
    requests, sent, _ = traffic(redis)
    transfers = sum(phase["transfers"] for phase in report["phases"] if not phase["reused"])
    yield f"computing the model's {plans} phases: commands, bytes up", \
        f"{requests}, {sent} ({sent / transfers:.1f} a transfer)"
    for _ in bench.runs:
        cold.run("flush")
        single.run("flush")
        traffic(redis)
        fetching, fetched = cold.run(*job, "--effort", "max")
        requests, _, received = traffic(redis)
        assert all(phase["reused"] for phase in fetched["phases"])
        assert fingerprints(fetched) == fingerprints(report)
        rounds.append([fetching, single.run(*job)[0]])
    fetching, computing = quickest(rounds)
    yield "fetching them: commands, bytes down", f"{requests - 1}, {received}"
    yield "fetching them at `max`, computing them at `default`: the quickest runs", \
        f"{fetching:.0f} ms, {computing:.0f} ms ({fetching / computing:.2f})"


class SlowStore(ThreadingHTTPServer):
    """An HTTP cache in memory, which sleeps before each answer."""
    request_queue_size = 256

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), SlowHandler)
        self.entries: dict[str, bytes] = {}
        self.delay_ms = 0


class SlowHandler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True
    server: SlowStore

    def answer(self, status: int, body: bytes = b"") -> None:
        time.sleep(self.server.delay_ms / 1000)
        head = f"HTTP/1.1 {status} \r\nContent-Length: {len(body)}\r\n\r\n"
        self.wfile.write(head.encode() + body)

    def do_GET(self) -> None:
        body = self.server.entries.get(self.path, b"")
        self.answer(200 if body else 404, body)

    def do_PUT(self) -> None:
        self.server.entries[self.path] = self.rfile.read(int(self.headers["Content-Length"]))
        self.answer(201)

    def do_DELETE(self) -> None:
        self.answer(200 if self.server.entries.pop(self.path, None) else 404)


def phases_of_mlps(bench: Bench, tiles: int) -> str:
    """Twenty-four phases of six models. Some have the same shape, and so share a plan."""
    parts: list[Any] = [json.loads(Path(bench.generate(
        "part.json", "mlp", "--tiles", str(tiles), "--seed", str(seed))).read_text())
        for seed in range(6)]
    phases = [phase for part in parts for phase in part["phases"]]
    path = bench.folder / f"many{tiles}.json"
    path.write_text(json.dumps({**parts[0], "phases": [
        {**phase, "phase": index} for index, phase in enumerate(phases)]}))
    return str(path)


def from_afar(bench: Bench) -> Iterator[Line]:
    """Each run has a new daemon, as a CI job has, with no connection open."""
    store = bench.stack.enter_context(SlowStore())
    threading.Thread(target=store.serve_forever, daemon=True).start()
    bench.stack.callback(store.shutdown)
    job = ["submit", bench.arguments.model or phases_of_mlps(bench, 128), "--json"]

    def run(name: str, delay_ms: int) -> tuple[float, int]:
        store.delay_ms = delay_ms
        daemon = Daemon(bench, name, "--remote", f"http://127.0.0.1:{store.server_port}")
        ms, status = daemon.run(*job)[0], daemon.status()
        daemon.run("stop")
        return ms, status["remoteMisses"]

    plans, rounds = run("filler", 0)[1], []
    for number in bench.runs:
        results = [run(f"afar{number}-{delay_ms}", delay_ms) for delay_ms in [0, DELAY_MS]]
        assert not any(misses for _, misses in results)
        rounds.append([ms for ms, _ in results])
    near, far = (median(times) for times in zip(*rounds))
    yield f"{plans} plans over HTTP, and with {DELAY_MS} ms added to each request: the medians", \
        f"{near:.0f} ms, {far:.0f} ms ({(far - near) / DELAY_MS:.1f} round trips more)"


def together(bench: Bench) -> Iterator[Line]:
    redis = start_redis(bench, "pair")
    job = ["submit", phases_of_mlps(bench, 512), "--json", "--effort", "max"]
    pair = [Daemon(bench, name, "--remote", str(redis), "--workers", "1") for name in "ab"]
    single, gains = Daemon(bench, "one", "--workers", "1"), []
    for _ in bench.runs:
        single.run("flush")
        wait_until(lambda: not any(daemon.status()["remote"]["queuedBytes"] for daemon in pair))
        for daemon in pair:
            daemon.run("flush", "--remote")
        one, expected = single.run(*job)
        start = time.perf_counter()
        reports = [client.communicate()[0] for client in [daemon.start(*job) for daemon in pair]]
        gains.append(one / (1000 * (time.perf_counter() - start)))
        assert all(fingerprints(json.loads(report)) == fingerprints(expected) for report in reports)
    yield "24 phases at `max`, one worker each: times as fast as one daemon, the later of two", \
        f"median {median(gains):.2f}, from {min(gains):.2f} to {max(gains):.2f}"


def main() -> None:
    parts = {"redis": from_redis, "http": from_afar, "pair": together}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--model", help="a snapshot to fetch, in place of generated ones")
    arguments = parser.parse_args()
    print("| farm | |\n|---|---|")
    for name in [arguments.only] if arguments.only else parts:
        with ExitStack() as stack:
            for what, figure in parts[name](Bench(arguments, stack)):
                print(f"| {what} | {figure} |", flush=True)


if __name__ == "__main__":
    main()
