"""export and import: a warm cache without a server."""
import struct

from farm_support import KEY, archive, forge, read_archive
from harness import TestCase, column, fingerprints, snapshot


class Archive(TestCase):
    def setUp(self):
        super().setUp()
        self.file = self.write("a.json", snapshot([1, 2, 3]))
        self.source, self.target = self.daemon(name="source"), self.daemon(name="target")
        self.expected = fingerprints(self.source.submit(self.file))
        self.assertEqual(self.source.ctl("export", "plans").stdout, "exported=3\n")
        self.parcels = read_archive(self.folder / "plans")

    def reuse(self, daemon):
        report = daemon.submit(self.file)
        self.assertEqual(fingerprints(report), self.expected)
        return sorted(column(report, "reuse"))

    def take(self, parcels, daemon=None):
        return (daemon or self.target).ctl("import", self.write("in", archive(parcels))).stdout

    def test_an_imported_cache_is_warm(self):
        self.assertEqual(self.take(self.parcels), "imported=3 present=0 refused=0\n")
        self.assertEqual(self.reuse(self.target), ["plan"] * 3)

    def test_many_plans_through_a_pipe(self):
        many = self.generate("tiny-phases", "--transfers", "5000")
        self.source.submit(many)
        plans = self.source.ctl("export", "-", text=False).stdout
        self.target.ctl("import", "-", input=plans, text=False)
        self.assertEqual(set(column(self.target.submit(many), "reused")), {"true"})

    def test_joined_files_are_all_imported(self):
        joined = archive(self.parcels[:2]) + archive([]) + archive(self.parcels[2:])
        result = self.target.ctl("import", self.write("in", joined))
        self.assertEqual((result.stdout, result.stderr), ("imported=3 present=0 refused=0\n", ""))

    def test_the_summary_stays_out_of_the_plans(self):
        for path in ["-", "/dev/stdout"]:
            result = self.source.ctl("export", path, text=False)
            self.assertEqual(result.stdout, archive(self.parcels))
            self.assertEqual(result.stderr, b"exported=3\n")

    def test_a_cache_that_is_out_of_use_says_so_and_spoils_no_file(self):
        broken = self.daemon(name="broken", start=False)
        (broken.cache / "data.mdb").mkdir(parents=True)
        broken.start()
        for command in ["export", "import"]:
            self.assertIn("cannot use the cache", broken.ctl(command, "plans", status=1).stderr)
        self.assertEqual(read_archive(self.folder / "plans"), self.parcels)

    def test_damaged_and_wrong_plans_are_computed_again(self):
        first, second, third = self.parcels
        self.assertEqual(self.take([first[:-1], forge(second[KEY], third), third]),
                         "imported=2 present=0 refused=1\n")
        self.assertEqual(self.reuse(self.target), ["none", "none", "plan"])
        self.target.ctl("export", "mended")
        self.assertEqual(read_archive(self.folder / "mended"), self.parcels)

    def test_an_import_never_replaces_a_plan(self):
        wrong = forge(self.parcels[0][KEY], self.parcels[1])
        self.assertEqual(self.take([wrong], self.source), "imported=0 present=1 refused=0\n")

    def test_another_schedulers_plans_are_not_used_and_explain_the_miss(self):
        other = [forge(parcel[4:20] + struct.pack("<Q", 999) + parcel[28:36], parcel)
                 for parcel in self.parcels]
        self.assertIn("another version of the scheduler made 3 of",
                      self.target.ctl("import", self.write("in", archive(other))).stderr)
        self.assertEqual(self.reuse(self.target), ["none"] * 3)
        self.assertEqual(self.target.status()["missedVersion"], 3)

    def test_a_bad_file_is_refused_with_the_cause(self):
        good = archive(self.parcels)
        for content, cause in [(good[:-4], "cut short"), (good[:-20], "cut short"),
                               (b"", "not a file from"), (good + b"\n", "follows its last plan"),
                               (good[:24] + b"\xff" * 4 + good[28:], "damaged"),
                               (good.replace(b"1\n", b"\x1b[2J\n", 1), "first line is damaged"),
                               (good.replace(b"\n", b"\r\n"), "line ends"),
                               (good.replace(b"1\n", b"2\n", 1), "version 2, and this")]:
            errors = self.target.ctl("import", self.write("in", content), status=1).stderr
            self.assertRegex(errors, f"/in: .*{cause}")
