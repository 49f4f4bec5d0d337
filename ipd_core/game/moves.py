"""Moves and their codes.

Inside the module a move is 0 (cooperate) or 1 (defect). An *outcome* is one turn seen from one seat,
``2 * own + other``, which orders CC, CD, DC, DD. A *state* is a window of outcomes written in base four,
with the newest turn in the lowest digit.
"""

from collections.abc import Iterable

import numpy as np

C, D = 0, 1
START = -1  # stands for the last move before there is one
MOVES = np.array(["C", "D"], dtype=object)
OUTCOMES = ("CC", "CD", "DC", "DD")
MIRROR = [0, 2, 1, 3]  # the outcomes as the other seat sees them
MAX_WINDOW = 8  # a window's table has 4**window entries


def encode(moves: Iterable[str], name: str = "moves") -> np.ndarray:
    """Turn moves such as ``"CCD"`` or ``["C", "D"]`` into codes."""
    if not isinstance(moves, Iterable):
        raise TypeError(f"{name} must be a sequence of 'C' and 'D', such as 'CCD'; got {moves!r}")
    letters = np.array(list(map(str, moves)), dtype=object)  # Axelrod's actions print as "C" and "D"
    codes = letters == "D"
    unknown = ~codes & (letters != "C")
    if unknown.any():
        raise ValueError(f"{name} must hold only 'C' and 'D'; got {letters[unknown][0]!r}")
    return codes.astype(np.int8)


def encode_history(
    own: Iterable[str], other: Iterable[str], names: tuple[str, str] = ("own", "other")
) -> tuple[np.ndarray, np.ndarray]:
    """Encode both sides of a game, which must be equally long."""
    own_codes, other_codes = encode(own, names[0]), encode(other, names[1])
    if len(own_codes) != len(other_codes):
        raise ValueError(f"{names[0]} has {len(own_codes)} moves but {names[1]} has {len(other_codes)}")
    return own_codes, other_codes


def spell(state: int, window: int) -> str:
    """Write a state as its outcomes, oldest first: ``spell(6, 2)`` is ``"CD DC"``."""
    return " ".join(OUTCOMES[state >> 2 * age & 3] for age in reversed(range(window)))
