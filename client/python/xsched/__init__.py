"""Schedules the exchange phases of a Graphcore IPU program: transfers in, verified rows out.

>>> import xsched
>>> phase = [xsched.Transfer(source=0, source_addresses=0x50000, destinations=[(2, 0x80000)],
...                          words=64)]
>>> rows, = xsched.schedule([phase], tile_count=4, select_widths=True)
>>> rows.active
[True, False, True, False]
>>> estimate, = xsched.cost([phase], tile_count=4)
>>> estimate.event_cycles >= 64
True

Tiles are logical, addresses are in bytes, and a word has 4 bytes. `Job` lists the options.
"""
from ._c import MAX_TILES, VERSION as __version__
from ._errors import (CancelledError, Error, InternalError, InvalidError, LimitError, NoDaemonError,
                      NoMemoryError, SystemCallError)
from ._job import Job, Program, cost, schedule
from ._results import Activity, ActivityKind, Cost, Patch, Phase, Schedule, TableBytes, TileMap
from ._session import Session
from ._transfers import Columns, Transfer

__all__ = [
    "schedule", "cost", "Job", "Session", "MAX_TILES", "__version__",
    "Program", "Transfer", "Columns",
    "Schedule", "Phase", "Patch", "Activity", "ActivityKind", "Cost", "TableBytes", "TileMap",
    "Error", "InvalidError", "LimitError", "NoMemoryError", "SystemCallError", "CancelledError",
    "NoDaemonError", "InternalError",
]
