"""Clients that vanish, stall, crowd in or break the protocol, and the limits that they meet."""
import contextlib
import json
import resource
import signal
import socket
import sys

from harness import ROOT, TestCase, column, fields, fingerprints, snapshot, wait_until
from wire import HEADER, Wire, frame

ENDLESS = ["--iterations", "100000"]


def admitted(daemon):
    """A connection that has a place; one that has just closed may hold the last for a moment."""
    def attempt():
        with contextlib.suppress(ConnectionError):
            wire = Wire(daemon)
            return wire.hello["type"] == "hello" and wire
    return wait_until(attempt)


class Sharing(TestCase):
    def test_a_vanished_client_frees_its_workers(self):
        daemon, file = self.daemon("--workers", "2"), self.generate("mlp", "--tiles", "256")
        for count, number in enumerate([signal.SIGINT, signal.SIGKILL], 1):
            client = daemon.spawn("submit", file, *ENDLESS)
            wait_until(lambda: any(job["phasesRead"] for job in daemon.status()["running"]))
            client.send_signal(number)
            daemon.wait_for("jobsCancelled", count)
            daemon.wait_for("busyWorkers", 0)
            daemon.wait_for("memoryBytes", 0)

    def test_a_phase_goes_on_for_the_job_that_still_wants_it(self):
        daemon = self.daemon()
        file = self.generate("mlp", "--tiles", "384")
        first, second = Wire(daemon), Wire(daemon)
        first.submit(file.read_bytes())
        second.submit(file.read_bytes())
        wait_until(lambda: all(job["phasesRead"] for job in daemon.status()["running"]))
        first.close()
        self.assertEqual([table[16:] for table in second.results()[0]],
                         fingerprints(self.local(file)))

    def test_a_small_job_does_not_wait_for_a_large_ones_queue(self):
        daemon = self.daemon("--workers", "1")
        large = self.write("large.json", snapshot(range(100, 400), count=30))
        daemon.spawn("submit", large, "--iterations", "2000")
        wait_until(lambda: daemon.status()["queue"] > 0)
        daemon.submit(self.write("small.json", snapshot()))
        self.assertLess(daemon.status()["running"][0]["phasesDone"], 150)
        self.children[-1].kill()

    def test_clients_at_once_compute_each_phase_once(self):
        daemon, file = self.daemon(), self.write("a.json", snapshot([1, 2, 3], count=1000))
        clients = [daemon.spawn("submit", file) for _ in range(16)]
        reports = [self.finish(client)[0] for client in clients]
        expected = fingerprints(self.local(file))
        self.assertEqual([fingerprints(report) for report in reports], [expected] * 16)
        self.assertEqual(sum(column(report, "reused").count("false") for report in reports), 3)

    def test_past_the_memory_budget_clients_wait_and_do_not_fail(self):
        daemon = self.daemon("--memory-budget", "64K")
        stalled, rest = daemon.hold_job(snapshot([1, 2], count=3000))
        files = [self.generate("mlp", "--tiles", "128", "--seed", seed, name=f"{seed}.json")
                 for seed in range(3)]
        clients = [daemon.spawn("submit", file) for file in files]
        for client, file in zip(clients, files):
            self.assertEqual(fingerprints(self.finish(client)[0]), fingerprints(self.local(file)))
        self.assertGreater(daemon.status()["pauses"], 0)
        self.finish(stalled, rest=rest)


class Stalls(TestCase):
    def test_a_client_that_stops_sending_is_timed_out(self):
        daemon = self.daemon("--client-timeout", "1s")
        wire = Wire(daemon)
        wire.send({"type": "submit"}, b'{"schema_version": 3,')
        wire.socket.sendall(frame(b"half a frame")[:-4])
        self.assertIn("client-timeout", wire.receive()["message"])
        self.assertIsNone(wire.receive())
        self.assertEqual(daemon.status()["connectionsTimedOut"], 1)

    def test_a_client_that_never_reads_delays_nobody_and_is_timed_out(self):
        daemon = self.daemon("--client-timeout", "2s", "--memory-budget", "64K")
        Wire(daemon).submit(self.generate("hot-sender", "--transfers", "60000").read_bytes(),
                            wantTables=True)
        daemon.wait_for("jobsPassed", 1)
        daemon.submit(self.write("a.json", snapshot()))
        daemon.wait_for("connectionsTimedOut", 1)
        daemon.wait_for("memoryBytes", 0)

    def test_requests_are_not_read_while_their_replies_are_not(self):
        wire = Wire(self.daemon())
        wire.socket.settimeout(0.5)
        with self.assertRaises(socket.timeout):
            wire.socket.sendall(frame({"type": "status"}) * 200000)


