"""What the cache keeps, what it says of it, and how it makes room."""
import re
import signal

from harness import TestCase, column, fingerprints, moved, snapshot, wait_until
from wire import Wire

MIB = 1 << 20


def disk_use(folder):
    return sum(path.stat().st_size for path in folder.iterdir())


class Hits(TestCase):
    def setUp(self):
        super().setUp()
        self.file = self.write("a.json", snapshot([1, 2, 3]))

    def test_a_repeat_is_a_hit_with_the_same_rows_also_after_a_restart(self):
        daemon = self.daemon()
        self.local(self.file, "-o", "local.json")
        self.assertEqual(column(daemon.submit(self.file, "-o", "0.json"), "reused"), ["false"] * 3)
        self.assertEqual(column(daemon.submit(self.file, "-o", "1.json"), "reused"), ["true"] * 3)
        report = daemon.restart().submit(self.file, "-o", "2.json")
        self.assertEqual(column(report, "cache"), ["local"] * 3)
        for name in ["0.json", "1.json", "2.json"]:
            self.assertEqual((self.folder / name).read_text(),
                             (self.folder / "local.json").read_text())

    def test_only_an_edited_phase_is_computed(self):
        daemon = self.daemon()
        daemon.submit(self.file)
        report = daemon.submit(self.write("b.json", snapshot([1, 9, 3])))
        self.assertEqual(column(report, "reused"), ["true", "false", "true"])

    def test_a_moved_phase_reuses_its_plan(self):
        daemon = self.daemon()
        daemon.submit(self.file)
        file = self.write("b.json", moved(snapshot([1, 2, 3]), 0x8000))
        report = daemon.restart().submit(file)
        self.assertEqual(column(report, "reuse"), ["plan"] * 3)
        self.assertEqual(fingerprints(report), fingerprints(self.local(file)))

    def test_an_offered_hash_cannot_name_other_bytes(self):
        daemon = self.daemon()
        for _ in range(2):
            wire = Wire(daemon)
            wire.send({"type": "submit"}, {"type": "offer", "hash": "ab" * 16})
            self.assertEqual(wire.receive()["type"], "send")
            wire.send(self.file.read_bytes(), {"type": "end"})
            self.assertEqual(len(wire.results()[0]), 3)

    def test_flush_empties_the_cache_and_its_file(self):
        daemon = self.daemon()
        fingerprint = fingerprints(daemon.submit(self.file))[0]
        before = (daemon.cache / "data.mdb").stat().st_size
        daemon.ctl("get", fingerprint)
        daemon.ctl("flush")
        status = daemon.status()
        self.assertEqual((status["entries"], status["bytes"]), (0, 0))
        self.assertLess((daemon.cache / "data.mdb").stat().st_size, before)
        self.assertIn(fingerprint, daemon.ctl("get", fingerprint, status=1).stderr)
        self.assertEqual(column(daemon.submit(self.file), "reused"), ["false"] * 3)


class Status(TestCase):
    def setUp(self):
        super().setUp()
        self.file = self.write("a.json", snapshot([1, 2]))

    def test_counters_say_why_phases_missed_and_outlive_a_restart(self):
        daemon = self.daemon("--workers", "3")
        for options in [[], [], ["--effort", "fast"], ["--no-cache"], ["--footprint-only"]]:
            daemon.submit(self.file, *options)
        daemon.ctl("submit", self.write("bad.json", "{"), status=1)
        expected = {"hits": 2, "misses": 4, "missedNew": 2, "missedOptions": 2, "missedVersion": 0,
                    "jobsPassed": 5, "jobsFailed": 1, "jobs": 0, "queue": 0, "workers": 3}
        status = daemon.restart().status()
        self.assertEqual({key: status[key] for key in expected}, expected)
        self.assertAlmostEqual(status["hitRate"], 1 / 3, places=4)
        self.assertIn("33.3%", daemon.ctl("status").stdout)
        self.assertEqual(len(re.findall(r"^xschedd: job=", daemon.log(), re.M)), 6)

        daemon.ctl("status", "--zero")
        zeroed = daemon.restart().status()
        self.assertEqual((zeroed["hits"], zeroed["misses"], zeroed["hitRate"]), (0, 0, None))
        self.assertEqual(zeroed["entries"], status["entries"])

    def test_counters_are_saved_while_it_runs(self):
        daemon = self.daemon()
        daemon.submit(self.file)
        saved = daemon.cache / "statistics.json"
        wait_until(lambda: saved.exists() and '"missedNew":2' in saved.read_text())
        daemon.kill()
        self.assertEqual(daemon.start().status()["misses"], 2)

    def test_a_hit_saves_time(self):
        daemon, file = self.daemon(), self.generate("mlp", "--tiles", "256")
        daemon.submit(file)
        self.assertEqual(daemon.status()["savedMicroseconds"], 0)
        wait_until(lambda: daemon.submit(file) and daemon.status()["savedMicroseconds"],
                   "a look-up that is quicker than the search was")

    def test_running_jobs_show_their_progress(self):
        daemon = self.daemon()
        client, rest = daemon.hold_job(snapshot([1, 2, 3]))
        wait_until(lambda: daemon.status()["running"][0]["phasesDone"] == 1)
        job = daemon.status()["running"][0]
        self.assertEqual((job["pid"], job["phasesRead"], job["allRead"]), (client.pid, 1, False))
        self.assertIn("1 of 1+ phases done", daemon.ctl("status").stdout)
        self.finish(client, rest=rest)

    def test_prometheus_text(self):
        daemon = self.daemon()
        daemon.submit(self.file)
        lines = daemon.ctl("status", "--prometheus").stdout.splitlines()
        samples = {}
        for described, typed, sample in zip(lines[::3], lines[1::3], lines[2::3]):
            name, value = sample.split(" ")
            kind = "counter" if name.endswith("_total") else "gauge"
            self.assertRegex(described, rf"^# HELP {name} \w")
            self.assertEqual(typed, f"# TYPE {name} {kind}")
            self.assertNotIn(name, samples)
            samples[name] = float(value)
        self.assertEqual((samples["xsched_misses_total"], samples["xsched_entries"]), (2, 2))

    def test_a_name_cannot_forge_a_log_line(self):
        daemon = self.daemon()
        daemon.submit(self.write("a\nxschedd: forged\x1b[2J", snapshot()))
        self.assertNotRegex(daemon.log(), "(?m)^xschedd: forged|\x1b")


