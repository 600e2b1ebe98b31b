"""The Python package, as pip installs it. `make test-python` runs this with it on the path."""
import contextlib
import doctest
import gc
import io
import json
import multiprocessing
import os
import pickle
import signal
import threading
import unittest
from unittest import mock

import numpy

import harness
import xsched
from harness import BUILD, DEADLINE, fingerprints
from test_library import code_blocks
from xsched import Columns, Transfer

os.environ.pop("LD_PRELOAD", None)  # a sanitizer's runtime, which is for this process alone

TILES = 16
LOOP = [Transfer(0, [0x50000, 0x50400, 0x50800], [(2, 0x80000), (3, 0x80000)], 48, paired=True),
        Transfer(5, 0x50000, [(6, 0x90000)], 7)]


def transfers_of(snapshot):
    return {phase["phase"]: [
        Transfer(each["source"], each["source_addresses"],
                 [(to["tile"], to["address"]) for to in each["destinations"]], each["words"])
        for each in phase["transfers"]] for phase in snapshot["phases"]}


def prints(schedule):
    return [phase.fingerprint for phase in schedule]


def cycles_of_loop(_):
    return xsched.cost([LOOP], tile_count=TILES)[0]


class Case(harness.TestCase):
    def setUp(self):
        """The library looks for a daemon where this process's environment says."""
        super().setUp()
        environment = mock.patch.dict(os.environ, self.env, clear=True)
        environment.start()
        self.addCleanup(environment.stop)


