"""xschedctl compare."""
import json

import harness


def phase(number, horizon=1000, words=500, times=(9.0, 10.0, 11.0), transfers=40):
    return {"phase": number, "transfers": transfers, "destinations": transfers,
            "initialHorizonCycles": 7, "horizonCycles": horizon, "rowWords": words,
            "maximumRowWords": 7, "scheduleCodegenMinMs": times[0],
            "scheduleCodegenMedianMs": times[1], "scheduleCodegenP95Ms": times[2],
            "invariants": "PASS"}


def log(*phases, iterations=5):
    lines = [f"snapshot=my model.json tiles=16 phases={len(phases)} warmup=0 "
             f"iterations={iterations} repeatAware=true"]
    for figures in phases:
        lines += [f"phase={figures['phase']} estimatedMaximumRowBytes=24 footprintMs=0.302",
                  f"slack phase={figures['phase']} tile=4 port=rx end=9 transfers=3",
                  " ".join(f"{key}={value}" for key, value in figures.items())]
    return "\n".join([*lines, "totalMs=13.286"])


def tables(output):
    """The rows of the horizon, words and time tables, each a dictionary by column title."""
    found = []
    for section in output.split("## ")[1:]:
        head, _, *rows = [[cell.strip() for cell in line.split("|")[1:-1]]
                          for line in section.splitlines() if line.startswith("|")]
        found.append([dict(zip(head, row)) for row in rows])
    return found


class Compare(harness.TestCase):
    def compare(self, ref, cmp, *options, status=0):
        return self.ctl("compare", self.write("ref", ref), self.write("cmp", cmp), *options,
                        status=status)

    def test_horizon_and_words_are_exact(self):
        output = self.compare(log(phase(1), phase(2)),
                              log(phase(2), phase(1, horizon=999, words=550))).stdout
        horizon, words, _ = tables(output)
        self.assertEqual(horizon, [
            {"Phase": "1", "Ref": "1000", "Cmp": "999", "Diff": "-1", "%Diff": "-0.10%",
             "Status": "FAST"},
            {"Phase": "2", "Ref": "1000", "Cmp": "1000", "Diff": "0", "%Diff": "0.00%",
             "Status": "SAME"}])
        self.assertEqual(list(words[0].values()), ["1", "500", "550", "+50", "+10.00%", "SLOW"])

    def test_a_time_is_the_same_within_the_smaller_noise(self):
        for median, status in [(12.0, "SAME"), (12.001, "SLOW"), (8.0, "SAME"), (7.999, "FAST")]:
            noisy = log(phase(0, times=(median / 2, median, median * 2)))
            [row] = tables(self.compare(log(phase(0)), noisy).stdout)[2]
            self.assertEqual((row["Ref Noise"], row["Status"]), ("20.00%", status))
            self.assertAlmostEqual(float(row["Cmp Noise"][:-1]), 150, delta=0.02)

    def test_a_single_run_gets_no_verdict(self):
        single = log(phase(0, times=(99, 99, 99)), iterations=1)
        [row] = tables(self.compare(log(phase(0)), single, "--fail-on-slow").stdout)[2]
        self.assertEqual((row["Diff"], row["Cmp Noise"], row["Status"]), ("+89.000", "-", "-"))

    def test_fail_on_slow(self):
        for worse in [phase(0, horizon=1001), phase(0, words=501), phase(0, times=(20, 20, 20))]:
            self.compare(log(phase(0)), log(worse))
            self.compare(log(phase(0)), log(worse), "--fail-on-slow", status=1)
            self.compare(log(worse), log(phase(0)), "--fail-on-slow")

    def test_unmatched_phases_are_listed(self):
        output = self.compare(log(phase(1), phase(3), phase(8)),
                              log(phase(3, transfers=41), phase(5))).stdout
        self.assertEqual([row["Phase"] for row in tables(output)[0]], ["3"])
        for line in ["only in Ref: 1, 8\n", "only in Cmp: 5\n", "counts differ: 3\n"]:
            self.assertIn(line, output)

    def test_every_saved_form_reads_alike(self):
        phases = [phase(4, horizon=900), phase(1)]
        as_json = json.dumps({"phases": phases, "iterations": 5}, indent=1)
        expected = self.compare(log(phase(1), phase(4)), log(*phases)).stdout
        for form in [as_json, "\ufeff\n" + as_json.replace("\n", "\r\n"),
                     "\ufeff" + log(*phases).replace("\n", "\r\n"),
                     "   Compiling bench\n" + log(*phases).replace("\n", "\n12:00:01 ")]:
            self.assertEqual(self.compare(log(phase(1), phase(4)), form).stdout, expected)

    def test_our_own_reports(self):
        path = self.write("snapshot.json", harness.snapshot())
        text = self.local(path, "--slack-report", "--dump-tile", "1")
        output = self.ctl("compare", self.write("ref", self.local(path, "--json")), "-",
                          "--fail-on-slow", input=text).stdout
        horizon, words, _ = tables(output)
        self.assertEqual([row["Ref"] for row in horizon], harness.column(text, "horizonCycles"))
        self.assertEqual([row["Status"] for row in horizon + words], ["SAME"] * 4)

    def test_bad_reports_name_the_cause(self):
        good = log(phase(0))
        for bad, cause in [("", "not a report"), (good.encode("utf-16"), "line 1: not UTF-8"),
                           (good + "\n" + good, "phase 0 is there twice"),
                           (good[:good.index(" rowWords")], "line 4: missing rowWords"),
                           (good.replace("=10.0", "=10,0"), "MedianMs is not a time"),
                           (good.replace("=1000", "=-1"), "horizonCycles is not a whole"),
                           (good.replace("=11.0", "=1"), "not in that order"),
                           (harness.snapshot(), "transfers must be a number"),
                           ('{"phases": [', "truncated JSON")]:
            result = self.compare(good, bad, status=1)
            self.assertRegex(result.stderr, f"^xschedctl: .*/cmp: .*{cause}.*\n$")
            self.assertEqual(result.stdout, "")
