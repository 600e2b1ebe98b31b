"""Where people run it: cron, sudo, containers, odd homes, limits and upgrades. A valid snapshot
always gives rows, and what is wrong is said in one line."""
import fcntl
import os
import re
import resource
import shutil
import signal
import socket
import time
from pathlib import Path

from habitat_support import AS_USER, HIT, IS_ROOT, MISS, SANITIZED, Habitat, has_ended
from harness import DEADLINE, NOBODY, fingerprints, listens, wait_until

CRON = {"XDG_RUNTIME_DIR": None}
LOCALLY = "; scheduling locally"


class Finding(Habitat):
    def test_cron_and_a_login_shell_find_one_daemon(self):
        for first, second in (CRON, {}), ({}, CRON):
            self.submit(MISS, **first)
            self.submit(HIT, **second)
            self.assertEqual(self.pid(**first), self.pid(**second))
            self.run_as_user("flush")
            self.run_as_user("stop")

    def test_a_home_too_long_for_a_sockets_address(self):
        home = self.make("long" * 40)
        self.submit(MISS, HOME=home, **CRON)
        self.submit(HIT, HOME=home)
        self.assertTrue((home / ".cache/xsched/socket").is_socket())

    def test_a_runtime_folder_that_cannot_be_had(self):
        self.close_folder(self.runtime)
        self.submit(MISS, XDG_RUNTIME_DIR=self.runtime / "missing")
        self.run_as_user("stop")
        self.submit(HIT)

    def test_root_leaves_another_users_runtime_folder_alone(self):
        self.need(root=True)
        variables = {"wrapper": [], "HOME": self.folder / "root"}
        self.submit(MISS, **variables)
        self.run_as_user("stop", **variables)
        self.assertEqual(list(self.runtime.iterdir()), [])

    def test_each_cache_has_a_daemon_of_its_own(self):
        self.submit(MISS, XSCHED_CACHE_DIR="other")
        self.submit(MISS)
        self.submit(HIT, XSCHED_CACHE_DIR=self.folder / "other")
        self.assertEqual(self.status()["cacheDir"], str(self.cache))
        self.submit(HIT, "has its cache in .*, and not in XSCHED_CACHE_DIR",
                    XSCHED_SOCKET=self.cache / "socket", XSCHED_CACHE_DIR="other")

    def test_deleted_sockets_are_made_again(self):
        self.submit(MISS)
        pid, sockets = self.pid(), [self.cache / "socket", self.runtime / "xsched/socket"]
        for path in sockets:
            path.unlink()
        self.submit(HIT)
        self.assertEqual(self.pid(), pid)
        self.assertTrue(all(map(listens, sockets)))

    def test_a_socket_that_another_has_taken_is_left_to_it(self):
        self.submit(MISS)
        path = self.runtime / "xsched/socket"
        with socket.socket(socket.AF_UNIX) as unit:
            unit.bind(str(self.folder / "unit"))
            unit.listen()
            (self.folder / "unit").replace(path)
            self.submit(HIT)
            self.run_as_user("stop")
            self.assertTrue(listens(path))

    def test_a_saved_cache_that_is_unpacked_gets_a_new_daemon(self):
        self.submit(MISS)
        self.run_as_user("stop")
        self.cache.rename(self.folder / "saved")
        self.submit(MISS)
        self.run_as_user("flush")
        old = self.pid()
        self.cache.rename(self.folder / "deleted")
        (self.folder / "saved").rename(self.cache)
        self.submit(HIT)
        wait_until(lambda: has_ended(old), "the old daemon to leave")
        self.submit(HIT)

    def test_a_daemon_started_by_hand_makes_its_folder_again(self):
        daemon = self.daemon()
        daemon.cache.rename(self.folder / "deleted")
        daemon.submit(self.file)
        self.assertTrue(listens(daemon.cache / "socket"))
        self.assertNotIn("reused=false", daemon.restart().submit(self.file))

    def test_the_systemd_unit_takes_over_from_a_daemon_that_cron_started(self):
        self.need("systemd-socket-activate")
        self.submit(MISS, **CRON)
        old, path = self.pid(), self.make("run/xsched") / "socket"
        kept = [f"-E{name}" for name in self.env if name.endswith("SAN_OPTIONS")]
        unit = self.spawn(*AS_USER, "systemd-socket-activate", "-l", path, *kept,
                          f"-EHOME={self.home}", self.bin / "xschedd")
        wait_until(lambda: listens(path))
        self.submit(HIT, XSCHED_SOCKET=path)
        wait_until(lambda: has_ended(old), "the first daemon to leave")
        self.assertEqual(self.pid(**CRON), unit.pid)

    def test_every_command_that_needs_the_cache_starts_a_daemon(self):
        self.submit(MISS)
        for command in ["get", self.expected[0]], ["export", "p"], ["flush"], ["import", "p"]:
            self.run_as_user("stop")
            self.run_as_user(*command)
        self.submit(HIT)


