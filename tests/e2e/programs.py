"""Small programs whose cycles a tile map, scratch or a moved buffer can cut."""
import json

SOURCE, TARGET = 0x50000, 0x80000
SCRATCH = "0xc8000:16384"


def transfer(source, tiles, words, address=TARGET, source_address=SOURCE):
    return {"source": source, "source_addresses": [source_address], "words": words,
            "destinations": [[tile, address] for tile in tiles]}


def program(tiles, *phases):
    return {"schema_version": 4, "tile_count": tiles, "phases": [
        {"phase": index, "transfers": transfers} for index, transfers in enumerate(phases)]}


def strided(tiles=32, stride=4, words=2000, first=8):
    """Multicasts to every `stride`-th tile from `first` on, so that no partners listen together."""
    return [transfer(2 * source, range(first + source, tiles, stride), words)
            for source in range(stride)]


def total_cycles(case, path, *options):
    report = json.loads(case.local(path, "--json", *options))
    case.assertEqual({phase["invariants"] for phase in report["phases"]}, {"PASS"})
    return sum(phase["horizonCycles"] for phase in report["phases"])
