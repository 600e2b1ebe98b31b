"""A phase's transfers, as objects or as columns, on their way to xsched_job_add_columns()."""
import reprlib
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any, NamedTuple

from . import _c
from ._errors import InvalidError


class Transfer(NamedTuple):
    """A copy from one tile to one or more.

    source_addresses: one, or one for each iteration of a Repeat loop.
    destinations:     (tile, address) pairs, of distinct tiles.
    paired:           Paired64 in place of Word32.
    """
    source: int
    source_addresses: int | Sequence[int]
    destinations: Sequence[tuple[int, int]]
    words: int
    paired: bool = False


Column = Iterable[int] | int


@dataclass(frozen=True, kw_only=True)
class Columns:
    """A phase's transfers as NumPy arrays of any integer type, or as other lists of integers.

    Each has an entry for each transfer, and one number stands for a column that is all the same.
    For multicasts give `destination_starts`, with one more entry than there are transfers.
    Transfer i then has the destinations from starts[i] up to starts[i + 1].
    `source_address_starts` does the same for the sources of a Repeat loop.
    """
    sources: Column
    source_addresses: Column
    destination_tiles: Column
    destination_addresses: Column
    words: Column
    paired: Column = False
    destination_starts: Iterable[int] | None = None
    source_address_starts: Iterable[int] | None = None


def _is_number(value: object) -> bool:
    """NumPy's numbers have no dimensions. The first test is only the quickest."""
    return type(value) is int or isinstance(value, Integral) or getattr(value, "ndim", 1) == 0


def as_columns(transfers: Iterable[Transfer]) -> Columns:
    sources: list[int] = []
    addresses: list[int] = []
    words, paired, source_starts, destination_starts = [], [], [0], [0]
    tiles, destination_addresses = [], []
    given: Any
    for transfer in transfers:
        if not isinstance(transfer, Transfer):
            raise TypeError("a phase is Columns or a list of Transfer, and cannot hold "
                            + reprlib.repr(transfer))
        source, given, destinations, length, is_paired = transfer
        try:
            addresses.extend((given,) if _is_number(given) else given)
            for tile, address in destinations:
                tiles.append(tile)
                destination_addresses.append(address)
        except (TypeError, ValueError):
            raise InvalidError(f"transfer {len(sources)}: it needs one or more source addresses, "
                               "and a list of (tile, address) pairs") from None
        sources.append(source)
        words.append(length)
        paired.append(bool(is_paired))
        source_starts.append(len(addresses))
        destination_starts.append(len(tiles))
    return Columns(sources=sources, words=words, paired=paired, source_addresses=addresses,
                   source_address_starts=source_starts, destination_starts=destination_starts,
                   destination_tiles=tiles, destination_addresses=destination_addresses)


def _from_numpy(values: Any) -> bytes:
    if values.ndim != 1 or (values.size and values.dtype.kind not in "iub"):
        raise TypeError(f"not {values.dtype} of shape {values.shape}")
    if values.size and not 0 <= int(values.min()) <= int(values.max()) < 1 << 32:
        raise OverflowError(f"not from {values.min()} to {values.max()}")
    content: bytes = values.astype("uint32", copy=False).tobytes()
    return content


def words_of(name: str, values: Any) -> "array[int]":
    try:
        if hasattr(values, "__array__"):
            return array("I", _from_numpy(values.__array__()))
        return array("I", list(values))
    except (TypeError, OverflowError) as cause:
        raise InvalidError(f"{name} must be integers from 0 to 2**32 - 1: {cause}") from None


class Packed:
    """Columns as xsched_columns. C cannot see an array's length, so those are checked here."""

    def __init__(self, columns: Columns) -> None:
        given = {field.name: getattr(columns, field.name) for field in fields(columns)}
        self._numbers = {name: value for name, value in given.items() if _is_number(value)}
        self._arrays = {name: words_of(name, value) for name, value in given.items()
                        if value is not None and name not in self._numbers}

        count = self._transfer_count()
        sources = self._list_length("source_address_starts", count)
        destinations = self._list_length("destination_starts", count)
        self.struct = _c.Columns(
            count=count,
            sources=self._address("sources", count),
            words=self._address("words", count),
            widths=self._address("paired", count),
            source_address_starts=self._address("source_address_starts", count + 1),
            source_address_count=sources,
            source_addresses=self._address("source_addresses", sources),
            destination_starts=self._address("destination_starts", count + 1),
            destination_count=destinations,
            destination_tiles=self._address("destination_tiles", destinations),
            destination_addresses=self._address("destination_addresses", destinations))

    def _transfer_count(self) -> int:
        for name in ("sources", "destination_starts", "source_address_starts"):
            if name in self._arrays:
                return max(len(self._arrays[name]) - name.endswith("_starts"), 0)
        return max(map(len, self._arrays.values()), default=1)

    def _list_length(self, starts: str, count: int) -> int:
        return self._arrays[starts][-1] if self._arrays.get(starts) else count

    def _address(self, name: str, length: int) -> int | None:
        if name in self._numbers:
            value = self._numbers[name]
            one = value.reshape(1) if hasattr(value, "reshape") else [value]
            self._arrays[name] = words_of(name, one) * length
        if name not in self._arrays:
            return None
        address, found = self._arrays[name].buffer_info()
        if found != length:
            raise InvalidError(f"{name} has {found} entries, where {length} are needed")
        return address
