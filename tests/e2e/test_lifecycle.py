"""Starting and stopping: by hand, on demand and under systemd; and who may do what."""
import grp
import json
import os
import select
import shutil
import signal
import socket
import stat
import unittest

from harness import (BUILD, DEADLINE, NOBODY, ROOT, XSCHEDCTL, XSCHEDD, TestCase, column, listens,
                     snapshot, wait_until)
from wire import Wire


class Stopping(TestCase):
    def test_running_jobs_finish_first(self):
        daemon = self.daemon()
        client, rest = daemon.hold_job(snapshot())
        idle = Wire(daemon)
        idle.send({"type": "status"})
        idle.receive()
        stop = daemon.spawn("stop")
        self.assertTrue(idle.receive()["closing"])
        self.assertFalse(daemon.socket.exists())
        self.assertIsNone(stop.poll())
        self.finish(client, rest=rest)
        self.finish(stop)
        old, daemon.process = daemon.process, None
        report = daemon.start().submit(self.write("a.json", snapshot()))
        self.assertEqual(column(report, "reused"), ["true"] * 2)
        self.assertEqual(old.wait(DEADLINE), 0)

    def test_a_job_past_the_deadline_is_told(self):
        daemon = self.daemon("--stop-timeout", "100ms")
        client = daemon.spawn("submit", self.generate("mlp", "--tiles", "256"),
                              "--iterations", "100000")
        daemon.wait_for("jobs", 1)
        daemon.stop()
        self.assertIn("told to stop", self.finish(client, 3)[1])

    def test_a_second_signal_waits_for_nothing(self):
        daemon = self.daemon("--stop-timeout", "1h")
        daemon.hold_job(snapshot())
        daemon.process.send_signal(signal.SIGINT)
        daemon.wait_for_log("stopping")
        daemon.stop()

    def test_a_client_never_hangs_on_a_dead_or_frozen_daemon(self):
        daemon = self.daemon()
        client, _ = daemon.hold_job(snapshot())
        daemon.kill()
        self.assertEqual(client.wait(DEADLINE), 3)
        self.assertIn("lost the daemon", client.stderr.read())
        self.assertIn("no daemon", daemon.ctl("status", status=3).stderr)
        daemon.start().process.send_signal(signal.SIGSTOP)
        self.addCleanup(daemon.process.send_signal, signal.SIGCONT)
        self.env["XSCHED_TIMEOUT"] = "1"
        self.assertIn("has not answered for 1 s", daemon.ctl("status", status=3).stderr)


class SocketAndCache(TestCase):
    def test_a_second_daemon_names_the_holder(self):
        daemon = self.daemon()
        for place, options in [(daemon.socket, ["--cache-dir", "other"]),
                               (daemon.cache, ["--socket", "other.sock"])]:
            self.assertIn(f"{place} is in use by another daemon, process {daemon.process.pid}",
                          self.run_program(*daemon.command(), *options, status=1).stderr)
        daemon.status()

    def test_nothing_but_a_stale_socket_is_removed(self):
        daemon = self.daemon(start=False)
        daemon.socket.write_text("notes")
        self.assertIn("not a socket", self.run_program(*daemon.command(), status=1).stderr)
        daemon.socket.unlink()
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(daemon.socket))
            listener.listen()
            self.assertIn(f"process {os.getpid()}",
                          self.run_program(*daemon.command(), status=1).stderr)
        daemon.start()

    def test_a_socket_path_is_never_cut_short(self):
        path = self.folder / ("s" * 108)
        self.assertIn("107 bytes", self.run_program(XSCHEDD, "--socket", path, status=2).stderr)
        self.assertIn("107 bytes", self.ctl("--socket", path, "status", status=3).stderr)

    def test_the_socket_and_cache_are_the_owners_alone(self):
        daemon = self.daemon(start=False).start(umask=0)
        daemon.status()
        for path, mode in [(daemon.socket, 0o600), (daemon.cache, 0o700),
                           (daemon.cache / "data.mdb", 0o600)]:
            self.assertEqual(stat.S_IMODE(path.stat().st_mode), mode)

    def test_a_group_may_submit_but_not_command(self):
        program, user = self.as_nobody(XSCHEDCTL)
        private = self.daemon(name="private")
        refusal = self.run_program(program, "--socket", private.socket, "status", status=3, **user)
        self.assertIn("Permission denied", refusal.stderr)
        shared = self.daemon("--socket-group", grp.getgrgid(NOBODY).gr_name)
        command = [program, "--socket", shared.socket]
        self.run_program(*command, "submit", "-", input=json.dumps(snapshot()), **user)
        plans = self.write("plans", b"xsched plans, version 1\n\0\0\0\0")
        plans.chmod(0o644)
        for action in [["flush"], ["stop"], ["status", "--zero"], ["import", plans]]:
            self.assertIn("only the daemon's owner or root",
                          self.run_program(*command, *action, status=1, **user).stderr)
        self.assertEqual((shared.status()["entries"], shared.status()["misses"]), (2, 2))


