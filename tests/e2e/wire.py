"""The protocol by hand, for tests of clients and daemons that misbehave."""
import ctypes
import json
import socket
import struct

from harness import DEADLINE

HEADER = struct.Struct("<2sBcI")


def frame(payload, version=1):
    """A data frame of bytes, or a message frame of anything else."""
    kind = b"D" if isinstance(payload, bytes) else b"J"
    payload = payload if kind == b"D" else json.dumps(payload).encode()
    return HEADER.pack(b"XS", version, kind, len(payload)) + payload


class Hash(ctypes.Structure):
    _fields_ = [("low", ctypes.c_uint64), ("high", ctypes.c_uint64)]


def xxh3_128(data):
    """As `offer` takes it."""
    function = ctypes.CDLL("libxxhash.so.0").XXH3_128bits
    function.restype = Hash
    value = function(data, ctypes.c_size_t(len(data)))
    return f"{value.high:016x}{value.low:016x}"


class Wire:
    def __init__(self, daemon, greet=True):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(DEADLINE)
        self.reader = self.socket.makefile("rb")
        daemon.case.addCleanup(self.close)
        self.socket.connect(str(daemon.socket))
        if greet:
            self.send({"type": "hello"})
            self.hello = self.receive()

    def close(self):
        self.reader.close()
        self.socket.close()

    def send(self, *payloads):
        self.socket.sendall(b"".join(frame(payload) for payload in payloads))

    def feed(self, data):
        for start in range(0, len(data), 1 << 18):
            self.send(data[start:start + (1 << 18)])

    def submit(self, data, **options):
        self.send({"type": "submit", "options": options})
        self.feed(data)
        self.send({"type": "end"})

    def receive(self):
        """The next message but progress, the next data, or None at the end of the stream."""
        while header := self.reader.read(HEADER.size):
            _, _, kind, size = HEADER.unpack(header)
            payload = self.reader.read(size)
            if kind == b"D":
                return payload
            if (message := json.loads(payload))["type"] != "progress":
                return message
        return None

    def reply(self):
        """Everything up to and including `done` or `error`."""
        parts = [self.receive()]
        while isinstance(parts[-1], bytes) or parts[-1]["type"] not in ("done", "error"):
            parts.append(self.receive())
        return parts

    def results(self):
        """Each phase's table hash, and a digest of all the tables' bytes."""
        parts = self.reply()
        assert parts[-1]["type"] == "done", parts[-1]
        return ([part["tableHash"] for part in parts if not isinstance(part, bytes)
                 and part["type"] == "phase"],
                hash(b"".join(part for part in parts if isinstance(part, bytes))))
