"""What the tests of daemons that clients start share: an ordinary user, with a home of their own.

Root may write anywhere and undo any limit, so under root the programs run as nobody.
"""
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

from harness import (NOBODY, XSCHEDCTL, XSCHEDD, TestCase, column, fingerprints, snapshot,
                     wait_until)

IS_ROOT = os.geteuid() == 0
AS_USER = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"] if IS_ROOT else []
SANITIZED = bool(os.environ.get("XSCHED_SANITIZE"))
HIT, MISS = ["true"] * 2, ["false"] * 2


def has_ended(pid):
    try:
        return "State:\tZ" in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return True


class Habitat(TestCase):
    def setUp(self):
        super().setUp()
        for name in "XDG_CACHE_HOME", "XDG_CONFIG_HOME":
            del self.env[name]
        self.home, self.runtime = self.make("home"), self.make("run")
        self.env["TMPDIR"] = str(self.make("tmp"))
        self.cache = self.home / ".cache/xsched"
        self.bin = self.make("bin")
        self.folder.chmod(0o755)
        self.give(self.folder)
        self.install()
        self.file = self.give(self.write("a.json", snapshot()))
        self.expected = fingerprints(self.local(self.file))
        self.started = set()
        self.addCleanup(self.end_daemons)

    def give(self, path):
        if IS_ROOT:
            os.chown(path, NOBODY, NOBODY)
        return path

    def make(self, name):
        path = self.folder / name
        if not path.parent.exists():
            self.make(path.parent)
        path.mkdir(exist_ok=True)
        return self.give(path)

    def close_folder(self, path, mode=0o555):
        path.chmod(mode)
        self.addCleanup(path.chmod, 0o755)

    def install(self, edit=bytes):
        for program in XSCHEDCTL, XSCHEDD:
            fresh = self.write("bin/new", edit(program.read_bytes()))
            fresh.chmod(0o755)
            fresh.replace(self.bin / program.name)

    def configure(self, text):
        self.give(self.write(self.make("home/.config/xsched") / "xschedd.conf", text))

    def need(self, *programs, root=False):
        if root and not IS_ROOT:
            self.skipTest("only root can set this scene")
        for program in programs:
            if not shutil.which(program):
                self.skipTest(f"{program} is not installed")

    def with_mounts(self, script):
        """A wrapper in which the user has mounts that nothing else sees."""
        self.need("unshare", root=True)
        if self.run_program("unshare", "--mount", "true", status=None).returncode:
            self.skipTest("this container may not mount")
        return ["unshare", "--mount", "sh", "-ec", f'{script}; exec "$@"', "sh", *AS_USER]

    def environment(self, variables):
        return {name: str(value) for name, value in {**self.env, **variables}.items() if value}

    def run_as_user(self, *arguments, wrapper=AS_USER, status=0, **variables):
        """xschedctl, with these variables changed; None unsets one."""
        return self.run_program(*wrapper, self.bin / "xschedctl", *arguments, status=status,
                                env=self.environment(variables))

    def status(self, **variables):
        """Of the daemon that answers, which is then ended with the test; None if none does."""
        output = self.run_as_user("status", "--json", status=None, **variables).stdout
        status = json.loads(output) if output else None
        if status:
            self.started.add(status["pid"])
        return status

    def pid(self, **variables):
        return self.status(**variables)["pid"]

    def submit(self, reused, warning=None, wrapper=AS_USER, **variables):
        """The job must give the right rows, and say nothing or else one line that matches."""
        result = self.run_as_user("submit", self.file, wrapper=wrapper, **variables)
        if not warning or "scheduling locally" not in result.stderr:
            self.status(**variables)
        self.assertRegex(result.stderr, rf"\Axschedctl: .*{warning}.*\n\Z" if warning else r"\A\Z")
        self.assertEqual(fingerprints(result.stdout), self.expected)
        self.assertEqual(column(result.stdout, "reused"), reused)

    def hold_job(self, **variables):
        """A `submit -` whose job has begun in the daemon, and the rest of its input."""
        text = self.file.read_text()
        client = self.spawn(*AS_USER, self.bin / "xschedctl", "submit", "-", stdin=subprocess.PIPE,
                            env=self.environment(variables))
        client.stdin.write(text[:len(text) // 2])
        client.stdin.flush()
        wait_until(lambda: (self.status() or {}).get("jobs"), "the job")
        return client, text[len(text) // 2:]

    def end_daemons(self):
        """Only those that run this test's copy of the program, since a pid can be used again."""
        for pid in self.started:
            try:
                if os.readlink(f"/proc/{pid}/exe").startswith(str(self.bin)):
                    os.kill(pid, signal.SIGKILL)
                    wait_until(lambda: has_ended(pid), "the daemon's end")
            except (FileNotFoundError, ProcessLookupError):
                pass
