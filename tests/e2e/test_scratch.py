"""What the scheduler makes of --scratch."""
from harness import TestCase, column, fingerprints
from programs import SCRATCH, program, total_cycles, transfer

PAIRING = ["--select-widths", "--scratch", SCRATCH]


class Scratch(TestCase):
    def test_a_lone_receiver_is_paired(self):
        for name, transfers in {
                "unicast": [transfer(0, [4], 2000)],
                "the partner is the sender": [transfer(0, [1, 2, 3], 2000)],
                "odd words and addresses": [transfer(0, [4], 2001, 0x80004, 0x50004)],
                "longer than scratch": [transfer(0, [4], 4148), transfer(2, [4], 9000, 0x90000)],
                "a Repeat": [{**transfer(0, [4], 4148), "source_addresses": [0x50000, 0x60000]}],
        }.items():
            with self.subTest(name):
                path = self.write("in.json", program(8, transfers))
                self.assertLess(total_cycles(self, path, *PAIRING),
                                0.6 * total_cycles(self, path, "--select-widths"))

    def test_it_eases_an_element_that_is_read_and_written(self):
        ring = [transfer(tile, [(tile + 2) % 8], 2000, 0x80000, 0x84000) for tile in range(8)]
        path = self.write("in.json", program(8, ring))
        self.assertLess(total_cycles(self, path, *PAIRING),
                        0.8 * total_cycles(self, path, "--select-widths"))

    def test_its_rows_verify_only_with_the_same_scratch(self):
        path = self.write("in.json", program(8, [transfer(0, [4], 2000)]))
        self.local(path, *PAIRING, "-o", "rows.json", "--activities")
        self.ctl("verify", path, "rows.json", "--scratch", SCRATCH)
        self.ctl("verify", path, "rows.json", status=1)
        self.ctl("verify", path, "rows.json", "--scratch", "0xd0000:16384", status=1)

    def test_submit_says_when_it_is_unused(self):
        path = self.write("in.json", program(8, [transfer(0, [4], 2000)]))
        for options in [], ["--select-widths", "--keep-transfers"]:
            run = self.ctl("submit", "--local", path, *options, "--scratch", SCRATCH)
            self.assertEqual(fingerprints(run.stdout), fingerprints(self.local(path, *options)))
            self.assertRegex(run.stderr, r"\Axschedctl: --scratch has no effect [^\n]*\n\Z")
        self.assertEqual(self.ctl("submit", "--local", path, *PAIRING).stderr, "")

    def test_it_never_lengthens_a_phase(self):
        used = 0
        for seed, name in enumerate(["all-gather", "all-to-all", "gather", "scatter", "broadcast",
                                     "halo", "experts", "rows-and-columns"] * 2):
            path = self.generate(name, "--tiles", 20 + seed, "--group", 3 + seed % 7,
                                 "--words", 9 + 37 * seed, *["--in-place"] * (seed > 7))
            with self.subTest(name=name, seed=seed):
                report = self.local(path, *PAIRING)
                self.assertLessEqual(int(column(report, "horizonCycles")[0]),
                                     total_cycles(self, path, "--select-widths"))
                used += "+scratch" in column(report, "strategy")[0]
        self.assertGreater(used, 2)

    def test_it_is_part_of_the_key_and_its_plans_are_reused(self):
        daemon = self.daemon()
        path = self.write("in.json", program(8, [transfer(0, [4], 2000)]))
        elsewhere = ["--select-widths", "--scratch", "0xd0000:16384"]
        for options, reuse in [(PAIRING, "none"), (["--select-widths"], "none"),
                               (PAIRING, "table"), (elsewhere, "plan")]:
            report = daemon.submit(path, *options)
            self.assertEqual(column(report, "reuse"), [reuse])
            self.assertEqual(fingerprints(report), fingerprints(self.local(path, *options)))
