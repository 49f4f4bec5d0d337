"""Players made from other players. Every part is told each turn as it was played, whoever chose the move."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from ipd_core.game import checks
from ipd_core.game.compiling import Pointer
from ipd_core.game.moves import MOVES, START, encode
from ipd_core.game.streams import uniform
from ipd_core.strategies.catalogue import PlayerLike, line_up, player, with_amounts
from ipd_core.strategies.player import Player, Rule
from ipd_core.strategies.steps import Step, ask_part, own_stream


@Step
def open_with(rule: Pointer, memory: Pointer, seat: Pointer, own: int, other: int) -> float:
    # rule: the number of opening moves, then their chances
    chance = ask_part(0, rule, memory, seat, own, other)
    if memory[0] == rule[0] or np.isnan(chance):
        return chance
    memory[0] += 1
    return rule[np.int64(memory[0])]


@Step
def blend(rule: Pointer, memory: Pointer, seat: Pointer, own: int, other: int) -> float:
    # rule: the number of parts, a chance of cooperating whatever they say, then their weights
    chance = rule[1]
    for part in range(np.int64(rule[0])):
        chance += rule[2 + part] * ask_part(part, rule, memory, seat, own, other)
    return 1.0 if chance > 1 - 1e-12 else chance  # weights that add up to 1 may round to either side of it


@Step
def pick_one(rule: Pointer, memory: Pointer, seat: Pointer, own: int, other: int) -> float:
    # rule: the parts' cumulative weights, which end in 1
    if own == START:
        draw = uniform(own_stream(seat))
        while draw >= rule[np.int64(memory[0])]:
            memory[0] += 1
    return ask_part(np.int64(memory[0]), rule, memory, seat, own, other)


@Step
def hand_over(rule: Pointer, memory: Pointer, seat: Pointer, own: int, other: int) -> float:
    turn, restart = rule[0], rule[1]
    memory[0] = min(memory[0] + 1, turn + 1)  # a clock that stops leaves the player finitely many states
    if memory[0] < turn:
        if not restart and np.isnan(ask_part(1, rule, memory, seat, own, other)):
            return np.nan
        return ask_part(0, rule, memory, seat, own, other)
    if restart and memory[0] == turn:
        own = other = START
    return ask_part(1, rule, memory, seat, own, other)


def _made_of(parts: Sequence[Player], step: Step, constants: Iterable[float], name: str, coin: bool) -> Rule:
    counts_nothing = step is blend
    return Rule(
        name=name,
        step=step,
        constants=tuple(constants),
        parts=tuple(parts),
        cells=0 if counts_nothing else 1,
        memory=max(part.memory for part in parts) if counts_nothing else math.inf,
        stochastic=coin or any(part.stochastic for part in parts),
    )


def with_opening(who: PlayerLike, moves: Iterable[str], name: str | None = None) -> Player:
    """Play `moves`, such as ``"DCC"``, and then as `who` would after the game so far."""
    who, codes = player(who), encode(moves)
    name = f"{who.name} after {''.join(MOVES[codes])}" if name is None else name
    return _made_of([who], open_with, [len(codes), *(1.0 - codes)], name, coin=False)


def with_noise(who: PlayerLike, noise: float, name: str | None = None) -> Player:
    """Play as `who`, but flip each move with chance `noise`, on top of any noise in the match."""
    who, noise = player(who), checks.probability("noise", noise)
    name = f"{who.name} with noise {noise:g}" if name is None else name
    return _made_of([who], blend, [1, noise, 1 - 2 * noise], name, coin=0 < noise < 1)


def mix(
    players: Iterable[PlayerLike],
    weights: Iterable[float] | None = None,
    each: str = "turn",
    name: str | None = None,
) -> Player:
    """Follow one of several players, drawn at random.

    Parameters
    ----------
    players : list of Player or str, or ``{player: weight}``
    weights : list of float, optional
        How often each is drawn, in any units and in the order of `players`. Equal by default.
    each : {"turn", "match"}
        Draw again before every turn, or once when a match starts.
    name : str, optional
    """
    players, amounts = with_amounts(players)
    parts, each = line_up(players), checks.one_of("each", each, ["turn", "match"])
    labelled = isinstance(weights, Mapping) or (
        isinstance(weights, pd.Series) and weights.index.dtype.kind == "O"
    )
    if weights is None:
        weights = amounts or [1.0] * len(parts)
    elif amounts or labelled or not isinstance(weights, Iterable):
        raise TypeError("give a list of players and a list of weights, or {player: weight} alone")
    given = [checks.number("a weight", weight, 0) for weight in weights]
    if len(given) != len(parts) or not any(given):
        raise ValueError(
            f"weights must hold a number for each of {len(parts)} players, not all 0; got {given}"
        )
    shares, running = np.divide(given, sum(given)), np.cumsum(given)
    if name is None:
        name = " + ".join(f"{share:.3g} {part.name}" for share, part in zip(shares, parts, strict=True))
        name += " per match" if each == "match" else ""
    coin = bool(shares.max() < 1)
    if each == "match":
        return _made_of(parts, pick_one, running / running[-1], name, coin)
    return _made_of(parts, blend, [len(parts), 0, *shares], name, coin)


def switch(
    before: PlayerLike, after: PlayerLike, turn: int, restart: bool = False, name: str | None = None
) -> Player:
    """Play as `before`, and from `turn` on (counted from 1) as `after`.

    `after` has watched the whole game, unless `restart` makes it begin as if the game were new.
    """
    parts, turn = [player(before), player(after)], checks.whole("turn", turn, 1, checks.MAX_TURNS)
    if name is None:
        name = f"{parts[0].name} then {'fresh ' if restart else ''}{parts[1].name} at {turn}"
    return _made_of(parts, hand_over, [turn, bool(restart)], name, coin=False)
