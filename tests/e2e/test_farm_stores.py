"""What is particular to each kind of store: signing in, its odd replies, and its round trips."""
import base64
import concurrent.futures
import os
import re
import shlex
import socket
import struct
from pathlib import Path

from farm_servers import (ESCAPED, PASSWORD, S3, Folder, Nginx, PlainCache, Redis, TlsRedis,
                          certificate, free_port)
from farm_support import TIME, FarmCase, Relay
from harness import BUILD, ROOT, XSCHEDD, column, snapshot, wait_until


class RoundTrips:
    def relay(self):
        relay = Relay(self.store.port)
        self.addCleanup(relay.close)
        return relay, self.store.url.replace(str(self.store.port), str(relay.port))

    def test_a_jobs_look_ups_overlap_and_hold_no_worker(self):
        self.use(snapshot(range(30)))
        self.origins(self.builder())
        self.store.await_plans(30)
        relay, url = self.relay()
        daemon = self.builder("--workers", "1", url=url)
        self.await_state(daemon, "up")
        relay.open.clear()
        client = daemon.spawn("submit", self.file)

        def all_wait():
            status = daemon.status()
            return (not status["busyWorkers"] and not status["queue"]
                    and [job["allRead"] for job in status["running"]] == [True])
        wait_until(all_wait)
        if self.kind is Nginx:
            wait_until(lambda: b"".join(relay.sent).count(b"plan") == 30, "all to be on their way")
        relay.open.set()
        self.assertEqual(column(self.finish(client)[0], "cache"), ["remote"] * 30)
        self.assertEqual(b"".join(relay.sent).count(b"plan"), 30)

    def test_a_name_whose_look_up_never_ends_holds_up_neither_a_job_nor_stop(self):
        shim = self.folder / "resolver.so"
        self.run_program(*shlex.split(os.environ.get("CC", "cc")), "-shared", "-fPIC", "-x", "c",
                         "-o", shim, "-",
                         input="int pause(void); int getaddrinfo(void) { for (;;) pause(); }")
        self.env.update(LD_PRELOAD=str(shim), ASAN_OPTIONS="verify_asan_link_order=0")
        daemon = self.builder("--remote-timeout=100ms", "--remote-connect-timeout=100ms",
                              url=self.store.url.replace("127.0.0.1", "store.invalid"))
        self.origins(daemon)
        wait_until(lambda: "check DNS" in daemon.status()["remote"]["cure"])
        daemon.ctl("stop")
        daemon.wait()

    def test_a_store_that_is_down_is_asked_for_no_plan(self):
        relay, url = self.relay()
        relay.open.clear()
        daemon = self.builder("--remote-timeout=100ms", "--remote-connect-timeout=100ms", url=url)
        self.await_state(daemon, "down")
        self.assertEqual(self.origins(daemon), {"none"})
        self.assertNotIn(b"plan", b"".join(relay.sent))


