"""Each of submit's scheduling, measuring and diagnostic flags, locally and through the daemon."""
import json
import random
import re

import harness
from harness import column, fields, phase_lines, random_transfers, snapshot


def transfer(source, addresses, words, destinations):
    return {"source": source, "source_addresses": addresses, "words": words,
            "destinations": destinations}


def model(*phases, tiles=16, version=4):
    return {"schema_version": version, "tile_count": tiles, "phases": [
        {"phase": index, "transfers": transfers} for index, transfers in enumerate(phases)]}


def moved(content, by):
    content = json.loads(json.dumps(content))
    for phase in content["phases"]:
        for each in phase["transfers"]:
            each["source_addresses"] = [address + by for address in each["source_addresses"]]
            for destination in each["destinations"]:
                destination["address"] += by
    return content


# A pair of receivers is the bottleneck, so pairing nearly halves it.
PAIRABLE = model([transfer(source, [0x50000], 1024, [[0, 0x80000 + source * 4096],
                                                     [1, 0x80000 + source * 4096]])
                  for source in (4, 6, 8, 10)])
REPEAT = model([transfer(3, [0x50000, 0x50100, 0x50200], 8, [[5, 0x80000]])])


def numbers(report, key):
    return [int(value) for value in column(report, key)]


class Flags:
    """What must hold wherever the job runs. `self.where` are the arguments that say where."""

    def submit(self, content, *options, status=0):
        result = self.ctl("submit", *self.where, self.write("model.json", content), *options,
                          status=status)
        return result.stderr if status else result.stdout

    def rows(self, content, *options):
        """The report, and the verified rows of each phase."""
        report = self.submit(content, "-o", "rows.json", *options)
        self.ctl("verify", "model.json", "rows.json")
        return report, json.loads((self.folder / "rows.json").read_text())["phases"]

    def generated(self, workload, *options):
        return self.ctl("generate", workload, "--tiles", "46", *options).stdout

    def test_warmup_and_iterations_bypass_every_reuse(self):
        content = snapshot(seeds=(1, 1))
        expected = column(self.submit(content), "rowFingerprint")
        report = self.submit(content, "--warmup", "2", "--iterations", "21")
        self.assertIn(" warmup=2 iterations=21 ", report)
        self.assertEqual(column(report, "rowFingerprint"), expected)
        for phase in phase_lines(report):
            times = [float(phase[f"scheduleCodegen{rank}Ms"])
                     for rank in ("Min", "Median", "P95", "Max")]
            self.assertEqual(times, sorted(times))
            self.assertGreater(times[0], 0)
        for options in ["--warmup", "0"], ["--iterations", "1"]:
            self.assertEqual(column(self.submit(content, *options), "reused"), ["false"] * 2)

    def test_first_iteration_only(self):
        report, [rows] = self.rows(REPEAT)
        self.assertEqual(numbers(report, "patchWords"), [1])
        self.assertEqual(len(rows["repeat_patches"][3][0]["values"]), 3)
        cut = self.submit(REPEAT, "--first-iteration-only")
        self.assertIn("repeatAware=false", cut)
        self.assertEqual(numbers(cut, "patchWords"), [0])
        first = self.submit(model([transfer(3, [0x50000], 8, [[5, 0x80000]])]))
        self.assertEqual(column(cut, "rowFingerprint"), column(first, "rowFingerprint"))

    def test_footprint_only(self):
        phase = [transfer(3, [0x50000], 8, [[5, 0x80000]])]
        lines = self.submit(model(phase, phase, phase), "--footprint-only").splitlines()
        self.assertEqual([line.split(" footprintMs")[0] for line in lines[1:-1]], [
            *(f"phase={index} estimatedMaximumRowBytes=24" for index in range(3)),
            "estimatedMaximumTableBytes=48 unsharedMaximumTableBytes=72"])

    def test_real_table_bytes_count_shared_rows_once(self):
        def table_bytes(*seeds):
            report = self.submit(snapshot(seeds))
            return int(fields(report)["maximumTableBytes"]), numbers(report, "maximumRowWords")

        one, [words] = table_bytes(1)
        self.assertEqual(one, (4 * words + 7) // 8 * 8)
        self.assertLess(table_bytes(1, 1, 1, 1)[0], 4 * one)
        self.assertGreater(table_bytes(1, 2, 3, 4)[0], one)

    def test_slack_report_is_the_same_on_a_hit(self):
        def slack():
            report = self.submit(PAIRABLE, "--slack-report")
            return [line for line in report.splitlines() if line.startswith("slack ")]

        lines = slack()
        self.assertEqual(lines, slack())
        self.assertEqual(len(lines), 6)
        self.assertRegex(lines[0], r"^slack phase=0 tile=[01] port=rx end=\d+ payloadCycles=4096 "
                         r"transfers=\d+ internalGapCycles=\d+ largestGap=\d+ "
                         r"addressDiscontinuities=\d+$")
        [phase] = json.loads(self.submit(PAIRABLE, "--slack-report", "--json"))["phases"]
        self.assertEqual([{"phase": "0"} | {key: str(value) for key, value in port.items()}
                          for port in phase["slack"]], [fields(line) for line in lines])

    def test_dump_tile(self):
        _, [rows] = self.rows(REPEAT)
        lines = self.submit(REPEAT, "--dump-tile", "3").splitlines()[2:-3]
        self.assertRegex(lines[0], r"^phase=0 logicalTile=3 transfer=0 Send cycles=\d+\.\.\d+ "
                         r"memoryEnd=\d+ address=0x50000 words=8$")
        self.assertEqual(lines[1], "phase=0 logicalTile=3")
        self.assertEqual(len(lines[2:]), len(rows["programs"][3]))
        self.assertIn("return", lines[-1])
        [phase] = json.loads(self.submit(REPEAT, "--dump-tile", "3", "--json"))["phases"]
        self.assertEqual(phase["dump"], lines)
        self.assertIn("the last tile is 15", self.submit(REPEAT, "--dump-tile", "16", status=1))

    def test_activities(self):
        self.assertNotIn("activities", self.rows(REPEAT)[1][0])
        _, [rows] = self.rows(REPEAT, "--activities")
        self.assertEqual([(tile, each["kind"], each["address"], each["words"])
                          for tile, listed in enumerate(rows["activities"]) for each in listed],
                         [(3, "Send", 0x50000, 8), (5, "Receive", 0x80000, 8)])

    def test_select_widths_and_the_selected_snapshot(self):
        [plain] = numbers(self.submit(PAIRABLE), "horizonCycles")
        report, _ = self.rows(PAIRABLE, "--select-widths")
        self.assertLess(numbers(report, "horizonCycles")[0], 0.6 * plain)
        saving = self.submit(PAIRABLE, "--select-widths", "--write-selected-snapshot", "chosen")
        self.assertEqual(column(saving, "rowFingerprint"), column(report, "rowFingerprint"))
        chosen = json.loads((self.folder / "chosen").read_text())
        self.assertEqual({each["width"] for each in chosen["phases"][0]["transfers"]}, {"Paired64"})
        self.ctl("verify", "chosen", "rows.json")
        self.assertLess(numbers(self.submit(chosen), "horizonCycles")[0], 0.6 * plain)

    def test_the_selected_snapshot_keeps_the_callers_order(self):
        transfers = PAIRABLE["phases"][0]["transfers"]
        self.submit(model(transfers[::-1], transfers), "--select-widths",
                    "--write-selected-snapshot", "chosen")
        phases = json.loads((self.folder / "chosen").read_text())["phases"]
        self.assertEqual([[each["source"] for each in phase["transfers"]] for phase in phases],
                         [[10, 8, 6, 4], [4, 6, 8, 10]])

    def test_cost_only(self):
        [real] = numbers(self.submit(PAIRABLE, "--select-widths"), "horizonCycles")
        report = self.submit(PAIRABLE, "--select-widths", "--cost-only")
        [cost] = phase_lines(report)
        self.assertAlmostEqual(int(cost["horizonCycles"]), real, delta=real / 50)
        self.assertLessEqual(int(cost["lowerBoundCycles"]), real)
        self.assertGreater(int(cost["estimatedRowWords"]), 0)
        self.assertNotRegex(report, "invariants|rowFingerprint")

    def test_a_shuffled_list_gets_the_same_rows_and_activities_that_index_it(self):
        lists = [random_transfers(1, count=200), random_transfers(1, count=200)]
        random.Random(2).shuffle(lists[1])
        report, phases = self.rows(model(*lists, version=3), "--activities")
        self.assertEqual(column(report, "reused"), ["false", "true"])
        self.assertEqual(phases[0]["programs"], phases[1]["programs"])
        for transfers, rows in zip(lists, phases):
            received = [(tile, each) for tile, listed in enumerate(rows["activities"])
                        for each in listed if each["kind"] == "Receive"]
            self.assertEqual({each["transfer"] for _, each in received}, set(range(200)))
            for tile, each in received:
                named = transfers[each["transfer"]]
                self.assertEqual(tile, named["destinations"][0]["tile"])
                self.assertIn(each["address"] - named["destinations"][0]["address"],
                              range(0, 4 * named["words"], 4))

    def test_a_reused_plan_with_scratch_has_the_figures_of_a_search(self):
        lone = model([transfer(source, [0x50000], 1024, [[0, 0x80000 + source * 4096]])
                      for source in (4, 6, 8, 10)])
        options = ["--select-widths", "--scratch", "0xc8000:131072"]
        [cold] = phase_lines(self.submit(lone, *options))
        [reused] = phase_lines(self.submit(lone, *options, "--replay-cache"))
        self.assertEqual((cold["strategy"].endswith("+scratch"), reused["reuse"]), (True, "plan"))
        for key in [key for key in cold if key.endswith(("Cycles", "Words", "strategy"))]:
            self.assertEqual(reused[key], cold[key], key)

    def test_scratch_that_a_transfer_touches_is_refused_with_the_transfer_named(self):
        self.submit(PAIRABLE, "--select-widths", "--scratch", "0xc8000:131072")
        refusal = self.submit(PAIRABLE, "--select-widths", "--scratch", "0x86000:16", status=1)
        self.assertRegex(refusal, "phase 0: transfer 1.*scratch")
        for text in ["0xc8000", "0xc8002:16", "0:16", "0xc8000:1e9"]:
            self.assertIn("--scratch", self.submit(PAIRABLE, "--scratch", text, status=2))

    def test_replay_cache_and_relocate_by(self):
        content = snapshot()
        for by in 0, 0x8000, -0x4000:
            report = self.submit(content, "--replay-cache", "--relocate-by", hex(by),
                                 "--iterations", "3", "-o", "replayed.json")
            self.assertEqual(column(report, "reuse"), ["plan"] * 2)
            self.assertEqual(column(report, "reused"), ["true"] * 2)
            self.assertEqual(self.rows(moved(content, by), "--no-cache")[1],
                             json.loads((self.folder / "replayed.json").read_text())["phases"])
        self.assertRegex(self.submit(content, "--relocate-by", "0xa0000", status=1),
                         r"model.json: phase \d: moved by 655360 bytes: transfer \d+: ")

    def test_a_move_that_changes_the_hazards_is_a_miss(self):
        # Tile 1 reads one element and writes the next, until the move puts both in one.
        content = model([transfer(0, [0x50000], 500, [[1, 0x88000]]),
                         transfer(1, [0x87000], 500, [[2, 0x90000]])])
        report = self.submit(content, "--relocate-by", "0x2000")
        self.assertEqual(column(report, "reuse"), ["none"])

    def test_objective_size_and_the_flags_that_mean_it(self):
        content = self.generated("mlp")
        small, _ = self.rows(content, "--objective", "size")
        plain = self.submit(content, "--balance-streams", "--objective", "cycles")
        self.assertLess(sum(numbers(small, "rowWords")), sum(numbers(plain, "rowWords")))
        self.assertEqual(column(plain, "rowFingerprint"),
                         column(self.submit(content), "rowFingerprint"))
        for options in ["--stream-words", "256"], ["--balance-streams"]:
            self.assertEqual(column(self.submit(content, *options), "rowFingerprint"),
                             column(small, "rowFingerprint"))

    def test_max_row_words_holds_or_names_the_smallest_size(self):
        content = snapshot(seeds=[1], count=400)
        failure = self.submit(content, "--max-row-words", "3", status=1)
        self.assertIn("model.json: phase 0: ", failure)
        smallest = max(map(int, re.findall(r"\d+", failure.split("phase 0: ")[1])))
        report, _ = self.rows(content, "--max-row-words", str(smallest))
        self.assertLessEqual(numbers(report, "maximumRowWords")[0], smallest)

    def test_keep_transfers_sends_each_as_one_message(self):
        content = self.generated("mlp")
        _, rows = self.rows(content, "--keep-transfers", "--activities")
        for phase, table in zip(json.loads(content)["phases"], rows, strict=True):
            sends = [(each["transfer"], each["words"]) for listed in table["activities"]
                     for each in listed if each["kind"] == "Send"]
            self.assertEqual(sorted(sends), [(index, each["words"])
                                             for index, each in enumerate(phase["transfers"])])

    def test_effort_max_is_never_longer_and_untuned_is_still_right(self):
        content = self.generated("mlp")
        usual = numbers(self.submit(content), "horizonCycles")
        best = numbers(self.rows(content, "--effort", "max")[0], "horizonCycles")
        self.assertEqual([min(pair) for pair in zip(best, usual)], best)
        self.rows(content, "--untuned")

    def trace(self, *options):
        report = self.submit(snapshot(seeds=range(8), count=2000), "--trace", "trace", *options)
        [summary] = [fields(line) for line in report.splitlines() if line.startswith("trace ")]
        events = json.loads((self.folder / "trace").read_text())["traceEvents"]
        slices = [event for event in events if event["ph"] == "X"]
        self.assertEqual({event["tid"] for event in slices},
                         {event["tid"] for event in events if event["name"] == "thread_name"})
        return summary, [event | {"end": round(event["ts"] + event["dur"], 3)}
                         for event in slices if event["cat"] == "task"]

    def test_the_trace_has_each_task_in_order_and_agrees_with_its_summary(self):
        summary, tasks = self.trace()
        self.assertEqual(int(summary["tasks"]), len(tasks))
        for phase in range(8):
            own = sorted((task for task in tasks if task.get("args") == {"phase": phase}),
                         key=lambda task: task["ts"])
            self.assertEqual(list(dict.fromkeys(task["name"] for task in own)), self.stages)
        read_end = max(task["end"] for task in tasks if task["name"] == "read")
        early = sum(task["name"] == "schedule" and task["ts"] < read_end for task in tasks)
        self.assertEqual(int(summary["scheduleBeforeReadEnded"]), early)
        tasks.sort(key=lambda task: (task["tid"], task["ts"], task["end"]))
        for before, after in zip(tasks, tasks[1:]):
            self.assertTrue(before["tid"] != after["tid"] or before["end"] <= after["ts"])


class Local(Flags, harness.TestCase):
    where = ["--local"]
    stages = ["look up", "schedule", "encode", "verify"]

    def test_flags_that_clash_are_refused_before_the_file_is_read(self):
        for flag in ["--cost-only", "--footprint-only"]:
            refusal = self.ctl("submit", "absent.json", flag, "--max-table-bytes", 4096, status=2)
            self.assertRegex(refusal.stderr, f"--max-table-bytes.*{flag}")

    def test_one_worker_schedules_while_it_reads(self):
        summary, _ = self.trace("--workers", "1")
        self.assertEqual(summary["workers"], "1")
        self.assertGreater(int(summary["scheduleBeforeReadEnded"]), 0)

    def test_the_phased_pipeline_has_a_barrier_between_stages(self):
        summary, _ = self.trace("--pipeline", "phased", "--workers", "3")
        self.assertEqual({value for key, value in summary.items() if "Before" in key}, {"0"})

    def test_the_separate_pipeline_runs_one_phase_at_a_time(self):
        _, tasks = self.trace("--pipeline", "separate", "--workers", "3")
        tasks.sort(key=lambda task: task["ts"])
        order = [task.get("args", {"phase": -1})["phase"] for task in tasks]
        self.assertEqual(order, sorted(order))
        for before, after in zip(tasks, tasks[1:]):
            self.assertLessEqual(before["end"], after["ts"])


class ThroughTheDaemon(Flags, harness.TestCase):
    stages = [*Local.stages, "store"]

    def setUp(self):
        super().setUp()
        self.server = self.daemon()
        self.where = ["--socket", self.server.socket]

    def test_a_moved_phase_reuses_its_plan_and_gets_the_rows_of_a_cold_run(self):
        self.assertEqual(column(self.submit(snapshot()), "cache"), ["none"] * 2)
        self.server.restart()
        report, _ = self.rows(moved(snapshot(), 0x8000))
        self.assertEqual([(line["reused"], line["reuse"], line["cache"])
                          for line in phase_lines(report)], [("true", "plan", "local")] * 2)
        self.assertEqual(column(report, "rowFingerprint"),
                         column(self.local("model.json"), "rowFingerprint"))
        self.assertEqual(column(self.submit(moved(snapshot(), 0x8000)), "reuse"), ["table"] * 2)

    def test_a_shuffled_list_is_a_hit_with_its_own_estimates(self):
        transfers = random_transfers(1, count=200)
        self.submit(model(transfers, version=3))
        random.Random(2).shuffle(transfers)
        hit = self.submit(model(transfers, version=3))
        self.assertEqual((column(hit, "reuse"), self.server.status()["entries"]), (["table"], 1))
        cold = self.local("model.json")
        for figures in [r"rowFingerprint=\w+", r"\w+Bytes=\d+"]:
            self.assertEqual(re.findall(figures, hit), re.findall(figures, cold))

    def test_scratch_is_part_of_the_key(self):
        def reuse(*scratch):
            return column(self.submit(PAIRABLE, "--select-widths", *scratch), "reuse") == ["table"]

        ranges = [[], ["--scratch", "0xc8000:4096"], ["--scratch", "0xc8000:8192"]]
        self.assertEqual([reuse(*each) for each in ranges * 2], [False] * 3 + [True] * 3)

    def test_priority_is_another_name_for_an_effort(self):
        def hits(*options):
            return column(self.submit(REPEAT, *options), "reused") == ["true"]

        self.assertFalse(hits("--effort", "fast"))
        for name in "combined", "directional", "remaining-combined", "remaining-directional":
            self.assertTrue(hits("--priority", name))
        self.assertFalse(hits("--priority", "automatic"))
        self.assertTrue(hits())
        self.assertFalse(hits("--effort", "max", "--priority", "combined"))
        self.assertFalse(hits("--untuned"))

    def test_no_cache_neither_reads_nor_writes(self):
        for options, reused in [(["--no-cache"], "false"), ([], "false"),
                                (["--no-cache"], "false"), ([], "true")]:
            self.assertEqual(column(self.submit(REPEAT, *options), "reused"), [reused])

    def test_labels_reach_status_and_do_not_change_the_key(self):
        self.submit(REPEAT, "--label", "team=vision", "--label", "branch=a=b")
        self.assertEqual(column(self.submit(REPEAT, "--label", "team=speech"), "reused"), ["true"])
        table = self.server.ctl("status", "--by", "team").stdout
        self.assertTrue("vision" in table and "speech" in table, table)
        self.assertIn("a=b", self.server.ctl("status", "--by", "branch").stdout)
