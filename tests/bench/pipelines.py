"""Times `submit --local` under each pipeline, taking turns so that drift hits all alike."""
import argparse
import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

PIPELINES = ["separate", "phased", "dag"]
WORKLOADS = ["mlp", "vit", "tiny-phases"]


def compare(xschedctl: Path, snapshot: Path, workers: int, runs: int) -> None:
    times: dict[str, list[float]] = {pipeline: [] for pipeline in PIPELINES}
    results = set()
    for pipeline in runs * PIPELINES:
        report = json.loads(subprocess.check_output([
            xschedctl, "submit", snapshot, "--local", "--json", "--workers", str(workers),
            "--pipeline", pipeline]))
        times[pipeline].append(report["totalMs"])
        results.add(tuple(phase["rowFingerprint"] for phase in report["phases"]))
    if len(results) != 1:
        raise SystemExit(f"{snapshot.stem}: the pipelines gave different rows")
    medians = [statistics.median(times[pipeline]) for pipeline in PIPELINES]
    print(f"{snapshot.stem:<12}" + "".join(f"{median:>10.0f}" for median in medians)
          + f"{medians[0] / medians[-1]:>14.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("snapshots", nargs="*", type=Path, help="by default, generated workloads")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--workers", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    xschedctl = options.build / "xschedctl"
    print(f"The whole command in ms with {options.workers} workers, median of {options.runs}")
    print(" " * 12 + "".join(f"{name:>10}" for name in PIPELINES) + "  separate/dag")
    for snapshot in options.snapshots:
        compare(xschedctl, snapshot, options.workers, options.runs)
    with tempfile.TemporaryDirectory() as folder:
        for workload in [] if options.snapshots else WORKLOADS:
            snapshot = Path(folder) / f"{workload}.json"
            subprocess.run([xschedctl, "generate", workload, "-o", snapshot], check=True)
            compare(xschedctl, snapshot, options.workers, options.runs)


if __name__ == "__main__":
    main()
