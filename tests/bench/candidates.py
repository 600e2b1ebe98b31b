"""candidates.py SNAPSHOT PHASE: goes on with the table of candidates.c, from Python."""
import importlib
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import xsched

REPEATS = 30

numpy = importlib.import_module("numpy")  # so that mypy does not need it


def read_transfers(path: Path, phase_id: int) -> list[xsched.Transfer]:
    phase, = (each for each in json.loads(path.read_bytes())["phases"] if each["phase"] == phase_id)
    return [xsched.Transfer(each["source"], each["source_addresses"][0],
                            [(to["tile"], to["address"]) for to in each["destinations"]],
                            each["words"]) for each in phase["transfers"]]


def as_numpy(unicasts: list[xsched.Transfer]) -> xsched.Columns:
    sources, addresses, destinations, words, _ = map(numpy.array, zip(*unicasts))
    return xsched.Columns(sources=sources, source_addresses=addresses, words=words,
                          destination_tiles=destinations[:, 0, 0],
                          destination_addresses=destinations[:, 0, 1])


def print_rate(name: str, call: Callable[[], int]) -> None:
    cpu_times, wall_times = [], []
    for _ in range(REPEATS):
        cpu_start, start = time.process_time(), time.perf_counter()
        cycles = call()
        wall_times.append(time.perf_counter() - start)
        cpu_times.append(time.process_time() - cpu_start)
    print(f"| Python: {name} | {cycles} | {1000 * min(cpu_times):.2f} "
          f"| {1 / min(wall_times):.0f} |")


def main() -> None:
    objects = read_transfers(Path(sys.argv[1]), int(sys.argv[2]))
    columns = as_numpy(objects)
    session = xsched.Session("in-process", workers=1)
    print_rate("cost, NumPy columns",
               lambda: xsched.cost([columns], session=session)[0].event_cycles)
    print_rate("cost, objects", lambda: xsched.cost([objects], session=session)[0].event_cycles)
    print_rate("rows, NumPy columns",
               lambda: xsched.schedule([columns], session=session).event_cycles)


if __name__ == "__main__":
    main()
