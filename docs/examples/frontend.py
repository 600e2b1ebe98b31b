#!/usr/bin/env python3
"""A frontend that speaks xschedd's protocol (docs/protocol.md) with the standard library alone.

    frontend.py SOCKET

It sends one phase in binary, in which each of 8 tiles passes a buffer to the next, and prints
each tile's row.
"""
import json
import socket
import struct
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

VERSION = 1
HEADER = struct.Struct("<2sBcI")
DATA_FRAME_SIZE = 256 * 1024
SILENCE_SECONDS = 30  # a daemon at work sends progress five times a second

Message = dict[str, Any]


class DaemonError(Exception):
    pass


@dataclass
class Transfer:
    source: int
    source_addresses: list[int]
    words: int
    destinations: list[tuple[int, int]]  # tile and address
    paired: bool = False


class Connection:
    def __init__(self, path: str) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(SILENCE_SECONDS)
        self.socket.connect(path)
        self.reader = self.socket.makefile("rb")
        self.send({"type": "hello"})
        self.receive()

    def close(self) -> None:
        self.reader.close()
        self.socket.close()

    def send_frame(self, kind: bytes, payload: bytes) -> None:
        self.socket.sendall(HEADER.pack(b"XS", VERSION, kind, len(payload)) + payload)

    def send(self, message: Message, data: bytes = b"") -> None:
        self.send_frame(b"J", json.dumps(message).encode())
        for start in range(0, len(data), DATA_FRAME_SIZE):
            self.send_frame(b"D", data[start:start + DATA_FRAME_SIZE])

    def read(self, size: int) -> bytes:
        data = self.reader.read(size)
        if len(data) < size:
            raise DaemonError("the daemon closed the connection")
        return data

    def receive_frame(self) -> bytes:
        _, version, _, size = HEADER.unpack(self.read(HEADER.size))
        if version != VERSION:
            raise DaemonError(f"the daemon speaks protocol version {version}, and we {VERSION}")
        return self.read(size)

    def receive(self) -> Message:
        while True:
            message: Message = json.loads(self.receive_frame())
            if message["type"] == "error":
                raise DaemonError(message["message"])
            if message["type"] != "progress":
                return message

    def receive_data(self, size: int) -> bytes:
        data = bytearray()
        while len(data) < size:
            data += self.receive_frame()
        return bytes(data)


def pack_phase(tile_count: int, transfers: list[Transfer]) -> bytes:
    """The stored form of a phase (docs/formats.md)."""
    fields = [1, tile_count, len(transfers)]
    for transfer in transfers:
        fields += [transfer.source, transfer.words, transfer.paired,
                   len(transfer.source_addresses), len(transfer.destinations)]
        fields += transfer.source_addresses
        fields += [field for destination in transfer.destinations for field in destination]
    return b"XSPH" + struct.pack(f"<{len(fields)}I", *fields)


def unpack_rows(table: bytes) -> list[tuple[int, ...]]:
    """The rows of a stored table. A real frontend needs its bases and patches too."""
    _, _, tiles, _, word_count, _, *rest = struct.unpack(f"<{len(table) // 4}I", table)
    starts = rest[2 * tiles:3 * tiles + 1]
    words = rest[4 * tiles + 2:][:word_count]
    return [tuple(words[start:end]) for start, end in zip(starts, starts[1:])]


def schedule(connection: Connection, phases: list[bytes]) -> Iterator[tuple[Message, bytes]]:
    """Each phase's figures and table."""
    connection.send({"type": "submit", "name": "frontend.py", "options": {"wantTables": True}})
    for index, phase in enumerate(phases):
        connection.send({"type": "phase", "id": index, "size": len(phase)}, phase)
    connection.send({"type": "end"})
    while (message := connection.receive())["type"] != "done":
        if message["type"] == "phase":
            yield message, connection.receive_data(message["tableSize"])


def main(path: str) -> None:
    tiles = 8
    ring = [Transfer(tile, [0x50000], 100, [((tile + 1) % tiles, 0x90000)])
            for tile in range(tiles)]
    connection = Connection(path)
    for figures, table in schedule(connection, [pack_phase(tiles, ring)]):
        print(f"phase={figures['id']} horizonCycles={figures['horizonCycles']} "
              f"reuse={figures['reuse']} rowFingerprint={figures['tableHash'][16:]}")
        for tile, row in enumerate(unpack_rows(table)):
            print(f"tile {tile}:", *(f"{word:08x}" for word in row))
    connection.close()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(f"usage: {sys.argv[0]} SOCKET")
    try:
        main(sys.argv[1])
    except (DaemonError, OSError) as error:
        sys.exit(f"{sys.argv[0]}: {error}")
