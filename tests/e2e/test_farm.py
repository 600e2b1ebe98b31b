"""Daemons that share a real server, which fails in every way that it can."""
import signal
from pathlib import Path

from farm_support import KEY, Redis, forge
from harness import XSCHEDD, TestCase, column, fingerprints, moved, snapshot, wait_until

PASSWORD = "s3cr@t:/%"


class FarmCase(TestCase):
    def setUp(self):
        super().setUp()
        self.redis = Redis(self).start()
        self.file = self.write("a.json", snapshot([1, 2, 3]))
        self.expected = fingerprints(self.local(self.file))
        self.count = 0

    def builder(self, *options, url=None, timeout="1m"):
        """A daemon with an empty cache."""
        self.count += 1
        return self.daemon("--remote", url or self.redis.url, "--remote-timeout", timeout,
                           "--remote-connect-timeout", "1m", *options, name=f"d{self.count}")

    def origins(self, daemon):
        """Where the rows came from, once they have proved right."""
        report = daemon.submit(self.file)
        self.assertEqual(fingerprints(report), self.expected)
        return set(column(report, "cache"))

    def await_state(self, daemon, state):
        wait_until(lambda: daemon.status()["remote"]["state"] == state, state)


class Sharing(FarmCase):
    def test_one_machines_phase_is_a_hit_on_all(self):
        first, second, third = self.builder(), self.builder(), self.builder()
        self.assertEqual(self.origins(first), {"none"})
        self.redis.await_plans(3)
        self.assertEqual(self.origins(second), {"remote"})
        self.assertEqual(self.origins(second), {"local"})
        self.assertEqual((second.status()["remoteHits"], second.status()["misses"]), (3, 0))
        elsewhere = self.write("b.json", moved(snapshot([1, 2, 3]), 0x8000))
        report = third.submit(elsewhere)
        self.assertEqual(column(report, "reused"), ["true"] * 3)
        self.assertEqual(fingerprints(report), fingerprints(self.local(elsewhere)))

    def test_a_unix_socket_a_database_a_prefix_and_an_expiry(self):
        daemon = self.builder("--remote-prefix", "team-a", "--remote-expiry", "1h",
                              url=f"unix://{self.redis.socket}?db=2")
        self.origins(daemon)
        daemon.stop()  # which sends what is queued
        self.assertEqual(self.redis.keys(), [])
        self.redis("SELECT", 2)
        self.assertEqual([3000 < self.redis("TTL", key) <= 3600
                          for key in self.redis.keys("team-a:*")], [True] * 3)
        url = f"{self.redis.url}/2"
        self.assertEqual(self.origins(self.builder(url=url)), {"none"})
        self.assertEqual(self.origins(self.builder("--remote-prefix=team-a", url=url)), {"remote"})

    def test_a_read_only_daemon_writes_nothing(self):
        reader = self.builder("--remote-read-only")
        reader.submit(self.generate("mlp", "--tiles", "64"), "--label", "a=b")
        self.assertIn("read-only", reader.ctl("flush", "--remote", status=1).stderr)
        reader.restart()
        self.assertNotRegex(self.redis("INFO", "commandstats"), b"cmdstat_(set|eval|unlink):")
        self.origins(self.builder())
        self.redis.await_plans(3)
        self.assertEqual(self.origins(reader), {"remote"})

    def test_flush_leaves_the_remote_alone_unless_asked(self):
        daemon = self.builder()
        self.redis("SET", "xsched2:plan", "another's")
        self.origins(daemon)
        self.redis.await_plans(3)
        daemon.ctl("flush")
        self.assertEqual(self.origins(daemon), {"remote"})
        daemon.ctl("flush", "--remote")
        self.assertEqual(self.redis.keys(), [b"xsched2:plan"])
        self.assertIn("no remote", self.daemon().ctl("flush", "--remote", status=1).stderr)

    def test_a_damaged_or_wrong_entry_is_a_counted_miss_and_is_replaced(self):
        self.file = self.write("a.json", snapshot(range(5)))
        self.expected = fingerprints(self.local(self.file))
        self.origins(self.builder())
        keys = self.redis.await_plans(5)
        good = [self.redis("GET", key) for key in keys]
        flipped = good[0][:-9] + bytes([good[0][-9] ^ 1]) + good[0][-8:]
        for key, bad in zip(keys, [flipped, good[1][:60], good[0], forge(good[3][KEY], good[0])]):
            self.redis("SET", key, bad)
        self.redis("DEL", keys[4])
        self.redis("LPUSH", keys[4], "a list")
        daemon = self.builder()
        self.assertEqual(self.origins(daemon), {"none"})
        self.assertEqual((daemon.status()["remoteRejected"], daemon.status()["misses"]), (5, 5))
        self.assertEqual(daemon.log().count("is wrong"), 1)
        daemon.stop()
        self.assertEqual([self.redis("GET", key) for key in keys], good)


