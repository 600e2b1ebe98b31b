"""What submit prints: the table on a terminal, and lines or JSON anywhere else."""
import contextlib
import json
import os
import pty
import re
import subprocess
import unicodedata

import harness
from harness import XSCHEDCTL, fields, snapshot
from rows import snapshot_of, transfer

# The keys of each kind of line that release 0.1.0 printed, in their order.
RELEASED_LINES = [line.split() for line in [
    "snapshot tiles phases warmup iterations repeatAware",
    "phase estimatedMaximumRowBytes footprintMs",
    "phase transfers destinations initialHorizonCycles horizonCycles endpointLowerBoundCycles "
    "lowerBoundGapCycles neighborhoodImprovements rowWords maximumRowWords firstActivitySpanCycles "
    "scheduleCodegenMinMs scheduleCodegenMedianMs scheduleCodegenP95Ms scheduleCodegenMaxMs "
    "validationMedianMs reused rowFingerprint lowerBoundCycles strategy reuse patchWords cache",
    "estimatedMaximumTableBytes unsharedMaximumTableBytes maximumTableBytes",
    "totalMs"]]


def width(line):
    return sum(1 + (unicodedata.east_asian_width(c) == "W") - bool(unicodedata.combining(c))
               for c in line)


def table(screen):
    """The rows, by their first cell, each a dictionary by column title."""
    head, *rows = [re.split(r"  +", line) for line in screen.split("\n\n")[-2].splitlines()]
    return {row[0]: dict(zip(head[1:], row[1:])) for row in rows}