class OnDemand(TestCase):
    def setUp(self):
        super().setUp()
        self.file = self.write("a.json", snapshot())
        self.socket = self.folder / "run/xsched/socket"
        self.log = self.folder / "cache/xsched/log"
        self.addCleanup(self.ctl, "stop", status=None)

    def starts(self):
        return self.log.read_text().count("xschedd: version")

    def test_twenty_at_once_start_one(self):
        clients = [self.spawn(XSCHEDCTL, "submit", self.file) for _ in range(20)]
        reports = [self.finish(client)[0] for client in clients]
        self.assertEqual(sum(column(report, "reused").count("false") for report in reports), 2)
        self.assertEqual(self.starts(), 1)
        self.assertTrue(listens(self.socket))

    def test_it_keeps_none_of_the_callers_descriptors(self):
        ours, theirs = os.pipe()
        self.ctl("submit", self.file, pass_fds=[theirs])
        os.close(theirs)
        self.assertTrue(select.select([ours], [], [], DEADLINE)[0])
        os.close(ours)
        pid = json.loads(self.ctl("status", "--json").stdout)["pid"]
        self.assertNotEqual(os.getsid(pid), os.getsid(0))
        self.assertEqual(os.readlink(f"/proc/{pid}/cwd"), "/")

    def test_it_exits_when_idle_and_the_next_client_starts_another(self):
        self.write("config/xsched/xschedd.conf", "idle-exit = 20ms")
        for _ in range(15):
            self.ctl("submit", self.file)
        wait_until(lambda: not self.socket.exists())
        self.assertEqual(column(self.ctl("submit", self.file).stdout, "reused"), ["true"] * 2)
        self.assertGreater(self.starts(), 1)
        wait_until(lambda: not self.socket.exists())
        self.write("config/xsched/xschedd.conf", "")
        self.ctl("start")  # so that there is one whose end `stop` can wait for

    def test_it_is_not_idle_during_a_job(self):
        daemon = self.daemon()
        wire = Wire(daemon)
        self.write("config/xsched/xschedd.conf", "idle-exit = 100ms")
        daemon.process.send_signal(signal.SIGHUP)
        daemon.wait_for_log("reloaded")
        wire.send({"type": "submit"})
        for _ in range(4):  # a heartbeat comes every 200 ms
            wire.reader.read1()
        wire.send(self.file.read_bytes(), {"type": "end"})
        wire.results()
        self.assertNotIn("stopping", daemon.log())
        wire.close()
        daemon.wait()

    def test_none_is_started_for_status_or_on_a_named_socket(self):
        self.ctl("status", status=3)
        self.ctl("--socket", self.socket, "submit", self.file, status=3)
        self.assertFalse(self.log.exists())
        self.assertEqual(self.ctl("start").stdout, self.ctl("start").stdout)
        self.assertEqual(self.starts(), 1)

    def test_start_on_a_named_socket(self):
        self.env["XSCHED_SOCKET"] = "relative.sock"
        self.ctl("start")
        self.assertTrue(listens(self.folder / "relative.sock"))

    def test_the_client_follows_the_config_and_the_cache_folder(self):
        del self.env["XDG_RUNTIME_DIR"]
        for key, place, path in [("cache-dir", "c", "c/socket"), ("socket", "s", "s")]:
            self.write("config/xsched/xschedd.conf", f"{key} = {self.folder / place}")
            self.ctl("submit", self.file)
            self.assertTrue(listens(self.folder / path))
            self.ctl("stop")

    def test_the_systems_daemon_is_used_before_one_is_started(self):
        system = self.daemon(name="system")
        self.ctl("submit", self.file)
        self.assertEqual(system.status()["jobsPassed"], 1)
        self.assertFalse(self.log.exists())

    def test_a_daemon_that_cannot_start_says_why_through_the_client(self):
        self.write("config/xsched/xschedd.conf", "\nworkers = many")
        self.assertIn("xschedd.conf:2: workers", self.ctl("submit", self.file).stderr)


class Systemd(TestCase):
    @unittest.skipUnless(shutil.which("systemd-socket-activate"), "systemd is not installed")
    def test_activation_readiness_and_the_watchdog(self):
        daemon = self.daemon(start=False)
        notices = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.addCleanup(notices.close)
        notices.bind(str(self.folder / "notify"))
        notices.settimeout(DEADLINE)
        kept = [name for name in self.env if name.startswith("XDG") or name.endswith("SAN_OPTIONS")]
        process = self.spawn(
            "systemd-socket-activate", "-l", daemon.socket, *(f"-E{name}" for name in kept),
            f"-ENOTIFY_SOCKET={self.folder / 'notify'}", "-EWATCHDOG_USEC=600000", XSCHEDD)
        wait_until(daemon.socket.exists)
        daemon.submit(self.write("a.json", snapshot()))
        self.assertEqual([notices.recv(100) for _ in range(3)],
                         [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"])
        stop = daemon.spawn("stop")
        wait_until(lambda: notices.recv(100) == b"STOPPING=1")
        self.finish(stop)
        self.finish(process)
        self.assertTrue(daemon.socket.exists())

    @unittest.skipUnless(shutil.which("systemd-analyze"), "systemd is not installed")
    def test_the_units_verify(self):
        (self.folder / "run").mkdir()
        for scope in ["system", "user"]:
            source = ROOT / "systemd" / scope
            service = (source / "xschedd.service.in").read_text().replace("@BINDIR@", str(BUILD))
            service = service.replace("@SYSCONFDIR@", "/etc")
            units = [self.write(f"{scope}/xschedd.service", service),
                     self.write(f"{scope}/xschedd.socket", (source / "xschedd.socket").read_text())]
            result = self.run_program("systemd-analyze", f"--{scope}", "--man=no", "verify", *units)
            self.assertNotIn("xschedd", result.stderr)