class RedisItself(RoundTrips, FarmCase):
    def test_a_unix_socket_a_database_a_prefix_and_an_expiry(self):
        daemon = self.builder("--remote-prefix", "team-a", "--remote-expiry", "1h",
                              url=f"unix://{self.store.socket}?db=2")
        self.origins(daemon)
        daemon.stop()
        self.assertEqual(self.store.keys(), [])
        self.store("SELECT", 2)
        self.assertEqual([3000 < self.store("TTL", key) <= 3600
                          for key in self.store.keys("team-a:plan:1:*")], [True] * 3)
        url = f"{self.store.url}/2"
        self.assertEqual(self.origins(self.builder(url=url)), {"none"})
        self.assertEqual(self.origins(self.builder("--remote-prefix=team-a", url=url)), {"remote"})

    def test_plans_and_tallies_in_the_first_releases_form_are_read(self):
        writer = self.builder()
        writer.submit(self.file, "--label", "os=linux")
        writer.stop()
        for name in self.store.plans():
            self.store.put(name, self.store.get(name)[:TIME.start])
        self.store("HSET", "xsched:labels:os", "linux", '{"jobs":4,"passed":3}', "bsd",
                   '{"jobs":2,"passed":2,"totalMicroseconds":9,"longestMicroseconds":5,"hits":1,'
                   '"lookUps":2}')
        daemon = self.builder()
        self.assertEqual(self.origins(daemon), {"remote"})
        values = daemon.status("--by", "os", "--farm")["values"]
        self.assertEqual({name: value["jobs"] for name, value in values.items()},
                         {"linux": 5, "bsd": 2})

    def test_an_entry_of_another_type_is_replaced(self):
        self.origins(self.builder())
        name = self.store.await_plans(3)[0]
        self.store.delete(name)
        self.store("LPUSH", self.store.key(name), "a list")
        daemon = self.builder()
        self.assertEqual(self.origins(daemon), {"none", "remote"})
        daemon.stop()
        self.assertEqual(self.store.get(name)[:4], b"XSP1")

    def test_the_manuals_acl_is_enough_and_its_password_is_never_shown(self):
        manual = (ROOT / "docs/farm.md").read_text()
        for rule in re.findall(r"^    user (\w+ on .*)", manual, re.MULTILINE):
            self.store("ACL", "SETUSER", *rule.replace("PASSWORD", PASSWORD).split())
        self.store("CONFIG", "SET", "requirepass", "other")
        self.store("SELECT", 1)
        place = f"{ESCAPED}@127.0.0.1:{self.store.port}/1"
        daemon = self.builder(url=f"redis://builder:{place}")
        daemon.submit(self.file, "--label", "os=linux", "--effort", "max")
        self.origins(daemon)
        wait_until(lambda: daemon.status("--by", "os", "--farm")["values"])
        self.store.await_plans(6)
        visitor = self.builder("--remote-read-only", url=f"redis://visitor:{place}")
        self.assertEqual(self.origins(visitor), {"remote"})
        self.assertTrue(visitor.status("--by", "os", "--farm")["values"])
        daemon.ctl("flush", "--remote")
        self.assertEqual((self.store.keys(), self.store("ACL", "LOG")), ([], []))
        self.check_named(self.builder(url=f"redis://visitor:{place}"), "NOPERM", "+set", "full")

        shown = [daemon.log(), daemon.ctl("status").stdout, str(daemon.status()),
                 Path(f"/proc/{daemon.process.pid}/cmdline").read_text()]
        for flag in ["--remote=redis://:s3cr@:x", "--remoat=redis://:s3cr@h", "redis://:s3cr@h",
                     "--remote=https://u:s3cr/t@h", "--remote=s3://u:s3cr/t@b"]:
            shown.append(self.run_program(XSCHEDD, flag, status=2).stderr)
        for words in [["--remote=redis://:s3cr@h", "start"], ["start", "--remote=redis://:s3cr@h"]]:
            shown.append(self.ctl(*words, status=2).stderr)
        self.assertNotIn("s3cr", "".join(shown))

    def test_a_long_password_works_and_its_file_is_read_again(self):
        long = PASSWORD * 200
        self.store("CONFIG", "SET", "requirepass", long)
        self.check_named(self.builder(), "wants a password")
        self.check_named(self.builder("--remote-password-file", self.write("p", "x" * 16385)),
                         "too long", "16 KiB")
        password = self.write("password", long[:511])
        daemon = self.builder("--remote-password-file", password)
        self.store.url = self.store.url.replace("//", f"//:{ESCAPED * 200}@")
        self.check_alone_then_back(daemon, "down", "refuses the password",
                                   lambda: password.write_text(f"\ufeff{long}\r\n"))

    def test_each_kind_of_error_reply_is_named(self):
        signed_in = self.store.url.replace("//", f"//:{ESCAPED}@")
        self.check_named(self.builder(url=signed_in), "has no password")
        self.check_named(self.builder(url=f"{self.store.url}/99"), "no such database")
        for options, cause in [(["--sentinel"], "Sentinel"),
                               (["--cluster-enabled", "yes", "--cluster-port", free_port()],
                                "Cluster"),
                               (["--maxclients", 1], "too many clients")]:
            self.check_named(self.builder(url=Redis(self).start(*options).url), cause)
        mute = Redis(self).start("--rename-command", "AUTH", "")  # which repeats the password
        self.check_named(self.builder(url=mute.url.replace("//", f"//:{ESCAPED}@")), "AUTH")
        self.store("CONFIG", "SET", "maxmemory", 1)
        self.check_named(self.builder(), "OOM", "allkeys-lru", "full")

    def test_a_server_without_scripts_serves_everything(self):
        self.store = Redis(self).start("--rename-command", "EVAL", "")
        daemon = self.builder()
        daemon.submit(self.file, "--effort", "max", "--label", "a=b")
        daemon.stop()
        self.assertEqual([name[:4] for name in self.store.names()], ["plan"] * 3 + ["tall"])

    def test_after_a_failover_uploads_go_to_the_new_primary(self):
        (relay, url), primary = self.relay(), Redis(self).start()
        daemon = self.builder(url=url)
        self.origins(daemon)
        self.store.await_plans(3)
        self.store("REPLICAOF", "127.0.0.1", free_port())
        relay.target = primary.port
        self.use(snapshot([4, 5]))
        self.origins(daemon)
        primary.await_plans(2)
        self.use(snapshot([6]))
        self.check_named(self.builder(), "replica", "primary", "full")

    def test_connections_that_the_server_closed_are_no_failure(self):
        daemon = self.builder()
        self.origins(daemon)
        self.store.await_plans(3)
        self.assertEqual(self.store("CLIENT", "KILL", "TYPE", "normal"), 2)
        daemon.ctl("flush")
        self.assertEqual(self.origins(daemon), {"remote"})
        daemon.ctl("flush", "--remote")
        self.assertEqual(daemon.status()["remoteFailures"], 0)

    def test_every_address_of_a_name_is_tried(self):
        """libcurl gives `localhost` both of loopback's addresses, and the server has only one."""
        self.await_state(self.builder(url=f"redis://localhost:{self.store.port}"), "up")
        if socket.has_ipv6 and Path("/proc/net/if_inet6").read_text():
            six = Redis(self).start("--bind", "::1")
            for host in ["localhost", "[::1]"]:
                self.await_state(self.builder(url=f"redis://{host}:{six.port}"), "up")

    def test_a_thread_stuck_in_a_system_call_holds_up_neither_a_job_nor_stop(self):
        os.mkfifo(self.folder / "pipe")
        daemon = self.builder("--remote-password-file", self.folder / "pipe",
                              "--remote-timeout=100ms")
        self.check_named(daemon, "does not answer")
        daemon.ctl("stop")
        daemon.wait()

    def test_tls_on_one_side_only_and_a_clients_certificate(self):
        secure = TlsRedis(self).start("--tls-auth-clients", "yes", "--tls-ca-cert-file",
                                      certificate("client"))
        self.check_named(self.builder(url=secure.url.replace("rediss", "redis")), "lost", "TLS")
        self.store = secure
        self.check_named(self.builder(), "lost|TLS", "remote-cert-file")
        self.origins(self.builder("--remote-cert-file", certificate("client")))
        secure.await_plans(3)

    def test_a_lease_is_renewed_passes_on_after_kill_9_and_ends_with_its_job(self):
        job = [self.generate("vit", "--transfers", "300000"), "--effort", "max", "--phase", "3"]
        holder = self.builder("--workers", "1", "--remote-lease", "100ms")
        client = holder.spawn("submit", *job)
        wait_until(lambda: [name for name in self.store.leases()
                            if re.search(rb" [1-9]\d*\n", self.store.get(name) or b"")], "renewal")
        holder.kill()
        self.finish(client, 3)
        client = self.builder("--workers", "1", "--remote-lease", "1h").spawn("submit", *job)
        wait_until(lambda: [key for key in self.store.keys("*:lease:*")
                            if self.store("TTL", key) > 60], "the second daemon's lease")
        client.kill()
        wait_until(lambda: not self.store.leases())

    def test_nobody_waits_for_ever_on_a_lease_or_ends_anothers(self):
        job = [self.write("b.json", snapshot([1], count=600, tiles=600)), "--effort", "max"]
        self.builder().submit(*job)
        name, = self.store.await_plans(1)
        wait_until(lambda: not self.store.leases())
        self.store.delete(name)
        lease = name.replace("plan", "lease")
        self.store.put(lease, "another's")
        daemon = self.builder("--remote-lease", "100ms")
        self.assertEqual(column(daemon.submit(*job), "reused"), ["false"])
        self.assertEqual(daemon.status()["remoteWaits"], 1)
        daemon.stop()
        self.assertEqual(self.store.get(lease), b"another's")


