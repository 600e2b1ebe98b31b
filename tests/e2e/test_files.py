"""Input that changes or pauses, and output to descriptors, links and pipes."""
import contextlib
import fcntl
import json
import mmap
import os
import select
import socket
import subprocess
import time
from pathlib import Path

from habitat_support import AS_USER, Habitat
from harness import DEADLINE, XSCHEDCTL, TestCase, fingerprints, snapshot, wait_until
from wire import HEADER, Wire, frame


class Input(TestCase):
    def submit_while(self, change, cached=False):
        """Relays a submit to a daemon, and makes the change once part of the file has been sent,
        or its hash if it is cached."""
        path = self.write("a.json", json.dumps(snapshot()) + " " * (8 << 20))
        daemon = self.daemon()
        if cached:
            daemon.submit(path)
        far = Wire(daemon, greet=False).socket
        with socket.socket(socket.AF_UNIX) as listener, open(path, "r+b") as file:
            listener.bind(str(self.folder / "relay"))
            listener.listen()
            listener.settimeout(DEADLINE)
            client = self.spawn(XSCHEDCTL, "--socket", "relay", "submit", "a.json", "-o", "rows")
            # An end that closes with bytes unread resets the connection.
            with listener.accept()[0] as near, contextlib.suppress(ConnectionError):
                relayed = 0
                while data := (ready := select.select([near, far], [], [], DEADLINE)[0][0]).recv(
                        1 << 16):
                    if change and (b'"offer"' in data if cached else relayed > 1 << 16):
                        change = change(file) and None
                    (far if ready is near else near).sendall(data)
                    relayed += len(data)
        return client

    def expect_noticed(self, change, **options):
        report, errors = self.finish(self.submit_while(change, **options), 1)
        self.assertRegex(errors, r"\Axschedctl: a.json: the file changed while .*\n\Z")
        self.assertEqual((report, (self.folder / "rows").exists()), ("", False))

    def test_a_rewrite_that_keeps_the_size_and_the_time_is_noticed(self):
        def rewrite(file):
            before = os.stat(file.name)
            with mmap.mmap(file.fileno(), 0) as content:
                content[content.find(b'"phase": 0') + 9] = ord("7")
            os.utime(file.name, ns=(before.st_atime_ns, before.st_mtime_ns))
        self.expect_noticed(rewrite)

    def test_a_rewrite_is_blamed_for_the_text_that_it_tore(self):
        self.expect_noticed(lambda file: os.pwrite(file.fileno(), b"x" * (9 << 20), 0))

    def test_a_rewrite_is_noticed_on_a_hit_too(self):
        self.expect_noticed(lambda file: os.pwrite(file.fileno(), b"x", 0), cached=True)

    def test_a_file_is_not_taken_while_its_writer_is_at_work(self):
        """Between two writes the bytes stand still, as here they always do. A try in which this
        writer was held up for as long as one that has finished proves nothing."""
        path = self.write("a.json", snapshot())

        def run_beside_a_writer(command):
            with open(path, "r+b") as file:
                client = self.spawn("sh", "-c", 'read -r _; exec "$@"', "sh", XSCHEDCTL, command,
                                    "--local", path, stdin=subprocess.PIPE)
                times = [time.monotonic()]
                os.pwrite(file.fileno(), b"{", 0)
                os.write(client.stdin.fileno(), b"\n")
                while client.poll() is None:
                    os.pwrite(file.fileno(), b"{", 0)
                    times.append(time.monotonic())
                    time.sleep(0.002)
            times.append(time.monotonic())
            return max(b - a for a, b in zip(times, times[2:])) < 0.08 and client

        for command in "submit", "explain":
            client = wait_until(lambda: run_beside_a_writer(command), "a try without a long pause")
            self.assertIn("the file changed while", self.finish(client, 1)[1])

    def test_a_touch_or_a_new_file_of_the_same_name_is_no_change(self):
        def replace(file):
            os.utime(file.name)
            self.write("new", "{").replace(file.name)
        self.assertEqual(len(fingerprints(self.finish(self.submit_while(replace))[0])), 2)

    def test_a_client_whose_compiler_pauses_shows_that_it_lives(self):
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(self.folder / "mock"))
            listener.listen()
            listener.settimeout(DEADLINE)
            self.spawn(XSCHEDCTL, "--socket", "mock", "submit", "-", stdin=subprocess.PIPE)
            with listener.accept()[0] as client, client.makefile("rb") as reader:
                client.settimeout(DEADLINE)
                for answer in frame({"type": "hello"}), b"":  # to `hello`, and to `submit`
                    reader.read(HEADER.unpack(reader.read(HEADER.size))[3])
                    client.sendall(answer)
                self.assertEqual(reader.read(2 * HEADER.size), 2 * frame(b""))


class Output(Habitat):
    def setUp(self):
        super().setUp()
        self.rows = self.ctl("submit", "--local", self.file, "-o", "-").stdout

    def command(self, name, wrapper=AS_USER):
        return [*wrapper, self.bin / "xschedctl", "submit", "--local", self.file, "-o", name]

    def test_a_descriptor_is_written_where_it_stands(self):
        (self.folder / "link").symlink_to("/dev/stdout")
        with open(self.write("log", "first\n"), "a") as log:
            for name in "/dev/stdout", "link":
                self.finish(self.spawn(*self.command(name), stdout=log))
            for name in "/dev/fd", "/proc/self/fd":
                self.run_program(*self.command(f"{name}/{log.fileno()}"), pass_fds=[log.fileno()])
        self.assertEqual(Path(log.name).read_text(), "first\n" + 4 * self.rows)

    def test_a_descriptor_that_cannot_be_written_is_refused(self):
        for name in "/dev/fd/3", "/dev/fd/0":
            with open(self.file) as file:
                self.assertIn(f"{name}: Bad file descriptor",
                              self.run_program(*self.command(name), stdin=file, status=1).stderr)

    def test_links_are_written_through(self):
        (self.folder / "dangling").symlink_to("home/new")
        os.link(self.give(self.write("one", self.rows + "and more")), self.folder / "two")
        for name, real in ("dangling", "home/new"), ("one", "two"):
            self.run_program(*self.command(name))
            self.assertEqual((self.folder / real).read_text(), self.rows)
        self.assertEqual(list(self.folder.glob(".xsched*")), [])

    def test_a_file_in_a_closed_folder(self):
        path = self.give(self.write("home/rows", self.rows + "and more"))
        self.close_folder(self.home)
        self.run_program(*self.command(path))
        self.assertEqual(path.read_text(), self.rows)

    def test_a_file_that_is_a_mount(self):
        real = self.give(self.write("real", "old"))
        wrapper = self.with_mounts("touch named; mount --bind real named")
        self.run_program(*self.command("named", wrapper))
        self.assertEqual(real.read_text(), self.rows)

    def test_a_non_blocking_pipe_that_fills_up(self):
        self.write(self.file, snapshot(count=2000))
        rows = self.ctl("submit", "--local", self.file, "-o", "-").stdout
        for name in "-", "/dev/fd/{}":
            reader, writer = os.pipe()
            fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 1)
            os.set_blocking(writer, False)
            client = self.spawn(*self.command(name.format(writer)), pass_fds=[writer],
                                **{"stdout": writer} if name == "-" else {})
            wait_until(lambda: not select.select([], [writer], [], 0)[1], "the pipe to fill")
            os.close(writer)
            with open(reader) as pipe:
                self.assertTrue(pipe.read() == rows)
            self.finish(client)
