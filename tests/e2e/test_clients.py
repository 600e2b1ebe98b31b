"""Clients that vanish, stall, crowd in or break the protocol, and the limits that they meet."""
import contextlib
import itertools
import json
import resource
import signal
import socket
import subprocess
import sys

from harness import ROOT, TestCase, column, fields, fingerprints, moved, snapshot, wait_until
from wire import HEADER, Wire, frame, xxh3_128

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

    def leave_during_a_shared_search(self, daemon, file):
        """Whether the first of two clients did leave while both waited for one search."""
        def settled(status):
            return status["queue"] == 0 and all(job["allRead"] for job in status["running"])

        wires, before = [Wire(daemon), Wire(daemon)], daemon.status()
        for wire in wires:
            wire.submit(file.read_bytes(), effort="max")
            wait_until(lambda: settled(daemon.status()))
        wires[0].close()
        after = wait_until(lambda: (status := daemon.status())["jobs"] < 2 and status)
        *_, result, end = wires[1].reply()
        self.assertEqual(end["type"], "done")
        return result, after["jobsCancelled"] > before["jobsCancelled"] and any(
            job["phasesDone"] == 0 for job in after["running"])

    def test_a_phase_goes_on_for_the_job_that_still_wants_it(self):
        daemon = self.daemon("--workers", "2")
        for doublings in itertools.count():  # until the search outlasts the first client
            file = self.write("a.json", snapshot([1], count=4000 << doublings, tiles=256))
            result, in_time = self.leave_during_a_shared_search(daemon, file)
            if in_time and result["reuse"] == "table":
                break
            self.assertLess(doublings, 6)
        self.assertEqual([result["tableHash"][16:]],
                         fingerprints(self.local(file, "--effort", "max")))

    def test_a_small_job_does_not_wait_for_a_large_ones_queue(self):
        daemon = self.daemon("--workers", "1")
        large = self.write("large.json", snapshot(range(100, 400), count=30))
        client = daemon.spawn("submit", large, "--iterations", "2000")
        wait_until(lambda: any(job["allRead"] for job in daemon.status()["running"]))
        # A timed job may not use the reserves, so it has to get its share of the one worker.
        daemon.submit(self.write("small.json", snapshot()), "--iterations", "1")
        self.assertLess(daemon.status()["running"][0]["phasesDone"], 150)
        client.kill()

    def test_hits_and_small_jobs_end_while_every_worker_is_taken(self):
        daemon, file = self.daemon("--workers", "1"), self.write("a.json", snapshot())
        daemon.submit(file)
        client = daemon.spawn("submit", self.generate("mlp", "--tiles", "128"), *ENDLESS)
        wait_until(lambda: any(job["phasesRead"] for job in daemon.status()["running"]))
        for content, reuse in [(snapshot(), "table"), (moved(snapshot(), 64), "plan"),
                               (snapshot([3, 4]), "none")]:
            report = daemon.submit(self.write("a.json", content))
            self.assertEqual(column(report, "reuse"), [reuse] * 2)
        self.assertEqual(daemon.status()["running"][0]["phasesDone"], 0)
        client.kill()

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

    def test_compressed_input_waits_within_the_budget(self):
        budget = 4 << 20
        daemon = self.daemon("--workers", "1", "--memory-budget", str(budget))
        oldest = daemon.spawn("submit", self.write("a.json", snapshot()), *ENDLESS)
        wait_until(lambda: any(job["phasesRead"] for job in daemon.status()["running"]))
        broadcast = {"source": 0, "source_addresses": [0x50000], "words": 1, "destinations": [
            {"tile": tile, "address": 0x80000} for tile in range(1, 1472)]}
        phase = json.dumps([broadcast] * 20)
        packer = self.spawn("zstd", "-q", "-o", "packed", stdin=subprocess.PIPE)
        packer.stdin.write('{"schema_version": 3, "tile_count": 1472, "phases": [')
        for number in range(100):
            packer.stdin.write(f'{"," * (number > 0)}{{"phase": {number}, "transfers": {phase}}}')
        self.finish(packer, rest="]}")
        wire = Wire(daemon)
        wire.submit((self.folder / "packed").read_bytes(), wantPhases=True)  # so it keeps 17 MB
        daemon.wait_for("pausedJobs", 1)
        self.assertLess(daemon.status()["memoryBytes"], 2 * budget)
        oldest.kill()


