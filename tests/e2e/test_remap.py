"""xschedctl remap."""
import json
import random

from harness import TestCase, snapshot
from programs import SCRATCH, program, strided, total_cycles, transfer


def undo(mapped):
    """The snapshot with its tile_map undone."""
    old = {new: tile for tile, new in enumerate(mapped.pop("tile_map"))}
    assert sorted(old) == list(range(mapped["tile_count"]))
    for phase in mapped["phases"]:
        for each in phase["transfers"]:
            each["source"] = old[each["source"]]
            for destination in each["destinations"]:
                key = "tile" if isinstance(destination, dict) else 0
                destination[key] = old[destination[key]]
    return mapped


class Remap(TestCase):
    def remap(self, path, *options):
        """The figures, and the new snapshot."""
        output = self.folder / "mapped.json"
        result = self.ctl("remap", path, "--local", "--json", "-o", output, *options)
        return json.loads(result.stdout), json.loads(output.read_text())

    def test_tiles_that_listen_together_become_partners(self):
        path = self.write("in.json", program(32, strided(), strided()))
        figures, _ = self.remap(path, "--select-widths")
        self.assertEqual(figures["cyclesBefore"], total_cycles(self, path, "--select-widths"))
        self.assertEqual(figures["cyclesAfter"],
                         total_cycles(self, "mapped.json", "--select-widths"))
        self.assertLess(figures["cyclesAfter"], 0.6 * figures["cyclesBefore"])

    def test_a_phase_that_cannot_gain_does_not_hold_back_one_that_can(self):
        odd = [transfer(source, range(9 + source, 30, 3), 4000) for source in range(3)]
        path = self.write("in.json", program(32, odd, strided()))
        figures, _ = self.remap(path, "--select-widths")
        self.assertGreater(figures["cyclesBefore"] - figures["cyclesAfter"], 800)

    def test_with_scratch_a_busy_tile_gets_an_idle_partner(self):
        path = self.write("in.json", program(16, [transfer(t, [t + 4], 2000) for t in range(4)]))
        figures, _ = self.remap(path, "--select-widths", "--scratch", SCRATCH)
        self.assertLess(figures["cyclesAfter"], 0.6 * figures["cyclesBefore"])

    def test_without_pairing_routes_get_short(self):
        path = self.write("in.json", program(1472, [transfer(45, [1426], 8)]))
        figures, _ = self.remap(path)
        self.assertLess(figures["cyclesAfter"], 0.7 * figures["cyclesBefore"])

    def test_undoing_the_map_gives_the_input(self):
        moved = 0
        for seed in range(12):
            rng = random.Random(seed)
            tiles = rng.randint(17, 70)
            path = self.generate("random", "--tiles", tiles, "--transfers", 12, "--seed", seed,
                                 "--repeat", 2, "--schema-version", 4)
            content = json.loads(path.read_text())
            content["phases"].append({"phase": 9, "transfers": strided(tiles, rng.randint(2, 4))})
            pins = rng.sample(range(tiles), rng.randint(0, 5))
            options = ["--select-widths", *["--scratch", "0xe7000:4096"] * (seed % 3 == 0)]
            if self.ctl("submit", "--local", path, *options, status=None).returncode:
                options = options[:1]  # a random transfer lies in that scratch
            figures, mapped = self.remap(self.write("in.json", content), *options,
                                         *[f"--pin={tile}" for tile in pins])
            with self.subTest(seed=seed):
                self.assertEqual([mapped["tile_map"][tile] for tile in pins], pins)
                self.assertLessEqual(figures["cyclesAfter"], figures["cyclesBefore"])
                self.assertEqual(figures["cyclesAfter"],
                                 total_cycles(self, "mapped.json", *options))
                self.assertEqual(undo(mapped), content)
            moved += figures["movedTiles"] > 0
        self.assertGreater(moved, 6)

    def test_all_else_in_the_file_is_kept(self):
        content = snapshot(tiles=32)
        content["phases"][0]["transfers"] += [
            {**each, "destinations": [{"note": {"tile": 99}, "address": 0xc0000, "tile": tile}
                                      for tile, _ in each["destinations"]]} for each in strided()]
        content["phase_labels"] = {"0": "naïve \"source\""}
        content["model"] = {"source": 3, "phases": [{"transfers": [{"source": 1}]}]}
        text = json.dumps({"tile_map": "stale", **content}, indent=1, ensure_ascii=False)
        text = "\ufeff" + text.replace('"source": 2,', '"s\\u006furce" : 2 ,').replace("\n", "\r\n")
        plain = self.write("in.json", text)
        self.run_program("zstd", "-q", plain)
        for path in plain, f"{plain}.zst":
            figures, mapped = self.remap(path, "--select-widths")
            self.assertGreater(figures["movedTiles"], 0)
            self.assertEqual(undo(mapped), content)

    def test_phases_that_are_not_selected_stay_valid(self):
        paired = {**transfer(0, [8, 9], 16), "width": "Paired64"}
        path = self.write("in.json", program(32, strided(), [paired]))
        _, mapped = self.remap(path, "--select-widths", "--phase", 0)
        self.assertEqual(mapped["tile_map"][8] ^ 1, mapped["tile_map"][9])
        total_cycles(self, "mapped.json")

    def test_through_pipes_and_a_daemon(self):
        content = program(32, strided())
        result = self.daemon().ctl("remap", "-", "-o", "-", "--select-widths",
                                   input=json.dumps(content))
        self.assertEqual(undo(json.loads(result.stdout)), content)
        self.assertIn("cyclesBefore=", result.stderr)

    def test_a_program_with_no_phases(self):
        figures, mapped = self.remap(self.write("in.json", program(3)))
        self.assertEqual((figures["cyclesAfter"], mapped["tile_map"]), (0, [0, 1, 2]))

    def test_refusals(self):
        path = self.write("in.json", program(32, strided()))
        for options, status, cause in [
                (["--pin", "32"], 1, "only 32 tiles"),
                (["--pin", "5-3"], 2, "--pin takes"),
                (["--pin", "3,4"], 2, "--pin takes"),
                (["--phase", "7"], 1, "no phase 7"),
                (["--iterations", "2"], 2, "do not apply")]:
            result = self.ctl("remap", path, "--local", "-o", "out.json", *options, status=status)
            self.assertIn(cause, result.stderr)
        self.ctl("remap", path, "--local", "-o", path, status=1)
        self.assertFalse((self.folder / "out.json").exists())
