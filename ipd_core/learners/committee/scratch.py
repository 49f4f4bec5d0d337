"""Working space for fitting members. Allocating a fit's arrays one by one would cost a tenth of a game.

A *room* is an int64 array whose first cell says where its free space starts.
"""

from typing import Any

import numba
import numpy as np

from ipd_core.game.compiling import compiled, leaf, pointer, recast

_LINE = 64  # bytes; starting on a cache line halves the cost of wide stores


def make_room(cases: int, features: int) -> np.ndarray:
    """An uncleared room for any one fit: a kernel matrix, and rows as long as the data or a table."""
    distinct = min(cases, 2 << features) + 16
    return np.empty(distinct**2 // 2 + 16 * (cases + distinct) + (4 << features) + 1024, dtype=np.int64)


@leaf
def clear(room: np.ndarray) -> None:
    """Take back all that was borrowed."""
    room[0] = (_LINE - np.int64(room.ctypes.data) % _LINE) // 8


@leaf
def _claim(room: np.ndarray, size: int) -> None:
    room[0] += (size + _LINE - 1 & -_LINE) // 8
    if room[0] > len(room):
        raise MemoryError("a member needs more working space than make_room gives")


@compiled
def borrow(room: np.ndarray, shape: Any, kind: Any) -> np.ndarray:
    """Like ``np.empty``, but the array lasts only until the room is cleared."""
    array = numba.carray(recast(pointer(room, room[0]), kind), shape)
    _claim(room, array.size * array.itemsize)
    return array
