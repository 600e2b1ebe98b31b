"""submit --max-table-bytes."""
import json
import re

from harness import TestCase
from programs import program, transfer


class Budget(TestCase):
    def figures(self, path, *options):
        report = json.loads(self.local(path, "--json", *options))
        return report["patchedTableBytes"], sum(p["horizonCycles"] for p in report["phases"])

    def least(self, path, *options):
        result = self.ctl("submit", "--local", path, "--max-table-bytes", 1, *options, status=1)
        self.assertEqual(result.stdout, "")
        found = re.search(r"tile (\d+) do not fit in 1 bytes.* is (\d+)$", result.stderr)
        return int(found[1]), int(found[2])

    def test_cycles_fall_as_the_budget_rises(self):
        path = self.generate("mlp", "--tiles", 64, "--transfers", 3000)
        _, least = self.least(path)
        usual = self.figures(path)
        self.assertLess(least, usual[0])
        self.ctl("submit", "--local", path, "--max-table-bytes", least - 1, status=1)
        cycles = []
        for budget in [least + (usual[0] - least) * step // 4 for step in range(5)]:
            size, total = self.figures(path, "--max-table-bytes", budget, "-o", "rows.json")
            self.assertLessEqual(size, budget)
            self.ctl("verify", path, "rows.json")
            cycles.append(total)
        self.assertEqual(cycles, sorted(cycles, reverse=True))
        self.assertLessEqual(cycles[-1], usual[1])
        self.assertEqual(self.figures(path, "--max-table-bytes", 1 << 20)[1], cycles[-1])

    def test_only_as_many_phases_give_up_cycles_as_must(self):
        options = "all-gather", "--tiles", 4, "--group", 4, "--schema-version", 4, "--words"
        gathers = [json.loads(self.generate(*options, words).read_text())["phases"][0]
                   for words in (512, 2048)]
        path = self.write("in.json", program(4, *[phase["transfers"] for phase in gathers]))
        size, quickest = self.figures(path)
        smallest, slowest = self.figures(path, "--objective", "size")
        self.assertLessEqual(self.least(path)[1], smallest)
        _, between = self.figures(path, "--max-table-bytes", size - 1)
        self.assertLess(quickest, between)
        self.assertLess(between, (quickest + slowest) / 2)

    def test_objective_size_gives_no_larger_a_table(self):
        for workload in [("mlp", "--transfers", 3000), ("vit", "--transfers", 1200),
                         ("tiny-phases", "--transfers", 400), ("rows-and-columns", "--group", 8)]:
            path = self.generate(*workload, "--tiles", 64)
            for widths in [], ["--select-widths"]:
                with self.subTest(workload=workload, widths=widths):
                    self.assertLessEqual(self.figures(path, *widths, "--objective", "size")[0],
                                         self.figures(path, *widths)[0])

    def test_the_values_of_patches_count(self):
        repeated = {**transfer(3, [0], 8), "source_addresses": list(range(0x50000, 0x51900, 64))}
        path = self.write("in.json", program(4, [repeated]))
        tile, least = self.least(path)
        self.assertEqual(tile, 3)
        self.assertGreater(least, 400)
        self.assertLess(self.least(path, "--first-iteration-only")[1], 100)

    def test_the_daemon_gives_the_same_rows_and_keeps_labels(self):
        content = json.loads(self.generate("vit", "--tiles", 48, "--transfers", 1200).read_text())
        content["phase_labels"] = {str(phase["phase"]): "named" for phase in content["phases"]}
        path = self.write("in.json", content)
        options = ["--json", "--select-widths", "--max-table-bytes",
                   self.least(path, "--select-widths")[1]]
        here, there = ([(phase["rowFingerprint"], phase["label"])
                        for phase in json.loads(report)["phases"]]
                       for report in (self.local(path, *options),
                                      self.daemon().submit(path, *options)))
        self.assertEqual(here, there)
        self.assertEqual({label for _, label in here}, {"named"})
