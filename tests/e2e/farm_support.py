"""A real Redis on loopback (or Valkey, named by $XSCHED_REDIS_SERVER), and forged parcels."""
import ctypes
import os
import socket
import struct
import subprocess

from harness import DEADLINE, wait_until

SERVER = os.environ.get("XSCHED_REDIS_SERVER", "redis-server")
KEY, BODY = slice(4, 36), slice(52, None)  # of a parcel


class Redis:
    def __init__(self, case):
        self.case, self.process = case, None
        self.socket = case.folder / "redis.sock"
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"redis://127.0.0.1:{self.port}"

    def start(self):
        self.socket.unlink(missing_ok=True)
        self.process = self.case.spawn(
            SERVER, "--bind", "127.0.0.1", "--port", self.port, "--unixsocket", self.socket,
            "--save", "", stdout=subprocess.DEVNULL)
        wait_until(lambda: self.socket.exists() or self.process.poll() is not None, SERVER)
        self.connection = socket.socket(socket.AF_UNIX)
        self.case.addCleanup(self.connection.close)
        self.connection.settimeout(DEADLINE)
        wait_until(lambda: self.connection.connect_ex(str(self.socket)) == 0, SERVER)
        self.reader = self.connection.makefile("rb")
        self.case.addCleanup(self.reader.close)
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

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

    def await_plans(self, count):
        wait_until(lambda: len(self.keys("*:plan:*")) == count, f"{count} plans")
        return self.keys("*:plan:*")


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
