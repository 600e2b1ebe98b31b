"""Real stores on loopback, behind one interface, for a test to fill, read and break.

Entries go by their names without the prefix, with '-' between the parts. A server that is not
installed skips the test, or fails it if XSCHED_NO_SKIP is set.
"""
import atexit
import functools
import hashlib
import hmac
import http.client
import http.server
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import unittest
from pathlib import Path

from harness import DEADLINE, ROOT, wait_until

PASSWORD = "s3cr@t:/%"
ESCAPED = "s3cr%40t:%2F%25"
NEEDED_FOR = {"minio": "the store s3://; scripts/install-s3-server installs it",
              "nginx": "the stores http://, https:// and s3://",
              "openssl": "the stores rediss://, http://, https:// and s3://"}
DAV_MODULE = "/usr/lib/nginx/modules/ngx_http_dav_ext_module.so"


@functools.cache
def find_program(name):
    places = [os.environ["PATH"], "/usr/sbin", str(ROOT / "build/s3-server/bin")]
    path = shutil.which(name, path=os.pathsep.join(places))
    if not path:
        print(f"\n{name} is not installed: skipping {NEEDED_FOR.get(name, 'Redis')}",
              file=sys.stderr)
    return path


def program(name):
    if find_program(name):
        return find_program(name)
    raise (AssertionError if os.environ.get("XSCHED_NO_SKIP") else unittest.SkipTest)(f"no {name}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@functools.cache
def lasting_folder():
    folder = Path(tempfile.mkdtemp(prefix="xsched-"))
    atexit.register(shutil.rmtree, folder)
    return folder


@functools.cache
def certificate(name="server", address="127.0.0.1"):
    """A file with a self-signed certificate and its key."""
    path = lasting_folder() / f"{name}.pem"
    path.write_bytes(subprocess.check_output(
        [program("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
         "-nodes", "-subj", f"/CN={name}", "-addext", f"subjectAltName=IP:{address}",
         "-keyout", "-"], stderr=subprocess.DEVNULL))
    return path


class Store:
    options = ()  # that a daemon needs beside `url`
    process = None

    def plans(self):
        return [name for name in self.names() if name.startswith("plan-")]

    def leases(self):
        return [name for name in self.names() if name.startswith("lease-1")]

    def await_plans(self, count):
        wait_until(lambda: len(self.plans()) == count, f"{count} plans")
        return self.plans()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def hang(self):
        self.process.send_signal(signal.SIGSTOP)

    def wake(self):
        self.process.send_signal(signal.SIGCONT)


class Redis(Store):
    """Or Valkey, named by $XSCHED_REDIS_SERVER. Calling it sends a command."""

    def __init__(self, case):
        self.case, self.port = case, free_port()
        self.socket = case.folder / f"redis{self.port}.sock"
        self.url = f"redis://127.0.0.1:{self.port}"

    def listen_options(self):
        return ["--port", self.port]

    def start(self, *options):
        self.socket.unlink(missing_ok=True)
        config = self.case.write(f"redis{self.port}.conf", "")
        self.process = self.case.spawn(
            program(os.environ.get("XSCHED_REDIS_SERVER", "redis-server")), config, "--bind",
            "127.0.0.1", *self.listen_options(), "--unixsocket", self.socket, "--save", "",
            *options, stdout=subprocess.DEVNULL)
        self.connection = socket.socket(socket.AF_UNIX)
        self.case.addCleanup(self.connection.close)
        self.connection.settimeout(DEADLINE)
        wait_until(lambda: self.connection.connect_ex(str(self.socket)) == 0, "Redis")
        self.reader = self.connection.makefile("rb")
        self.case.addCleanup(self.reader.close)
        return self

    def __call__(self, *words):
        words = [word if isinstance(word, bytes) else str(word).encode() for word in words]
        self.connection.sendall(b"*%d\r\n" % len(words) + b"".join(
            b"$%d\r\n%s\r\n" % (len(word), word) for word in words))
        return self.reply()

    def reply(self):
        line = self.reader.readline()
        kind, rest = line[:1], line[1:-2]
        assert kind != b"-", rest
        if kind == b"*":
            return [self.reply() for _ in range(int(rest))]
        if kind == b"$":
            return None if int(rest) < 0 else self.reader.read(int(rest) + 2)[:-2]
        return int(rest) if kind == b":" else rest

    def keys(self, pattern="*"):
        return sorted(self("KEYS", pattern))

    def key(self, name):
        return "xsched:" + name.replace("-", ":")

    def names(self):
        return [key.decode()[7:].replace(":", "-") for key in self.keys("xsched:*")]

    def get(self, name):
        return self("GET", self.key(name))

    def put(self, name, data):
        self("SET", self.key(name), data)

    def delete(self, name):
        self("DEL", self.key(name))

    def refuse_writes(self, refuse=True):
        self("CONFIG", "SET", "min-replicas-to-write", int(refuse))


class TlsRedis(Redis):
    def __init__(self, case):
        super().__init__(case)
        self.url = f"rediss://127.0.0.1:{self.port}"
        self.certificate = certificate()
        self.options = ["--remote-ca-file", self.certificate]

    def listen_options(self):
        return ["--port", 0, "--tls-port", self.port, "--tls-cert-file", self.certificate,
                "--tls-key-file", self.certificate, "--tls-auth-clients", "no"]


class Folder(Store):
    def __init__(self, case):
        self.case, self.root = case, case.folder / "store" / "a b"
        self.url = f"file://{self.root}".replace(" ", "%20")

    def start(self):
        if self.root.is_file():
            self.root.unlink()
        self.root.mkdir(parents=True)
        return self

    def kill(self):
        shutil.rmtree(self.root, ignore_errors=True)
        self.case.write(self.root, "not a folder")

    def names(self):
        return sorted(path.name[7:] for path in self.root.glob("xsched~*"))

    def get(self, name):
        try:
            return (self.root / f"xsched~{name}").read_bytes()
        except FileNotFoundError:
            return None

    def put(self, name, data):
        self.case.write(self.root / "new", data).rename(self.root / f"xsched~{name}")

    def delete(self, name):
        (self.root / f"xsched~{name}").unlink()


class Nginx(Folder):
    """WebDAV. While a file `fail-STATUS` or `fail-PUT` exists, it gives that status, or 403."""
    tls = False
    STATUSES = [401, 403, 404, 500, 503]

    def __init__(self, case):
        self.case, self.port = case, free_port()
        self.home = case.folder / f"nginx{self.port}"
        self.root = self.home / "cache"
        self.origin = f"http{'s' * self.tls}://127.0.0.1:{self.port}"
        self.url = f"{self.origin}/cache"
        self.certificate = certificate()
        self.options = ["--remote-ca-file", self.certificate]

    def location(self):
        return f"root {self.home}; dav_methods PUT DELETE; dav_ext_methods PROPFIND;"

    def start(self, rules=""):
        self.root.mkdir(parents=True, exist_ok=True)
        faults = "".join(f"if (-f {self.home}/fail-{status}) {{ return {status}; }}\n"
                         for status in self.STATUSES)
        temporary = "".join(f"{kind}_temp_path {self.home}/{kind};\n"
                            for kind in ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"])
        config = self.case.write(self.home / "nginx.conf", f"""
            load_module {DAV_MODULE};
            daemon off; master_process off; pid {self.home}/pid;
            {'user root;' * (os.geteuid() == 0)}
            events {{}}
            http {{
                access_log {self.home}/access.log; {temporary}
                server {{
                    listen 127.0.0.1:{self.port} {'ssl' * self.tls};
                    ssl_certificate {self.certificate}; ssl_certificate_key {self.certificate};
                    {faults} if (-f {self.home}/fail-$request_method) {{ return 403; }}
                    location / {{ {self.location()} {rules} }}
                }}
            }}""")
        self.process = self.case.spawn(program("nginx"), "-e", self.home / "log", "-c", config)
        wait_until(lambda: self.process.poll() is not None or accepts(self.port), "nginx")
        assert self.process.poll() is None, self.process.stderr.read()
        return self

    kill = Store.kill

    def fail(self, what, failing=True):
        flag = self.home / f"fail-{what}"
        flag.touch() if failing else flag.unlink()

    def refuse_writes(self, refuse=True):
        self.fail("PUT", refuse)

    def requests(self):
        return re.findall(r'"([A-Z]+) (\S+) HTTP', (self.home / "access.log").read_text())


class TlsNginx(Nginx):
    tls = True


class PlainCache(http.server.BaseHTTPRequestHandler):
    """A web server of the simplest kind, which answers every write with 204."""

    def answer(self, status, body=b""):
        self.send_response_only(status)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        body = self.server.entries.get(self.path, b"")
        self.answer(200 if body else 404, body)

    def do_PUT(self):
        self.server.entries[self.path] = self.rfile.read(int(self.headers["Content-Length"]))
        self.answer(204)

    def do_DELETE(self):
        self.server.entries.pop(self.path, None)
        self.answer(204)

    @classmethod
    def start(cls, case):
        """Returns its URL."""
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), cls)
        server.entries = {}
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        case.addCleanup(server.server_close)
        case.addCleanup(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}"


@functools.cache
def minio_port():
    """One server for all tests, since it is slow to start."""
    port, home = free_port(), lasting_folder()
    process = subprocess.Popen(
        [program("minio"), "server", "--quiet", "--address", f"127.0.0.1:{port}", home / "minio"],
        env={"HOME": str(home), "MINIO_ROOT_USER": S3.KEY, "MINIO_ROOT_PASSWORD": PASSWORD,
             "MINIO_BROWSER": "off", "MINIO_UPDATE": "off", "MINIO_SITE_REGION": S3.REGION},
        stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    atexit.register(lambda: (process.kill(), process.wait()))
    wait_until(lambda: accepts(port) and s3_request(port, "GET", "/")[0] == 200, "MinIO")
    return port


def s3_request(port, method, path, query="", body=b"", service="s3"):
    now, digest = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime()), hashlib.sha256(body).hexdigest()
    scope = f"{now[:8]}/{S3.REGION}/{service}/aws4_request"
    headers = {"content-type": "application/x-www-form-urlencoded", "host": f"127.0.0.1:{port}",
               "x-amz-content-sha256": digest, "x-amz-date": now}
    request = "\n".join([method, path, query, *(f"{k}:{v}" for k, v in headers.items()), "",
                         ";".join(headers), digest])
    key = f"AWS4{PASSWORD}".encode()
    for part in [*scope.split("/"), "\n".join(
            ["AWS4-HMAC-SHA256", now, scope, hashlib.sha256(request.encode()).hexdigest()])]:
        key = hmac.digest(key, part.encode(), "sha256")
    headers["authorization"] = (f"AWS4-HMAC-SHA256 Credential={S3.KEY}/{scope}, "
                                f"SignedHeaders={';'.join(headers)}, Signature={key.hex()}")
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=DEADLINE)
    connection.request(method, f"{path}?{query}", body, headers)
    reply = connection.getresponse()
    answer = reply.status, reply.read()
    connection.close()
    return answer


