"""Players written in Python. Compiled loops call them back, so they play wherever any player does."""

import copy
import ctypes
import inspect
import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ipd_core.game import checks
from ipd_core.game.compiling import Pointer, at, call
from ipd_core.game.moves import START
from ipd_core.game.streams import random_bits
from ipd_core.strategies.player import Conditions, Player, PlayerError, Program, link
from ipd_core.strategies.steps import Step, own_stream

Reply = Callable[[int, int, int], Any]
_CALLBACK = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_int64)
_CHANCE = {"C": 1.0, "D": 0.0}


@Step
def call_python(rule: Pointer, memory: Pointer, seat: Pointer, own: int, other: int) -> float:
    # ctypes pays per argument, so one number carries the message: a negative one starts a match and seeds it.
    if own == START:
        message = ~np.int64(random_bits(own_stream(seat)) >> np.uint64(1))
    else:
        memory[0] += 1
        message = 4 * np.int64(memory[0]) + 2 * own + other
    # The answer comes through a cell, because ctypes returns garbage if an interrupt lands between frames.
    answer = at(np.int64(rule[1]))
    answer[0] = np.nan
    call(np.int64(rule[0]), (message,))
    if np.isnan(answer[0]):
        answer[1] = 1
    return answer[0]


class Host:
    """Runs one Python player in one seat, and keeps what it raises until compiled code has returned."""

    def __init__(self, player: "PythonPlayer", conditions: Conditions) -> None:
        self.player = player
        self.errors: list[BaseException] = []
        self.answer = (ctypes.c_double * 2)()  # the chance, and whether an answer was ever missing
        self.callback = _CALLBACK(_respond(player, conditions, self.answer, self.errors))

    def check(self) -> None:
        """Raise the player's first error, if any."""
        if self.answer[1]:
            error = self.errors[0] if self.errors else KeyboardInterrupt()
            raise error from error.__cause__


def _respond(player: "PythonPlayer", conditions: Conditions, answer: Any, errors: list) -> Any:
    reply: Reply

    def respond(message: int) -> float:
        nonlocal reply
        if answer[1]:
            return 0.0
        try:
            if message < 0:
                reply = player.start(conditions, ~message)
                move = reply(0, START, START)
            else:
                move = reply(message >> 2, message >> 1 & 1, message & 1)
            answer[0] = _CHANCE[move] if type(move) is str and move in _CHANCE else _chance(move)
        except Exception as error:
            turn = max(message >> 2, 0) + 1
            errors.append(
                PlayerError(f"{player.name} failed at turn {turn}: {type(error).__name__}: {error}")
            )
            errors[-1].__cause__ = error
        except BaseException as interrupt:
            errors.append(interrupt)
        return 0.0

    return respond


def _chance(move: Any) -> float:
    # True and False are refused: people use them for either move.
    if isinstance(move, float | int | np.floating | np.integer) and type(move) is not bool and 0 <= move <= 1:
        return float(move)
    if str(move) in _CHANCE:  # as Axelrod's actions print
        return _CHANCE[str(move)]
    raise ValueError(f"it must return 'C', 'D' or a chance of cooperating from 0 to 1, but returned {move!r}")


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class PythonPlayer(Player):
    """A player whose moves come from Python code."""

    @abstractmethod
    def start(self, conditions: Conditions, seed: int) -> Reply:
        """Begin a match. Return ``reply(played, own, other)``, which gives the next move or a chance of C.

        `played` counts the turns so far, and `own` and `other` are the codes of the last of them. A
        count that does not advance takes back the later turns, which is how what-if moves are tried.
        """

    def program(self, conditions: Conditions) -> Program:
        host = Host(self, conditions)
        addresses = [ctypes.cast(host.callback, ctypes.c_void_p).value, ctypes.addressof(host.answer)]
        return link(call_python, addresses, cells=1)._replace(hosts=(host,))


def _own_copy(rule: Callable[..., Any]) -> Callable[..., Any]:
    """A copy of an object, which may remember things. A function, with any fixed arguments, is shared."""
    is_plain = inspect.isfunction(rule.func if isinstance(rule, partial) else rule)
    return rule if is_plain else copy.deepcopy(rule)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class FunctionPlayer(PythonPlayer):
    """A function of the two histories."""

    rule: Callable[..., Any]
    wants: frozenset[str] = frozenset()

    def start(self, conditions: Conditions, seed: int) -> Reply:
        rule = _own_copy(self.rule)
        may_remember = rule is not self.rule and self.memory == math.inf
        extras: dict[str, Any] = {"payoffs": conditions.payoffs} if "payoffs" in self.wants else {}
        if "rng" in self.wants:
            extras["rng"] = np.random.default_rng(seed)
        owns: list[str] = []
        others: list[str] = []

        def reply(played: int, own: int, other: int) -> Any:
            nonlocal rule
            if played:
                if len(owns) >= played:
                    del owns[played - 1 :], others[played - 1 :]
                    if may_remember:  # the turns taken back, so a new copy sees the game again
                        rule = _own_copy(self.rule)
                        for turn in range(played):
                            rule(owns[:turn], others[:turn], **extras)
                owns.append("CD"[own])
                others.append("CD"[other])
            move = rule(owns, others, **extras)
            # The lists are lent, since copies would make a game quadratic in its length.
            if not len(owns) == len(others) == played:
                raise ValueError("it changed the lists of past moves; work on a copy")
            return move

        return reply


def from_function(rule: Callable[..., Any], name: str | None = None, memory: int | None = None) -> Player:
    """Make a player from a function of the game so far.

    Parameters
    ----------
    rule : callable
        ``rule(own, other)`` gets two lists of ``"C"`` and ``"D"``, oldest first and empty at the first
        turn, which it must not change. It returns ``"C"``, ``"D"`` or its chance of cooperating. A rule
        with a parameter named `rng` gets a NumPy generator that follows the seed; one with a parameter
        named `payoffs` gets its `Payoffs`. A plain function serves every match, so it must remember nothing.
        A callable object or a bound method may: each match gets a deep copy of it.
    name : str, optional
        By default the function's name.
    memory : int, optional
        A promise that only this many past turns matter, which makes ``test="states"`` faster.
    """
    if not callable(rule):
        raise TypeError(f"rule must be a function rule(own, other); got {rule!r}")
    try:
        rule = _own_copy(rule)
    except TypeError as error:
        raise TypeError(
            f"each match needs its own copy of {rule!r}, but {error}. "
            "If it remembers nothing of a match, share it: lambda own, other: rule(own, other)"
        ) from error
    return FunctionPlayer(
        name=getattr(rule, "__name__", type(rule).__name__).strip("<>") if name is None else name,
        memory=math.inf if memory is None else checks.whole("memory", memory, 0),
        stochastic=True,  # it may flip a coin of its own
        description=(inspect.getdoc(rule) or "").partition("\n")[0],
        rule=rule,
        wants=frozenset(inspect.signature(rule).parameters) & {"rng", "payoffs"},
    )