class Results(Case):
    def test_the_examples_in_the_docstrings_hold(self):
        failed, tried = doctest.testmod(xsched)
        self.assertEqual((failed, tried > 0), (0, True))

    def test_the_examples_in_the_manual_run(self):
        blocks = code_blocks("docs/python.md", "python")
        self.assertGreater(len(blocks), 3)
        self.write("mlp.json", harness.snapshot())
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        with contextlib.redirect_stdout(io.StringIO()) as output:
            exec("".join(blocks), {})
        self.assertIn(fingerprints(self.local("mlp.json", "--select-widths"))[0], output.getvalue())

    def test_each_form_of_a_program_gives_the_rows_of_submit(self):
        snapshot = harness.snapshot()
        path = self.write("snapshot.json", snapshot)
        phases = transfers_of(snapshot)
        for flags, options in [([], {}),
                               (["--select-widths", "--effort=fast"],
                                {"select_widths": True, "effort": "fast"}),
                               (["--objective=size", "--keep-transfers"],
                                {"objective": "size", "keep_transfers": True}),
                               (["--select-widths", "--scratch=0xc8000:4096"],
                                {"select_widths": True, "scratch": (0xc8000, 4096)})]:
            expected = fingerprints(self.local(path, *flags))
            for program in [path, str(path), path.read_bytes(), bytearray(path.read_bytes()),
                            phases, phases.values()]:
                schedule = xsched.schedule(program, tile_count=TILES, **options)
                self.assertEqual(prints(schedule), expected, flags)

    def test_every_field_and_figure_is_that_of_submit(self):
        job = xsched.Job({7: LOOP, 3: []}, tile_count=TILES, activities=True)
        schedule = job.schedule()
        job.write_snapshot(self.folder / "loop.json")
        report = json.loads(self.local("loop.json", "--json", "--activities", "-o", "rows.json"))
        rows = json.loads((self.folder / "rows.json").read_text())["phases"]
        kinds = ["Send", "Receive", "PartnerBusy"]
        for phase, expected, line in zip(schedule, rows, report["phases"], strict=True):
            self.assertEqual(expected, {
                "phase": phase.id, "row_fingerprint": phase.fingerprint, "active": phase.active,
                "event_cycles": phase.event_cycles, "programs": list(map(list, phase.programs)),
                "tile_event_cycles": list(phase.tile_event_cycles),
                "incoming_bases": list(phase.incoming_bases),
                "repeat_patches": [[{"word_offset": offset, "values": list(values)}
                                    for offset, values in tile] for tile in phase.repeat_patches],
                "activities": [[{**each._asdict(), "kind": kinds[each.kind]} for each in tile]
                               for tile in phase.activities]})
            self.assertEqual(set(phase.figures), set(line) - {"phase", "invariants", "label"})
            for name, value in phase.figures.items():
                self.assertIs(type(value), type(line[name]), name)
                self.assertTrue(name.endswith("Ms") or value == line[name], name)
        keys = list(report)
        totals = keys[keys.index("phases") + 1:keys.index("totalMs")]
        self.assertEqual(schedule.figures, {name: report[name] for name in totals})
        self.assertEqual(max(tile.rows for tile in schedule.table_bytes),
                         schedule.figures["maximumTableBytes"])
        self.assertEqual([tile.patches > 0 for tile in schedule.table_bytes[:2]], [True, False])

    def test_a_cost_is_near_the_schedule(self):
        phases = transfers_of(harness.snapshot())
        costs = xsched.cost(phases, tile_count=TILES)
        for cost, phase in zip(costs, xsched.schedule(phases, tile_count=TILES), strict=True):
            self.assertEqual(cost.phase, phase.id)
            self.assertAlmostEqual(cost.event_cycles, phase.event_cycles, delta=20)
            self.assertAlmostEqual(cost.row_words, len(phase.words), delta=len(phase.words) / 2)

    def test_a_remap_is_that_of_xschedctl_and_the_job_goes_on_with_it(self):
        phase = [Transfer(0, 0x50000, [(2, 0x80000), (5, 0x80000)], 2000)]
        job = xsched.Job([phase], tile_count=8, select_widths=True)
        job.write_snapshot(self.folder / "given.json")
        self.ctl("remap", "given.json", "--local", "--select-widths", "--pin=5", "-o", "new.json")
        found = job.remap(pinned=[5])
        mapped = json.loads((self.folder / "new.json").read_text())
        self.assertEqual(found.tiles, mapped["tile_map"])
        schedule = job.schedule()
        self.assertEqual(prints(schedule), fingerprints(self.local("new.json", "--select-widths")))
        self.assertEqual(schedule.event_cycles, found.cycles_after)
        self.assertLess(found.cycles_after, found.cycles_before)

    def test_rows_are_read_only_views_that_outlive_all_else(self):
        session = xsched.Session("in-process", workers=1)
        phase, = xsched.schedule([LOOP], tile_count=TILES, session=session)
        words, row = numpy.asarray(phase.words), numpy.asarray(phase.programs[2])
        self.assertEqual((row.dtype, row.flags.writeable), (numpy.uint32, False))
        self.assertTrue(numpy.shares_memory(words, row))
        expected = row.tolist()
        del session, phase, words
        gc.collect()
        xsched.schedule(transfers_of(harness.snapshot()), tile_count=TILES)
        self.assertEqual(row.tolist(), expected)

    def test_a_copy_of_a_session_outlives_it_and_rows_cannot_be_copied(self):
        session = pickle.loads(pickle.dumps(xsched.Session("in-process", workers=1)))
        gc.collect()
        schedule = xsched.schedule([LOOP], session=session)
        self.assertEqual(schedule.notice, "")
        self.assertRaisesRegex(TypeError, "cannot be pickled", pickle.dumps, schedule)