class BrokenHomes(Habitat):
    def test_a_home_that_cannot_be_written(self):
        self.close_folder(self.home)
        self.submit(MISS, "Permission denied; results are not being kept", **CRON)
        self.submit(MISS, "Permission denied; results are not being kept")
        self.assertEqual(self.pid(), self.pid(**CRON))
        self.home.chmod(0o755)
        self.submit(MISS)
        self.submit(HIT)

    def test_a_closed_home_and_none(self):
        self.close_folder(self.home, 0)
        self.submit(MISS, f"Permission denied{LOCALLY}")
        self.submit(MISS, f"HOME is not set.*{LOCALLY}", HOME=None)

    def test_a_filled_cache_in_an_image_gives_hits(self):
        self.submit(MISS)
        self.run_as_user("stop")
        for path in self.cache.iterdir():
            path.chmod(0o444)
        self.close_folder(self.cache)
        self.submit(HIT, "results are not being kept", **CRON)

    def test_a_spare_folder_that_others_can_write_is_not_used(self):
        self.close_folder(self.home)
        self.make(f"tmp/xsched-{NOBODY if IS_ROOT else os.geteuid()}").chmod(0o777)
        self.submit(MISS, f"Permission denied{LOCALLY}", **CRON)

    def test_sudo_leaves_nothing_to_root(self):
        self.need(root=True)
        self.submit(MISS, f"under sudo.*{LOCALLY}", wrapper=[], SUDO_UID=NOBODY)
        self.assertEqual(list(self.home.iterdir()), [])

    def test_a_cache_that_root_has_left_behind(self):
        self.need(root=True)
        self.make("home/.cache")
        self.cache.mkdir(0o700)
        self.submit(MISS, "Permission denied; results are not being kept")

    def test_what_troubles_a_start_reaches_the_client(self):
        self.configure("cache-size = plenty")
        self.submit(MISS, f"xschedd.conf:1: cache-size.*{LOCALLY}")
        self.configure("")
        (self.make(self.cache) / "log").mkdir()
        self.submit(MISS, "log: Is a directory")


class TheRule(Habitat):
    def gives_up_soon(self, *arguments, **options):
        """The wait is 1.5 s. This only tells it from the 30 s that other commands allow."""
        start = time.monotonic()
        self.submit(*arguments, XSCHED_TIMEOUT=None, **options)
        self.assertLess(time.monotonic() - start, 25)

    def test_a_cache_that_a_daemon_out_of_reach_holds(self):
        with open(self.give(self.write(self.make(self.cache) / "lock", "")), "w") as lock:
            fcntl.lockf(lock, fcntl.LOCK_EX)
            self.gives_up_soon(MISS, f"(in use by another daemon|slow to get ready).*{LOCALLY}")

    def test_a_frozen_daemon(self):
        self.submit(MISS)
        pid, hasty = self.pid(), {"XSCHED_SOCKET": self.cache / "socket", "XSCHED_TIMEOUT": None}
        begun, rest = self.hold_job(**hasty)
        os.kill(pid, signal.SIGSTOP)
        begun.stdin.write(rest)
        begun.stdin.close()
        named = self.spawn(*AS_USER, self.bin / "xschedctl", "submit", self.file,
                           env=self.environment(hasty))
        self.gives_up_soon(MISS, f"has not answered.*{LOCALLY}")
        for client in begun, named:
            self.assertEqual(client.wait(DEADLINE), 3)
            self.assertRegex(client.stderr.read(), r"has not answered for [01][.\d]* s")

    def test_a_cache_that_is_overwritten_under_a_job(self):
        """LMDB maps the file, so this may kill the daemon."""
        self.submit(MISS)
        saved = (self.cache / "data.mdb").read_bytes()
        client, rest = self.hold_job()
        with open(self.cache / "data.mdb", "wb") as file:
            self.assertEqual(fingerprints(self.finish(client, rest=rest)[0]), self.expected)
            file.write(saved)
        wait_until(lambda: self.run_as_user("get", self.expected[0], status=None).returncode == 0)
        self.submit(HIT)

    def test_a_daemon_that_dies_under_a_piped_job(self):
        client, rest = self.hold_job()
        copies = [os.readlink(fd) for fd in Path(f"/proc/{client.pid}/fd").iterdir()]
        os.kill(self.pid(), signal.SIGKILL)
        report, errors = self.finish(client, rest=rest)
        self.assertEqual(fingerprints(report), self.expected)
        self.assertRegex(errors, rf"\Axschedctl: lost the daemon.*{LOCALLY}\n\Z")
        self.assertRegex("\n".join(copies), rf"{self.env['TMPDIR']}/xsched-\w+ \(deleted\)")

    def test_a_pipe_needs_no_temporary_folder_while_the_daemon_lives(self):
        client, rest = self.hold_job(TMPDIR=self.folder / "missing")
        report, errors = self.finish(client, rest=rest)
        self.assertEqual((fingerprints(report), errors), (self.expected, ""))

    def test_a_full_daemon(self):
        self.configure("max-connections = 1")
        self.run_as_user("start")
        with socket.socket(socket.AF_UNIX) as other:
            self.started.add(wait_until(self.status)["pid"])
            wait_until(lambda: len(self.sockets_of(*self.started)) == 2, "the clients to be gone")
            other.connect(str(self.cache / "socket"))
            self.submit(MISS, f"max-connections.*{LOCALLY}")

    def sockets_of(self, pid):
        """The listeners and the accepted connections, which have a path in this test's folder."""
        lines = Path(f"/proc/{pid}/net/unix").read_text().splitlines()
        return [line for line in lines if str(self.folder) in line]


