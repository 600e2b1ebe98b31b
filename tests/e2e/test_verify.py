"""xschedctl verify, and the diagnostics that are read back from rows."""
import json

import harness
from harness import column, fields
from rows import paired_example, snapshot_of, transfer, waiting_example


class Verify(harness.TestCase):
    def verify(self, snapshot, rows, *flags, status=0):
        self.write("snapshot.json", snapshot)
        self.write("rows.json", rows)
        return self.ctl("verify", "snapshot.json", "rows.json", *flags, status=status)

    def refusal(self, snapshot, rows, *flags):
        result = self.verify(snapshot, rows, *flags, status=1)
        self.assertEqual(result.stdout, "")
        self.assertEqual(result.stderr.count("\n"), 1)
        return result.stderr

    def schedule(self, snapshot, *flags):
        report = self.local(self.write("in.json", snapshot), "-o", "out.json", *flags)
        return report, json.loads((self.folder / "out.json").read_text())

    def test_passes_another_tools_rows(self):
        for example, horizon in [(paired_example, "125"), (waiting_example, "329")]:
            line = fields(self.verify(*example()).stdout)
            self.assertEqual((line["horizonCycles"], line["invariants"]), (horizon, "PASS"))

    def test_agrees_with_submit(self):
        snapshot = json.loads(self.ctl("generate", "random", "--repeat", 3, "--transfers", 3000,
                                       "--tiles", 64).stdout)
        report, rows = self.schedule(snapshot, "--effort", "fast")
        rows["phases"].reverse()
        verdict = self.verify(snapshot, rows).stdout
        for key in fields(verdict.splitlines()[0]):
            self.assertEqual(column(verdict, key), column(report, key))

    def test_rows_may_write_scratch_that_no_transfer_touches(self):
        snapshot, rows = paired_example()
        self.assertIn("transfer 0 writes", self.refusal(snapshot, rows, "--scratch", "0x60000:4"))
        usage = self.verify(snapshot, rows, "--scratch", "7", status=2)
        self.assertIn("ADDRESS:BYTES", usage.stderr)
        snapshot["phases"][0]["transfers"] = []
        self.assertIn("R11", self.refusal(snapshot, rows, "--scratch", "0x60000:508"))
        self.verify(snapshot, rows, "--scratch", "0x60000:512")

    def test_names_the_rule_tile_and_cycle(self):
        snapshot, rows = paired_example()
        rows["phases"][0]["programs"][3][0] ^= 3
        self.assertEqual(self.refusal(snapshot, rows), "xschedctl: rows.json: phase 0: "
                         "tile 3, cycle 54: R9: format 1 is not set\n")

    def test_names_the_first_fault_of_a_large_table(self):
        snapshot = json.loads(self.ctl("generate", "hot-sender", "--transfers", 40000).stdout)
        _, rows = self.schedule(snapshot, "--effort", "fast")
        for program in rows["phases"][0]["programs"][300:]:
            program.insert(0, 0x12345678)
        rows["phases"][0]["active"][300:] = [True] * 1172
        self.assertIn("tile 300, cycle 0: R1", self.refusal(snapshot, rows))

    def test_a_false_horizon_is_refused(self):
        snapshot, rows = paired_example()
        rows["phases"][0]["event_cycles"] = 124
        self.assertIn("said to last 124 cycles", self.refusal(snapshot, rows))

    def test_phases_and_rows_must_correspond_unless_selected(self):
        snapshot = harness.snapshot(seeds=(1, 2))
        _, rows = self.schedule(snapshot, "--phase", 1)
        self.assertIn("rows.json: phase 0: it has no rows", self.refusal(snapshot, rows))
        self.assertEqual(column(self.verify(snapshot, rows, "--phase", 1).stdout, "phase"), ["1"])
        _, rows = self.schedule(snapshot)
        del snapshot["phases"][1]
        self.assertIn("rows.json: phase 1 is not in the snapshot", self.refusal(snapshot, rows))
        self.verify(snapshot, rows, "--phase", 0)
        snapshot["tile_count"] += 1
        self.assertIn("rows for 16 tiles, but the snapshot has 17", self.refusal(snapshot, rows))

    def test_rows_for_the_first_iteration_need_the_flag(self):
        snapshot, rows = paired_example()
        snapshot["phases"][0]["transfers"][0]["source_addresses"].append(0x58000)
        self.assertIn("R11: in iteration 1", self.refusal(snapshot, rows))
        self.verify(snapshot, rows, "--first-iteration-only")

    def test_blames_the_file_that_is_damaged(self):
        snapshot, rows = map(json.dumps, paired_example())
        self.assertIn("snapshot.json: ", self.refusal(snapshot[:-1], rows))
        self.assertIn("rows.json: ", self.refusal(snapshot, rows[:-1]))
        self.assertIn("gone: No such file",
                      self.ctl("verify", "snapshot.json", "gone", status=1).stderr)

    def test_reads_one_file_from_stdin(self):
        snapshot, rows = paired_example()
        self.ctl("verify", self.write("s", snapshot), "-", input=json.dumps(rows))
        self.ctl("verify", "-", self.write("r", rows), input=json.dumps(snapshot))
        self.ctl("verify", "-", "-", status=2)

    def test_slack_and_span_follow_from_the_activities(self):
        snapshot = json.loads(self.ctl("generate", "random", "--transfers", 500,
                                       "--tiles", 24).stdout)
        report, rows = self.schedule(snapshot, "--phase", 0, "--activities", "--slack-report")
        ports, firsts = [], []
        for tile, activities in enumerate(rows["phases"][0]["activities"]):
            firsts += [a["start_cycle"] for a in activities if a["kind"] != "PartnerBusy"][:1]
            for port, kind in [("rx", "Receive"), ("tx", "Send")]:
                own = [a for a in activities if a["kind"] == kind]
                gaps = [b["start_cycle"] - a["end_cycle"] for a, b in zip(own, own[1:])]
                jumps = sum(a["address"] + 4 * a["words"] != b["address"]
                            for a, b in zip(own, own[1:]))
                ports += [(tile, port, own[-1]["end_cycle"],
                           sum(a["end_cycle"] - a["start_cycle"] for a in own), len(own),
                           sum(gaps), max(gaps, default=0), jumps)] if own else []
        ports.sort(key=lambda port: -port[2])
        self.assertEqual([list(fields(line).values())[1:] for line in report.splitlines()
                          if line.startswith("slack ")],
                         [list(map(str, port)) for port in ports[:8]])
        self.assertEqual(column(report, "firstActivitySpanCycles"),
                         [str(max(firsts) - min(firsts))])

    def test_equal_transfers_each_get_their_activities(self):
        snapshot = snapshot_of(4, [transfer(0, 0x50000, 8, (2, 0x60000))] * 3)
        _, rows = self.schedule(snapshot, "--activities", "--keep-transfers")
        for tile in (0, 2):
            self.assertEqual([a["transfer"] for a in rows["phases"][0]["activities"][tile]],
                             [0, 1, 2])
