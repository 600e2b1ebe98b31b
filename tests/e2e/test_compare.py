"""xschedctl compare."""
import json

import harness


def phase(number, horizon=1000, words=500, times=(9.0, 10.0, 11.0), transfers=40):
    return {"phase": number, "transfers": transfers, "destinations": transfers,
            "initialHorizonCycles": 7, "horizonCycles": horizon, "rowWords": words,
            "maximumRowWords": 7, "scheduleCodegenMinMs": times[0],
            "scheduleCodegenMedianMs": times[1], "scheduleCodegenP95Ms": times[2],
            "invariants": "PASS"}


def log(*phases, iterations=5, table=800, name="my model.json", tiles=16):
    lines = [f"snapshot={name} tiles={tiles} phases={len(phases)} warmup=0 "
             f"iterations={iterations} repeatAware=true"]
    for figures in phases:
        lines += [f"phase={figures['phase']} estimatedMaximumRowBytes=24 footprintMs=0.302",
                  f"slack phase={figures['phase']} tile=4 port=rx end=9 transfers=3",
                  " ".join(f"{key}={value}" for key, value in figures.items())]
    sizes = "estimatedMaximumTableBytes=9" + (f" maximumTableBytes={table}" if table else "")
    return "\n".join([*lines, sizes, "totalMs=13.286"])


def table(text):
    """The rows of a Markdown table, each a dictionary by column title."""
    head, _, *rows = [[cell.strip() for cell in line.split("|")[1:-1]]
                      for line in text.splitlines() if line.startswith("|")]
    return [dict(zip(head, row)) for row in rows]


def totals(output):
    return {row.pop("Total"): list(row.values()) for row in table(output.split("## ")[0])}


def tables(output):
    """The tables of each phase's horizon, words and time."""
    return [table(section) for section in output.split("## ")[1:]]


class Case(harness.TestCase):
    def compare(self, ref, cmp, *options, status=0):
        return self.ctl("compare", self.write("ref", ref), self.write("cmp", cmp), *options,
                        status=status)

    def refused(self, ref, cmp, cause, *options):
        result = self.compare(ref, cmp, *options, status=1)
        self.assertRegex(result.stderr, f"^xschedctl: .*{cause}.*\n$")
        self.assertEqual(result.stdout, "")