class Stalls(TestCase):
    def test_a_client_that_stops_sending_is_timed_out(self):
        daemon = self.daemon("--client-timeout", "1s")
        wire = Wire(daemon)
        wire.send({"type": "submit"}, b'{"schema_version": 3,')
        wire.socket.sendall(frame(b"half a frame")[:-4])
        self.assertIn("client-timeout", wire.receive()["message"])
        self.assertIsNone(wire.receive())
        self.assertEqual(daemon.status()["connectionsTimedOut"], 1)

    def test_a_compiler_that_pauses_while_it_pipes_is_not(self):
        daemon = self.daemon("--client-timeout", "1s")
        client, rest = daemon.hold_job(snapshot())
        silent = Wire(daemon)  # it came later, so its time-out shows that the client's has passed
        self.assertIn("client-timeout", silent.receive()["message"])
        self.assertEqual(column(self.finish(client, rest=rest)[0], "invariants"), ["PASS"] * 2)

    def never_read(self, daemon):
        data = self.generate("hot-sender", "--transfers", "60000").read_bytes()
        Wire(daemon).submit(data, wantTables=True)
        daemon.wait_for("jobsPassed", 1)

    def test_a_client_that_never_reads_delays_nobody(self):
        daemon = self.daemon("--client-timeout", "1h", "--memory-budget", "64K")
        self.never_read(daemon)
        daemon.submit(self.write("a.json", snapshot(count=3000)))
        status = daemon.status()
        self.assertTrue(status["running"][0]["replying"])
        self.assertGreater(status["memoryBytes"], status["memoryBudget"])

    def test_a_client_that_never_reads_is_timed_out(self):
        daemon = self.daemon("--client-timeout", "1s")
        self.never_read(daemon)
        daemon.wait_for("connectionsTimedOut", 1)
        daemon.wait_for("memoryBytes", 0)

    def test_requests_are_not_read_while_their_replies_are_not(self):
        wire = Wire(self.daemon())
        wire.socket.settimeout(0.5)
        with self.assertRaises(socket.timeout):
            wire.socket.sendall(frame({"type": "status"}) * 200000)

    def test_submit_says_in_one_line_that_the_remote_is_down(self):
        daemon = self.daemon("--remote", self.folder / "absent.sock")
        file = self.write("a.json", snapshot())
        self.assertRegex(daemon.ctl("submit", file).stderr, r"\Axschedctl: .*absent.sock.*\n\Z")
        self.assertEqual(daemon.ctl("submit", file, "--no-cache").stderr, "")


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

    def test_a_whole_files_hit_has_every_figure_of_the_first_run(self):
        content = {**snapshot([1, 2, 1]), "phase_labels": {"2": "the last"}}
        content["phases"][1]["transfers"][0]["source_addresses"] = [0x50000, 0x50100]
        daemon, data = self.daemon(), json.dumps(content).encode()
        wire = Wire(daemon)
        wire.submit(data)
        first = wire.reply()
        wire.send({"type": "submit"}, {"type": "offer", "hash": xxh3_128(data)})
        hit = wire.reply()
        for part in first + hit:
            for key in [key for key in part if key.endswith("Ns") or key in ("reuse", "cache")]:
                del part[key]
        self.assertEqual(hit, first)
        self.assertEqual([(phase["label"], phase["repeatIterations"]) for phase in hit[1:-1]],
                         [("", 1), ("", 2), ("the last", 1)])
        self.assertGreater(hit[0]["patchedTableBytes"], 0)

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
