"""Snapshots as users give them to xschedctl, and as it generates them."""
import json
import re

import harness


class Snapshots(harness.TestCase):
    def fingerprints(self, *arguments, **options):
        report = self.ctl("submit", "--local", *arguments, **options).stdout
        return harness.column(report, "rowFingerprint")

    def test_how_a_file_was_saved_changes_nothing(self):
        snapshot = harness.snapshot()
        plain = self.write("plain.json", snapshot)
        expected = self.fingerprints(plain)
        self.assertEqual(len(set(expected)), 2)
        edited = json.dumps({"phase_labels": ["é"], **snapshot}, indent="\t", sort_keys=True)
        windows = self.write("windows.json", "\ufeff" + edited.replace("\n", "\r\n"))
        self.assertEqual(self.fingerprints(windows), expected)
        self.run_program("zstd", "-q", plain, "-o", "packed")
        self.assertEqual(self.fingerprints("packed"), expected)
        with open(self.folder / "packed", "rb") as packed:
            self.assertEqual(self.fingerprints("-", stdin=packed), expected)

    def test_a_late_fault_leaves_one_line_and_no_output(self):
        snapshot = harness.snapshot()
        snapshot["phases"][1]["transfers"][39]["destinations"][0]["address"] = 524290
        self.write("bad.json", snapshot)
        result = self.ctl("submit", "--local", "bad.json", "-o", "rows.json", status=1)
        self.assertEqual(result.stderr, "xschedctl: bad.json: phase 1, transfer 39: destination "
                         "address 524290 is misaligned: it must be a multiple of 4\n")
        self.assertEqual(result.stdout, "")
        self.assertEqual(list(self.folder.glob("*rows*")), [])

    def test_the_manual_has_a_valid_example(self):
        manual = (harness.ROOT / "docs/formats.md").read_text()
        example = re.search(r"```json\n(.*?)```", manual, re.DOTALL)[1]
        self.assertEqual(harness.column(self.local(self.write("example", example)), "invariants"),
                         ["PASS"])


class Generate(harness.TestCase):
    def generate(self, *arguments):
        return self.ctl("generate", *arguments).stdout

    def test_every_listed_workload_schedules(self):
        workloads, _ = self.generate("--help").split("\ncollectives")  # see test_generate.py
        names = re.findall(r"^  ([a-z-]+): ", workloads, re.MULTILINE)
        self.assertEqual(len(names), 7)
        for name in names:
            with self.subTest(name):
                self.generate(name, "--tiles", "90", "--transfers", "900", "--repeat", "3",
                              "-o", "made.json")
                report = self.local("made.json")
                self.assertEqual(set(harness.column(report, "invariants")), {"PASS"})
                transfers = sum(map(int, harness.column(report, "transfers")))
                self.assertAlmostEqual(transfers, 900, delta=200)

    def test_options_reach_the_snapshot(self):
        options = ["mlp", "--tiles", "16", "--repeat", "5", "--schema-version", "4"]
        text = self.generate(*options)
        self.assertEqual(self.generate(*options), text)
        self.assertNotEqual(self.generate(*options, "--seed", "1"), text)
        snapshot = json.loads(text)
        self.assertEqual((snapshot["schema_version"], snapshot["tile_count"]), (4, 16))
        self.assertEqual(len(snapshot["phases"][0]["transfers"][0]["source_addresses"]), 5)

    def test_failures(self):
        self.assertIn("unknown workload 'gpt'", self.ctl("generate", "gpt", status=2).stderr)
        self.assertIn("--tiles", self.ctl("generate", "mlp", "--tiles", "1", status=2).stderr)
        full = self.ctl("generate", "random", "-o", "/dev/full", status=1)
        self.assertIn("No space left", full.stderr)