class FirstClient(Habitat):
    def test_its_affinity_and_soft_limits_are_shed(self):
        cores = os.sched_getaffinity(0)
        self.submit(MISS, wrapper=[*AS_USER, "taskset", "-c", min(cores), "prlimit",
                                   "--fsize=4096:", "--cpu=1000:", "--nofile=64:"])
        pid = self.pid()
        for thread in os.listdir(f"/proc/{pid}/task"):
            self.assertGreaterEqual(os.sched_getaffinity(int(thread)), cores)
        limits = Path(f"/proc/{pid}/limits").read_text()
        self.assertRegex(limits, r"Max cpu time +unlimited")
        self.assertRegex(limits, rf"files +{resource.getrlimit(resource.RLIMIT_NOFILE)[1]} ")
        self.submit(HIT)

    def test_under_what_cannot_be_shed_it_runs_locally(self):
        cases = [(["prlimit", "--fsize=100000"], "file size"), (["prlimit", "--cpu=99"], "CPU"),
                 (["prlimit", "--nofile=64"], "open files"), (["chrt", "-i", "0"], "idle")]
        if not SANITIZED:  # whose shadow memory takes terabytes of address space
            cases.append((["prlimit", f"--as={1 << 40}"], "address space"))
        if os.nice(0) < 19:
            cases.append((["nice", "-n", "19"], "nice level"))
        for wrapper, cause in cases:
            self.submit(MISS, f"{cause}.*{LOCALLY}", wrapper=[*AS_USER, *wrapper])
        self.assertIsNone(self.status())

    def test_a_restricted_builds_daemon_makes_way(self):
        restrictions = [["prlimit", "--cpu=99"]]
        if os.nice(0) in range(19):
            restrictions.append(["nice", "-n", "19"])
        self.submit(MISS)
        for wrapper in restrictions:
            self.run_as_user("stop")
            build = [*AS_USER, *wrapper, "sh", "-c", '"$@"; exit', "sh"]
            self.submit(HIT, wrapper=build)
            restricted = self.pid()
            self.submit(HIT, wrapper=build)
            self.assertEqual(self.pid(), restricted)
            self.submit(HIT)
            self.assertNotEqual(self.pid(), restricted)

    def test_only_the_variables_that_concern_it_are_kept(self):
        wanted = {"XSCHED_REMOTE_PREFIX": "p", "AWS_SECRET_ACCESS_KEY": "hush", "no_proxy": "*"}
        self.submit(MISS, FAKEROOTKEY="7", DEPLOY_TOKEN="t", **wanted)
        process = Path(f"/proc/{self.pid()}")
        kept = dict(re.findall(r"(\w+)=([^\0]*)", (process / "environ").read_text()))
        self.assertLessEqual(wanted.items(), kept.items())
        self.assertFalse({"FAKEROOTKEY", "DEPLOY_TOKEN"} & kept.keys())
        self.assertNotIn("hush", (process / "cmdline").read_text())

    def test_fakeroot_is_shed(self):
        self.need("fakeroot")
        if SANITIZED:
            self.skipTest("a sanitizer's library must be the first that is loaded")
        self.submit(MISS, wrapper=[*AS_USER, "fakeroot"])
        self.assertNotIn("fakeroot", Path(f"/proc/{self.pid()}/maps").read_text())
        self.submit(HIT)

    def test_a_daemon_that_starts_has_all_its_threads(self):
        self.run_as_user("start")
        threads = Path(f"/proc/{self.pid()}/task")
        before = set(threads.iterdir())
        self.submit(MISS)
        self.run_as_user("get", self.expected[0])
        self.assertEqual(set(threads.iterdir()), before)

    def test_defaults_follow_the_cgroups_limits(self):
        groups = Path("/proc/self/cgroup").read_text()
        versions = [(r"(?m)^0::", "echo 50000 100000 >cpu.max; echo 536870912 >memory.max"),
                    (r"(?s)(?=.*[:,]cpu[:,]).*:memory:",
                     "mkdir cpu memory; echo 50000 >cpu/cpu.cfs_quota_us; echo 100000 "
                     ">cpu/cpu.cfs_period_us; echo 536870912 >memory/memory.limit_in_bytes")]
        scripts = [script for pattern, script in versions if re.search(pattern, groups)]
        if not scripts:
            self.skipTest("this process is in no cgroup")
        for script in scripts:
            self.run_as_user("start", wrapper=self.with_mounts(
                f"mount -t tmpfs none /sys/fs/cgroup; (umask 22; cd /sys/fs/cgroup; {script})"))
            status = self.status()
            self.assertEqual((status["workers"], status["memoryBudget"]), (1, 128 << 20))
            self.run_as_user("stop")