class HttpItself(RoundTrips, FarmCase):
    kind = Nginx

    def require(self, authorization):
        self.store.kill()
        self.store.start(f'if ($http_authorization != "{authorization}") {{ return 401; }}')
        self.check_named(self.builder(), "HTTP 401", "netrc")

    def check_signed_in(self, daemon):
        self.origins(daemon)
        self.store.await_plans(3)
        self.assertNotIn("s3cr", daemon.log() + str(daemon.status())
                         + Path(f"/proc/{daemon.process.pid}/cmdline").read_text())
        daemon.ctl("flush", "--remote")

    def test_a_bearer_token(self):
        token = "s3cr" * 500
        self.require(f"Bearer {token}")
        self.check_signed_in(self.builder(url=self.store.url.replace("//", f"//{token}@")))
        self.check_signed_in(self.builder("--remote-password-file", self.write("t", token + "\n")))
        self.check_named(self.builder(url=self.store.url.replace("//", "//s3cr%0d%0aA%3a%20b@")),
                         "line break")

    def test_a_password_in_the_url_or_in_netrc(self):
        self.require("Basic " + base64.b64encode(f"ci:{PASSWORD}".encode()).decode())
        self.check_signed_in(self.builder(url=self.store.url.replace("//", f"//ci:{ESCAPED}@")))
        self.write("home/.netrc", f"machine 127.0.0.1 login ci password {PASSWORD}\n")
        self.check_signed_in(self.builder())

    def test_a_token_file_as_people_save_it(self):
        self.require("Bearer s3cr")
        self.check_signed_in(self.builder("--remote-password-file", self.write("t", " s3cr\t\r\n")))
        for file, cause in [(self.write("wide", "s3cr".encode("utf-16")), "UTF-16"),
                            (self.write("late", "\ns3cr"), "first line is empty"),
                            (self.folder, "Is a directory"), ("s3cr", "No such file")]:
            self.check_named(self.builder("--remote-password-file", file), cause)

    def test_a_proxy_is_used_and_its_password_is_never_shown(self):
        relay, _ = self.relay()  # nginx takes a whole URL for a path, as a proxy does
        self.env["http_proxy"] = f"http://u:s3cr@127.0.0.1:{relay.port}"
        self.check_signed_in(self.builder())
        self.assertIn(f"PUT {self.store.url}/xsched~plan".encode(), b"".join(relay.sent))
        for start in ["htp://u:s3cr", "http://u:s3cr/t"]:
            self.env["http_proxy"] = f"{start}@127.0.0.1:{relay.port}"
            self.check_named(self.builder(), "proxy's URL is malformed", "http_proxy")

    def test_nobody_waits_for_a_lease_where_every_write_gives_204(self):
        url = PlainCache.start(self)
        daemon = self.builder("--remote-lease", "1h", url=url)
        daemon.submit(self.write("b.json", snapshot([1], count=600, tiles=600)), "--effort", "max")
        self.assertEqual(daemon.status()["remoteWaits"], 0)
        self.assertIn("no conditional write", self.builder(url=url).ctl("doctor").stdout)

    def test_a_redirects_target_hears_nothing(self):
        target = Nginx(self).start()
        self.store.kill()
        self.store.start(f"return 307 {target.origin}$request_uri;")
        self.check_named(self.builder(url=self.store.url.replace("//", "//s3cr@")), "redirect")
        self.env.update(AWS_ENDPOINT_URL=self.store.origin, AWS_ACCESS_KEY_ID="a",
                        AWS_SECRET_ACCESS_KEY="s3cr", AWS_SESSION_TOKEN="s3cr")
        self.check_named(self.builder(url="s3://bucket"), "redirect")
        self.assertEqual(target.requests(), [])

    def test_a_server_with_only_get_and_put(self):
        self.store.fail("DELETE")
        self.store.fail("PROPFIND")
        daemon = self.builder()
        daemon.submit(self.file, "--effort", "max")
        self.store.await_plans(3)
        self.assertIn("PROPFIND", daemon.ctl("flush", "--remote", status=1).stderr)
        self.assertEqual(daemon.status()["remoteFailures"], 0)
        self.assertEqual(column(self.builder().submit(self.file, "--effort", "max"), "cache"),
                         ["remote"] * 3)

    def test_a_plan_over_the_servers_limit_costs_only_that_plan(self):
        self.store.kill()
        self.store.start("client_max_body_size 100;")
        daemon = self.builder()
        self.origins(daemon)
        daemon.wait_for("remoteDropped", 3)
        self.assertIn("client_max_body_size", daemon.log())
        self.assertEqual(daemon.status()["remote"]["state"], "up")

    def test_a_store_that_answers_slowly_is_given_up(self):
        """It is never silent for a time-out, but all its answers would take half a minute."""
        relay, url = self.relay()
        daemon = self.builder("--remote-timeout=500ms", "--remote-connect-timeout=200ms",
                              "--remote-read-only", url=url)
        relay.pause = 0.1
        daemon.submit(self.write("b.json", snapshot(range(300), count=2)))
        self.assertRegex(daemon.log(), "slower than computing|does not answer")
        self.assertLess(len(self.store.requests()), 200)

    def test_stop_waits_for_uploads_but_only_for_its_time(self):
        relay, url = self.relay()
        for wait, plans in [("100ms", 0), ("1m", 3)]:
            self.store.refuse_writes()
            daemon = self.builder(f"--remote-stop-wait={wait}", url=url)
            self.check_named(daemon, "403", state="full")
            relay.open.clear()
            self.store.refuse_writes(False)
            stop = daemon.spawn("stop")
            if plans:
                wait_until(lambda: not daemon.socket.exists())
                relay.open.set()
            _, errors = self.finish(stop)
            daemon.wait()
            self.assertEqual(len(self.store.plans()), plans)
            self.assertEqual("3 plans were not sent" in errors, not plans)
            relay.open.set()


