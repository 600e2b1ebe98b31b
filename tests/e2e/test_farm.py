"""One suite, run against every kind of store: sharing, leases, and the store's failures."""
import json

from farm_servers import S3, Folder, Nginx, Redis, TlsNginx, TlsRedis, certificate
from farm_support import KEY, TIME, FarmCase, forge
from harness import column, fingerprints, moved, snapshot


class Sharing:
    def test_one_machines_phase_is_a_hit_on_all(self):
        first, second = self.builder(), self.builder()
        self.assertEqual(self.origins(first), {"none"})
        first.stop()  # which sends what is queued
        self.assertEqual(self.origins(second), {"remote"})
        status = second.status()
        self.assertEqual((status["remoteHits"], status["misses"]), (3, 0))
        self.assertEqual(self.origins(second), {"local"})
        second.ctl("flush")
        self.use(moved(snapshot([1, 2, 3]), 0x8000))
        self.assertEqual(self.origins(second), {"remote"})

    def test_a_read_only_daemon_reads_and_writes_nothing(self):
        reader = self.builder("--remote-read-only")
        reader.submit(self.file, "--effort", "max", "--phase", "0", "--label", "a=b")
        self.assertIn("read-only", reader.ctl("flush", "--remote", status=1).stderr)
        reader.restart()
        self.assertEqual(self.store.names(), [])
        self.origins(self.builder())
        self.store.await_plans(3)
        self.assertEqual(self.origins(reader), {"remote"})

    def test_a_flush_empties_its_own_prefix_and_no_other(self):
        other, daemon = self.builder("--remote-prefix", "xsched.2"), self.builder()
        self.origins(other)
        other.restart()
        self.assertEqual(self.origins(daemon), {"none"})
        self.store.await_plans(3)
        daemon.ctl("flush", "--remote")
        self.assertEqual(self.store.names(), [])
        other.ctl("flush")
        self.assertEqual(self.origins(other), {"remote"})

    def test_wrong_bytes_are_a_counted_miss_and_are_replaced(self):
        self.use(snapshot(range(7)))
        self.origins(self.builder())
        names = self.store.await_plans(7)
        good = [self.store.get(name) for name in names]
        bad = [good[0][:-25] + bytes([good[0][-25] ^ 1]) + good[0][-24:], good[1][:60], good[0],
               forge(good[3][KEY], good[0]), b"<html>Sign in</html>",
               good[5][:-1] + bytes([good[5][-1] ^ 1]), good[6] + bytes(5 << 20)]
        for name, data in zip(names, bad):
            self.store.put(name, data)
        daemon = self.builder()
        self.assertEqual(self.origins(daemon), {"none"})
        self.assertEqual((daemon.status()["remoteRejected"], daemon.status()["misses"]), (7, 7))
        self.assertEqual(daemon.log().count("is wrong"), 1)
        daemon.stop()
        self.assertEqual([self.store.get(name)[:TIME.start] for name in names],
                         [data[:TIME.start] for data in good])

    def test_daemons_that_count_at_once_lose_no_job(self):
        daemons = [self.builder("--remote-lease", "1m") for _ in range(3)]
        for client in [daemon.spawn("submit", self.file, "--label", "os=linux")
                       for daemon in daemons * 2]:
            self.finish(client)
        for daemon in daemons:
            daemon.stop()
        values = self.builder().status("--by", "os", "--farm")["values"]
        self.assertEqual(values["linux"]["jobs"], 6)

    def test_doctor_writes_reads_and_leaves_nothing(self):
        self.assertRegex(self.builder().ctl("doctor").stdout,
                         r"\nok .*: write: .*\nok .*: read: .*\nok .*: leases: they work\n$")
        self.assertRegex(self.builder("--remote-read-only").ctl("doctor").stdout,
                         r"\nok .*read-only.*: look-up: .*\n$")
        self.assertEqual(self.store.names(), [])

    def test_down_from_the_start(self):
        self.store.kill()
        daemon = self.builder()
        self.assertRegex(daemon.ctl("status", "--by", "a", "--farm", status=1).stderr,
                         "refused|Not a directory")
        self.assertRegex(daemon.ctl("submit", self.file).stderr,
                         r"^xschedctl: the remote .* is down: .*\n$")
        daemon.ctl("flush")
        self.check_alone_then_back(daemon, "down", "refused|Not a directory", self.store.start)
        self.assertEqual(daemon.ctl("submit", self.file).stderr, "")
        self.assertEqual(daemon.status()["remoteFailures"], 1)


