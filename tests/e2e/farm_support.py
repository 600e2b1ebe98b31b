"""What the farm's tests share: builders, a relay that watches them, and forged parcels."""
import contextlib
import ctypes
import socket
import struct
import threading
import time

from farm_servers import Redis
from harness import TestCase, column, fingerprints, snapshot, wait_until

KEY, BODY = slice(4, 36), slice(52, None)  # of a parcel
TIME = slice(-16, None)  # of a parcel on the remote


class FarmCase(TestCase):
    """Has a running `self.store` of the class `kind`, and a job of three phases."""
    kind = Redis

    def setUp(self):
        super().setUp()
        self.store = self.kind(self).start()
        self.use(snapshot([1, 2, 3]))
        self.count = 0

    def use(self, content):
        self.file = self.write("a.json", content)
        self.expected = fingerprints(self.local(self.file))

    def builder(self, *options, url=None):
        """A daemon with an empty cache, which no slow machine makes give up on the remote."""
        self.count += 1
        return self.daemon("--remote", url or self.store.url, "--remote-timeout=1m",
                           "--remote-connect-timeout=1m", "--remote-stop-wait=1m",
                           *self.store.options, *options, name=f"d{self.count}")

    def origins(self, daemon):
        """Where the rows came from, once they have proved right."""
        report = daemon.submit(self.file)
        self.assertEqual(fingerprints(report), self.expected)
        return set(column(report, "cache"))

    def await_state(self, daemon, state):
        wait_until(lambda: daemon.status()["remote"]["state"] == state, state)

    def check_named(self, daemon, cause, cure="", state="down"):
        """The job passes, and the trouble and its cure are named."""
        self.origins(daemon)
        self.await_state(daemon, state)
        remote = daemon.status()["remote"]
        self.assertRegex(remote["cause"], cause)
        self.assertIn(cure, remote["cure"])
        self.assertNotIn("s3cr", daemon.log() + str(remote))

    def check_alone_then_back(self, daemon, state, cause, mend):
        self.check_named(daemon, cause, state=state)
        self.assertIn(f"is {state}", daemon.ctl("status").stdout)
        self.assertRegex(daemon.ctl("doctor", status=1).stdout,
                         f"\nFAILED remote .*({cause}).*\n +to mend it: .")
        self.assertRegex(daemon.log(), "working alone|only reading")
        mend()
        self.await_state(daemon, "up")
        wait_until(lambda: daemon.status()["remoteUploads"] >= 3, "the plans made meanwhile")
        self.assertEqual(self.origins(self.builder()), {"remote"})


class Relay:
    """A port that leads to `target`. It keeps what clients send, and can hold or pace that."""

    def __init__(self, target):
        self.target, self.sent = target, []
        self.pause, self.turn = 0, threading.Lock()
        self.open = threading.Event()
        self.open.set()
        self.listener = socket.create_server(("127.0.0.1", 0), backlog=256)
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self.accept, daemon=True).start()

    def close(self):
        self.pause = 0
        self.open.set()
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self.serve, args=self.listener.accept()[:1],
                                 daemon=True).start()

    def serve(self, near):
        with contextlib.suppress(OSError), near, \
                socket.create_connection(("127.0.0.1", self.target)) as far:
            for end in near, far:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self.answer, args=(far, near), daemon=True).start()
            while data := near.recv(1 << 20):
                self.sent.append(data)
                self.open.wait()
                with self.turn:
                    time.sleep(self.pause)
                far.sendall(data)
            far.shutdown(socket.SHUT_RDWR)

    def answer(self, far, near):
        with contextlib.suppress(OSError):
            while data := far.recv(1 << 20):
                near.sendall(data)
            near.shutdown(socket.SHUT_RDWR)


class Hash(ctypes.Structure):
    _fields_ = [("low", ctypes.c_uint64), ("high", ctypes.c_uint64)]


def xxh3(data):
    function = ctypes.CDLL("libxxhash.so.0").XXH3_128bits
    function.restype = Hash
    return bytes(function(data, ctypes.c_size_t(len(data))))


def forge(key, parcel):
    """A parcel with a good checksum, which offers the plan of `parcel` under another key."""
    plan, body = ctypes.create_string_buffer(1 << 20), parcel[BODY]
    size = ctypes.CDLL("libzstd.so.1").ZSTD_decompress(
        plan, ctypes.c_size_t(len(plan)), body, ctypes.c_size_t(len(body)))
    return b"XSP1" + key + xxh3(xxh3(key) + xxh3(plan.raw[:size])) + body


def read_archive(path):
    data, parcels = path.read_bytes().split(b"\n", 1)[1], []
    while size := struct.unpack_from("<I", data)[0]:
        parcels.append(data[4:4 + size])
        data = data[4 + size:]
    return parcels


def archive(parcels):
    return b"xsched plans, version 1\n" + b"".join(
        struct.pack("<I", len(parcel)) + parcel for parcel in [*parcels, b""])