class S3(TlsNginx):
    """A bucket of MinIO, which checks signatures. nginx stands before it, for TLS and faults."""
    KEY, REGION, PATH = "builder", "eu-west-1", "a%2Bb/c"

    def __init__(self, case):
        super().__init__(case)
        self.ask = functools.partial(s3_request, minio_port())
        self.bucket = f"bucket-{time.monotonic_ns()}"
        self.url = f"s3://{self.bucket}/a+b/c"
        assert self.ask("PUT", f"/{self.bucket}")[0] == 200
        case.env.update(AWS_ENDPOINT_URL=self.origin, AWS_REGION=self.REGION,
                        AWS_ACCESS_KEY_ID=self.KEY, AWS_SECRET_ACCESS_KEY=PASSWORD)

    def location(self):
        return f"proxy_pass http://127.0.0.1:{minio_port()}; proxy_set_header Host $http_host;"

    def names(self):
        listing = self.ask("GET", f"/{self.bucket}", "list-type=2")[1].decode()
        return re.findall(r"<Key>a\+b/c/xsched~([^<]*)", listing)

    def get(self, name):
        status, body = self.ask("GET", f"/{self.bucket}/{self.PATH}/xsched~{name}")
        return body if status == 200 else None

    def put(self, name, data):
        assert self.ask("PUT", f"/{self.bucket}/{self.PATH}/xsched~{name}", body=data)[0] == 200

    def delete(self, name):
        self.ask("DELETE", f"/{self.bucket}/{self.PATH}/xsched~{name}")
