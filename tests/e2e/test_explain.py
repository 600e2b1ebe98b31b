"""xschedctl explain."""
import json

from harness import TestCase
from programs import TARGET, program, strided, total_cycles, transfer


def half_duplex():
    """A ring in which each tile reads and writes one element."""
    return [transfer(tile, [(tile + 1) % 8], 1500, source_address=TARGET + 0x4000)
            for tile in range(8)]


class Explain(TestCase):
    def explain(self, path, *options):
        return json.loads(self.ctl("explain", "--local", "--json", path, *options).stdout)

    def test_it_names_what_binds(self):
        chain = [transfer(tile, [tile + 1], 50, source_address=TARGET) for tile in range(2, 7)]
        for transfers, expected in [
                ([transfer(t, [5], 500, TARGET + 2000 * t) for t in range(3)],
                 {"kind": "receiver", "tile": 5, "words": 1500, "tilesAsBusy": 0}),
                ([transfer(6, [t], 500) for t in range(3)],
                 {"kind": "sender", "tile": 6, "words": 1500}),
                (half_duplex(),
                 {"kind": "element", "elementAddress": TARGET, "words": 3000, "tilesAsBusy": 7}),
                (chain, {"kind": "chain", "tile": 2, "lastTile": 6, "messages": 5})]:
            [phase] = self.explain(self.write("in.json", program(8, transfers)))["costliest"]
            self.assertEqual({key: phase["binds"][key] for key in expected}, expected)

    def test_equal_phases_count_together(self):
        short, long = [transfer(0, [2], 600)], [transfer(0, [2], 1000)]
        costliest = self.explain(self.write("in.json", program(4, short, long, short)))["costliest"]
        self.assertEqual([phase["phases"] for phase in costliest], [[0, 2], [1]])

    def follow(self, content, advice, given):
        """The cycles of the program once it is changed as the advice says."""
        if advice["kind"] == "move":
            content = json.loads(json.dumps(content))
            for index in advice["phases"]:
                for each in content["phases"][index]["transfers"]:
                    offset = each["source_addresses"][0] - advice["address"]
                    if 0 <= offset < advice["bytes"]:
                        each["source_addresses"][0] = advice["toAddress"] + offset
            return total_cycles(self, self.write("changed.json", content), *given)
        path = self.write("changed.json", content)
        command, *flags = advice["change"].split()
        if command == "remap":
            self.ctl("remap", "--local", path, *given, *flags, "-o", "mapped.json")
            path = "mapped.json"
        return total_cycles(self, path, *given, *flags)

    def test_each_kind_of_advice_gives_its_gain(self):
        whole_pairs = [transfer(0, [2, 3], 1000)]
        lone = [transfer(0, [4], 1200)]
        crowded = [transfer(tile, [tile + 2], 1400) for tile in range(2)]
        tangled = json.loads(self.generate("random", "--tiles", 12, "--transfers", 160).read_text())
        followed = set()
        for content, given in [
                (program(32, whole_pairs, strided(), lone, crowded, half_duplex(), half_duplex()),
                 []),
                (tangled, ["--effort", "fast"])]:
            path = self.write("in.json", content)
            explanation = self.explain(path, *given)
            before = total_cycles(self, path, *given)
            self.assertEqual(explanation["totalCycles"], before)
            gains = [advice["gainCycles"] for advice in explanation["advice"]]
            self.assertEqual(gains, sorted(gains, reverse=True))
            for advice in explanation["advice"]:
                with self.subTest(advice["change"]):
                    self.assertGreater(advice["gainCycles"], 0)
                    self.assertEqual(before - self.follow(content, advice, given),
                                     advice["gainCycles"])
                followed.add(advice["kind"])
        self.assertEqual(followed, {"widths", "effort", "map", "scratch", "map+scratch", "move"})

    def test_no_buffer_is_moved_from_under_a_dependency(self):
        relay = transfer(1, [3], 100, TARGET + 0x2000, source_address=TARGET)
        explanation = self.explain(self.write("in.json", program(8, half_duplex() + [relay])))
        self.assertNotIn("move", [advice["kind"] for advice in explanation["advice"]])

    def test_the_text_is_a_screenful_and_says_what_the_json_does(self):
        content = program(32, strided(), half_duplex(), [transfer(0, [4], 1200)])
        path = self.write("in.json", {**content, "phase_labels": {"1": "ring\x1b[2J" + "g" * 60}})
        lines = self.daemon().ctl("explain", path).stdout.splitlines()
        self.assertLessEqual(len(lines), 30)
        self.assertLessEqual(max(map(len, lines)), 80)
        self.assertIn("phase 1 (ring?[2J", "\n".join(lines))
        for advice in self.explain(path)["advice"]:
            [line] = [line for line in lines if line.endswith("  " + advice["change"])]
            self.assertIn(f"{advice['gainCycles']:,}", line)

    def test_nothing_to_explain(self):
        for content in program(2), program(2, []):
            explanation = self.explain(self.write("in.json", content))
            self.assertEqual((explanation["costliest"], explanation["advice"]), ([], []))
