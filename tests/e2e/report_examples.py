"""Snapshots, and rows written by hand, that have what the HTML report must be able to show."""
import harness
from rows import (NEUTRAL, delay, listen, paired_example, point, rows_of, send, snapshot_of,
                  transfer, waiting_example)

SCRATCH = "0xc8000:16384"


def mixed_snapshot():
    """Phase 2 can be paired, phase 3 is in a Repeat loop, and phases 4 and 5 equal phase 0."""
    content = harness.snapshot(seeds=(1, 2, 3, 4, 1, 1), count=200, tiles=64)
    content["phase_labels"] = {"1": "a label that is much too long for its column",
                               "2": "encoder_layer_11_self_attention_query_key_value_projection"}
    content["phases"][2]["transfers"] = [
        transfer(tile, 0x50000, 300, *((pair + i, 0x80000 + 0x800 * tile) for i in (0, 1)))
        for tile in range(8) for pair in (0, 2, 4, 6) if pair != tile & ~1]
    content["phases"][3]["transfers"][0]["source_addresses"] += [0x58000, 0x59000]
    return content


def parts_example():
    """Transfer 0 is cut in two, and its end is joined to transfer 1. Transfer 2 is sent twice."""
    transfers = [transfer(0, 0x50000, 20, (2, 0x60000)), transfer(0, 0x50050, 10, (2, 0x60050)),
                 transfer(0, 0x51000, 10, (2, 0x61000), (3, 0x61000))]
    return snapshot_of(4, transfers), rows_of(4, {
        0: (230, [delay(40), send(10, 0x50000, 1), delay(50), send(20, 0x50028, 1), delay(80),
                  send(10, 0x51000, 1), delay(10), send(10, 0x51000, 1)]),
        2: (239, [listen(10, 0), listen(10, NEUTRAL), point(44, 0x60000), listen(6, 0),
                  listen(20, NEUTRAL), point(34, 0x60028), listen(46, 0), listen(10, NEUTRAL),
                  point(44, 0x61000), delay(15)]),
        3: (260, [listen(191, 0), listen(10, NEUTRAL), point(44, 0x61000), delay(15)])})


def scratch_example():
    """Transfer 1 is for tile 2 alone, and is paired by giving tile 3 a copy in scratch."""
    transfers = [transfer(0, 0x70000, 10, (3, 0x70000)), transfer(0, 0x50000, 128, (2, 0x60000))]
    rows = paired_example()[1]["phases"][0]["programs"]
    rows[3][1] = point(2, 0xc8000)
    return snapshot_of(4, transfers), rows_of(4, {
        0: (230, [*rows[0][:-1], delay(125), send(10, 0x70000, 1)]),
        1: (95, rows[1][:-1]),
        2: (125, rows[2][:-1]),
        3: (260, [*rows[3][:-1], listen(66, 0), listen(10, NEUTRAL), point(44, 0x70000),
                  delay(15)])})


def two_phases():
    """Phase 0 is far above its bound. Phase 1 is longer, and near its own."""
    snapshot, rows = waiting_example()
    snapshot["phases"].append({"phase": 1, "transfers": [transfer(0, 0x50000, 384, (2, 0x60000))]})
    sendoff = 0x70000000 + (63 << 21) + (4 << 14) + 1
    [longer] = rows_of(6, {
        0: (424, [delay(40), send(64, 0x50000, 1), sendoff]),
        2: (453, [listen(10, 0), point(54, 0x60000), listen(330, NEUTRAL), delay(59)])})["phases"]
    rows["phases"].append({**longer, "phase": 1})
    return snapshot, rows
