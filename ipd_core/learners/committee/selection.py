"""The committee's turn, compiled: validate every member, and replace the worse ones."""

from typing import NamedTuple

import numpy as np

from ipd_core.game.compiling import allow_interrupt, compiled, leaf
from ipd_core.game.streams import below, nth_below, random_bits
from ipd_core.learners.committee.automata import fit_machine, machine_moves
from ipd_core.learners.committee.kinds import CLASSIFIER, MACHINE, fit_table
from ipd_core.learners.committee.sample import bootstrap


class Members(NamedTuple):
    """The committee, a row per seat."""

    tables: np.ndarray  # all zeros for a machine
    machines: np.ndarray  # all zeros for a table
    variants: np.ndarray  # a row of `Committee.variants`
    complexities: np.ndarray
    errors: np.ndarray  # on all the data so far
    keys: np.ndarray  # working space for the ranking
    ranked: np.ndarray  # seats, worst first
    votes: np.ndarray  # for D among the tables, by state


@leaf
def _validate(errors: int, cases: int, stream: np.ndarray) -> float:
    """A member's accuracy on a bootstrap sample, where each draw is one of its errors or not."""
    drawn, start = 0, random_bits(stream)
    for draw in range(cases if errors else 0):
        drawn += nth_below(start, draw, cases) < np.uint64(errors)
    return 1 - drawn / cases


@leaf
def _features_used(table: np.ndarray, features: int) -> int:
    used = 0
    for feature in range(features):
        for state in range(len(table)):
            if table[state] != table[state ^ 1 << feature]:
                used += 1
                break
    return used


@leaf
def _table_errors(table: np.ndarray, cases: np.ndarray) -> int:
    errors = 0
    for row in range(len(cases)):
        errors += table[np.uint32(cases[row] >> 1)] ^ (cases[row] & 1)
    return errors


@compiled
def _machine_errors(machine: np.ndarray, outcomes: np.ndarray, window: int) -> int:
    moves, errors = machine_moves(machine, outcomes)[0], 0
    for turn in range(window, len(outcomes)):
        errors += moves[turn] != outcomes[turn] >> 1
    return errors


@leaf
def _add_votes(votes: np.ndarray, table: np.ndarray, sign: int) -> None:
    for state in range(len(table)):
        votes[state] += np.int16(sign) * table[state]


@leaf
def admit(members: Members, seat: int, cases: np.ndarray, window: int, penalty: float) -> None:
    """Take note of a newly fitted table."""
    table = members.tables[seat]
    _add_votes(members.votes, table, 1)
    members.errors[seat] = _table_errors(table, cases)
    members.complexities[seat] = _features_used(table, 2 * window) if penalty else 0


@leaf
def _rank(keys: np.ndarray, ranked: np.ndarray) -> None:
    """List the places of distinct keys, least first. Unlike a sort, counting has no branch to mispredict."""
    for place in range(len(keys)):
        rank, key = 0, keys[place]
        for other in range(len(keys)):
            rank += keys[other] < key
        ranked[rank] = place


@leaf
def renew(
    members: Members,
    outcomes: np.ndarray,
    cases: np.ndarray,
    menu: np.ndarray,
    replaced: int,
    penalty: float,
    places: np.ndarray,
    room: np.ndarray,
    stream: np.ndarray,
) -> float:
    """Take in the newest case, then refill the `replaced` worst seats.

    `menu` has a row per variant: its code, and the first row and number of variants of the kind that has
    this row's number, or zeros. Returns the mean validation score. The refilled seats come first in
    ``members.ranked``; those that drew a scikit-learn classifier are left for the caller to fit and `admit`.
    """
    window, size = len(outcomes) - len(cases), len(members.errors)
    kinds, total = 0, 0.0
    for row in range(len(menu)):
        kinds += menu[row, 2] > 0
    for seat in range(size):
        if menu[members.variants[seat], 0] == MACHINE:
            members.errors[seat] = _machine_errors(members.machines[seat], outcomes, window)
        else:
            members.errors[seat] += members.tables[seat, cases[-1] >> 1] ^ (cases[-1] & 1)
        score = _validate(members.errors[seat], len(cases), stream)
        total += score
        # The score, then chance to break ties, then the seat to make sure.
        merit = int((score - penalty * members.complexities[seat]) * 2**28)
        members.keys[seat] = merit << 29 | below(stream, 2**16) << 13 | seat
    _rank(members.keys, members.ranked)
    for seat in members.ranked[:replaced]:
        allow_interrupt()
        table = members.tables[seat]
        _add_votes(members.votes, table, -1)
        kind = below(stream, kinds)
        members.variants[seat] = menu[kind, 1] + below(stream, menu[kind, 2])
        variant = menu[members.variants[seat], 0]
        members.machines[seat].fill(0)
        if variant == MACHINE:
            table.fill(0)
            members.complexities[seat] = fit_machine(outcomes, window, members.machines[seat], stream) - 1
            members.errors[seat] = _machine_errors(members.machines[seat], outcomes, window)
        elif variant != CLASSIFIER:
            fit_table(variant, bootstrap(cases, 2 * window, places, room, stream), table, stream)
            admit(members, seat, cases, window, penalty)
    return total / size
