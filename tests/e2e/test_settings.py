"""Flags, the environment and the config file."""
import re
import signal

from harness import ROOT, XSCHEDD, TestCase, listens, snapshot, wait_until


class Settings(TestCase):
    def check(self, content, status):
        self.write("x.conf", content)
        return self.run_program(XSCHEDD, "--config", "x.conf", "--check-config", status=status)

    def test_the_sample_config_is_the_tables_and_is_valid_with_every_line_in_use(self):
        sample = (ROOT / "config/xschedd.conf").read_text()
        self.assertEqual(sample, self.run_program(XSCHEDD, "--print-config").stdout)
        self.check(re.sub(r"(?m)^#(?=\w)", "", sample), 0)
        help_text = self.run_program(XSCHEDD, "--help").stdout
        for key in re.findall(r"(?m)^#([\w-]+) =", sample):
            self.assertIn(f"  --{key}", help_text)

    def test_a_bad_config_names_the_line_and_the_cause(self):
        for line, cause in [
                ("cache_size = 1G", "unknown key 'cache_size'"),
                ("cache-size = 10 apples", "cache-size: expected a size"),
                ("cache-size = 1,5G", "cache-size: expected a size"),
                ("cache-size = 10", "cache-size: expected a size (K, M, G or T) from 1M"),
                ("max-phases = -1", "max-phases: expected a whole number"),
                ("max-phases = 1.000", "max-phases: expected a whole number"),
                ("max-phases = 0x10", "max-phases: expected a whole number"),
                ("idle-exit = soon", "idle-exit: expected a time"),
                ("remote-read-only = perhaps", "remote-read-only: expected yes or no"),
                ("remote = ftp://localhost", "remote: expected redis://"),
                ("socket-group = no-such-group", "socket-group: there is no group"),
                ("cache-dir = ~/cache", "cache-dir: expected a path that starts with '/'"),
                ('cache-dir = "/cache"', "cache-dir: write the value without quotes"),
                ("cache-dir = /" + "c" * 5000, "cache-dir: the value is longer than 4095 bytes"),
                ("# old Mac\rcache-size = 1G", "lines must end in LF or CRLF"),
                ("cache-size =\u00a01G", "a no-break space"),
                ("workers = 2", "workers is set twice"),
                ("cache-size 1G", "expected `key = value`")]:
            errors = self.check(f"# ok\nworkers = 1\n{line}\n", 1).stderr
            self.assertIn(f"x.conf:3: {cause}", errors)
        self.assertIn("UTF-16", self.check("workers = 1".encode("utf-16"), 1).stderr)
        self.assertIn("has no sections", self.check("[daemon]\nworkers = 1", 1).stderr)
        self.assertIn("No such file", self.run_program(XSCHEDD, "--config", "y", status=1).stderr)

    def test_a_config_as_people_save_it(self):
        config = self.write("x.conf", "\ufeff; mine\r\nworkers=3 # few\r\n\r\n"
                                      "\t cache-size \t=  1.5 GiB \r\n  memory-budget = 64m")
        status = self.daemon("--config", config).status()
        self.assertEqual((status["workers"], status["cacheSize"], status["memoryBudget"]),
                         (3, 3 << 29, 64 << 20))

    def test_a_long_line_is_read_whole(self):
        folder = self.folder.joinpath(*["c" * 200] * 3)
        self.write("config/xsched/xschedd.conf", f"# {'x' * 5000}\ncache-dir = {folder}")
        self.addCleanup(self.ctl, "stop")
        self.assertIn(f"on {folder}/socket", self.ctl("start").stdout)

    def test_a_bad_variable_is_named(self):
        self.env["XSCHED_REMOTE_TIMEOUT"] = "soon"
        self.assertIn("XSCHED_REMOTE_TIMEOUT: expected a time", self.check("", 1).stderr)

    def test_bad_usage(self):
        for arguments in [["--workers", "many"], ["--workers"], ["--wokrers=1"], ["now"]]:
            self.assertIn("--help", self.run_program(XSCHEDD, *arguments, status=2).stderr)

    def test_a_flag_beats_the_environment_which_beats_the_config(self):
        self.write("config/xsched/xschedd.conf", f"socket = {self.folder}/by-config")
        for name, variables, flags in [
                ("by-config", {}, []),
                ("by-variable", {"XSCHED_SOCKET": "by-variable"}, []),
                ("by-flag", {"XSCHED_SOCKET": "by-variable"}, ["--socket", "by-flag"])]:
            process = self.spawn(XSCHEDD, *flags, env={**self.env, **variables})
            wait_until(lambda: listens(self.folder / name))
            process.terminate()
            self.finish(process)

    def test_sighup_takes_a_good_config_and_keeps_the_old_over_a_bad_one(self):
        config, file = self.write("x.conf", ""), self.write("a.json", snapshot())
        daemon = self.daemon("--config", config, "--memory-budget", "1G")
        daemon.submit(file)
        config.write_text("max-phases = 1\nmemory-budget = 5G\nworkers = 77")
        daemon.process.send_signal(signal.SIGHUP)
        daemon.wait_for_log("reloaded")
        self.assertIn("workers changes only at a restart", daemon.log())
        self.assertEqual(daemon.status()["memoryBudget"], 1 << 30)
        config.write_text("max-phases = 5\nnonsense = 1")
        daemon.process.send_signal(signal.SIGHUP)
        daemon.wait_for_log("x.conf:2: unknown key 'nonsense'; keeping the old settings")
        self.assertIn("max-phases", daemon.ctl("submit", file, "--no-cache", status=1).stderr)
