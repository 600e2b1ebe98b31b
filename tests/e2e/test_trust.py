"""Two users of one daemon, in a build where the hash of every key collides (mk/job.mk)."""
import grp

from harness import BUILD, NOBODY, XSCHEDCTL, TestCase, column, fingerprints, snapshot


class Forgery(TestCase):
    def setUp(self):
        super().setUp()
        self.program, self.other = self.as_nobody(XSCHEDCTL)
        self.shared = self.daemon("--socket-group", grp.getgrgid(NOBODY).gr_name, start=False)
        self.shared.program = BUILD / "tests/xschedd-colliding"
        self.shared.start()
        self.files = [self.write(f"{seed}.json", snapshot([seed])) for seed in (1, 2)]
        for file in self.files:
            file.chmod(0o644)
        self.expected = [fingerprints(self.local(file)) for file in self.files]

    def run_as(self, user, *arguments, **options):
        return self.run_program(self.program, "--socket", self.shared.socket, *arguments,
                                **user, **options).stdout

    def test_the_keys_do_collide(self):
        self.shared.submit(self.files[0])
        self.assertEqual(fingerprints(self.shared.submit(self.files[1])), self.expected[0])

    def test_each_user_gets_their_own_rows_and_then_their_own_hit(self):
        for reuse in ["none", "table"]:
            for user, file, expected in zip([self.other, {}], self.files, self.expected):
                report = self.run_as(user, "submit", file)
                self.assertEqual((fingerprints(report), column(report, "reuse")),
                                 (expected, [reuse]))

    def test_users_share_a_plan_but_not_a_table(self):
        fingerprint, = fingerprints(self.run_as(self.other, "submit", self.files[0]))
        self.run_as(self.other, "get", fingerprint, "-o", "-")
        self.run_as({}, "get", fingerprint, "-o", "-", status=1)
        report = self.shared.submit(self.files[0])
        self.assertEqual((fingerprints(report), column(report, "reuse")), ([fingerprint], ["plan"]))