class Case(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.env.update(TERM="xterm", NO_COLOR="1")
        self.write("model.json", snapshot(seeds=(1, 2, 1)))

    def on_terminal(self, *arguments, stream="stdout", program=(XSCHEDCTL, "submit", "--local")):
        master, slave = pty.openpty()
        process = self.spawn(*program, *arguments, **{"stdout": subprocess.DEVNULL, stream: slave})
        os.close(slave)
        screen = b""
        with open(master, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
            while more := terminal.read(4096):
                screen += more
        self.finish(process)
        return screen.decode().replace("\r\n", "\n")

    def report(self, *arguments):
        return json.loads(self.local(*arguments, "--json"))


class Table(Case):
    def test_it_gives_the_figures_of_the_lines_and_their_totals(self):
        screen, report = self.on_terminal("model.json"), self.report("model.json")
        rows = table(screen)
        self.assertEqual(list(rows), ["0", "1", "2", "Total"])
        self.assertEqual([row.get("From") for row in rows.values()],
                         ["computed", "computed", "phase 0", None])
        total = {"transfers": 120, "horizonCycles": report["totalHorizonCycles"],
                 "lowerBoundCycles": report["totalLowerBoundCycles"],
                 "maximumRowWords": max(phase["maximumRowWords"] for phase in report["phases"])}
        for row, phase in zip(rows.values(), [*report["phases"], total], strict=True):
            self.assertEqual([row["Transfers"], row["Cycles"], row["Largest row"]],
                             [f"{phase['transfers']:,}", f"{phase['horizonCycles']:,}",
                              f"{4 * phase['maximumRowWords']:,} B"])
            self.assertAlmostEqual(float(row["Over bound"].strip("<%")), delta=0.1, second=100 * (
                phase["horizonCycles"] / phase["lowerBoundCycles"] - 1))
        self.assertTrue(screen.startswith("model.json: 3 phases on 16 tiles\n"))
        self.assertIn(f"Table: {report['maximumTableBytes']:,} bytes on tile ", screen)
        self.assertRegex(screen, r"All rows verified\. Done in [\d.]+ m?s\.\n$")

    def test_it_says_what_the_cache_gave(self):
        program = [*self.daemon().ctl_command(), "submit"]
        self.write("moved.json", harness.moved(snapshot(seeds=(1, 2, 1)), 64))
        sources = [table(self.on_terminal(name, program=program))["1"]["From"]
                   for name in ("model.json", "model.json", "moved.json")]
        self.assertEqual(sources, ["computed", "cache", "cached plan"])

    def test_labels_stay_text_within_80_columns(self):
        content = snapshot(seeds=(1, 2, 3, 4))
        content["phase_labels"] = {"0": "halo", "1": "全" * 20,
                                   "2": "e\u0301\x1b[2J\n\x9b\u202e",
                                   "3": "a very long label " * 9}
        content["phases"][0]["transfers"][0]["source_addresses"] += [0x50000, 0x50004]
        name = "folder/" * 20 + "\x1b" + "n" * 90
        self.write(name, content)
        screen = self.on_terminal(name)
        self.assertLessEqual(max(map(width, screen.splitlines())), 80)
        self.assertNotRegex(screen, "[\x1b\x9b]")
        names = list(table(screen))
        self.assertEqual([names[0], names[2]], ["0 (x3) halo", "2 e\u0301?[2J???"])
        self.assertRegex(names[1] + names[3], r"^1 全+\.\.\.3 a very long label .*\.\.\.$")
        widths = {width(line) for line in screen.splitlines() if "computed" in line}
        self.assertEqual(len(widths), 1)
        self.assertIn("counts once in the total", screen)
        self.assertEqual(self.report(name)["phases"][0]["label"], "halo")

    def test_a_long_list_folds_to_the_costliest_phases(self):
        self.write("long.json", snapshot(seeds=range(60), count=9))
        cycles = [phase["horizonCycles"] for phase in self.report("long.json")["phases"]]
        costliest = sorted(sorted(range(60), key=lambda index: -cycles[index])[:15])
        rows = table(self.on_terminal("long.json"))
        self.assertEqual(list(rows), [*map(str, costliest), "45 others", "Total"])
        self.assertEqual(rows["45 others"]["Cycles"],
                         f"{sum(cycles) - sum(cycles[index] for index in costliest):,}")
        self.assertEqual(rows["Total"]["Cycles"], f"{sum(cycles):,}")

    def test_colour_needs_a_terminal_that_wants_it(self):
        plain = self.on_terminal("model.json")
        self.assertNotIn("\x1b", plain)
        self.env["NO_COLOR"] = ""
        coloured = self.on_terminal("model.json")
        self.assertIn("\x1b[1mTotal", coloured)
        self.assertEqual(table(re.sub("\x1b\\[\\d+m", "", coloured)), table(plain))
        self.assertEqual(table(self.local("model.json", "--format", "table")), table(plain))
        self.env["TERM"] = "dumb"
        self.assertNotIn("\x1b", self.on_terminal("model.json"))

    def test_format_chooses(self):
        screen = self.on_terminal("model.json", "--format=lines")
        self.assertEqual(len(harness.phase_lines(screen)), 3)
        for flag in "--format=json", "--json":
            self.assertEqual(len(json.loads(self.on_terminal("model.json", flag))["phases"]), 3)
        self.assertIn("table, lines or json",
                      self.ctl("submit", "model.json", "--format=xml", status=2).stderr)
        self.assertIn("Total", table(self.on_terminal("model.json", "-o", "-", stream="stderr")))

    def test_what_other_flags_ask_for_is_shown(self):
        screen = self.on_terminal("model.json", "--slack-report", "--dump-tile=1", "--iterations=2",
                                  "--trace=trace.json")
        for part in "slack phase=2 ", "phase=2 logicalTile=1\n", "trace tasks=":
            self.assertIn(part, screen)
        self.assertRegex(table(screen)["Total"]["Median time"], r"^\d+\.\d{3} ms$")
        for flag, columns in [("--footprint-only", ["Largest row"]),
                              ("--cost-only", ["Transfers", "Cycles", "Over bound", "Row words"])]:
            screen = self.on_terminal("model.json", flag)
            self.assertEqual(list(table(screen)["Total"]), columns)
            self.assertNotIn("verified", screen)

    def test_no_phases(self):
        self.write("none.json", snapshot(seeds=()))
        self.assertEqual(table(self.on_terminal("none.json"))["Total"]["Cycles"], "0")


class Pipe(Case):
    def test_every_released_line_keeps_its_keys_and_a_total_is_added(self):
        text = self.local("model.json")
        lines = list(map(fields, text.splitlines()))
        first, footprint, result, *last = RELEASED_LINES
        for line, keys in zip(lines, [first, *3 * [footprint, result], *last], strict=True):
            self.assertEqual(list(line)[:len(keys)], keys)
        self.assertEqual([list(line.items())[-1] for line in lines[2:7:2]],
                         3 * [("invariants", "PASS")])
        for key in "horizonCycles", "lowerBoundCycles", "rowWords":
            self.assertEqual(int(lines[-2][f"total{key[0].upper()}{key[1:]}"]),
                             sum(map(int, harness.column(text, key))))

    def test_cost_only_claims_no_rows(self):
        text = self.local("model.json", "--cost-only")
        report = self.report("model.json", "--cost-only")
        self.assertNotRegex(text + json.dumps(report), "invariants|PASS|Fingerprint|rowWords")
        self.assertEqual([{key: str(value) for key, value in phase.items()}
                          for phase in report["phases"]], harness.phase_lines(text))
        for key in "horizonCycles", "lowerBoundCycles", "estimatedRowWords":
            self.assertEqual(report[f"total{key[0].upper()}{key[1:]}"],
                             sum(phase[key] for phase in report["phases"]))
            self.assertGreater(report["phases"][0][key], 0)
        for flags in ["-o", "rows.json"], ["--slack-report"], ["--dump-tile=0"], ["--iterations=2"]:
            self.ctl("submit", "--local", "model.json", "--cost-only", *flags, status=2)
        for saved in text, report:
            self.assertIn("--cost-only report", self.ctl(
                "compare", "-", self.write("cost", saved), input=self.local("model.json"),
                status=1).stderr)

    def test_a_report_that_cannot_be_written_is_a_failure(self):
        with open("/dev/full", "w") as full:
            for flags, streams in [([], {"stdout": full}), (["-o", "-"], {"stderr": full})]:
                self.finish(self.spawn(XSCHEDCTL, "submit", "--local", "model.json", "--json",
                                       *flags, **streams), status=1)

    def test_a_table_past_80_kib_gets_one_line(self):
        def submit(iterations):
            sends = [transfer(2, 0, 1, (index % 2, 0x80000 + 8 * index)) for index in range(100)]
            for index, send in enumerate(sends):
                send["source_addresses"] = [0x50000 + 8 * (index + i) for i in range(iterations)]
            return self.ctl("submit", "--local", self.write("s", snapshot_of(3, sends)), "--json")

        self.assertEqual(submit(150).stderr, "")
        result = submit(220)
        report = json.loads(result.stdout)
        self.assertLess(report["maximumTableBytes"], 4096)
        self.assertGreaterEqual(report["patchedTableBytes"], 100 * 220 * 4)
        self.assertRegex(result.stderr, f"^xschedctl: warning: tile 2 needs "
                                        f"{report['patchedTableBytes']} bytes .* 80 KiB.*\n$")