class Faults(FarmCase):
    def check_alone_then_back(self, daemon, state, mend):
        self.assertEqual(self.origins(daemon), {"none"})
        self.await_state(daemon, state)
        self.assertIn(f"is {state}", daemon.ctl("status").stdout)
        self.assertEqual(daemon.status()["remoteFailures"], 1)
        self.assertRegex(daemon.log(), "working alone|only reading")
        mend()
        self.await_state(daemon, "up")
        daemon.ctl("flush")
        self.origins(daemon)
        self.redis.await_plans(3)

    def test_down_from_the_start(self):
        self.redis.kill()
        daemon = self.builder()
        self.assertIn("refused", daemon.ctl("status", "--by", "a", "--farm", status=1).stderr)
        self.check_alone_then_back(daemon, "down", self.redis.start)

    def test_restarted(self):
        daemon = self.builder()
        self.await_state(daemon, "up")
        self.redis.kill()
        self.check_alone_then_back(daemon, "down", self.redis.start)

    def test_hung(self):
        daemon = self.builder(timeout="500ms")
        self.await_state(daemon, "up")
        self.redis.process.send_signal(signal.SIGSTOP)
        daemon.submit(self.generate("tiny-phases", "--transfers", "8000"))  # not 1000 time-outs
        self.assertIn("does not answer", daemon.log())
        self.check_alone_then_back(daemon, "down",
                                   lambda: self.redis.process.send_signal(signal.SIGCONT))

    def test_full(self):
        other = self.write("b.json", snapshot([9]))
        self.builder().submit(other)
        key, = self.redis.await_plans(1)
        self.redis("CONFIG", "SET", "maxmemory", 1)
        daemon = self.builder()

        def mend():
            self.assertEqual(column(daemon.submit(other), "cache"), ["remote"])
            self.redis("DEL", key)
            self.redis("CONFIG", "SET", "maxmemory", 0)
        self.check_alone_then_back(daemon, "full", mend)

    def test_a_refused_password_is_never_shown_and_its_file_is_read_again(self):
        self.redis("CONFIG", "SET", "requirepass", PASSWORD)
        password = self.write("password", "s3cr-wrong\n")
        daemon = self.builder("--remote-password-file", password)
        self.await_state(daemon, "down")
        self.assertIn("refuses the password", daemon.log())
        self.assertNotIn("s3cr", daemon.log() + str(daemon.status()))
        self.check_alone_then_back(daemon, "down", lambda: password.write_text(PASSWORD + "\r\n"))

    def test_a_user_and_password_in_the_url_are_never_shown(self):
        self.redis("ACL", "SETUSER", "ci", "on", f">{PASSWORD}", "~xsched:*",
                   "+@read", "+@write", "+@connection", "+eval")  # as docs/farm.md advises
        self.redis("ACL", "SETUSER", "visitor", "on", ">v", "~xsched:*", "+@read", "+@connection")
        self.redis("CONFIG", "SET", "requirepass", "other")
        place = f"127.0.0.1:{self.redis.port}/0"
        daemon = self.builder(url=f"redis://ci:s3cr%40t:%2F%25@{place}")
        daemon.submit(self.file, "--label", "os=linux")
        wait_until(lambda: daemon.status("--by", "os", "--farm")["values"])
        visitor = self.builder("--remote-read-only", url=f"redis://visitor:v@{place}")
        self.assertEqual(self.origins(visitor), {"remote"})
        daemon.ctl("flush", "--remote")
        self.assertEqual(self.redis.keys(), [])
        shown = [daemon.log(), daemon.ctl("status").stdout, str(daemon.status()),
                 Path(f"/proc/{daemon.process.pid}/cmdline").read_text()]
        for flag in ["--remote=redis://:s3cr@:x", "--remoat=redis://:s3cr@h", "redis://:s3cr@h"]:
            shown.append(self.run_program(XSCHEDD, flag, status=2).stderr)
        self.assertNotIn("s3cr", "".join(shown))


