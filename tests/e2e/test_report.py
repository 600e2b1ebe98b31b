"""xschedctl report, as a command. test_report_page.py has the page."""
import json

import harness
from report_examples import SCRATCH
from rows import paired_example, snapshot_of, transfer


class Command(harness.TestCase):
    def test_the_daemon_gives_the_page_of_a_local_run(self):
        self.write("s.json", harness.snapshot(seeds=(1, 2, 1)))
        local = self.ctl("report", "--local", "s.json", "-o", "-").stdout
        self.assertEqual(local.count('"text/plain" id="phase-'), 2)  # equal phases share a block
        daemon = self.daemon()
        for _ in ("miss", "hit"):
            self.assertEqual(daemon.ctl("report", "s.json", "-o", "-").stdout, local)

    def test_a_piped_snapshot_and_timed_runs_still_give_a_page(self):
        text = json.dumps(harness.snapshot())
        for flags in [], ["--iterations", 2], ["--relocate-by", 8], ["--max-table-bytes", 4096]:
            result = self.ctl("report", "--local", "-", "-o", "-", *flags, input=text)
            self.assertEqual(result.stderr, "")
            self.assertIn('id="explanation"', result.stdout)

    def test_bad_rows_leave_no_page(self):
        snapshot, rows = paired_example()
        rows["phases"][0]["programs"][3][0] ^= 3
        result = self.ctl("report", self.write("s.json", snapshot), "--rows",
                          self.write("r.json", rows), "-o", "page.html", status=1)
        self.assertIn("tile 3, cycle 54: R9", result.stderr)
        self.assertFalse((self.folder / "page.html").exists())

    def test_bad_usage(self):
        self.write("s", harness.snapshot())
        self.write("r", "rows")
        self.assertIn("-o", self.ctl("report", "s", status=2).stderr)
        self.assertIn("--effort does not apply", self.ctl(
            "report", "s", "-o", "p", "--rows", "r", "--effort", "max", status=2).stderr)
        self.ctl("report", "s", "--rows", "r", "-o", "r", status=1)
        self.assertEqual((self.folder / "r").read_text(), "rows")


class Activities(harness.TestCase):
    def activities(self, transfers, *flags):
        self.local(self.write("s.json", snapshot_of(8, transfers)), "--activities", "-o", "r.json",
                   *flags)
        return json.loads((self.folder / "r.json").read_text())["phases"][0]["activities"]

    def test_each_message_of_a_long_transfer_goes_by_it(self):
        transfers = [transfer(0, 0x50000, 100000, (2, 0x60000)),
                     transfer(0, 0x50000, 9, (3, 0x60000)), transfer(0, 0x50400, 9, (2, 0xd0000))]
        words = [0, 0, 0]
        for activity in self.activities(transfers)[0]:
            words[activity["transfer"]] += activity["words"]
        self.assertEqual(words, [100000, 9, 9])

    def test_a_copy_into_scratch_goes_by_the_transfer_of_its_message(self):
        transfers = [transfer(tile, 0x50000, 1000, (tile + 2, 0x60000)) for tile in (0, 4)]
        tiles = self.activities(transfers, "--select-widths", "--scratch", SCRATCH)
        for tile, index in (3, 0), (7, 1):
            self.assertEqual({(each["kind"], each["transfer"], each["address"] >= 0xc8000)
                              for each in tiles[tile]}, {("Receive", index, True)})
