#!/usr/bin/env python3
"""Measures `xschedctl submit --local` on one thread, and prints Markdown tables.

Each figure is from the quickest of several runs, since other work on a machine only adds time.
Options that this script does not know go to `submit`.
"""
import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any

WORKLOADS = ["mlp", "mlp --repeat 6", "mlp --tiles 256", "vit", "vit --transfers 60000", "random"]
COLLECTIVES = [
    "all-gather --group 4", "all-gather --group 32", "all-gather --group 32 --in-place",
    "all-gather --group 736 --words 24 --in-place", "all-to-all", "all-to-all --words 8",
    "all-to-all --in-place", "broadcast", "gather --group 1472 --words 1", "scatter", "halo",
    "halo --in-place", "rows-and-columns", "experts"]
SCALES = {"vit": 600_000, "mlp": 600_000, "hot-sender": 600_000, "hot-receiver": 600_000,
          "chain": 600_000, "tiny-phases": 8_000}
STAGES = ["read", "schedule", "encode", "verify"]


@dataclass
class Run:
    cpu_ms: float
    peak_mib: float
    output: bytes


def children_cpu_ms() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * (usage.ru_utime + usage.ru_stime)


class Bench:
    def __init__(self, build: Path, folder: Path, runs: int, options: list[str]) -> None:
        self.xschedctl = str(build / "xschedctl")
        self.folder, self.runs, self.options = folder, runs, options

    def run(self, *command: str) -> Run:
        # A child of Python starts with Python's peak memory; a child of time(1) does not.
        peak, before = self.folder / "peak", children_cpu_ms()
        output = subprocess.check_output(["time", "-f", "%M", "-o", str(peak), *command])
        return Run(children_cpu_ms() - before, int(peak.read_text()) / 1024, output)

    def best(self, *commands: list[str]) -> list[Run]:
        """The commands take turns, so that a busy spell does not fall on one alone."""
        rounds = [[self.run(*command) for command in commands] for _ in range(self.runs)]
        return [min(runs, key=attrgetter("cpu_ms")) for runs in zip(*rounds)]

    def generate(self, workload: str, name: str = "snapshot.json") -> str:
        path = str(self.folder / name)
        subprocess.check_call([self.xschedctl, "generate", *workload.split(), "-o", path])
        return path

    def submit(self, snapshot: str, *options: str) -> list[str]:
        return [self.xschedctl, "submit", snapshot, "--local", "--workers", "1", "--json",
                *options, *self.options]

    def stage_times(self, snapshot: str) -> list[float]:
        trace, rounds = self.folder / "trace.json", []
        for _ in range(self.runs):
            subprocess.run(self.submit(snapshot, "--trace", str(trace)), check=True,
                           capture_output=True)
            totals: dict[str, float] = defaultdict(float)
            for event in json.loads(trace.read_text())["traceEvents"]:
                totals[event["name"]] += event.get("dur", 0) / 1000
            rounds.append(totals)
        return [min(totals[stage] for totals in rounds) for stage in STAGES]


def print_row(name: str, *cells: object) -> None:
    print(f"| {name:22} |" + "".join(f" {cell!s:>11} |" for cell in cells), flush=True)


def print_head(name: str, *titles: str) -> None:
    print_row(name, *titles)
    print_row("-" * max(22, len(name)), *["-" * 10 + ":"] * len(titles))


def total(report: Any, key: str) -> int:
    return sum(phase[key] for phase in report["phases"])


def workloads(bench: Bench) -> None:
    print_head("workload", "transfers", "horizon", "bound", "ratio",
               *[f"{stage} ms" for stage in STAGES], "CPU ms", "peak MiB")
    for workload in WORKLOADS:
        snapshot = bench.generate(workload)
        [run] = bench.best(bench.submit(snapshot))
        report = json.loads(run.output)
        horizon, bound = total(report, "horizonCycles"), total(report, "lowerBoundCycles")
        print_row(workload, total(report, "transfers"), horizon, bound, f"{horizon / bound:.3f}",
                  *[f"{figure:.0f}" for figure in
                    [*bench.stage_times(snapshot), run.cpu_ms, run.peak_mib]])
    print()
    against_python(bench, bench.generate("vit"))


def collectives(bench: Bench) -> None:
    print_head(f"{'collective':44}", "horizon", "bound", "ratio", "largest row", "CPU ms")
    for collective in COLLECTIVES:
        [run] = bench.best(bench.submit(bench.generate(collective)))
        [phase] = json.loads(run.output)["phases"]
        horizon, bound = phase["horizonCycles"], phase["lowerBoundCycles"]
        print_row(f"{collective:44}", horizon, bound, f"{horizon / bound:.3f}",
                  phase["maximumRowWords"], f"{run.cpu_ms:.0f}")


def against_python(bench: Bench, snapshot: str) -> None:
    ours, reading, python = bench.best(
        bench.submit(snapshot, "--effort", "fast"), bench.submit(snapshot, "--footprint-only"),
        [sys.executable, "-c", "import json, os, sys; json.load(open(sys.argv[1])); os._exit(0)",
         snapshot])
    print_head(f"{os.path.getsize(snapshot) / 1e6:.0f} MB snapshot", "CPU ms", "to Python",
               "peak MiB")
    for name, run in [("Python's json.load", python), ("--footprint-only", reading),
                      ("--effort fast", ours)]:
        print_row(name, f"{run.cpu_ms:.0f}", f"{run.cpu_ms / python.cpu_ms:.3f}",
                  f"{run.peak_mib:.0f}")


def scale(bench: Bench, names: list[str]) -> None:
    print_head("workload", "transfers", "CPU ms", "peak MiB", "x transfers", "x time", "x memory")
    for name in names:
        small, large = bench.best(*[
            bench.submit(bench.generate(f"{name} --transfers {SCALES[name] * times}", str(times)))
            for times in (1, 10)])
        few, many = (total(json.loads(run.output), "transfers") for run in (small, large))
        print_row(name, few, f"{small.cpu_ms:.0f}", f"{small.peak_mib:.0f}", f"{many / few:.1f}",
                  f"{large.cpu_ms / small.cpu_ms:.1f}", f"{large.peak_mib / small.peak_mib:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("table", choices=["workloads", "collectives", "scale", "python"])
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", action="append", choices=SCALES, help="a row of `scale`")
    parser.add_argument("--snapshot", help="the file that `python` loads; by default, `vit`")
    arguments, options = parser.parse_known_args()
    with tempfile.TemporaryDirectory(prefix="xsched-bench-") as folder:
        bench = Bench(arguments.build, Path(folder), arguments.runs, options)
        if arguments.table == "workloads":
            workloads(bench)
        elif arguments.table == "collectives":
            collectives(bench)
        elif arguments.table == "scale":
            scale(bench, arguments.only or list(SCALES))
        else:
            against_python(bench, arguments.snapshot or bench.generate("vit"))


if __name__ == "__main__":
    main()