class ColumnsOfNumbers(Case):
    def assert_same(self, columns, transfers):
        rows = xsched.schedule([columns, transfers], tile_count=TILES)
        self.assertEqual(rows[0].fingerprint, rows[1].fingerprint)

    def test_unicasts_in_any_integer_type_or_as_one_number(self):
        expected = [Transfer(tile, 0x50000, [(15 - tile, 0x80000)], 32) for tile in range(TILES)]
        for kind in ["int64", "uint32", "int16", ">u4"]:
            tiles = numpy.arange(TILES, dtype=kind)
            self.assert_same(Columns(sources=tiles, destination_tiles=tiles[::-1], words=32,
                                     source_addresses=numpy.int64(0x50000),
                                     destination_addresses=[0x80000] * TILES), expected)

    def test_multicasts_and_repeat_sources(self):
        self.assert_same(Columns(
            sources=[0, 5], words=numpy.array([48, 7]), paired=numpy.array([True, False]),
            source_address_starts=[0, 3, 4], source_addresses=[0x50000, 0x50400, 0x50800, 0x50000],
            destination_starts=numpy.array([0, 2, 3]), destination_tiles=[2, 3, 6],
            destination_addresses=[0x80000, 0x80000, 0x90000]), LOOP)

    def test_a_transfer_may_hold_arrays_and_numbers_of_numpy(self):
        self.assert_same([Transfer(*map(numpy.array, each)) for each in LOOP[::-1]], LOOP[::-1])
        self.assert_same(Columns(sources=[5], source_addresses=numpy.array(0x50000), words=7,
                                 destination_tiles=6, destination_addresses=0x90000,
                                 paired=numpy.False_), LOOP[1:])

    def test_a_column_that_would_be_misread_is_refused(self):
        good = {"sources": [0, 1], "source_addresses": 0x50000, "destination_tiles": [2, 3],
                "destination_addresses": 0x80000, "words": 8}
        for change, message in [
                ({"words": numpy.array([8, (1 << 32) + 8])}, "words must be integers from 0"),
                ({"words": numpy.array([8, -8])}, "not from -8 to 8"),
                ({"words": numpy.array([8.5, 8])}, "not float64"),
                ({"words": numpy.full((2, 1), 8)}, r"shape \(2, 1\)"),
                ({"words": [8, 1 << 32]}, "words must be integers"),
                ({"words": 8.0}, "words must be integers"),
                ({"words": [8]}, "words has 1 entries, where 2 are needed"),
                ({"destination_tiles": [2, 3, 4]}, "destination_tiles has 3 entries"),
                ({"destination_starts": [0, 2]}, "destination_starts has 2 entries"),
                ({"destination_starts": [0, 9, 2]}, "transfer 0: its destinations are not within")]:
            with self.assertRaisesRegex(xsched.InvalidError, f"^phase 0: .*{message}"):
                xsched.cost([Columns(**{**good, **change})])


class Failures(Case):
    def test_errors_are_exceptions_with_the_messages_of_the_library(self):
        absent = xsched.Session("daemon", socket=self.folder / "absent")
        touched = [(0, 0)] * 6 + [(0x90000, 64)] + [(0, 0)] * 9
        for program, options, kind, message in [
                ([LOOP], {"tile_count": 4}, ValueError, "phase 0: transfer 1"),
                (b'{"tile_count": 8.0}', {}, xsched.InvalidError, "tile_count"),
                ("missing.json", {}, OSError, "missing.json: No such file"),
                ("a\0b", {}, xsched.InvalidError, "NUL"),
                ([LOOP], {"max_row_words": 1}, xsched.LimitError, "phase 0"),
                ([LOOP], {"max_table_bytes": 8}, xsched.LimitError, "tile"),
                ([LOOP], {"max_row_words": -1}, xsched.InvalidError, "max_row_words"),
                ([LOOP], {"effort": "most"}, xsched.InvalidError, "fast, default, max"),
                ([LOOP], {"scratch": touched, "tile_count": TILES}, ValueError, "transfer 1"),
                ([LOOP], {"scratch": touched}, ValueError, "16 scratch ranges for 1472 tiles"),
                ([LOOP], {"session": absent}, xsched.NoDaemonError, "absent"),
                ([LOOP], {"scratch": "0xc8000:64"}, xsched.InvalidError, "address, bytes"),
                ([LOOP], {"tile_count": 16.0}, xsched.InvalidError, "tile_count must be an int"),
                ({"up": LOOP}, {}, xsched.InvalidError, "a phase's id .* not 'up'"),
                ([[*LOOP, Transfer(0, 0x50000, (2, 0x80000), 8)]], {}, xsched.InvalidError,
                 "phase 0: transfer 2: .* pairs"),
                (harness.snapshot(), {}, TypeError, "its path or its bytes"),
                (LOOP, {}, TypeError, "a list of phases")]:
            with self.assertRaisesRegex(kind, message):
                xsched.schedule(program, **options)

    def test_a_failed_job_can_be_written_and_a_finished_one_keeps_its_rows(self):
        job = xsched.Job([LOOP], max_row_words=1, max_table_bytes=999, scratch=(0xc8000, 64))
        self.assertRaises(xsched.LimitError, job.schedule)
        job.write_snapshot(self.folder / "report.json")
        options = json.loads((self.folder / "report.json").read_text())["job_options"]
        self.assertEqual([options[key] for key in ["maxRowWords", "maxTableBytes", "tileScratch"]],
                         [1, 999, [[0xc8000, 64]]])
        with self.assertRaisesRegex(xsched.SystemCallError, "No space left.*/dev/full"):
            job.write_snapshot("/dev/full")

        job = xsched.Job(self.folder / "report.json")
        phase, = job.schedule()
        self.assertRaisesRegex(xsched.InvalidError, "has run already", job.cost)
        self.assertEqual(phase.figures["transfers"], 2)


