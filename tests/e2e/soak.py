"""The long runs of `make soak`."""
import contextlib
import itertools
import json
import os
import random
import re
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import test_damage
from harness import TestCase, snapshot
from wire import Wire


def encoded(seeds, count):
    return json.dumps(snapshot(seeds, count, tiles=64)).encode()


def fetch(wire, table_hash):
    wire.send({"type": "get", "fingerprint": table_hash[16:]})
    reply = wire.receive()
    assert reply["type"] == "table", reply
    return wire.receive()


class Crashes(TestCase):
    def setUp(self):
        super().setUp()
        self.seeds = itertools.count()

    def load(self, daemon):
        """Submits new phases until the daemon dies. Returns the tables of the jobs that ended."""
        told = {}
        with contextlib.suppress(OSError, TypeError, ValueError), \
                contextlib.closing(Wire(daemon)) as wire:
            while True:
                seed = next(self.seeds)
                wire.submit(encoded([seed, -seed], 20 + seed % 7 * 150), wantTables=True)
                _, *parts, end = wire.reply()
                self.assertEqual(end["type"], "done")
                told |= {phase["tableHash"]: hash(table)
                         for phase, table in zip(parts[::2], parts[1::2])}
        return told

    def crash(self, daemon, rng):
        with ThreadPoolExecutor() as pool:
            loads = [pool.submit(self.load, daemon) for _ in range(3)]
            time.sleep(rng.uniform(0, 0.4))
            daemon.kill()
        daemon.start()
        return {name: table for load in loads for name, table in load.result().items()}

    def check(self, daemon, told):
        with contextlib.closing(Wire(daemon)) as wire:
            self.assertEqual({name: hash(fetch(wire, name)) for name in told}, told)

    def test_200_rounds_of_kill_9_lose_nothing(self):
        daemon, rng, everything = self.daemon(), random.Random(1), {}
        for _ in range(200):
            told = self.crash(daemon, rng)
            self.check(daemon, told)
            everything |= told
        self.check(daemon, everything)
        self.assertGreater(len(everything), 200)
        self.assertNotIn("damaged", daemon.log())
        print(f"{len(everything)} tables kept ...", end=" ", flush=True)

    def test_kill_9_while_evicting_damages_nothing(self):
        daemon, rng = self.daemon("--cache-size", "1M"), random.Random(2)
        for _ in range(100):
            self.crash(daemon, rng)
        self.assertNotRegex(daemon.log(), "damaged|cannot write")
        self.assertLessEqual((daemon.cache / "data.mdb").stat().st_size, 1 << 20)


class Flips(TestCase):
    def test_500_flipped_bits(self):
        damage = test_damage.Damage()
        self.addCleanup(damage.doCleanups)
        damage.setUp()
        damage.flip_bits(500)


class Crowds(TestCase):
    def test_200_clients_at_once_get_the_right_rows(self):
        daemon = self.daemon("--cache-size", "4M", "--memory-budget", "8M")
        files = [self.generate("mlp", "--tiles", "64", "--seed", seed, name=f"{seed}.json")
                 for seed in range(40)]
        for file in files:
            self.local(file, "-o", f"{file}.rows")
        gate, opener = os.pipe()
        clients = [self.spawn("sh", "-c", 'read -r _; exec "$@"', "sh", *daemon.ctl_command(),
                              "submit", files[n % 40], "-o", f"{n}.out", stdin=gate)
                   for n in range(200)]
        os.close(gate)
        os.close(opener)
        for n, client in enumerate(clients):
            self.finish(client)
            self.assertEqual((self.folder / f"{n}.out").read_text(),
                             Path(f"{files[n % 40]}.rows").read_text())


class Churn(TestCase):
    def one_job(self, daemon, number):
        data = encoded([number if number % 3 else number % 50, 1], 60)
        with contextlib.closing(Wire(daemon)) as wire:
            wire.send({"type": "submit", "labels": {f"key{number % 3}": str(number)},
                       "options": {"wantTables": True, "wantTrace": number % 5 == 0}})
            kind = number % 8
            wire.feed({0: data[:-9], 1: data.replace(b"Word32", b"Word33")}.get(kind, data))
            if kind == 2:
                return  # it vanishes
            wire.send({"type": "nonsense" if kind == 3 else "end"})
            self.assertEqual(wire.reply()[-1]["type"], "error" if kind < 4 else "done")

    def footprint(self, daemon):
        """Anonymous KiB and descriptors, once the daemon has tidied up."""
        time.sleep(2.5)
        process = Path(f"/proc/{daemon.process.pid}")
        return (int(re.search(r"RssAnon:\s*(\d+)", (process / "status").read_text())[1]),
                len(list((process / "fd").iterdir())))

    def test_memory_and_descriptors_are_flat_over_10000_jobs(self):
        daemon, marks = self.daemon("--cache-size", "4M"), []
        for start in range(0, 10000, 2000):
            with ThreadPoolExecutor(4) as pool:
                list(pool.map(lambda n: self.one_job(daemon, n), range(start, start + 2000)))
            marks.append(self.footprint(daemon))
        print(f"(KiB, descriptors) every 2000 jobs: {marks} ...", end=" ", flush=True)
        self.assertLess(marks[-1][0], marks[0][0] + 1024)
        self.assertEqual(marks[-1][1], marks[0][1])
        status = daemon.status()
        self.assertEqual([status[key] for key in ["jobsPassed", "memoryBytes", "notStored"]],
                         [5000, 0, 0])