class Compare(Case):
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

    def test_totals_count_every_phase_of_each_side(self):
        output = self.compare(log(phase(1), phase(2)),
                              log(phase(2, horizon=900), phase(3), phase(4), table=792)).stdout
        self.assertEqual(totals(output), {
            "Horizon (cycles)": ["2000", "2900", "+900", "+45.00%", "SLOW"],
            "Row words": ["1000", "1500", "+500", "+50.00%", "SLOW"],
            "Time (ms)": ["20.000", "30.000", "+10.000", "+50.00%", "SLOW"],
            "Table bytes": ["800", "792", "-8", "-1.00%", "FAST"]})

    def test_unmatched_phases_are_listed(self):
        output = self.compare(log(phase(1), phase(3), phase(8)),
                              log(phase(3, transfers=41), phase(5))).stdout
        self.assertEqual([row["Phase"] for row in tables(output)[0]], ["3"])
        for line in ["only in Ref: 1, 8\n", "only in Cmp: 5\n", "counts differ: 3\n"]:
            self.assertIn(line, output)

    def test_every_saved_form_reads_alike(self):
        phases = [phase(4, horizon=900), phase(1)]
        as_json = json.dumps({"phases": phases, "iterations": 5, "maximumTableBytes": 800},
                             indent=1)
        expected = self.compare(log(phase(1), phase(4)), log(*phases)).stdout
        for form in [as_json, "\ufeff\n" + as_json.replace("\n", "\r\n"),
                     "\ufeff" + log(*phases).replace("\n", "\r\n"),
                     log(*phases).replace("\n", "\r"), as_json.replace("\n", "\r"),
                     log(*phases, name="phases=9 horizonCycles=1 maximumTableBytes=1"),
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

    def test_names_and_labels_neither_pass_for_figures_nor_reach_the_markdown(self):
        name = "<b>|`@all\x1b[2J\nphase=7 destinations=1\rtotalMs=1"
        path = self.write(name, {**harness.snapshot(), "phase_labels": {"0": name}})
        output = self.compare(self.local(path), self.local(path, "--json"), "--fail-on-slow").stdout
        self.assertEqual([row["Phase"] for row in tables(output)[0]], ["0", "1"])
        self.assertNotRegex(output, "[<@\x1b]")

    def test_bad_reports_name_the_cause(self):
        good = log(phase(0))
        for bad, cause in [("", "not a report"), (good.encode("utf-16"), "line 1: not UTF-8"),
                           (good + "\n" + good, "line 7: a second report starts"),
                           (log(phase(0), phase(0)), "phase 0 is there twice"),
                           (good[:good.index(" rowWords")], "line 4: missing rowWords"),
                           (good.replace("=10.0", "=10,0"), "MedianMs is not a time"),
                           (good.replace("=1000", "=-1"), "horizonCycles is not a whole"),
                           (good.replace("=11.0", "=1"), "not in that order"),
                           (harness.snapshot(), "transfers must be a number"),
                           ("warning\n" + json.dumps([phase(0)]), "text comes before the JSON"),
                           ('{"phases": [', "truncated JSON")]:
            self.refused(good, bad, f"/cmp: .*{cause}")

    def test_json(self):
        ref, cmp = log(phase(1), phase(2)), log(phase(2, 1010, transfers=41), phase(3, 995))
        result = json.loads(self.compare(ref, cmp, "--json", "--fail-on", "cycles:0.1%",
                                         "--fail-on", "phase-cycles:1%", status=1).stdout)
        total = {"ref": 2000, "cmp": 2005, "diff": 5, "diffPercent": 0.25, "status": "SLOW"}
        self.assertEqual(result["totals"]["cycles"], total)
        self.assertEqual(result["totals"]["tableBytes"]["status"], "SAME")
        self.assertEqual(result["failures"], [
            {"rule": "cycles:0.1%", "figure": "cycles", **total},
            {"rule": "phase-cycles:1%", "figure": "cycles", "phase": 3, "cmp": 995, "diff": 995}])
        self.assertEqual([result[key] for key in ("passed", "onlyInRef", "onlyInCmp",
                                                  "transfersDiffer")], [False, [1], [3], [2]])
        [both] = result["phases"]
        self.assertEqual((both["phase"], both["cycles"]["diff"], both["timeMs"]["refNoisePercent"]),
                         (2, 10, 20))

    def test_brief_output_fits_a_comment_and_puts_the_worst_first(self):
        ref = log(*(phase(i, horizon=5000) for i in range(3000)))
        cmp = log(*(phase(i, horizon=2100 + i) for i in range(1000, 4000)))
        output = self.compare(ref, cmp, "--brief", "--fail-on", "phase-cycles", status=1).stdout
        self.assertLess(len(output), 4000)
        self.assertTrue(output.startswith("**FAIL** `phase-cycles`\n"))
        [horizon] = tables(output)
        self.assertEqual([row["Diff"] for row in horizon], [f"+{99 - i}" for i in range(20)])
        for rest in ["And 1979 more that changed", "39 and 960 more", "- and 1089 more"]:
            self.assertIn(rest, output)


class Gate(Case):
    def judge(self, ref, cmp, *rules, status):
        options = [rule if rule.startswith("--") else f"--fail-on={rule}" for rule in rules]
        result = self.compare(ref, cmp, *options, status=status)
        self.assertTrue(result.stdout.startswith("**FAIL**" if status else "**PASS**"))
        return result.stderr

    def test_fail_on_slow(self):
        for worse in [phase(0, horizon=1001), phase(0, words=501), phase(0, times=(20, 20, 20))]:
            self.compare(log(phase(0)), log(worse))
            self.judge(log(phase(0)), log(worse), "--fail-on-slow", status=1)
            self.judge(log(worse), log(phase(0)), "--fail-on-slow", status=0)

    def test_an_added_phase_fails(self):
        one, two = log(phase(0)), log(phase(0), phase(1))
        for rule in ["--fail-on-slow", "cycles", "words", "phase-cycles:50%"]:
            self.judge(one, two, rule, status=1)
            self.judge(two, one, rule, status=0)
        split = log(phase(0, 400, 9, (1, 1, 1)), phase(1, 400, 9, (1, 1, 1)))
        self.assertIn("phase 1 is new", self.judge(one, split, "--fail-on-slow", status=1))
        self.judge(one, split, "cycles", status=0)

    def test_a_report_that_is_cut_anywhere_is_an_error(self):
        path = self.write("snapshot.json", harness.snapshot())
        text, as_json = self.local(path), self.local(path, "--json")
        lines = text.splitlines(keepends=True)
        cuts = ["".join(lines[:end]) for end in range(1, len(lines))]
        cuts += ["".join(lines[1:]), "".join(lines[:2] + lines[3:])]
        for cut in cuts:
            self.refused(text, cut, "cmp: .*the report is cut")
        self.refused(cuts[2], text, "ref: the report is cut: it has 1 of its 2", "--fail-on-slow")
        for end in range(150, len(text) - 30, 97):
            self.refused(text, text[:end], "cmp: ", "--fail-on-slow")
            self.refused(text, as_json[:end], "truncated JSON", "--fail-on-slow")

    def test_unrelated_reports_are_an_error(self):
        ref = log(phase(0), phase(1))
        self.refused(ref, log(phase(2)), "no phase in common")
        self.refused(ref, log(phase(2)), "no phase in common", "--fail-on-slow")
        self.refused('{"phases": []}', ref, "no phase in common", "--fail-on=cycles")
        other = log(phase(0, transfers=7), name="other.json")
        for cmp in [other, log(phase(0), phase(1), tiles=32)]:
            self.refused(ref, cmp, "are unrelated", "--fail-on=cycles")
            self.compare(ref, cmp)
        changed = log(phase(0, transfers=7), phase(1, transfers=7), name="other.json")
        self.judge(ref, changed, "cycles", status=0)

    def test_table_bytes_that_grow_fail(self):
        ref, cmp = log(phase(0)), log(phase(0), table=808)
        for rule, status in [("--fail-on-slow", 1), ("table-bytes", 1), ("table-bytes:7", 1),
                             ("table-bytes:8", 0), ("table-bytes:1%", 0), ("cycles", 0)]:
            self.judge(ref, cmp, rule, status=status)
        patched = [log(phase(0), table=f"800 patchedTableBytes={size}") for size in (900, 904)]
        self.assertIn("from 900 to 904", self.judge(*patched, "table-bytes", status=1))
        self.judge(ref, patched[0], "table-bytes", status=0)
        self.refused(ref, log(phase(0), table=None), "no maximumTable", "--fail-on=table-bytes")

    def test_bare_cr_line_ends_hide_no_phase(self):
        worse = log(phase(0), phase(1, horizon=2000)).replace("\n", "\r")
        self.assertIn("total cycles rose from 2000 to 3000 (+50.00%)",
                      self.judge(log(phase(0), phase(1)), worse, "--fail-on-slow", status=1))

    def test_a_tolerance_allows_just_so_much(self):
        ref = log(phase(0, words=100000))
        for words, status in [(100480, 0), (100500, 0), (100501, 1)]:
            cmp = log(phase(0, words=words))
            self.judge(ref, cmp, "words:0.5%", status=status)
            self.judge(ref, cmp, "words:500", status=status)
            self.judge(ref, cmp, "--fail-on-slow", "words:0.5%", status=status)
        self.judge(ref, log(phase(0, 1001, 100000)), "--fail-on-slow", "words:0.5%", status=1)
        self.judge(ref, log(phase(0, words=100070)), "words:0.07%", status=0)

    def test_cycles_judges_the_total_and_phase_cycles_each_phase(self):
        ref, cmp = log(phase(0), phase(1)), log(phase(0, horizon=900), phase(1, horizon=1050))
        self.judge(ref, cmp, "cycles", "phase-cycles:5%", status=0)
        self.assertEqual(self.judge(ref, cmp, "cycles", "phase-cycles:4.9%", status=1),
                         "xschedctl: phase-cycles:4.9%: phase 1 cycles rose from 1000 to 1050 "
                         "(+5.00%)\n")

    def test_time_must_pass_both_noise_and_tolerance(self):
        ref = log(phase(0))
        for times, rule, status in [((10, 12, 14), "time", 0), ((11, 13, 15), "time", 1),
                                    ((11, 13, 15), "time:30%", 0), ((11, 13, 15), "time:2.5", 1)]:
            self.judge(ref, log(phase(0, times=times)), rule, status=status)
        single = log(phase(0, times=(13, 13, 13)), iterations=1)
        self.judge(ref, single, "time:20%", status=1)
        self.refused(ref, single, "cmp: .*a single run", "--fail-on=time")
        self.refused(ref, log({**phase(0), "cache": "local"}), "cache hits", "--fail-on=time:9%")

    def test_bad_rules(self):
        for rule in ["speed", "", "phase-", "phase-table-bytes", "cycles:", "cycles:-1",
                     "cycles:0.5", "cycles:1,5%", "cycles:1%%", "cycles:nan", "cycles:1e9%"]:
            self.assertIn("must be", self.compare("", "", f"--fail-on={rule}", status=2).stderr)
