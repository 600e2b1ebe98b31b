"""What the end-to-end tests share: the real binaries, private daemons and small snapshots.

Every program runs with HOME, the XDG folders and the system-wide socket inside the test's own
temporary folder, so no test can reach a daemon or a cache that it did not set up.
"""
import json
import os
import random
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = (ROOT / os.environ.get("XSCHED_BUILD", "build")).resolve()
XSCHEDD = BUILD / "xschedd"
XSCHEDCTL = BUILD / "xschedctl"
DEADLINE = 120  # seconds; only there to catch hangs
NOBODY = 65534
FOREIGN = ("XSCHED_", "XDG_", "LISTEN_", "NOTIFY_", "WATCHDOG_", "AWS_", "SUDO_")

# Started with `&`, we ignore Ctrl-C, and so would the programs to which the tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)


def wait_until(condition, what="the condition"):
    """Returns the first true value of condition()."""
    end = time.monotonic() + DEADLINE
    while not (value := condition()):
        if time.monotonic() > end:
            raise AssertionError(f"timed out waiting for {what}")
        time.sleep(0.01)
    return value


def fields(line):
    """The KEY=VALUE words of a report line."""
    return dict(word.split("=", 1) for word in line.split() if "=" in word)


def phase_lines(report):
    """The fields of each scheduled phase in a text report."""
    return [fields(line) for line in report.splitlines() if " horizonCycles=" in line]


def column(report, key):
    return [phase[key] for phase in phase_lines(report)]


def fingerprints(report):
    return column(report, "rowFingerprint")


def random_transfers(seed, count=40, tiles=16):
    """Valid unicasts that read from low memory and write to high."""
    rng, transfers = random.Random(seed), []
    filled = [0] * tiles
    for _ in range(count):
        source, target = rng.sample(range(tiles), 2)
        words = rng.randint(1, 80)
        transfers.append({
            "source": source, "source_addresses": [0x50000 + 4 * rng.randrange(4096)],
            "words": words, "width": "Word32",
            "destinations": [{"tile": target, "address": 0x80000 + filled[target]}]})
        filled[target] = (filled[target] + 4 * words) % 0x40000
    return transfers


def snapshot(seeds=(1, 2), count=40, tiles=16):
    """A snapshot with a phase for each seed; equal seeds give equal phases."""
    return {"schema_version": 3, "tile_count": tiles, "phases": [
        {"phase": index, "transfers": random_transfers(seed, count, tiles)}
        for index, seed in enumerate(seeds)]}


def moved(content, distance):
    content = json.loads(json.dumps(content))
    for phase in content["phases"]:
        for transfer in phase["transfers"]:
            transfer["source_addresses"][0] += distance
            transfer["destinations"][0]["address"] += distance
    return content


def listens(path):
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(path)) == 0


