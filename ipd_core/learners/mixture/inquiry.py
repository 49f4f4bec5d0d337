"""Active sampling for the mixture: plan the moves whose answers would tell most about the opponent.

Each of a panel's draws becomes a *world*, by guessing the answers that its hypothesis leaves open. A plan is
played in every world, and the replies split the worlds into groups. It is worth the entropy of that split,
with later turns discounted.

A move can also close doors. After a defection, Grim and a player that was about to turn nasty anyway both
answer D for ever. So a first move is also credited with what all the plans that begin with it could still
tell apart between them.
"""

import numpy as np

from ipd_core.game.compiling import compiled, count_bits, pointer
from ipd_core.game.streams import below, derive, random_bits, uniform
from ipd_core.learners.mixture.panel import FIRST, NOW, SEATS, Panel, context

MAX_LOOK_AHEAD = 62  # a plan is the bits of one number, first move lowest
_PLANS = 24
_PATIENCE = 0.85  # the worth of a bit that comes one turn later
_SURPRISE = np.array([0.0, *(size * np.log2(size) / SEATS for size in range(1, SEATS + 1))])


@compiled
def _candidates(last: int, turns: int, stream: np.ndarray) -> np.ndarray:
    """Plans in pairs, which differ in their first move: C at even places, D at odd ones."""
    rests = np.zeros(_PLANS // 2, dtype=np.int64)  # the first stays all C
    for index in range(1, len(rests)):
        if index < 5:  # the rest of the last plan, as it is or with one change
            rests[index] = (last >> 1 | below(stream, 2) << turns - 1) ^ (index > 1) << below(stream, turns)
            continue
        first, final = uniform(stream) ** 2, uniform(stream)  # the rate of defection drifts between these
        for turn in range(turns):
            rests[index] |= (uniform(stream) < first + (final - first) * turn / turns) << turn
    plans = np.empty(_PLANS, dtype=np.int64)
    for index in range(_PLANS):
        plans[index] = rests[index // 2] & ~1 | index % 2
    return plans


@compiled
def _replies(panel: Panel, plans: np.ndarray, turns: int, key: np.uint64) -> np.ndarray:
    """For each plan and turn, a bit for each world that defects in the turn after."""
    defecting, rows = np.zeros((len(plans), turns), dtype=np.uint64), pointer(panel.rows, 0)
    place, left = 0, panel.votes[0]
    for world in range(panel.votes.sum()):
        if left == 0:
            place += 1
            left = panel.votes[place]
        left -= 1
        seat, luck = pointer(panel.seats, place * (FIRST + 1)), derive(key, world)
        for index, plan in enumerate(plans):
            a, b, c = seat[NOW], seat[NOW + 1], seat[NOW + 2]
            for turn in range(turns + 1):
                where = context(rows, seat, a, b, c)
                # A world gives one answer in a context, in whichever plan and turn it comes up.
                guess = np.int64(
                    (luck ^ np.uint64(where) * luck) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(11)
                )
                defects = guess * 2.0**-53 >= panel.leanings[where]
                if turn:
                    defecting[index, turn - 1] |= np.uint64(defects) << np.uint64(world)
                outcome = 2 * defects + (plan >> turn & 1)
                a, b, c = rows[a + outcome], rows[b + outcome], rows[c + outcome]
    return defecting


@compiled
def information(defecting: np.ndarray, patience: float) -> float:
    """The discounted bits that the replies to one plan give about the world."""
    groups, count, bits = np.empty(SEATS, dtype=np.uint64), 1, 0.0
    groups[0] = ~np.uint64(0)
    for turn, defectors in enumerate(defecting):
        gain = 0.0
        for index in range(count):
            group, part = groups[index], groups[index] & defectors
            if part and part != group:
                groups[index], groups[count] = part, group ^ part
                whole, some = count_bits(group), count_bits(part)
                gain += _SURPRISE[whole] - _SURPRISE[some] - _SURPRISE[whole - some]
                count += 1
        bits += patience**turn * gain
    return bits


@compiled
def best_plan(panel: Panel, last: int, turns: int, caution: float, stream: np.ndarray) -> tuple[int, float]:
    """The best of some plans of so many turns, and its lead over the best with the other first move.

    `last` is the previous turn's plan. `caution` weighs a bit that stays within reach against one gained now.
    """
    plans = _candidates(last, turns, stream)
    defecting = _replies(panel, plans, turns, random_bits(stream))
    best, worth = plans[:2].copy(), np.zeros(2)
    for index, plan in enumerate(plans):
        bits = information(defecting[index], _PATIENCE)
        if bits > worth[index % 2]:
            best[index % 2], worth[index % 2] = plan, bits
    for move in range(2):
        worth[move] += caution * information(defecting[move::2].copy().reshape(-1), 1.0)
    return best[int(worth[1] > worth[0])], abs(worth[1] - worth[0])