class Leases(FarmCase):
    def costly(self):
        """A job of four phases, all but the first large enough for a lease."""
        return [self.generate("mlp", "--tiles", "320", "--transfers", "8000")]

    def lease_for(self, job):
        """The name of the lease on a job's one phase, which the remote then knows nothing of."""
        daemon = self.builder()
        daemon.submit(*job)
        daemon.stop()
        key, = self.redis.keys()
        plan = self.redis("GET", key)
        self.redis("DEL", key)
        return key.replace(b":plan:", b":lease:"), key, plan

    def test_three_daemons_compute_each_phase_once(self):
        job = [*self.costly(), "--phase=1", "--phase=2", "--phase=3"]
        daemons = [self.builder("--workers", "1", "--remote-lease", "1m") for _ in range(3)]
        clients = [daemon.spawn("submit", *job) for daemon in daemons]
        reports = [self.finish(client)[0] for client in clients]
        self.assertEqual(sum(column(report, "reused").count("false") for report in reports), 3)
        self.assertEqual([fingerprints(report) for report in reports],
                         [fingerprints(self.local(*job))] * 3)
        wait_until(lambda: not self.redis.keys("*:lease:*"))

    def test_a_waiting_daemon_takes_other_phases_and_then_collects(self):
        job = self.costly()
        lease, key, plan = self.lease_for([*job, "--phase", "1"])
        self.redis("SET", lease, "another's")
        daemon = self.builder("--workers", "1", "--remote-lease", "1m")
        client = daemon.spawn("submit", *job)
        self.redis.await_plans(3)
        self.redis("SET", key, plan)
        report, _ = self.finish(client)
        self.assertEqual(column(report, "cache"), ["none", "remote", "none", "none"])

    def test_nobody_waits_for_ever_on_a_lease_or_ends_anothers(self):
        job = [*self.costly(), "--phase", "1"]
        lease, _, _ = self.lease_for(job)
        self.redis("SET", lease, "another's")
        daemon = self.builder("--remote-lease", "100ms")
        self.assertEqual(column(daemon.submit(*job), "reused"), ["false"])
        self.assertEqual(daemon.status()["remoteWaits"], 1)
        daemon.stop()
        self.assertEqual(self.redis("GET", lease), b"another's")

    def test_a_phase_is_computed_once_its_lease_has_run_out(self):
        job = [*self.costly(), "--phase", "1"]
        lease, key, plan = self.lease_for(job)
        daemon = self.builder("--remote-lease", "1h")  # it would wait that long for a live holder
        self.redis("SET", lease, "another's", "PX", 300)
        self.assertEqual(column(daemon.submit(*job), "reused"), ["false"])
        wait_until(lambda: self.redis("GET", key) == plan)

    def test_a_lease_is_renewed_passes_on_after_kill_9_and_ends_with_its_job(self):
        job = [self.generate("vit", "--transfers", "300000"), "--effort", "max", "--phase", "3"]
        holder = self.builder("--workers", "1", "--remote-lease", "200ms")
        client = holder.spawn("submit", *job)
        wait_until(lambda: b"cmdstat_pexpire:" in self.redis("INFO", "commandstats"))
        holder.kill()
        self.finish(client, 3)
        client = self.builder("--workers", "1", "--remote-lease", "1h").spawn("submit", *job)
        wait_until(lambda: [key for key in self.redis.keys("*:lease:*")
                            if self.redis("TTL", key) > 60], "the second daemon's lease")
        client.kill()
        wait_until(lambda: not self.redis.keys("*:lease:*"))
