"""Training samples, and what the compiled members share.

A member is a *table*: a byte for every state, 1 where it expects a defection. Bit f of a state is feature
f, which scikit-learn would see as +1 for C and -1 for D. A *case* is ``2 * state + label``.
"""

from typing import Any, NamedTuple

import numpy as np

from ipd_core.game.compiling import compiled, count_bits, leaf
from ipd_core.game.moves import MAX_WINDOW
from ipd_core.game.streams import nth_below, random_bits
from ipd_core.learners.committee.scratch import borrow, clear

STATES = np.arange(4**MAX_WINDOW, dtype=np.uint16)  # loops read this, since their counters are 64 bits wide
_LANES = 16


class Sample(NamedTuple):
    """A sample with its repeated cases merged, since a bootstrap of a game is mostly repeats.

    The first three arrays are padded to whole vector registers, with copies of a case that weigh nothing.
    """

    states: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    rows: np.ndarray  # the sample in its order, as positions in the arrays above
    features: int
    room: np.ndarray  # holds those arrays, and lends a member its own


@compiled(inline="always")
def distance(a: int, b: int) -> Any:
    """How many features differ between two states."""
    return count_bits(np.int32(a ^ b))


@leaf
def _tally(cases: np.ndarray, places: np.ndarray, arrays: np.ndarray) -> int:
    """Fill the rows of `arrays` with a sample's four, and return the padded number of distinct cases."""
    distinct = 0
    arrays[2].fill(0)
    for row in range(len(cases)):
        case = np.uint32(cases[row])
        known = places[case]
        distinct += known == 0
        places[case] = place = known + (known == 0) * distinct
        column = np.uint32(place - 1)
        arrays[0, column], arrays[3, row] = case, column
        arrays[2, column] += 1
    for used in range(distinct):
        places[np.uint32(arrays[0, used])] = 0
    size = (distinct + _LANES - 1) & -_LANES
    for used in range(size):
        whole = arrays[0, used] if used < distinct else cases[0]
        arrays[0, used], arrays[1, used] = whole >> 1, whole & 1
    return size


@compiled(inline="always")
def merge(cases: np.ndarray, features: int, places: np.ndarray, room: np.ndarray) -> Sample:
    """Merge repeated cases. `places` is working space: a zero for every possible case, left as found."""
    arrays = borrow(room, (4, len(cases) + _LANES & -_LANES), np.int32)
    size = _tally(cases, places, arrays)
    return Sample(
        arrays[0, :size], arrays[1, :size], arrays[2, :size], arrays[3, : len(cases)], features, room
    )


@leaf
def _draw(cases: np.ndarray, drawn: np.ndarray, start: np.uint64) -> None:
    # Two passes, since only the first vectorises.
    for row in range(len(cases)):
        drawn[row] = nth_below(start, row, len(cases))
    for row in range(len(cases)):
        drawn[row] = cases[np.uint32(drawn[row])]


@compiled(inline="always")
def bootstrap(
    cases: np.ndarray, features: int, places: np.ndarray, room: np.ndarray, stream: np.ndarray
) -> Sample:
    """As many cases again, drawn with replacement. It clears the room first."""
    clear(room)
    drawn = borrow(room, len(cases), np.int32)
    _draw(cases, drawn, random_bits(stream))
    return merge(drawn, features, places, room)


@leaf
def fit_majority(sample: Sample, table: np.ndarray) -> None:
    """The constant member: the commoner label, C on a tie."""
    lead = 0
    for case in range(len(sample.states)):
        lead += sample.weights[case] * (2 * sample.labels[case] - 1)
    table.fill(lead > 0)


@leaf
def _is_constant(values: np.ndarray) -> bool:
    case = 1
    while case < len(values) and values[case] == values[0]:
        case += 1
    return case == len(values)


@leaf
def is_trivial(sample: Sample) -> bool:
    """Whether the sample has one label or one state, and so nothing to tell apart."""
    return _is_constant(sample.labels) or _is_constant(sample.states)