class S3Itself(FarmCase):
    kind = S3

    def test_each_refusal_is_named(self):
        self.check_named(self.builder(url="s3://no-such-bucket"), "NoSuchBucket", "make the bucket")
        good = dict(self.env)
        for change, cause, cure in [
                ({"AWS_SECRET_ACCESS_KEY": "s3cr"}, "SignatureDoesNotMatch", "AWS_SECRET"),
                ({"AWS_ACCESS_KEY_ID": "other"}, "InvalidAccessKeyId", "AWS_ACCESS_KEY_ID"),
                ({"AWS_SECRET_ACCESS_KEY": ""}, "both its ID and its secret", "AWS_SECRET"),
                ({"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "AccessDenied", "s3:List"),
                ({"AWS_SESSION_TOKEN": "s3cr"}, "InvalidToken", "AWS_SESSION_TOKEN"),
                ({"AWS_REGION": "us-west-2"}, "AuthorizationHeaderMalformed", "AWS_REGION"),
                ({"AWS_ENDPOINT_URL_S3": "127.0.0.1"}, "not a URL", "https://")]:
            self.env = {**good, **change}
            self.check_named(self.builder(), cause, cure)

    def test_the_manuals_five_lines_are_enough_for_a_ci_job(self):
        lines = re.findall(r"^    (.*\n)", (ROOT / "docs/farm.md").read_text(), re.MULTILINE)[:5]
        script = "".join(lines).replace("s3://my-bucket/ci", self.store.url)
        self.write("model.json", self.file.read_text())
        del self.env["AWS_REGION"]
        self.env.update(XSCHED_REMOTE_TIMEOUT="1m", XSCHED_REMOTE_CONNECT_TIMEOUT="1m",
                        XSCHED_REMOTE_STOP_WAIT="1m", PATH=f"{BUILD}:{self.env['PATH']}",
                        XSCHED_REMOTE_CA_FILE=str(self.store.certificate))

        def run_job(runner, origin):
            self.env["XSCHED_CACHE_DIR"] = str(self.folder / runner)
            result = self.run_program("sh", "-e", "-c", script)
            self.assertEqual(column(result.stdout, "cache"), [origin] * 3)
            self.ctl("status", status=3)
            return result
        for result in run_job("first", "none"), run_job("second", "remote"):
            self.assertRegex(result.stdout,
                             "^ok +config .*\nok +socket .*\nok +cache .*\nok +remote ")
            self.assertEqual(result.stderr, "")
        self.store.kill()
        self.assertIn("is down", run_job("third", "none").stderr)

    def test_doctor_names_a_bad_setting_and_a_missing_daemon(self):
        self.env["XSCHED_REMOTE"] = "s3://key:s3cr/et@bucket"
        report = self.ctl("doctor", status=1).stdout
        self.assertRegex(report, r"^FAILED config .*%2F.*\n +to mend it: ")
        self.assertNotIn("s3cr", report)
        del self.env["XSCHED_REMOTE"]
        self.assertRegex(self.ctl("doctor", "--socket", self.folder / "none", status=1).stdout,
                         r"\nFAILED .*none.*\n +to mend it: ")

    def test_a_session_token_and_a_ca_bundle(self):
        reply = self.store.ask("POST", "/", body=b"Action=AssumeRole&Version=2011-06-15",
                               service="sts")[1].decode()
        for name, tag in [("ACCESS_KEY_ID", "AccessKeyId"), ("SESSION_TOKEN", "SessionToken"),
                          ("SECRET_ACCESS_KEY", "SecretAccessKey")]:
            self.env[f"AWS_{name}"] = re.findall(f"<{tag}>(.*?)<", reply)[0] + "\n"
        self.env["AWS_CA_BUNDLE"] = str(self.store.certificate)
        self.origins(self.builder("--remote-ca-file="))
        self.store.await_plans(3)

    def test_keys_in_the_settings_beat_the_environments(self):
        self.env.update(AWS_ACCESS_KEY_ID="a", AWS_SECRET_ACCESS_KEY="b", AWS_SESSION_TOKEN="c")
        self.origins(self.builder("--remote-password-file", self.write("p", PASSWORD),
                                  url=self.store.url.replace("//", f"//{S3.KEY}:@")))
        self.store.await_plans(3)


class FolderItself(FarmCase):
    kind = Folder

    def test_time_saved_counts_what_the_plans_took_their_maker(self):
        self.origins(self.builder())
        for name in self.store.await_plans(3):
            plan = self.store.get(name)
            self.store.put(name, plan[:-8] + struct.pack("<Ii", 10**9, ~10**9))
        daemon = self.builder()
        self.assertEqual(self.origins(daemon), {"remote"})
        self.assertAlmostEqual(daemon.status()["savedMicroseconds"], 3e9, delta=1e8)

    def test_many_writers_of_the_same_plans_leave_whole_files_that_the_group_can_read(self):
        self.store.root.chmod(0o770)
        self.use(snapshot(range(40), count=10))
        daemons = [self.builder() for _ in range(5)]
        with concurrent.futures.ThreadPoolExecutor() as threads:
            list(threads.map(self.origins, daemons))
        for daemon in daemons:
            self.assertEqual(daemon.status()["remoteRejected"], 0)
            daemon.stop()
        self.assertEqual([path.stat().st_mode & 0o777 for path in self.store.root.iterdir()],
                         [0o640] * 40)
        self.assertEqual(self.origins(self.builder()), {"remote"})

    def test_a_missing_folder_is_made_unless_it_is_only_read(self):
        self.store.root = self.store.root / "c" / "d"
        self.store.url += "/c/d"
        self.check_named(self.builder("--remote-read-only"), "No such file", "mounted")
        self.origins(self.builder())
        self.store.await_plans(3)

    def test_a_folder_that_may_not_be_written_is_still_read(self):
        program, nobody = self.as_nobody(XSCHEDD)
        self.origins(self.builder())
        self.store.await_plans(3)
        daemon = self.daemon("--remote", self.store.url, "--remote-timeout=1m", name="own/d",
                             start=False)
        daemon.program = program
        daemon.socket.parent.mkdir()
        os.chown(daemon.socket.parent, nobody["user"], nobody["group"])
        daemon.start(**nobody)
        self.assertEqual(self.origins(daemon), {"remote"})
        self.use(snapshot([4]))
        self.check_named(daemon, "Permission denied", "remote-read-only", "full")

    def test_a_link_or_a_pipe_is_replaced_and_a_flush_spares_other_files(self):
        self.origins(self.builder())
        link, pipe, _ = [self.store.root / f"xsched~{name}" for name in self.store.await_plans(3)]
        others = [self.write(self.store.root / name, "mine") for name in ["xsched", "xsched~"]]
        link.unlink()
        link.symlink_to(others[0])
        pipe.unlink()
        os.mkfifo(pipe)
        daemon = self.builder()
        self.assertEqual(self.origins(daemon), {"none", "remote"})
        daemon.wait_for("remoteUploads", 2)
        self.assertEqual(self.origins(self.builder()), {"remote"})
        daemon.ctl("flush", "--remote")
        self.assertEqual({path: path.read_text() for path in self.store.root.iterdir()},
                         dict.fromkeys(others, "mine"))