class Upgrades(Habitat):
    def start_older(self, *command):
        """Returns this release's version, having installed it over a running older one."""
        version = re.search(r"[\d.]{5,}", self.ctl("--version").stdout)[0]
        self.install(lambda program: program.replace(version.encode(),
                                                     re.sub(r"\d", "0", version).encode()))
        self.run_program(*AS_USER, self.bin / command[0], *command[1:])
        self.assertNotEqual(self.status()["version"], version)
        return version

    def test_an_older_daemon_is_replaced_once_it_is_idle(self):
        version = self.start_older("xschedctl", "start")
        client, rest = self.hold_job()
        self.install()
        self.submit(MISS, "older than this client")
        self.assertEqual(self.finish(client, rest=rest)[1], "")
        self.submit(HIT)
        self.assertEqual(self.status()["version"], version)

    def test_one_that_was_started_by_hand_is_named(self):
        self.start_older("xschedd", "--detach")
        self.install()
        self.submit(MISS, "older than this client")

    def test_an_edited_config_takes_effect(self):
        self.submit(MISS)
        pid = self.pid()
        self.configure("cache-size = 3G")
        self.assertEqual((self.status()["cacheSize"], self.pid()), (3 << 30, pid))
        self.configure("workers = 77\ncache-size = lots")
        self.submit(HIT, "xschedd.conf:2: .*keeps its old settings")
        self.configure("workers = 7")
        self.submit(HIT)
        self.assertEqual(self.status()["workers"], 7)

    def test_a_daemon_started_by_hand_says_what_needs_a_restart(self):
        self.run_program(*AS_USER, self.bin / "xschedd", "--detach")
        self.configure("workers = 7")
        self.submit(MISS, "new workers; restart it")

    def test_one_variable_gives_a_job_its_remote(self):
        remote = {"XSCHED_REMOTE": f"file://{self.make('shared')}"}
        self.run_as_user("start")
        self.submit(MISS, **remote)
        pid = self.pid()
        self.submit(HIT, **remote)
        self.submit(HIT)
        self.assertEqual(self.pid(), pid)
        self.assertEqual(self.run_as_user("stop").stderr, "")
        shutil.rmtree(self.cache)
        self.submit(HIT, **remote)
        self.submit(HIT, "another XSCHED_REMOTE_READ_ONLY", XSCHED_SOCKET=self.cache / "socket",
                    XSCHED_REMOTE_READ_ONLY="yes", **remote)
