"""What the package uses of xsched.h. ctypes releases the GIL during each call."""
import ctypes
import os
from ctypes import (POINTER, c_char, c_char_p, c_double, c_int, c_size_t, c_uint32, c_uint64,
                    c_void_p)
from numbers import Integral
from pathlib import Path
from typing import Any

from ._errors import InvalidError

MAX_TILES = 1472
WHOLE_JOB = c_size_t(-1).value

MODES = {"daemon": 0, "in-process": 1, "daemon-or-in-process": 2, "start-daemon": 3}
EFFORTS = {"fast": 1, "default": 0, "max": 2}
OBJECTIVES = {"cycles": 0, "size": 1}
OPTIONS = {"effort": 0, "objective": 1, "select_widths": 2, "keep_transfers": 3,
           "max_row_words": 4, "no_cache": 5, "activities": 6, "cost_only": 7,
           "max_table_bytes": 8}
FIGURE_COUNT, FIGURE_MILLISECONDS, FIGURE_BOOLEAN, FIGURE_TEXT = 1, 2, 3, 4


def _fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Columns(ctypes.Structure):
    _fields_ = [("count", c_size_t),
                *_fields(c_void_p, "sources words widths source_address_starts"),
                ("source_address_count", c_size_t),
                *_fields(c_void_p, "source_addresses destination_starts"),
                ("destination_count", c_size_t),
                *_fields(c_void_p, "destination_tiles destination_addresses")]


class Rows(ctypes.Structure):
    _fields_ = [*_fields(c_uint32, "phase tile_count iterations event_cycles lower_bound_cycles"),
                ("reused", c_uint32),
                ("fingerprint", c_uint64),
                *_fields(c_void_p, "tile_event_cycles incoming_bases row_starts words"),
                *_fields(c_void_p, "patch_starts patch_offsets patch_values"),
                *_fields(c_void_p, "activity_starts activities")]


class Figure(ctypes.Structure):
    _fields_ = [("kind", c_uint32), ("number", c_double), ("text", c_char * 64)]


class TileMap(ctypes.Structure):
    _fields_ = [*_fields(c_uint64, "cycles_before cycles_after"), ("tiles", c_uint32 * MAX_TILES)]


Progress = ctypes.CFUNCTYPE(None, c_void_p, c_size_t, c_size_t)

lib = ctypes.CDLL(str(Path(__file__).with_name("libxsched.so")), use_errno=True)


def _declare(name: str, result: Any, *arguments: Any) -> None:
    function = getattr(lib, f"xsched_{name}")
    function.restype, function.argtypes = result, arguments


_declare("version", c_char_p)
_declare("session_create", c_void_p, c_int, c_char_p, c_uint32)
_declare("session_free", None, c_void_p)
_declare("job_create", c_void_p, c_void_p, c_uint32)
_declare("job_free", None, c_void_p)
_declare("job_set", c_int, c_void_p, c_int, c_uint32)
_declare("job_set_scratch", c_int, c_void_p, c_void_p, c_size_t)
_declare("job_add_label", c_int, c_void_p, c_char_p, c_char_p)
_declare("job_on_progress", c_int, c_void_p, Progress, c_void_p)
_declare("job_begin_phase", c_int, c_void_p, c_uint32)
_declare("job_add_columns", c_int, c_void_p, POINTER(Columns))
_declare("job_load_file", c_int, c_void_p, c_char_p)
_declare("job_load_memory", c_int, c_void_p, c_char_p, c_size_t)
_declare("job_write_file", c_int, c_void_p, c_char_p)
_declare("job_tile_count", c_uint32, c_void_p)
_declare("job_phase_count", c_size_t, c_void_p)
_declare("remap", c_int, c_void_p, c_void_p, c_size_t, POINTER(TileMap))
_declare("job_run", c_int, c_void_p)
_declare("job_cancel", None, c_void_p)
_declare("job_error", c_char_p, c_void_p)
_declare("job_notice", c_char_p, c_void_p)
_declare("job_rows", POINTER(Rows), c_void_p, c_size_t)
_declare("job_table_bytes", c_int, c_void_p, c_void_p)
_declare("job_cost", POINTER(c_uint32), c_void_p, c_size_t)
_declare("job_figure", Figure, c_void_p, c_size_t, c_char_p)
_declare("job_figure_name", c_char_p, c_void_p, c_size_t, c_size_t)

VERSION: str = lib.xsched_version().decode()


# ctypes would cut a number to 32 bits, and a string at its first NUL, without a word.

def number(name: str, value: object) -> int:
    if not (isinstance(value, Integral) and 0 <= int(value) < 1 << 32):
        raise InvalidError(f"{name} must be an integer from 0 to 2**32 - 1, not {value!r}")
    return int(value)


def text(value: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(value)
    if b"\0" in encoded:
        raise InvalidError(f"{value!r} holds a NUL")
    return encoded


def choice(name: str, value: str, values: dict[str, int]) -> int:
    if value not in values:
        raise InvalidError(f"{name} must be one of {', '.join(values)}, not {value!r}")
    return values[value]