class Eviction(TestCase):
    def table_of_100k(self, seed):
        return self.write(f"{seed}.json", snapshot([seed], count=3000, tiles=256))

    def test_the_size_holds_and_the_least_recently_used_goes_first(self):
        daemon = self.daemon("--cache-size", "1M")
        kept = self.table_of_100k(0)
        for seed in range(1, 20):
            self.assertEqual(column(daemon.submit(kept), "reused"), [str(seed > 1).lower()])
            daemon.submit(self.table_of_100k(seed))
            self.assertLessEqual(disk_use(daemon.cache), MIB)
        status = daemon.status()
        self.assertGreater(status["evictions"], 0)
        self.assertEqual((status["notStored"], status["damaged"]), (0, 0))
        self.assertEqual(column(daemon.submit(self.folder / "19.json"), "reused"), ["true"])
        self.assertEqual(column(daemon.submit(self.folder / "1.json"), "reused"), ["false"])

    def test_a_table_larger_than_the_cache_is_returned_and_evicts_nothing(self):
        daemon = self.daemon("--cache-size", "1M")
        small = self.write("small.json", snapshot())
        large = self.generate("hot-sender", "--transfers", "140000")
        daemon.submit(small)
        report = daemon.submit(large, "-o", "rows.json")
        self.assertGreater(4 * int(column(report, "rowWords")[0]), MIB)
        self.ctl("verify", large, "rows.json")
        daemon.ctl("get", fingerprints(report)[0], status=1)
        self.assertEqual(column(daemon.submit(small), "reused"), ["true"] * 2)

    def test_a_lowered_size_shrinks_the_file_and_keeps_the_newest(self):
        config = self.write("conf", "cache-size = 1G")
        daemon = self.daemon("--config", config)
        for seed in range(32):
            daemon.submit(self.table_of_100k(seed))
        self.assertGreater(disk_use(daemon.cache), 2 * MIB)
        config.write_text("cache-size = 2M")
        self.assertLessEqual(daemon.restart().status()["fileBytes"], 2 * MIB)
        config.write_text("cache-size = 1M")
        daemon.process.send_signal(signal.SIGHUP)
        wait_until(lambda: 0 < daemon.status()["fileBytes"] <= MIB
                   and not (daemon.cache / "data.mdb.new").exists())
        self.assertEqual(column(daemon.submit(self.folder / "31.json"), "reused"), ["true"])
        self.assertLessEqual(disk_use(daemon.cache), MIB)

    def test_flush_harms_neither_a_job_nor_a_download(self):
        daemon = self.daemon()
        data = self.generate("hot-sender", "--transfers", "60000").read_bytes()
        first, slow = Wire(daemon), Wire(daemon)
        first.submit(data, wantTables=True)
        expected = first.results()
        slow.submit(data, wantTables=True)
        self.assertEqual(slow.receive()["type"], "result")
        client, rest = daemon.hold_job(snapshot([1, 2, 3]))
        daemon.ctl("flush")
        self.assertEqual(slow.results(), expected)
        self.assertEqual(fingerprints(self.finish(client, rest=rest)[0]),
                         fingerprints(self.local(self.write("a.json", snapshot([1, 2, 3])))))