class Leases:
    """At `max` a phase is thought costly enough for a lease, however slow the store's machine."""

    def job(self, *seeds):
        return [self.write("costly.json", snapshot(seeds, count=600, tiles=600)), "--effort", "max"]

    def lease_for(self, job):
        """The names of the lease and the plan of a job's one phase, and that plan, now deleted."""
        daemon = self.builder()
        daemon.submit(*job)
        daemon.stop()
        name, = self.store.names()
        plan = self.store.get(name)
        self.store.delete(name)
        return name.replace("plan", "lease"), name, plan

    def test_three_daemons_compute_each_phase_once(self):
        job = self.job(1, 2, 3)
        daemons = [self.builder("--workers", "1", "--remote-lease", "1m") for _ in range(3)]
        for daemon in daemons:
            self.await_state(daemon, "up")
        clients = [daemon.spawn("submit", *job) for daemon in daemons]
        reports = [self.finish(client)[0] for client in clients]
        self.assertEqual(sum(column(report, "reused").count("false") for report in reports), 3)
        self.assertEqual(len({tuple(fingerprints(report)) for report in reports}), 1)
        for daemon in daemons:
            daemon.stop()
        self.assertEqual(self.store.leases(), [])

    def test_a_waiting_daemon_takes_other_phases_and_then_collects(self):
        job = self.job(1, 2)
        lease, name, plan = self.lease_for([*job, "--phase", "0"])
        self.store.put(lease, b"3600000 another")
        daemon = self.builder("--workers", "1", "--remote-lease", "1h")
        client = daemon.spawn("submit", *job)
        self.store.await_plans(1)
        daemon.wait_for("remoteWaits", 1)
        self.store.put(name, plan)
        self.assertEqual(column(self.finish(client)[0], "cache"), ["remote", "none"])

    def test_a_dead_holders_lease_runs_out_and_passes_on(self):
        job = self.job(1)
        lease, name, plan = self.lease_for(job)
        self.store.put(lease, b"3600000 another")
        daemon = self.builder("--remote-lease", "1h")  # it would wait that long for a live holder
        client = daemon.spawn("submit", *job)
        daemon.wait_for("remoteWaits", 1)
        self.assertEqual(daemon.status()["misses"], 0)
        self.store.put(lease, b"100 another")
        if isinstance(self.store, Redis):
            self.store("PEXPIRE", self.store.key(lease), 100)
        self.assertEqual(column(self.finish(client)[0], "reused"), ["false"])
        daemon.stop()
        self.assertEqual(self.store.names(), [name])
        self.assertEqual(self.store.get(name)[:TIME.start], plan[:TIME.start])


class Server:
    """For the stores that a process serves."""

    def test_hung(self):
        daemon = self.builder("--remote-timeout=500ms", "--remote-connect-timeout=500ms")
        self.await_state(daemon, "up")
        self.store.hang()
        before = daemon.status()["remoteFailures"]  # a slow machine may have timed out already
        many = self.write("many.json", snapshot(range(10, 1010), count=4))
        report = json.loads(daemon.submit(many, "--json"))
        status = daemon.status()
        self.assertEqual(len(report["phases"]), 1000)
        self.assertEqual(status["remote"]["state"], "down")
        self.assertLessEqual(status["remoteFailures"], before + 1)
        self.assertIn("does not answer", status["remote"]["cause"])
        self.assertIn("plans were not sent", daemon.restart().log())
        self.check_alone_then_back(daemon, "down", "does not answer", self.store.wake)

    def test_restarted(self):
        daemon = self.builder()
        self.await_state(daemon, "up")
        self.store.kill()
        self.store.start()
        self.origins(daemon)
        self.store.await_plans(3)
        self.assertEqual(daemon.status()["remoteFailures"], 0)

    def test_one_that_refuses_writes_is_still_read(self):
        other = self.write("b.json", snapshot([9]))
        self.builder().submit(other)
        self.store.await_plans(1)
        self.store.refuse_writes()
        daemon = self.builder()

        def mend():
            self.assertEqual(column(daemon.submit(other), "cache"), ["remote"])
            self.store.refuse_writes(False)
        self.check_alone_then_back(daemon, "full", "403|NOREPLICAS", mend)


class Statuses:
    def test_403_500_and_503(self):
        for status in [403, 500, 503]:
            self.store.fail(status)
            daemon = self.builder()
            self.check_alone_then_back(daemon, "down", f"HTTP {status}",
                                       lambda: self.store.fail(status, False))
            daemon.ctl("flush", "--remote")

    def test_404_is_a_miss_but_refuses_a_write(self):
        self.store.fail(404)
        self.check_alone_then_back(self.builder(), "full", "HTTP 404",
                                   lambda: self.store.fail(404, False))


class Certificates:
    def test_a_bad_certificate(self):
        for options in [["--remote-ca-file="], ["--remote-ca-file", certificate("stranger")]]:
            self.check_named(self.builder(*options), "certificate is not trusted", "remote-ca-file")
        self.check_named(self.builder("--remote-ca-file", self.file), "CA file", "PEM")
        self.store.kill()
        self.store.certificate = certificate("elsewhere", "127.0.0.2")
        self.store.start()
        self.check_named(self.builder("--remote-ca-file", self.store.certificate), "not trusted")
        self.assertEqual(self.store.names(), [])


class OnRedis(Sharing, Leases, Server, FarmCase):
    kind = Redis


class OnTlsRedis(Sharing, Leases, Server, Certificates, FarmCase):
    kind = TlsRedis


class OnHttp(Sharing, Leases, Server, Statuses, FarmCase):
    kind = Nginx


class OnHttps(Sharing, Leases, Server, Statuses, Certificates, FarmCase):
    kind = TlsNginx


class OnS3(Sharing, Leases, Server, Statuses, Certificates, FarmCase):
    kind = S3


class OnFolder(Sharing, Leases, FarmCase):
    kind = Folder