class Daemon:
    """An xschedd of the test's own. It can be stopped and started again on the same cache."""

    def __init__(self, case, name, options):
        self.case, self.options, self.program = case, options, XSCHEDD
        self.socket = case.folder / f"{name}.sock"
        self.cache = case.folder / f"{name}.cache"
        self.log_path = case.folder / f"{name}.log"
        self.process = None
        case.addCleanup(self.close)

    def command(self):
        return [self.program, "--socket", self.socket, "--cache-dir", self.cache, *self.options]

    def start(self, **popen):
        with open(self.log_path, "a") as log:
            self.process = self.case.spawn(*self.command(), stdout=log, stderr=log, **popen)
        wait_until(lambda: self.process.poll() is not None or listens(self.socket), "the daemon")
        self.case.assertIsNone(self.process.poll(), self.log())
        return self

    def wait(self):
        """Waits for a clean exit, which is also where a sanitizer reports."""
        process, self.process = self.process, None
        self.case.assertEqual(process.wait(DEADLINE), 0, self.log())

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        self.wait()

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process = None

    def restart(self):
        self.stop()
        return self.start()

    def close(self):
        if self.process:
            self.stop()

    def log(self):
        return self.log_path.read_text(errors="replace")

    def ctl_command(self):
        return [XSCHEDCTL, "--socket", self.socket]

    def ctl(self, *arguments, **options):
        return self.case.run_program(*self.ctl_command(), *arguments, **options)

    def submit(self, *arguments):
        """The report of a job that must succeed."""
        return self.ctl("submit", *arguments).stdout

    def spawn(self, *arguments, **popen):
        """An xschedctl that runs in the background."""
        return self.case.spawn(*self.ctl_command(), *arguments, **popen)

    def hold_job(self, content, *options):
        """A running `submit -` that has been given the first half of a snapshot, and the rest."""
        text, before = json.dumps(content), self.status()["jobs"]
        client = self.spawn("submit", "-", *options, stdin=subprocess.PIPE)
        client.stdin.write(text[:len(text) // 2])
        client.stdin.flush()
        self.wait_for("jobs", before + 1)
        return client, text[len(text) // 2:]

    def wait_for(self, key, value):
        wait_until(lambda: self.status()[key] == value, f"{key}={value}")

    def wait_for_log(self, text):
        wait_until(lambda: text in self.log(), f"'{text}' in the log")

    def status(self, *arguments):
        return json.loads(self.ctl("status", "--json", *arguments).stdout)


class TestCase(unittest.TestCase):
    """Gives each test a folder, `self.folder`, and an environment, `self.env`."""

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="xsched-"))
        self.addCleanup(shutil.rmtree, self.folder)
        self.env = {name: value for name, value in os.environ.items()
                    if not name.startswith(FOREIGN) and not name.lower().endswith("_proxy")}
        for name, place in [("HOME", "home"), ("XDG_CACHE_HOME", "cache"),
                            ("XDG_CONFIG_HOME", "config"), ("XDG_RUNTIME_DIR", "run"),
                            ("XSCHED_SYSTEM_SOCKET", "system.sock"), ("TMPDIR", "")]:
            self.env[name] = str(self.folder / place)
        self.env["XSCHED_TIMEOUT"] = str(DEADLINE)  # or a slow machine's clients would run locally
        self.children = []
        self.addCleanup(self.reap)

    def reap(self):
        for child in self.children:
            child.kill()
            with child:
                pass

    def spawn(self, *command, **popen):
        """A process that is killed, if need be, when the test ends."""
        popen = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
                 "text": True, "env": self.env, "cwd": self.folder, **popen}
        self.children.append(subprocess.Popen([str(word) for word in command], **popen))
        return self.children[-1]

    def finish(self, process, status=0, rest=None):
        """Waits for a spawned process, checks its exit status, and returns (stdout, stderr)."""
        output, errors = process.communicate(rest, timeout=DEADLINE)
        self.assertEqual(process.returncode, status, errors)
        return output, errors

    def run_program(self, *command, status=0, **options):
        """Runs to the end and checks the exit status, unless that is None."""
        options = {"text": True, "env": self.env, "cwd": self.folder, **options}
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        result = subprocess.run([str(word) for word in command], capture_output=True,
                                timeout=DEADLINE, **options)
        if status is not None:
            self.assertEqual(result.returncode, status, result.stderr)
        return result

    def ctl(self, *arguments, **options):
        return self.run_program(XSCHEDCTL, *arguments, **options)

    def local(self, *arguments):
        """The report of `submit --local`, which must succeed."""
        return self.ctl("submit", "--local", *arguments).stdout

    def daemon(self, *options, name="daemon", start=True):
        daemon = Daemon(self, name, options)
        return daemon.start() if start else daemon

    def write(self, name, content):
        """A file in the test's folder, of bytes, text, or anything else as JSON."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, (bytes, str)):
            content = json.dumps(content)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def generate(self, workload, *options, name=None):
        path = self.folder / (name or f"{workload}.json")
        self.ctl("generate", workload, *options, "-o", path)
        return path

    def as_nobody(self, program):
        """A copy of the program that another user can reach, and the options to run it as one."""
        if os.geteuid() != 0:
            self.skipTest("only root can act as another user")
        self.folder.chmod(0o755)
        copy = self.folder / program.name
        if not copy.exists():
            shutil.copy(program, copy)
            copy.chmod(0o755)
        return copy, {"user": NOBODY, "group": NOBODY, "extra_groups": []}
