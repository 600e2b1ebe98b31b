"""Checks the tree's structure: no folders include each other, and no type name means two things."""
import graphlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

TOP_FOLDERS = ("common", "proto", "daemon", "client")

# Includes that would form no cycle, but would undo a property of the design.
FORBIDDEN = (
    ("common/verify", "common/schedule", "the verifier is independent of the scheduler"),
    ("daemon", "client", "the daemon and the client share only proto and common"),
    ("client", "daemon", "the daemon and the client share only proto and common"),
)

INCLUDE = re.compile(r'^#include "(.+/.+)"', re.MULTILINE)
TYPE_DEFINITION = re.compile(r"^(?:struct|union|enum) (\w+) \{", re.MULTILINE)

Sources = dict[Path, str]


def includes(sources: Sources) -> Iterator[tuple[Path, Path]]:
    for path, text in sources.items():
        for included in INCLUDE.findall(text):
            yield path, Path(included)


def cycles(sources: Sources) -> Iterator[str]:
    needs: dict[Path, set[Path]] = defaultdict(set)
    for path, included in includes(sources):
        if included.parent != path.parent:
            needs[path.parent].add(included.parent)
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        yield "folders form a cycle: " + " includes ".join(map(str, reversed(error.args[1])))


def forbidden_includes(sources: Sources) -> Iterator[str]:
    for path, included in includes(sources):
        for source, target, reason in FORBIDDEN:
            if path.is_relative_to(source) and included.is_relative_to(target):
                yield f"{path} includes {included}, but {reason}"


def repeated_types(sources: Sources) -> Iterator[str]:
    homes = defaultdict(list)
    for path, text in sources.items():
        for name in TYPE_DEFINITION.findall(text):
            homes[name].append(str(path))
    for name, paths in homes.items():
        if len(paths) > 1:
            yield f"the type name {name} is defined in {' and '.join(paths)}"


def main() -> int:
    paths = sorted(path for top in TOP_FOLDERS for path in Path(top).rglob("*.[ch]"))
    sources = {path: path.read_text(encoding="utf-8") for path in paths}
    faults = [*cycles(sources), *forbidden_includes(sources), *repeated_types(sources)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
