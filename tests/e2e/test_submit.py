"""xschedctl's command line, and submit's report, files and failures."""
import json
import os
import pty
import re
import resource
import signal
import stat
import subprocess

import harness
from harness import DEADLINE, ROOT, XSCHEDCTL, column, fields, phase_lines, snapshot, wait_until


class CommandLine(harness.TestCase):
    def test_help_and_version(self):
        self.assertRegex(self.ctl("--version").stdout, r"^xschedctl [\d.]+ \(scheduler \d+\)")
        self.assertIn("usage:", self.ctl(status=2).stderr)
        commands = re.findall(r"^  ([a-z]+) ", self.ctl("--help").stdout, re.M)
        self.assertLessEqual({"submit", "status", "flush", "stop", "get", "verify", "generate"},
                             set(commands))
        for command in commands:
            self.assertIn(f"usage: xschedctl {command}", self.ctl(command, "--help").stdout)

    def test_the_manual_has_every_command_and_every_flag_of_submit(self):
        manual = (ROOT / "docs/commands.md").read_text()
        for command in re.findall(r"^  ([a-z]+) ", self.ctl("--help").stdout, re.M):
            self.assertIn(f"`{command}", manual)
        for flag in re.findall(r"^  (?:-\w, )?(--[a-z-]+)", self.ctl("submit", "-h").stdout, re.M):
            self.assertRegex(manual, rf"`(-\w, )?{flag}[ `]")

    def test_bad_usage_is_status_2_and_names_the_fault(self):
        for words, message in [
                ("frob", "unknown command 'frob'"),
                ("--frob submit a", "'--frob'"),
                ("submit", "needs SNAPSHOT"),
                ("submit a b", "unexpected argument 'b'"),
                ("submit a --frob", "'--frob'"),
                ("submit a -z", "'-z'"),
                ("submit a -o", "--output needs a value"),
                ("submit a --json=1", "--json takes no value"),
                ("submit a --effort high", "fast, default or max, not 'high'"),
                ("submit a --phase -1", "--phase needs a whole number"),
                ("submit a --phase 1x", "not '1x'"),
                ("submit a --iterations 0", "from 1 to"),
                ("submit a --local --workers 0", "from 1 to"),
                ("submit a --workers 2", "--workers needs --local"),
                ("submit a --pipeline phased", "--pipeline needs --local"),
                ("submit a --activities", "needs -o"),
                ("submit a --write-selected-snapshot b", "needs --select-widths"),
                ("submit a --footprint-only -o b", "schedules nothing"),
                ("submit a -o b --trace b", "both named 'b'"),
                ("submit a --relocate-by 6", "whole number of words"),
                ("submit a --label team", "KEY=VALUE"),
                ("get 12", "16 hex digits")]:
            with self.subTest(words):
                result = self.ctl(*words.split(), status=2)
                self.assertIn(message, result.stderr)
                self.assertEqual(result.stdout, "")


