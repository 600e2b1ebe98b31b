"""The collectives of `xschedctl generate`."""
import json
from collections import Counter

from harness import TestCase, column

ELEMENT = 0x8000


class Collectives(TestCase):
    def transfers(self, name, *options):
        path = self.generate(name, "--schema-version", "4", *options)
        self.assertEqual(column(self.local(path), "invariants"), ["PASS"])
        [phase] = json.loads(path.read_text())["phases"]
        return phase["transfers"]

    def links(self, name, *options):
        return Counter((transfer["source"], tile) for transfer in self.transfers(name, *options)
                       for tile, _ in transfer["destinations"])

    def test_each_pattern_joins_the_tiles_that_it_should(self):
        def same_row(a, b):
            return a // 4 == b // 4

        patterns = {
            "all-gather": same_row,
            "all-to-all": same_row,
            "broadcast": lambda a, b: same_row(a, b) and a % 4 == 0,
            "scatter": lambda a, b: same_row(a, b) and a % 4 == 0,
            "gather": lambda a, b: same_row(a, b) and b % 4 == 0,
            "halo": lambda a, b: abs(a // 4 - b // 4) + abs(a % 4 - b % 4) == 1,
            "rows-and-columns": lambda a, b: same_row(a, b) or a % 4 == b % 4,
        }
        for name, joined in patterns.items():
            expected = Counter((a, b) for a in range(11) for b in range(11)
                               if a != b and joined(a, b))
            for place in [], ["--in-place"]:
                with self.subTest(name=name, place=place):
                    self.assertEqual(self.links(name, "--tiles", 11, "--group", 4, *place),
                                     expected)

    def test_each_token_goes_to_two_experts(self):
        transfers = self.transfers("experts", "--tiles", 9, "--group", 5)
        self.assertEqual([len(transfer["destinations"]) for transfer in transfers], [2] * 45)
        self.assertNotEqual(transfers,
                            self.transfers("experts", "--tiles", 9, "--group", 5, "--seed", 1))

    def test_only_in_place_are_reads_and_writes_in_one_element(self):
        for place, shared in ([], False), (["--in-place"], True):
            transfers = self.transfers("all-to-all", "--tiles", 8, "--group", 8, *place)
            reads = {transfer["source_addresses"][0] // ELEMENT for transfer in transfers}
            writes = {transfer["destinations"][0][1] // ELEMENT for transfer in transfers}
            self.assertEqual(reads == writes, shared)

    def test_refusals(self):
        for options, status, cause in [
                (["all-gather", "--group", 1472, "--words", 100], 1, "do not fit"),
                (["all-gather", "--transfers", 5], 2, "takes --group and --words"),
                (["mlp", "--in-place"], 2, "only with a collective")]:
            self.assertIn(cause, self.ctl("generate", *options, status=status).stderr)
