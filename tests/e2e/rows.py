"""Snapshots and rows written by hand, as another tool might make them."""
RETURN, NEUTRAL = 0x43a00000, 0x640


def delay(cycles):
    return 0x40a00000 + cycles - 1


def listen(cycles, mux):
    return 0x64000000 + (cycles - 1 << 14) + mux


def point(cycles, address):
    return 0x60000000 + (cycles - 1 << 19) + address // 4


def send(cycles, address, sctl):
    return 0x78000000 + (cycles - 1 << 21) + (address // 4 << 3) + sctl


def transfer(source, address, words, *destinations, width="Word32"):
    return {"source": source, "source_addresses": [address], "words": words, "width": width,
            "destinations": [{"tile": tile, "address": to} for tile, to in destinations]}


def snapshot_of(tile_count, transfers):
    return {"schema_version": 3, "tile_count": tile_count,
            "phases": [{"phase": 0, "transfers": transfers}]}


def rows_of(tile_count, rows):
    """`rows` maps each active tile to its cycles and its words before the return."""
    cycles = [rows.get(tile, (0, []))[0] for tile in range(tile_count)]
    return {"schema_version": 1, "tile_count": tile_count, "phases": [{
        "phase": 0, "row_fingerprint": "0" * 16, "event_cycles": max(cycles),
        "programs": [rows.get(tile, (0, []))[1] + [RETURN] for tile in range(tile_count)],
        "active": [tile in rows for tile in range(tile_count)], "tile_event_cycles": cycles,
        "incoming_bases": [0] * tile_count, "repeat_patches": [[]] * tile_count}]}


def paired_example():
    """Tile 0 sends 64 paired items to tiles 2 and 3, in words that a real compiler emitted."""
    transfers = [transfer(0, 0x50000, 128, (2, 0x60000), (3, 0x60000), width="Paired64")]
    return snapshot_of(4, transfers), rows_of(4, {
        0: (95, [0x40a0001e, 0x7fe50005]),
        1: (95, [delay(95)]),
        2: (125, [0x64002000, 0x61a40001, 0x60098000, 0x64022640, 0x61a40000, 0x40a00006]),
        3: (125, [0x61ac0001, 0x60098000, 0x61ec0000, 0x40a00006])})


def waiting_example():
    """Tile 2 receives two messages of 10 words, and idles for 240 cycles between them.

    A word takes 24 cycles from tile 0 to tile 2, and 28 from tile 4. Tile 4 first sends 60 words
    to tile 0, and then has 30 written to the element that it will send from.
    """
    transfers = [transfer(0, 0x50000, 10, (2, 0x60000)), transfer(4, 0x90000, 60, (0, 0x60000)),
                 transfer(1, 0x50000, 30, (4, 0x70100)), transfer(4, 0x70000, 10, (2, 0x61000))]
    return snapshot_of(6, transfers), rows_of(6, {
        0: (193, [delay(40), send(10, 0x50000, 1), listen(26, 128), point(52, 0x60000),
                  listen(8, NEUTRAL), delay(57)]),
        1: (230, [delay(200), send(30, 0x50000, 1)]),
        2: (329, [listen(10, 0), listen(10, NEUTRAL), point(44, 0x60000), listen(196, 128),
                  listen(10, NEUTRAL), point(44, 0x61000), delay(15)]),
        4: (296, [delay(100), send(60, 0x90000, 1), listen(8, 2), listen(30, NEUTRAL),
                  point(26, 0x70100), delay(62), send(10, 0x70000, 1)])})
