"""submit --label, and status --by for one daemon and for a farm."""
from farm_support import Redis
from harness import TestCase, snapshot, wait_until


def counts(daemon, key, *options):
    values = daemon.status("--by", key, *options)["values"]
    return {value: (line["jobs"], line["passed"], line["hits"], line["lookUps"])
            for value, line in values.items()}


class Labels(TestCase):
    def setUp(self):
        super().setUp()
        self.file = self.write("a.json", snapshot([1, 2]))

    def test_a_line_for_each_value_also_after_a_restart(self):
        daemon = self.daemon()
        for _ in range(3):
            daemon.submit(self.file, "--label", "os=linux", "--label", "gpu=a=b \x1b[2J")
        daemon.ctl("submit", self.write("bad.json", "["), "--label", "os=linux", status=1)
        daemon.submit(self.file, "--label", "os=mac", "--no-cache")
        self.assertEqual(counts(daemon.restart(), "os"),
                         {"linux": (4, 3, 4, 6), "mac": (1, 1, 0, 0)})
        line = daemon.status("--by", "os")["values"]["linux"]
        self.assertAlmostEqual(4 * line["meanMs"], line["totalMs"], places=3)
        self.assertTrue(line["meanMs"] <= line["longestMs"] < line["totalMs"])
        self.assertRegex(daemon.ctl("status", "--by", "os").stdout,
                         r"\nlinux +4 +75.0% .* 66.7% \(4/6\)\nmac +1 +100.0% .* - \(0/0\)\n")
        self.assertIn("a=b ?[2J", daemon.ctl("status", "--by", "gpu").stdout)
        daemon.ctl("status", "--zero")
        self.assertEqual(counts(daemon, "os"), {})

    def test_bad_labels_are_refused(self):
        daemon = self.daemon()
        for labels, cause in [(["a b=c"], "label's key"), (["a=" + "x" * 129], "128 bytes"),
                              ([f"k{n}=v" for n in range(17)], "16 labels")]:
            flags = [f"--label={label}" for label in labels]
            self.assertIn(cause, daemon.ctl("submit", self.file, *flags, status=1).stderr)

    def test_the_least_recently_used_make_way_here_and_on_the_farm(self):
        daemon = self.daemon("--max-label-keys=2", "--max-label-values=2", "--remote-timeout=1m",
                             "--remote", Redis(self).start().url)
        for label in ["old=1", "n=1", "n=2", "n=1", "n=3", "n=4", "new=1"]:
            daemon.submit(self.file, "--label", label)
        daemon.restart()
        for scope in [[], ["--farm"]]:
            self.assertEqual(counts(daemon, "n", *scope),
                             {"3": (1, 1, 2, 2), "4": (1, 1, 2, 2), "(other)": (3, 3, 6, 6)})
            self.assertEqual(counts(daemon, "old", *scope), {})

    def test_the_farms_rate_is_its_hits_over_its_look_ups(self):
        redis = Redis(self).start()
        daemons = [self.daemon("--remote", redis.url, "--remote-timeout=1m", name=name)
                   for name in "abc"]
        for daemon in daemons:
            daemon.submit(self.file, "--label", "os=linux")
            redis.await_plans(2)
        wait_until(lambda: counts(daemons[0], "os", "--farm") == {"linux": (3, 3, 4, 6)})
        redis("HSET", "xsched:labels:os", "bsd", '{"jobs":1,"hits":9,"lookUps":1}', "dos", "junk")
        table = daemons[1].ctl("status", "--by", "os", "--farm").stdout
        self.assertRegex(table, r"hit rate\nlinux .* 66.7% \(4/6\)\n$")
