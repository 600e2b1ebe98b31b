"""This build against what each release stored, said and exported (tests/fixtures)."""
import base64
import gzip
import json
import os
import re
import shlex
import socket
from collections import defaultdict

from harness import BUILD, DEADLINE, ROOT, XSCHEDCTL, TestCase, column, fingerprints
from wire import HEADER, frame

RELEASES = sorted((ROOT / "tests/fixtures").glob("[0-9]*"))


def load(path):
    return json.loads(path.read_text())


def scheduler_version(release):
    return exchanges(release)["stop"][1][1]["schedulerVersion"]


def exchanges(release):
    """By name, each a list of (sender, a message or bytes)."""
    found = defaultdict(list)
    for line in map(json.loads, (release / "protocol.jsonl").read_text().splitlines()):
        payload = line["message"] if "message" in line else base64.b64decode(line["data"])
        found[line["exchange"]].append((line["from"], payload))
    return found


def receive(reader):
    """The next message but progress, or the next data."""
    _, _, kind, size = HEADER.unpack(reader.read(HEADER.size))
    payload = reader.read(size) if kind == b"D" else json.loads(reader.read(size))
    return receive(reader) if kind == b"J" and payload["type"] == "progress" else payload


class Stored:
    """A release's files. Their rows stay within reach, whatever scheduler this build has."""

    def upgraded(self):
        daemon = self.daemon(start=False)
        daemon.cache.mkdir()
        (daemon.cache / "data.mdb").write_bytes(
            gzip.decompress((self.release / "data.mdb.gz").read_bytes()))
        (daemon.cache / "statistics.json").write_text(
            (self.release / "statistics.json").read_text())
        return daemon.start()

    def tables(self):
        return {phase["row_fingerprint"]: {**phase, "phase": 0}
                for path in self.release.glob("*rows.json") for phase in load(path)["phases"]}

    def check_tables(self, daemon):
        for fingerprint, rows in self.tables().items():
            self.assertEqual(json.loads(daemon.ctl("get", fingerprint).stdout)["phases"], [rows])

    def check_job(self, daemon, reuse):
        """Old entries serve the scheduler that made them, and no other."""
        file = self.release / "snapshot.json"
        report = daemon.submit(file)
        same = daemon.status()["schedulerVersion"] == scheduler_version(self.release)
        self.assertEqual(column(report, "reuse"), [reuse if same else "none"] * 4)
        self.assertEqual(fingerprints(report), fingerprints(self.local(file)))
        self.assertEqual(daemon.status()["damaged"], 0)

    def test_the_cache_keeps_its_tables_plans_and_counters(self):
        daemon, saved = self.upgraded(), load(self.release / "statistics.json")
        status = daemon.status()
        self.assertEqual(status["entries"], len(self.tables()))
        self.assertEqual({key: status[key] for key in saved["counters"]}, saved["counters"])
        line, tally = daemon.status("--by", "os")["values"]["linux"], saved["labels"]["os"]["linux"]
        self.assertEqual((line["jobs"], line["lookUps"], round(1000 * line["totalMs"])),
                         (tally["jobs"], tally["lookUps"], tally["totalMicroseconds"]))
        self.check_tables(daemon)
        self.check_export(daemon)

    def test_new_results_join_the_old(self):
        daemon = self.upgraded()
        self.check_job(daemon, "table")
        report = daemon.restart().submit(self.release / "snapshot.json")
        self.assertEqual(column(report, "reuse"), ["table"] * 4)
        self.check_tables(daemon)

    def check_export(self, daemon):
        """Parcels are compared by key and checksum, since another zstd may pack them otherwise."""
        daemon.ctl("export", "plans")
        old, new = (re.findall(b"XSP1(.{48})", path.read_bytes(), re.S)
                    for path in [self.release / "plans.export", self.folder / "plans"])
        self.assertEqual((new, len(old)), (old, 9))

    def test_an_exported_file_is_imported_whole(self):
        daemon = self.daemon()
        self.assertEqual(daemon.ctl("import", self.release / "plans.export").stdout,
                         "imported=9 present=0 refused=0\n")
        self.check_export(daemon)
        self.check_job(daemon, "plan")

    def test_rows_files_verify(self):
        for snapshot, rows in [("snapshot", "rows"), ("snapshot", "activities"),
                               ("snapshot", "widths-rows"), ("wide", "wide-rows")]:
            self.ctl("verify", self.release / f"{snapshot}.json", self.release / f"{rows}.json")


