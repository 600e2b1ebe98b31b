"""Crashes, damaged files and bad disks: never wrong rows, and never a daemon that cannot start."""
import os
import random
import resource
import struct

from harness import NOBODY, XSCHEDD, TestCase, column, fingerprints, snapshot

PAGE = 4096
FORMAT_1 = b"format" + struct.pack("<II", 1, 0xfffffffe)


class Damage(TestCase):
    def setUp(self):
        super().setUp()
        self.file = self.write("a.json", snapshot([1, 2, 3], count=400))
        self.local(self.file, "-o", "expected.json")

    def check_rows(self, daemon):
        report = daemon.submit(self.file, "-o", "rows.json")
        self.assertEqual((self.folder / "rows.json").read_text(),
                         (self.folder / "expected.json").read_text())
        return column(report, "reused")

    def stopped_with_a_cache(self):
        daemon = self.daemon()
        daemon.submit(self.file)
        daemon.stop()
        return daemon, daemon.cache / "data.mdb"

    def test_kill_9_keeps_what_a_client_was_told(self):
        daemon = self.daemon()
        for seed in range(10, 14):
            file = self.write("b.json", snapshot([seed]))
            told = fingerprints(daemon.submit(file))
            daemon.kill()
            report = daemon.start().submit(file)
            self.assertEqual((column(report, "reuse"), fingerprints(report)), (["table"], told))
        self.assertEqual(daemon.status()["damaged"], 0)

    def test_a_flipped_byte_in_a_table_is_logged_and_mended(self):
        daemon, data = self.stopped_with_a_cache()
        content = bytearray(data.read_bytes())
        content[content.index(b"XSRT") + 1000] ^= 1
        data.write_bytes(content)
        self.check_rows(daemon.start())
        self.assertIn("damaged entry", daemon.log())
        found = daemon.status()["damaged"]
        self.assertEqual(self.check_rows(daemon), ["true"] * 3)
        self.assertEqual(daemon.status()["damaged"], found)

    def test_flipped_bits_in_the_pages_own_structure(self):
        self.flip_bits(8)

    def flip_bits(self, count):
        daemon, data = self.stopped_with_a_cache()
        sound, rng = data.read_bytes(), random.Random(1)
        for _ in range(count):
            content = bytearray(sound)
            offset = rng.choice([rng.randrange(24), rng.randrange(160), PAGE - rng.randint(1, 200)])
            place = PAGE * rng.randrange(len(sound) // PAGE) + offset
            content[place] ^= 1 << rng.randrange(8)
            data.write_bytes(content)
            self.check_rows(daemon.start())
            daemon.submit(self.write("b.json", snapshot([7])))
            daemon.stop()

    def test_a_cut_or_foreign_file_is_set_aside(self):
        daemon, data = self.stopped_with_a_cache()
        sound = data.read_bytes()
        for content in [sound[:len(sound) // 2], sound[:100], b"SQLite format 3\0" * 1000,
                        sound.replace(b"format", b"folder")]:
            data.write_bytes(content)
            daemon.log_path.unlink()
            self.assertEqual(self.check_rows(daemon.start()), ["false"] * 3)
            self.assertEqual(self.check_rows(daemon), ["true"] * 3)
            self.assertRegex(daemon.log(), r"data.mdb is damaged: \w.*setting it aside")
            self.assertEqual((daemon.cache / "data.mdb.damaged").read_bytes(), content)
            daemon.stop()

    def test_a_newer_format_is_left_alone(self):
        daemon, data = self.stopped_with_a_cache()
        newer = data.read_bytes().replace(FORMAT_1, b"format" + struct.pack("<II", 7, 0xfffffff8))
        data.write_bytes(newer)
        errors = self.run_program(*daemon.command(), status=1).stderr
        self.assertRegex(errors, "format version 7.*version 1")
        self.assertEqual(data.read_bytes(), newer)
        self.assertFalse(daemon.socket.exists())

    def test_a_flipped_version_is_not_taken_for_a_newer_one(self):
        daemon, data = self.stopped_with_a_cache()
        data.write_bytes(data.read_bytes().replace(FORMAT_1, FORMAT_1.replace(b"\1", b"\3")))
        self.check_rows(daemon.start())

    def test_damaged_statistics_count_from_zero(self):
        daemon, _ = self.stopped_with_a_cache()
        (daemon.cache / "statistics.json").write_text('{"counters": {"hi')
        self.assertEqual(daemon.start().status()["misses"], 0)
        self.assertIn("counting from zero", daemon.log())

    def test_a_disk_that_fills_up_and_is_freed(self):
        daemon, data = self.stopped_with_a_cache()
        daemon.start().status()
        unlimited = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE,
                         (data.stat().st_size, unlimited[1]))
        other = self.write("b.json", snapshot([8], count=3000))
        self.assertEqual(fingerprints(daemon.submit(other)), fingerprints(self.local(other)))
        self.assertEqual(daemon.log().count("cannot write the cache"), 1)
        self.assertGreater(daemon.status()["notStored"], 0)
        self.assertEqual(self.check_rows(daemon), ["true"] * 3)
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, unlimited)
        daemon.submit(other)
        self.assertEqual(column(daemon.submit(other), "reuse"), ["table"])

    def test_a_disk_that_is_full_from_the_start(self):
        daemon = self.daemon(start=False)
        unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
        daemon.start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE,
                                                           (PAGE, unlimited[1])))
        self.assertEqual(self.check_rows(daemon), ["false"] * 3)
        self.assertFalse(daemon.status()["cacheOpen"])
        self.assertIn("File too large", daemon.log())
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, unlimited)
        self.check_rows(daemon)
        self.assertEqual(self.check_rows(daemon), ["true"] * 3)

    def test_a_read_only_folder(self):
        daemon, user = self.daemon(start=False), {}
        if os.geteuid() == 0:
            daemon.program, user = self.as_nobody(XSCHEDD)
            os.chown(self.folder, NOBODY, NOBODY)
        daemon.cache.mkdir(mode=0o555)
        self.assertEqual(self.check_rows(daemon.start(**user)), ["false"] * 3)
        self.assertIn("Permission denied; working without a cache", daemon.log())
        self.assertIn("NOT IN USE", daemon.ctl("status").stdout)
