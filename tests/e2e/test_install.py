"""make install and uninstall, the man pages, bash completion and the demo."""
import os
import re
import shutil
import unittest

import harness


@unittest.skipIf(os.environ.get("XSCHED_SANITIZE"), "only plain builds are installed")
class Installed(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.stage = self.folder / "staging area"
        self.prefix = self.stage / "opt/x"
        self.make("install")

    def make(self, target, prefix="/opt/x", *settings):
        # -o: other tests are using this build, so nothing in it may be made again.
        self.env.pop("MAKEFLAGS", None)
        self.run_program("make", "-C", harness.ROOT, "-o", "all", target, f"PREFIX={prefix}",
                         f"BUILD={harness.BUILD}", f"DESTDIR={self.stage}", *settings)

    def files(self):
        return [path for path in self.stage.rglob("*") if not path.is_dir()]

    def test_the_installed_client_starts_the_installed_daemon(self):
        xschedctl = self.prefix / "bin/xschedctl"
        path = self.write("snapshot.json", harness.snapshot())
        self.addCleanup(self.run_program, xschedctl, "stop")
        for reused in ["false", "true"]:
            report = self.run_program(xschedctl, "submit", path).stdout
            self.assertEqual(harness.column(report, "reused"), [reused] * 2)

    def test_everything_is_in_place_and_filled_in(self):
        for name in ["include/xsched.h", "lib/libxsched.so", "lib/libxsched.a",
                     "lib/pkgconfig/xsched.pc", "lib/systemd/user/xschedd.socket",
                     "share/bash-completion/completions/xschedd"]:
            self.assertTrue((self.prefix / name).is_file(), name)
        self.assertIn("ExecStart=/opt/x/bin/xschedd --config /opt/x/etc/xsched/xschedd.conf",
                      (self.prefix / "lib/systemd/system/xschedd.service").read_text())
        for path in [*self.prefix.glob("share/man/*/*"), *self.prefix.glob("lib/systemd/*/*")]:
            self.assertNotRegex(path.read_text(), "@[A-Z]+@")

    def test_the_manuals_links_lead_somewhere(self):
        links = [(page, target) for page in self.prefix.glob("share/doc/xsched/**/*.md")
                 for target in re.findall(r"\]\(([^):#]+)[)#]", page.read_text())]
        self.assertGreater(len(links), 20)
        self.assertEqual([(page.name, target) for page, target in links
                          if not (page.parent / target).exists()], [])

    def test_the_man_pages_have_every_command_and_flag(self):
        def help_of(*command):
            return self.run_program(*command, "--help").stdout

        commands = re.findall(r"^  ([a-z][a-z-]*)  ", help_of(harness.XSCHEDCTL), re.M)
        self.assertIn("submit", commands)
        client, daemon = ((self.prefix / "share/man" / page).read_text().replace("\\-", "-")
                          for page in ["man1/xschedctl.1", "man8/xschedd.8"])
        sections = dict(re.findall(r"^\.SS (\S+)\n(.*?)(?=^\.S[SH] )", client, re.M | re.S))
        self.assertEqual(list(sections), commands)
        for text, usage in [(daemon, help_of(harness.XSCHEDD)),
                            *((sections[name], help_of(harness.XSCHEDCTL, name))
                              for name in commands)]:
            flags = set(re.findall(r"--[a-z-]+", usage)) - {"--socket", "--help"}
            self.assertEqual([flag for flag in flags if flag not in text], [])

    @unittest.skipUnless(shutil.which("lintian"), "there is no lintian")
    def test_lintian_misses_only_the_licence(self):
        self.stage = self.folder / "deb/debian/xsched"
        triplet = self.run_program("dpkg-architecture", "--query", "DEB_HOST_MULTIARCH").stdout
        self.make("install", "/usr", f"LIBDIR=/usr/lib/{triplet.strip()}")
        version = self.run_program(harness.XSCHEDD, "--version").stdout.split()[1]
        self.run_program("scripts/deb", self.stage, version, self.folder, cwd=harness.ROOT)
        tags = self.run_program("lintian", *self.folder.glob("*.deb"), status=None).stdout
        self.assertEqual(re.findall(r"^E: xsched: (\S+)", tags, re.M), ["no-copyright-file"])

    def test_uninstall_leaves_nothing(self):
        self.make("uninstall")
        self.assertEqual(self.files(), [])

    def test_edited_settings_are_kept(self):
        config = self.prefix / "etc/xsched/xschedd.conf"
        config.write_text("workers = 3\n")
        self.make("install")
        self.make("uninstall")
        self.assertEqual(self.files(), [config])
        self.assertEqual(config.read_text(), "workers = 3\n")


class Libraries(harness.TestCase):
    def make(self, *arguments, **options):
        self.env.pop("MAKEFLAGS", None)
        return self.run_program("make", "-s", "-C", harness.ROOT, *arguments, **options)

    def variable(self, name):
        return self.make(f"--eval=show: ; @echo $({name})", "show").stdout.split()

    def test_each_has_a_least_version_which_the_manual_states(self):
        least = dict(pair.split(":") for pair in self.variable("LEAST_VERSIONS"))
        self.assertEqual(sorted(least), sorted(self.variable("PACKAGES")))
        manual = (harness.ROOT / "docs/install.md").read_text()
        self.assertEqual(dict(re.findall(r"^\| (\w+) \| ([\d.]+) \|", manual, re.M)), least)

    def test_nothing_calls_what_jansson_added_after_2_13(self):
        listing = self.run_program("nm", "-Du", harness.XSCHEDD, harness.XSCHEDCTL).stdout
        self.assertIn("json_object_set_new", listing)
        self.assertEqual(re.findall(r"json_object_(?:[gs]etn|deln|iter_key_len)\w*", listing), [])

    def test_an_older_one_is_named_before_anything_is_compiled(self):
        self.env["PKG_CONFIG_PATH"] = str(self.folder)
        self.write("jansson.pc", "Name: jansson\nDescription: JSON\nVersion: 2.13.1\n")
        self.make("have-packages")
        self.write("jansson.pc", "Name: jansson\nDescription: JSON\nVersion: 2.9\n")
        errors = self.make(f"BUILD={self.folder}/build", status=2).stderr
        self.assertIn("needs jansson 2.13 or later, and this system has 2.9.", errors)
        self.assertEqual(list(self.folder.rglob("*.o")), [])
        self.make("have-packages", "PACKAGES=libzstd")


class Completion(harness.TestCase):
    def complete(self, *words, program=harness.XSCHEDCTL):
        script = '''source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                    _xsched "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"'''
        return self.run_program("bash", "-c", script, harness.ROOT / "packaging/xsched.bash",
                                program, *words).stdout.split()

    def test_commands_flags_and_values(self):
        self.assertEqual(self.complete("su"), ["submit"])
        self.assertEqual(self.complete("--socket", "get", "submit", "--sel"), ["--select-widths"])
        self.assertEqual(self.complete("submit", "--effort", "=", "f"), ["fast"])
        self.assertEqual(self.complete("generate", "hot-"), ["hot-sender", "hot-receiver"])
        self.assertEqual(self.complete("generate", "all-"), ["all-gather", "all-to-all"])
        self.assertEqual(self.complete("--cache-s", program=harness.XSCHEDD), ["--cache-size"])

    def test_file_names_are_left_to_the_shell(self):
        self.assertEqual(self.complete("submit", ""), [])
        self.assertEqual(self.complete("generate", "-o", ""), [])
        self.assertEqual(self.complete("--config", "", program=harness.XSCHEDD), [])

    def test_every_offered_value_is_accepted(self):
        path = self.write("snapshot.json", harness.snapshot())
        report = self.write("report", self.local(path, "--iterations", "3"))
        flags = ["--effort", "--objective", "--pipeline", "--priority", "--format"]
        for command, flag in [*((["submit", "--local", path], flag) for flag in flags),
                              (["generate", "halo", "--tiles=64"], "--schema-version"),
                              (["compare", report, report], "--fail-on")]:
            values = self.complete(command[0], flag, "")
            self.assertGreater(len(values), 1)
            for value in values:
                self.ctl(*command, flag, value)


class Demo(harness.TestCase):
    def test_a_miss_and_then_a_hit(self):
        output = self.run_program(harness.ROOT / "scripts/demo", harness.BUILD).stdout
        self.assertIn("tiles=1472", output)
        self.assertEqual(harness.column(output, "reused"), ["false"] * 4 + ["true"] * 4)
        fingerprints = harness.column(output, "rowFingerprint")
        self.assertEqual(fingerprints[:4], fingerprints[4:])