class Spoken:
    """A release's client with this daemon, and its daemon with this client."""

    def check_message(self, message, recorded):
        """Values may differ, and keys may be added."""
        self.assertEqual(message["type"], recorded["type"], message)
        for key, value in recorded.items():
            self.assertIn(key, message)
            self.assertIs(type(message[key]), type(value), key)

    def play_client(self, daemon, frames):
        with socket.socket(socket.AF_UNIX) as link, link.makefile("rb") as reader:
            link.settimeout(DEADLINE)
            link.connect(str(daemon.socket))
            for sender, payload in frames:
                if sender == "client":
                    link.sendall(frame(payload))
                elif isinstance(payload, bytes):
                    data = receive(reader)
                    self.assertEqual(data[:4], payload[:4])
                    if payload.startswith(b"XSPH"):
                        self.assertEqual(data, payload)
                    elif payload.startswith(b"XSRT"):
                        self.assertEqual(data[:12], payload[:12])  # the format and the tiles
                else:
                    self.check_message(receive(reader), payload)

    def test_its_jobs_get_every_key(self):
        daemon, recorded = self.daemon(), exchanges(self.release)
        for name in ["miss", "hit", "options", "file", "status", "labels", "error", "stop"]:
            with self.subTest(name):
                self.play_client(daemon, recorded[name])
        daemon.wait()

    def test_its_requests_to_the_cache_get_every_key(self):
        daemon, recorded = self.upgraded(), exchanges(self.release)
        for name in ["get", "export", "import"]:
            with self.subTest(name):
                self.play_client(daemon, recorded[name])

    def play_daemon(self, name, *command):
        """Gives each recorded answer once the client has sent the message that it answered."""
        with socket.socket(socket.AF_UNIX) as listener:
            listener.settimeout(DEADLINE)
            listener.bind(str(self.folder / name))
            listener.listen()
            client = self.spawn(XSCHEDCTL, "--socket", self.folder / name, *command)
            with listener.accept()[0] as link, link.makefile("rb") as reader:
                link.settimeout(DEADLINE)
                for sender, payload in exchanges(self.release)[name]:
                    if sender == "daemon":
                        link.sendall(frame(payload))
                    elif isinstance(payload, dict):
                        while isinstance(message := receive(reader), bytes):
                            continue
                        self.assertEqual(message["type"], payload["type"])
                        self.assertEqual(message.get("options"), payload.get("options"))
                return self.finish(client)[0]

    def test_its_daemon_is_understood(self):
        self.play_daemon("miss", "submit", self.release / "snapshot.json", "-o", "rows.json")
        self.assertEqual(load(self.folder / "rows.json"), load(self.release / "rows.json"))
        self.assertEqual(json.loads(self.play_daemon("status", "status", "--json"))["hits"], 8)
        self.assertIn("linux", self.play_daemon("labels", "status", "--by", "os"))
        self.assertEqual(self.play_daemon("export", "export", "plans"), "exported=9\n")
        self.assertEqual((self.folder / "plans").read_bytes(),
                         (self.release / "plans.export").read_bytes())
        self.assertIn("present=9", self.play_daemon("import", "import", "plans"))


class Linked:
    """A release's xsched.h with this library."""

    def compile(self, name, source, include):
        sanitize = os.environ.get("XSCHED_SANITIZE")
        self.run_program(*shlex.split(os.environ.get("CC", "cc")), "-Werror", f"-I{include}",
                         *([f"-fsanitize={sanitize}"] if sanitize else []), "-o", name, source,
                         f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-l:libxsched.so.0")
        return self.folder / name

    def test_every_symbol_is_still_exported(self):
        listing = self.run_program("nm", "-D", "--defined-only", BUILD / "libxsched.so.0").stdout
        pinned = set((self.release / "symbols.txt").read_text().split())
        self.assertIn("xsched_job_run", pinned)
        self.assertEqual(pinned - set(re.findall(r"^\w+ T (\w+)", listing, re.M)), set())

    def test_prototypes_constants_and_layouts_are_the_same(self):
        code = re.sub(r"/\*.*?\*/", "", (self.release / "xsched.h").read_text(), flags=re.S)
        prototypes = re.findall(r"^\w[^;{}]*\([^;]*\);", code, re.M)
        self.assertEqual(len(prototypes), len((self.release / "symbols.txt").read_text().split()))
        facts = re.findall(r"\b(XSCHED_\w+) =", code)
        for name, body in re.findall(r"typedef struct (\w+) \{(.*?)\}", code, re.S):
            facts += [] if name == "xsched_rows" else [f"sizeof({name})"]  # that one may grow
            for member in re.findall(r"(\w+)[,;]", body):
                facts += [f"offsetof({name}, {member})", f"sizeof((({name} *)0)->{member})"]
        self.assertIn("offsetof(xsched_rows, activities)", facts)
        source = self.write("facts.c", "\n".join([
            "#include <stdio.h>", "#include <xsched.h>", *prototypes, "int main(void) {",
            *(f'printf("{fact} %zu\\n", (size_t){fact});' for fact in facts), "}"]))
        old, new = (self.run_program(self.compile("facts", source, include)).stdout
                    for include in [self.release, ROOT / "client"])
        self.assertEqual(new, old)

    def test_its_frontend_runs_with_and_without_a_daemon(self):
        source = self.release / "frontend.c"
        old = self.compile("old", source, self.release)
        expected = self.run_program(self.compile("new", source, ROOT / "client")).stdout
        self.assertEqual(column(expected, "phase"), ["0", "1"])
        self.assertIn("receives transfer 7", expected)
        self.assertEqual(self.run_program(old).stdout, expected)
        daemon = self.daemon()
        self.assertEqual(self.run_program(old, daemon.socket).stdout, expected)
        self.assertEqual(daemon.status()["jobsPassed"], 1)


def load_tests(loader, suite, _):
    for release in RELEASES:
        case = type(f"Release {release.name}", (Stored, Spoken, Linked, TestCase),
                    {"release": release, "__module__": __name__})
        suite.addTests(loader.loadTestsFromTestCase(case))
    return suite