class Submit(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.path = self.write("model.json", snapshot(seeds=(1, 2, 1)))

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())

    def test_the_report_agrees_with_the_rows(self):
        result = self.ctl("submit", "model.json", "--local", "-o", "rows.json")
        self.assertEqual(result.stderr, "")
        lines = result.stdout.splitlines()
        self.assertEqual(lines[0], "snapshot=model.json tiles=16 phases=3 warmup=0 iterations=1 "
                                   "repeatAware=true")
        for value in re.findall(r"Ms=(\S*)", result.stdout):
            self.assertRegex(value, r"^\d+\.\d{3}$")
        self.assertEqual(column(result.stdout, "reused"), ["false", "false", "true"])
        rows = json.loads((self.folder / "rows.json").read_text())["phases"]
        for line, phase in zip(phase_lines(result.stdout), rows, strict=True):
            self.assertEqual(line["rowFingerprint"], phase["row_fingerprint"])
            self.assertEqual(int(line["horizonCycles"]), phase["event_cycles"])
            self.assertEqual(int(line["rowWords"]), sum(map(len, phase["programs"])))
            self.assertEqual(int(line["maximumRowWords"]), max(map(len, phase["programs"])))
            self.assertEqual(int(line["lowerBoundGapCycles"]),
                             phase["event_cycles"] - int(line["endpointLowerBoundCycles"]))
        self.ctl("verify", self.path, "rows.json")

    def test_json_has_the_figures_of_the_text(self):
        def untimed(record):
            return {key: value if isinstance(value, str) else json.dumps(value)
                    for key, value in record.items() if not key.endswith("Ms")}

        lines = [fields(line) for line in self.local(self.path).splitlines()]
        report = json.loads(self.local(self.path, "--json"))
        phases = report["phases"]
        self.assertEqual(untimed(report | {"phases": 3}), untimed(lines[0] | lines[-2]))
        self.assertEqual([untimed(phase) for phase in phases],
                         [untimed(lines[i] | lines[i + 1]) for i in (1, 3, 5)])
        self.assertEqual([type(phases[0][key]) for key in ("reused", "rowWords", "footprintMs")],
                         [bool, int, float])

    def test_an_odd_file_name_stays_text(self):
        name = 'a"b\\\nphase=9 \udcff.json'
        self.path.rename(self.folder / name)
        report = self.ctl("submit", "--local", name, errors="replace").stdout
        self.assertEqual(len(report.splitlines()), 9)
        self.assertEqual(json.loads(self.local(name, "--json"))["snapshot"],
                         name.replace("\udcff", "?"))
        failure = self.ctl("submit", "--local", "no\nsuch\x1b", status=1).stderr
        self.assertEqual(failure, "xschedctl: no?such?: No such file or directory\n")

    def test_rows_are_the_same_bytes_by_every_route(self):
        self.ctl("generate", "vit", "--tiles", "92", "-o", "model.json")
        daemon = self.daemon("--workers", "3")
        expected = self.ctl("submit", self.path, "--local", "--workers", "1", "-o", "-")
        self.assertIn("invariants=PASS", expected.stderr)
        for options in ["--local --workers 4", "--local --pipeline separate",
                        "--local --pipeline phased", "--no-cache", "", ""]:
            result = daemon.ctl("submit", self.path, "-o", "-", *options.split())
            self.assertTrue(result.stdout == expected.stdout, options)
        piped = daemon.ctl("submit", "-", "-o", "-", input=self.path.read_text())
        self.assertTrue(piped.stdout == expected.stdout)

    def test_phases_are_selected_and_reported_in_snapshot_order(self):
        daemon = self.daemon()
        for submit in self.local, daemon.submit, daemon.submit:
            report = submit(self.path, "--phase", "2", "--phase", "1", "--phase", "2")
            self.assertEqual(column(report, "phase"), ["1", "2"])
            self.assertIn(" phases=2 ", report)
        self.assertIn("phase 7", daemon.ctl("submit", self.path, "--phase", "7", status=1).stderr)

    def test_a_snapshot_may_have_no_phases(self):
        self.write("model.json", snapshot(seeds=()))
        daemon = self.daemon()
        for submit in self.local, daemon.submit, daemon.submit:
            self.assertIn("tiles=16 phases=0", submit(self.path, "-o", "rows.json"))
            self.assertEqual(json.loads((self.folder / "rows.json").read_text())["phases"], [])

    def test_get_gives_a_table_as_phase_0(self):
        daemon = self.daemon()
        wanted = json.loads(daemon.ctl("submit", self.path, "-o", "-").stdout)["phases"][1]
        fingerprint = wanted["row_fingerprint"]
        self.assertEqual(json.loads(daemon.ctl("get", fingerprint).stdout)["phases"],
                         [wanted | {"phase": 0}])
        daemon.ctl("get", fingerprint.upper(), "-o", "one.json")
        self.assertIn(fingerprint, (self.folder / "one.json").read_text())
        self.assertIn("0" * 16, daemon.ctl("get", "0" * 16, "-o", "none.json", status=1).stderr)
        self.assertNotIn("none.json", self.files())
        daemon.stop()
        daemon.ctl("get", fingerprint, status=3)

    def test_a_late_fault_prints_nothing_and_leaves_the_old_rows(self):
        self.write("model.json", self.path.read_text()[:-1])
        rows = self.write("rows.json", "old")
        result = self.ctl("submit", "model.json", "--local", "-o", rows, "--trace", "t", status=1)
        self.assertEqual(result.stdout, "")
        self.assertRegex(result.stderr, r"^xschedctl: model.json: line 1, .*\n$")
        self.assertEqual((rows.read_text(), self.files()), ("old", ["model.json", "rows.json"]))

    def test_a_write_that_fails_or_is_killed_leaves_nothing(self):
        for action, status in (signal.SIG_IGN, 1), (signal.SIG_DFL, -signal.SIGXFSZ):
            def limit_files(action=action):
                signal.signal(signal.SIGXFSZ, action)
                resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
                resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

            result = self.ctl("submit", self.path, "--local", "-o", "rows.json", status=status,
                              preexec_fn=limit_files)
            self.assertEqual((result.stdout, self.files()), ("", ["model.json"]))
        with open("/dev/full", "w") as full:
            process = self.spawn(XSCHEDCTL, "submit", self.path, "--local", stdout=full)
        self.assertIn("standard output", self.finish(process, 1)[1])

    def test_an_output_is_refused_before_any_work_if_it_cannot_be_right(self):
        for output, message in [("nowhere/rows.json", "No such file"), (".", "Is a directory"),
                                ("./model.json", "would replace the input")]:
            result = self.ctl("--socket", "none", "submit", self.path, "-o", output, status=1)
            self.assertIn(message, result.stderr)

    def test_replacing_a_file_keeps_its_link_and_its_mode(self):
        target = self.write("kept/rows.json", "old")
        target.chmod(0o640)
        (self.folder / "link").symlink_to(target)
        self.local(self.path, "-o", "link")
        self.assertTrue((self.folder / "link").is_symlink())
        self.assertEqual(len(json.loads(target.read_text())["phases"]), 3)
        self.assertEqual(stat.S_IMODE(target.stat().st_mode), 0o640)

    def test_a_terminal_gets_a_progress_line_that_is_then_erased(self):
        master, slave = pty.openpty()
        self.addCleanup(os.close, master)
        self.addCleanup(os.close, slave)
        process = self.spawn(XSCHEDCTL, "submit", self.path, "--local", stderr=slave)
        self.assertNotIn("\r", self.finish(process)[0])
        os.write(slave, b"$")
        screen = b""
        while not screen.endswith(b"$"):
            screen += os.read(master, 4096)
        self.assertRegex(screen, rb"^\rread 0%, .* phases done.*\r +\r\$$")

    def test_bad_input_is_reported_while_its_pipe_is_still_open(self):
        daemon = self.daemon()
        for options in ["--local"], []:
            process = daemon.spawn("submit", "-", *options, stdin=subprocess.PIPE)
            process.stdin.write('{"schema_version": 9, ' + 1000 * " ")
            process.stdin.flush()
            self.assertEqual(process.wait(DEADLINE), 1)
            self.assertIn("standard input: ", process.stderr.read())