class Waiting(Case):
    def stuck_job(self):
        """It waits for a daemon that has been stopped, on a connection that it has used before."""
        daemon = self.daemon()
        session = xsched.Session("daemon", socket=daemon.socket)
        xsched.schedule([LOOP], session=session)
        daemon.process.send_signal(signal.SIGSTOP)
        self.addCleanup(daemon.process.send_signal, signal.SIGCONT)
        return xsched.Job([LOOP], session=session)

    def while_in_c(self, job, action):
        """Only a job that has let go of the GIL lets this thread act."""
        def act():
            harness.wait_until(job._lock.locked, "the job to start")
            action()
        thread = threading.Thread(target=act)
        thread.start()
        self.addCleanup(thread.join)

    def test_ctrl_c_stops_the_wait_and_cancels_the_job(self):
        job = self.stuck_job()
        with self.assertRaises(KeyboardInterrupt):
            self.while_in_c(job, lambda: os.kill(os.getpid(), signal.SIGINT))
            job.schedule()
        self.assertRaises(xsched.CancelledError, job.schedule)

    def test_another_thread_runs_meanwhile_and_can_cancel(self):
        job = self.stuck_job()
        self.while_in_c(job, job.cancel)
        self.assertRaises(xsched.CancelledError, job.schedule)

    def test_progress_comes_on_the_callers_thread_and_may_raise(self):
        seen = []
        xsched.cost([LOOP, []], progress=lambda *now: seen.append((*now, threading.get_ident())))
        self.assertEqual(seen[-1], (2, 2, threading.get_ident()))
        self.assertRaises(ZeroDivisionError, xsched.cost, [LOOP], progress=lambda *_: 1 / 0)

    @unittest.skipIf("thread" in os.environ.get("XSCHED_SANITIZE", ""),
                     "ThreadSanitizer allows no thread after a fork")
    def test_children_of_a_fork_get_workers_of_their_own(self):
        expected = cycles_of_loop(None)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            self.assertEqual(pool.map_async(cycles_of_loop, range(4)).get(DEADLINE), [expected] * 4)


class Daemons(Case):
    def test_labels_reach_the_daemon_and_a_cost_stores_nothing(self):
        daemon = self.daemon()
        options = {"session": xsched.Session("daemon", socket=daemon.socket),
                   "labels": {"team": "layout=é"}}
        xsched.cost([LOOP], **options)
        for reuse in ["none", "table"]:
            self.assertEqual(xsched.schedule([LOOP], **options)[0].figures["reuse"], reuse)
        self.assertIn("layout=é", daemon.ctl("status", "--by", "team").stdout)

    def test_only_the_mode_that_says_so_starts_a_daemon(self):
        os.environ["PATH"] = f"{BUILD}:{os.environ['PATH']}"
        self.addCleanup(self.ctl, "stop", status=None)
        self.assertEqual([xsched.schedule([LOOP], session=xsched.Session())[0].reused
                          for _ in range(2)], [False, False])
        starting = xsched.Session("start-daemon")
        schedules = [xsched.schedule([LOOP], session=starting) for _ in range(2)]
        self.assertEqual([(each[0].reused, each.notice) for each in schedules],
                         [(False, ""), (True, "")])
