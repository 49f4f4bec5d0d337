"""Estimating each rival's chance of cooperating in every state, from counts.

A state's bits are the *features*: the last moves of all players. Each estimator fills
``cooperation[state * rivals + rival]``, and keeps its counts in a block of cells for each rival.
"""

from ipd_core.game.compiling import Pointer, compiled, pointer
from ipd_core.game.moves import C, D

ESTIMATORS = ("laplace", "table", "printed", "counts")
LAPLACE, TABLE, COUNTS = map(ESTIMATORS.index, ("laplace", "table", "counts"))


@compiled
def count_cells(estimator: int, features: int) -> int:
    """The size of one rival's block of counts."""
    return 2 << features if estimator == TABLE else 2 + 2 * features


@compiled
def update_table(counts: Pointer, state: int, move: int) -> float:
    """Count a move in its state, and return that state's new estimate."""
    counts[2 * state + move] += 1
    return (counts[2 * state + C] + 1) / (counts[2 * state + C] + counts[2 * state + D] + 2)


@compiled
def count_features(counts: Pointer, features: int, state: int, move: int) -> None:
    """Count a move, and each feature that was D before it."""
    counts[move] += 1
    for feature in range(features):
        counts[2 + 2 * feature + move] += state >> feature & 1


@compiled
def _joint(counts: Pointer, features: int, move: int, smoothing: float, joint: Pointer) -> None:
    """P(move) times the product of P(feature | move), for every state. A move never seen may get 0."""
    joint[0] = (counts[move] + smoothing) / max(counts[C] + counts[D] + 2 * smoothing, 1.0)
    for feature in range(features):
        was_d = (counts[2 + 2 * feature + move] + smoothing) / max(counts[move] + 2 * smoothing, 1.0)
        for state in range(1 << feature):  # each feature doubles the table
            joint[state + (1 << feature)] = joint[state] * was_d
            joint[state] *= 1 - was_d


@compiled
def naive_estimates(
    estimator: int, counts: Pointer, features: int, cooperation: Pointer, rivals: int, scratch: Pointer
) -> None:
    """Fill one rival's cells of `cooperation`, which lie `rivals` apart. Uses two cells for each state."""
    joint_c, joint_d = scratch, pointer(scratch, 1 << features)
    smoothing = 1.0 if estimator == LAPLACE else 0.0
    _joint(counts, features, C, smoothing, joint_c)
    _joint(counts, features, D, smoothing, joint_d)
    # Deng and Deng add 1 and 4 after multiplying, where Laplace smooths each factor.
    added = 1 - smoothing
    scale = counts[C] + counts[D] if estimator == COUNTS else 1.0
    for state in range(1 << features):
        total = scale * (joint_c[state] + joint_d[state])
        cooperation[state * rivals] = (scale * joint_c[state] + added) / (total + 4 * added)
