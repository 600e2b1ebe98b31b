"""The cache where people keep it: in images, on small disks, in backups, and restored by CI."""
import os
import resource
import shutil
import unittest

from harness import NOBODY, XSCHEDD, TestCase, column, fingerprints, snapshot, wait_until

MIB = 1 << 20


class Places(TestCase):
    def setUp(self):
        super().setUp()
        self.old, self.new = (self.write(f"{seed}.json", snapshot([seed])) for seed in [1, 2])

    def reused(self, daemon, file):
        report = daemon.submit(file)
        self.assertEqual(fingerprints(report), fingerprints(self.local(file)))
        return column(report, "reused") == ["true"]

    def filled(self, **options):
        daemon = self.daemon(**options)
        daemon.submit(self.old)
        daemon.stop()
        return daemon

    def unprivileged(self, daemon):
        """The options that start it as a user whom permissions bind, and who owns its files."""
        if os.geteuid() != 0:
            return {}
        daemon.program, user = self.as_nobody(XSCHEDD)
        for path in [self.folder, *self.folder.rglob("*")]:
            os.chown(path, NOBODY, NOBODY)
        return user

    def test_a_file_that_cannot_be_written_gives_hits_until_it_can(self):
        daemon = self.filled()
        (daemon.cache / "data.mdb").chmod(0o444)
        daemon.start(**self.unprivileged(daemon))
        self.assertTrue(self.reused(daemon, self.old))
        self.assertEqual([self.reused(daemon, self.new) for _ in range(2)], [False, False])
        self.assertRegex(daemon.log(), "cannot write the cache in .*: Permission denied")
        (daemon.cache / "data.mdb").chmod(0o644)
        self.assertEqual([self.reused(daemon, self.new) for _ in range(2)], [False, True])

    @unittest.skipIf(os.environ.get("XSCHED_SANITIZE"), "sanitizers need terabytes of addresses")
    def test_a_cache_larger_than_the_address_space_gives_hits(self):
        daemon = self.filled()
        daemon.start().kill()
        daemon.options = ("--cache-size", "1T", "--workers", "1")
        daemon.start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (8 << 30,) * 2))
        self.assertTrue(self.reused(daemon, self.old))
        self.assertIn("address space", daemon.log())
        self.assertEqual(daemon.status()["damaged"], 0)

    def test_a_deleted_file_is_made_again(self):
        daemon = self.filled().start()
        (daemon.cache / "data.mdb").unlink()
        self.assertEqual([self.reused(daemon, file) for file in [self.old, self.new]], [False] * 2)
        self.assertTrue(self.reused(daemon.restart(), self.new))

    def test_a_saved_cache_is_used_however_it_is_put_back(self):
        saved = self.filled(name="saved").cache
        self.run_program("tar", "-cf", "saved.tar", "-C", saved, "data.mdb", "lock.mdb")
        daemon = self.daemon()
        for restore in [lambda: self.run_program("tar", "-xf", "saved.tar", "-C", daemon.cache),
                        lambda: [shutil.copy(path, daemon.cache) for path in saved.glob("*.mdb")]]:
            daemon.ctl("flush")
            daemon.submit(self.new)
            restore()
            wait_until(lambda: daemon.ctl("get", fingerprints(self.local(self.old))[0],
                                          status=None).returncode == 0)
            self.assertTrue(self.reused(daemon, self.old))
            self.assertFalse(self.reused(daemon, self.new))
            self.assertTrue(self.reused(daemon.restart(), self.new))
        self.assertEqual(daemon.status()["damaged"], 0)

    def on_a_small_disk(self, setup="true"):
        daemon = self.daemon(start=False)
        daemon.cache.mkdir()
        mount = ["unshare", "--map-root-user", "--mount", "sh", "-c",
                 f'mount -t tmpfs -o size=1m none "$0" && {setup} && exec "$@"', daemon.cache]
        if self.run_program(*mount, "true", status=None).returncode != 0:
            self.skipTest("this user cannot mount a private tmpfs")
        command = daemon.command()
        daemon.command = lambda: [*mount, *command]
        return daemon.start()

    def test_a_damaged_file_does_not_keep_a_small_disk_full(self):
        daemon = self.on_a_small_disk('head -c 900000 /dev/zero >"$0/data.mdb"')
        self.assertEqual([self.reused(daemon, self.new) for _ in range(2)], [False, True])

    def test_old_results_make_way_on_a_small_disk(self):
        daemon = self.on_a_small_disk()
        for seed in range(14):
            file = self.write(f"{seed}.json", snapshot([seed], count=3000, tiles=256))
            reports = [daemon.submit(file, "--effort", "fast") for _ in range(2)]
            self.assertEqual(column(reports[1], "reuse"), ["table"])
        status = daemon.status()
        self.assertGreater(status["evictions"], 0)
        self.assertGreater(status["entries"], 2)
        self.assertEqual((status["notStored"], status["damaged"]), (0, 0))
        self.assertLess(status["fileBytes"], MIB - 16384, "the statistics need room too")

    def test_backups_skip_the_cache_but_never_the_users_own_files(self):
        self.addCleanup(self.ctl, "stop")
        self.ctl("submit", self.old)
        self.write("mixed.cache/thesis.tex", "")
        self.filled(name="mixed")
        kept = self.run_program("tar", "--exclude-caches", "-cvf", os.devnull, "cache",
                                "mixed.cache").stdout.split()
        self.assertIn("cache/xsched/CACHEDIR.TAG", kept)
        self.assertNotIn("cache/xsched/data.mdb", kept)
        self.assertIn("mixed.cache/thesis.tex", kept)
