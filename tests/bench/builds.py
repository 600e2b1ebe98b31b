#!/usr/bin/env python3
"""Compares the CPU time of two builds on `xschedctl submit --local --workers 1`.

The builds take turns on each snapshot, and each figure is the least of several runs. Without
snapshots it generates some. Options that this script does not know go to `submit`.
"""
import argparse
import json
import tempfile
from pathlib import Path

from workloads import Bench, print_head, print_row, total

WORKLOADS = ["mlp", "vit", "random"]


def compare(old: Bench, new: Bench, snapshots: list[str]) -> None:
    print_head("snapshot", "old CPU ms", "new CPU ms", "new / old", "old cycles", "new cycles")
    sums = [0.0] * 4

    def print_figures(name: str, figures: list[float]) -> None:
        cells = [f"{figure:.0f}" for figure in figures]
        print_row(name, *cells[:2], f"{figures[1] / figures[0]:.2f}", *cells[2:])

    for snapshot in snapshots:
        runs = new.best(old.submit(snapshot), new.submit(snapshot))
        figures = [run.cpu_ms for run in runs]
        figures += [total(json.loads(run.output), "horizonCycles") for run in runs]
        print_figures(Path(snapshot).name, figures)
        sums = [a + b for a, b in zip(sums, figures)]
    print_figures("all", sums)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("old", type=Path, help="a folder with an xschedctl")
    parser.add_argument("new", type=Path, help="another")
    parser.add_argument("snapshots", nargs="*")
    parser.add_argument("--runs", type=int, default=5)
    arguments, options = parser.parse_known_args()
    with tempfile.TemporaryDirectory(prefix="xsched-bench-") as folder:
        old, new = (Bench(build, Path(folder), arguments.runs, options)
                    for build in (arguments.old, arguments.new))
        compare(old, new, arguments.snapshots or [new.generate(name, name) for name in WORKLOADS])


if __name__ == "__main__":
    main()
