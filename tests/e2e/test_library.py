"""libxsched as it is built, installed and linked, and the examples of the manual."""
import os
import re
import shlex
import shutil
import unittest

import harness
from harness import BUILD, ROOT, column

HEADER = ROOT / "client/xsched.h"
FRONTEND = ROOT / "docs/examples/frontend.c"

# What the frontend describes.
SNAPSHOT = {"schema_version": 4, "tile_count": 8, "phases": [
    {"phase": 0, "transfers": [
        {"source": tile, "source_addresses": [0x50000, 0x50400], "words": 256,
         "destinations": [[(tile + 1) % 8, 0x80000]]} for tile in range(8)]},
    {"phase": 1, "transfers": [
        {"source": 0, "source_addresses": [0x80000], "words": 64,
         "destinations": [[tile, 0x90000] for tile in range(1, 8)]}]}]}


def code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", (ROOT / page).read_text(), re.M | re.S)


class Library(harness.TestCase):
    def compile(self, *arguments):
        sanitize = os.environ.get("XSCHED_SANITIZE")
        self.run_program(*shlex.split(os.environ.get("CC", "cc")), "-Wall", "-Wextra", "-Werror",
                         "-pedantic", *([f"-fsanitize={sanitize}"] if sanitize else []), *arguments)

    def pkg_config(self, *options):
        return shlex.split(self.run_program(
            "pkg-config", f"--define-variable=libdir={BUILD}",
            f"--define-variable=includedir={HEADER.parent}", *options, BUILD / "xsched.pc").stdout)

    def test_both_libraries_define_what_the_header_declares_and_nothing_else(self):
        code = re.sub(r"/\*.*?\*/", "", HEADER.read_text(), flags=re.S)
        declared = set(re.findall(r"\b(xsched_\w+)\(", code))
        self.assertIn("xsched_job_run", declared)
        for options in [["-D", BUILD / "libxsched.so"], ["-g", BUILD / "libxsched.a"]]:
            listing = self.run_program("nm", "--defined-only", *options).stdout
            self.assertEqual(set(re.findall(r"^\w+ \w (\S+)$", listing, re.M)), declared)

    def test_the_library_has_no_way_to_exit_print_or_take_a_signal(self):
        listing = self.run_program("nm", "-u", BUILD / "libxsched.a").stdout
        self.assertIn("malloc", listing.split())
        self.assertEqual(set(listing.split()) & {"exit", "stdout", "printf", "puts", "perror",
                                                 "signal", "sigaction", "raise"}, set())

    def test_only_the_debug_log_writes_to_stderr(self):
        def writers(path):
            listing = self.run_program("objdump", "-dr", "--no-show-raw-insn", path).stdout
            functions = re.split(r"^\w+ <", listing, flags=re.M)
            return {text.split(">")[0] for text in functions if "\tstderr" in text}
        self.assertNotEqual(writers(BUILD / "common/base/debug.o"), set())
        self.assertEqual(writers(BUILD / "libxsched.a"), writers(BUILD / "common/base/debug.o"))

    def test_the_frontend_gets_the_rows_of_submit_with_or_without_a_daemon(self):
        self.compile("-std=c99", "-o", "frontend", FRONTEND, f"-Wl,-rpath,{BUILD}",
                     *self.pkg_config("--cflags", "--libs"))
        path = self.write("snapshot.json", SNAPSHOT)
        expected = column(self.local(path), "rowFingerprint")
        daemon = self.daemon()
        named = [daemon.socket]
        for socket, reused in [([], "false"), (named, "false"), (named, "true")]:
            result = self.run_program(self.folder / "frontend", *socket)
            self.assertEqual(result.stderr, "")
            self.assertEqual(column(result.stdout, "rowFingerprint"), expected)
            self.assertEqual(column(result.stdout, "reused"), [reused] * 2)
            self.assertIn("patch word", result.stdout)
            self.assertIn("receives transfer 7", result.stdout)
        self.assertEqual(column(daemon.submit(path), "reuse"), ["table"] * 2)

    def test_the_static_library_links_with_what_pkg_config_lists(self):
        flags = self.pkg_config("--cflags", "--libs", "--static")
        self.compile("-o", "frontend", FRONTEND,
                     *["-l:libxsched.a" if flag == "-lxsched" else flag for flag in flags])
        output = self.run_program(self.folder / "frontend").stdout
        self.assertEqual(column(output, "phase"), ["0", "1"])

    @unittest.skipIf(os.environ.get("XSCHED_SANITIZE"), "the commands add no sanitizer's runtime")
    def test_the_commands_of_the_manual_work_under_a_private_prefix(self):
        # Its own build folder, since installing rewrites xsched.pc, which other tests read.
        build = self.folder / "build"
        build.mkdir()
        for path in [*BUILD.glob("libxsched.*"), harness.XSCHEDD, harness.XSCHEDCTL]:
            (build / path.name).symlink_to(path)
        (self.folder / "docs").symlink_to(ROOT / "docs")
        make = f'make() {{ command make -C "{ROOT}" BUILD={build} -o all {build}/xsched.pc "$@"; }}'
        commands = code_blocks("docs/library.md", "sh")[0]
        self.env.pop("MAKEFLAGS", None)
        output = self.run_program("sh", "-ec", f"{make}\n{commands}").stdout
        self.assertEqual(column(output, "phase"), ["0", "1"])


class Crate(harness.TestCase):
    def test_the_glue_in_the_manual_is_the_example_that_cargo_builds(self):
        glue, = code_blocks("docs/ipu-stack.md", "rust")
        self.assertIn(glue, (ROOT / "client/rust/examples/glue.rs").read_text())

    @unittest.skipIf(os.environ.get("XSCHED_SANITIZE"), "it builds a library of its own")
    def test_a_git_dependency_builds_its_own_library_and_gets_the_rows_of_submit(self):
        repository = self.folder / "xsched"
        for name in ["mk", "scripts", "common", "proto", "client"]:
            shutil.copytree(ROOT / name, repository / name, ignore=shutil.ignore_patterns("target"))
        shutil.copy(ROOT / "Makefile", repository)
        for arguments in [["init"], ["add", "."], ["commit", "-m", "all"]]:
            self.run_program("git", "-c", "user.name=test", "-c", "user.email=test@localhost",
                             *arguments, cwd=repository)
        self.write("a user/Cargo.toml", f"""
            package = {{ name = "user", version = "0.0.0", edition = "2021" }}
            dependencies.xsched.git = "{repository.as_uri()}"
        """)
        self.write("a user/src/main.rs", (ROOT / "client/rust/examples/submit.rs").read_text())
        path = self.write("snapshot.json", SNAPSHOT)
        self.env.pop("MAKEFLAGS", None)
        self.env.setdefault("RUSTUP_HOME", os.path.expanduser("~/.rustup"))
        self.env.update(CFLAGS="-O0", CARGO_HOME=str(self.folder / "cargo"))
        output = self.run_program("cargo", "run", path, cwd=self.folder / "a user").stdout
        self.assertEqual(harness.fingerprints(output), harness.fingerprints(self.local(path)))