class LostDaemon(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.text = json.dumps(snapshot(seeds=range(6), count=1000))
        self.path = self.write("model.json", self.text)
        self.expected = column(self.local(self.path), "rowFingerprint")

    def half_sent(self, daemon, *options):
        """A submit that has read half its input, which is more than a pipe holds."""
        process = daemon.spawn("submit", "-", "-o", "rows.json", *options, stdin=subprocess.PIPE)
        process.stdin.write(self.text[:len(self.text) // 2])
        process.stdin.flush()
        return process

    def test_no_daemon_is_status_3_or_a_local_run(self):
        result = self.ctl("--socket", "none", "submit", self.path, status=3)
        self.assertIn("no daemon at none", result.stderr)
        result = self.ctl("submit", self.path, "--socket", "none", "--fallback-local")
        self.assertEqual(column(result.stdout, "rowFingerprint"), self.expected)
        self.assertIn("scheduling locally", result.stderr)

    def test_a_death_mid_job_is_status_3_even_while_input_is_awaited(self):
        daemon = self.daemon()
        process = self.half_sent(daemon)
        daemon.kill()
        self.assertEqual(process.wait(DEADLINE), 3)
        self.assertIn("lost the daemon", process.stderr.read())
        self.assertFalse((self.folder / "rows.json").exists())

    def test_fallback_finishes_a_pipe_that_the_daemon_had_begun(self):
        daemon = self.daemon()
        process = self.half_sent(daemon, "--fallback-local")
        daemon.kill()
        report, errors = process.communicate(self.text[len(self.text) // 2:], timeout=DEADLINE)
        self.assertEqual(column(report, "rowFingerprint"), self.expected, errors)
        self.ctl("verify", self.path, "rows.json")

    def test_a_frozen_daemon_is_given_up(self):
        daemon = self.daemon()
        self.env["XSCHED_TIMEOUT"] = "1"
        daemon.process.send_signal(signal.SIGSTOP)
        self.addCleanup(daemon.process.send_signal, signal.SIGCONT)
        plain = daemon.spawn("submit", self.path)
        report = daemon.submit(self.path, "--fallback-local")
        self.assertEqual(column(report, "rowFingerprint"), self.expected)
        self.assertIn("has not answered", self.finish(plain, 3)[1])

    def test_bad_input_is_no_reason_to_fall_back(self):
        self.write("model.json", "{")
        result = self.daemon().ctl("submit", self.path, "--fallback-local", status=1)
        self.assertEqual(len(result.stderr.splitlines()), 1)

    def test_ctrl_c_ends_the_job_and_leaves_no_file(self):
        daemon = self.daemon("--workers", "1")
        process = daemon.spawn("submit", self.path, "--iterations", "100000", "-o", "rows.json",
                               preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        wait_until(lambda: daemon.status()["queue"], "the job")
        process.send_signal(signal.SIGINT)
        self.finish(process, -signal.SIGINT)
        self.assertEqual(column(daemon.submit(self.path), "rowFingerprint"), self.expected)
        self.assertEqual([path for path in self.folder.glob("*") if "rows" in path.name
                          or ".xsched" in path.name], [])