class Limits(TestCase):
    def test_each_limit_on_a_snapshot_is_refused_by_name(self):
        content = snapshot([1, 2])
        content["phases"][0]["transfers"][0]["source_addresses"] = [0x50000, 0x50100]
        content["notes"] = json.loads("[" * 10 + "]" * 10)
        file = self.write("a.json", content)
        for name, value in [("max-snapshot-bytes", "1K"), ("max-transfers", 79), ("max-phases", 1),
                            ("max-destinations", 79), ("max-iterations", 1), ("max-nesting", 9)]:
            daemon = self.daemon(f"--{name}={value}", name=name)
            self.assertIn(name, daemon.ctl("submit", file, status=1).stderr)
            daemon.stop()
        self.daemon("--max-transfers=80", "--max-phases=2", "--max-iterations=2").submit(file)

    def test_sizes_are_refused_before_their_bytes_come(self):
        daemon = self.daemon("--max-snapshot-bytes", "1M")
        wire = Wire(daemon)
        wire.socket.sendall(HEADER.pack(b"XS", 1, b"J", (1 << 20) + 1))
        self.assertIn("max-frame-size", wire.receive()["message"])
        wire = Wire(daemon)
        wire.send({"type": "submit"}, {"type": "phase", "id": 0, "size": 1 << 40})
        self.assertIn("max-snapshot-bytes", wire.receive()["message"])

    def test_max_connections(self):
        daemon = self.daemon("--max-connections", "2")
        wires = [admitted(daemon), admitted(daemon)]
        self.assertIn("max-connections", daemon.ctl("status", status=3).stderr)
        wires[0].close()
        wait_until(lambda: daemon.ctl("status", status=None).returncode == 0)
        self.assertGreater(daemon.status()["connectionsRefused"], 0)

    def test_it_survives_running_out_of_descriptors(self):
        daemon = self.daemon(start=False)
        daemon.start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (48, 48)))
        wires = [admitted(daemon) for _ in range(16)]
        wires += [Wire(daemon, greet=False) for _ in range(100)]
        wait_until(lambda: "limit on open files" in daemon.ctl("status", status=3).stderr)
        for wire in wires:
            wire.close()
        wait_until(lambda: daemon.ctl("status", status=None).returncode == 0)


class Protocol(TestCase):
    def test_a_bad_request_gets_its_reason_and_the_daemon_carries_on(self):
        daemon, submit = self.daemon(), {"type": "submit"}
        for payloads, reason in [
                ([b"data"], "data where a message"),
                ([[1]], 'no "type"'),
                ([{"type": "dance"}], 'the request "dance"'),
                ([{**submit, "options": {"later": 1}}], 'the option "later"'),
                ([{**submit, "options": {"effort": "huge"}}], '"effort"'),
                ([{**submit, "options": {"phases": [-1]}}], '"phases"'),
                ([{**submit, "options": {"iterations": 1 << 31}}], "from 1 to 100000"),
                ([{**submit, "labels": {"a b": "c"}}], "label's key"),
                ([submit, {"type": "status"}], "does not fit"),
                ([submit, b"{", {"type": "phase", "id": 0, "size": 4}], "not both"),
                ([submit, {"type": "phase", "id": 0, "size": 2}, b"four"], "announced"),
                ([submit, {"type": "phase", "id": 0, "size": 4}, b"four"], "phase"),
                ([{"type": "get", "fingerprint": "../../x"}], "16 lower-case hex"),
                ([{"type": "import"}, {"type": "parcel", "size": 1 << 40}], "at most")]:
            with self.subTest(reason):
                wire = Wire(daemon)
                wire.send(*payloads)
                self.assertIn(reason, wire.receive()["message"])
        for start, reason in [(b"GET / HTTP/1.1\r\n", "does not speak"), (frame(submit), "hello"),
                              (frame({"type": "hello"}, 9), "version 9, and this daemon 1")]:
            wire = Wire(daemon, greet=False)
            wire.socket.sendall(start)
            self.assertIn(reason, wire.receive()["message"])
        daemon.submit(self.write("a.json", snapshot()))

    def test_a_client_names_both_versions(self):
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(self.folder / "later"))
            listener.listen()
            client = self.daemon(start=False).spawn("--socket", "later", "status")
            with listener.accept()[0] as connection:
                connection.sendall(frame({"type": "hello"}, version=9))
                self.assertIn("version 9, and this client 1", self.finish(client, 3)[1])

    def test_requests_may_be_sent_ahead_and_the_sending_side_closed(self):
        wire, data = Wire(self.daemon()), json.dumps(snapshot()).encode()
        wire.submit(data, wantTables=True)
        wire.submit(data, wantTables=True)
        wire.socket.shutdown(socket.SHUT_WR)
        self.assertEqual(wire.results(), wire.results())

    def test_the_python_example_gets_the_rows_of_xschedctl(self):
        daemon = self.daemon()
        output = self.run_program(sys.executable, ROOT / "docs/examples/frontend.py", daemon.socket)
        heading, *rows = output.stdout.splitlines()
        ring = [{"source": tile, "source_addresses": [0x50000], "words": 100,
                 "destinations": [{"tile": (tile + 1) % 8, "address": 0x90000}]}
                for tile in range(8)]
        file = self.write("ring.json", {"schema_version": 3, "tile_count": 8,
                                        "phases": [{"phase": 0, "transfers": ring}]})
        report = daemon.submit(file, "-o", "rows.json")
        self.assertEqual(column(report, "reuse"), ["table"])
        self.assertEqual(fingerprints(report), [fields(heading)["rowFingerprint"]])
        phase, = json.loads((self.folder / "rows.json").read_text())["phases"]
        self.assertEqual([[int(word, 16) for word in row.split()[2:]] for row in rows],
                         phase["programs"])
