"""What a player is: an immutable description that can be turned into a program for the engine."""

import inspect
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from ipd_core.game.payoffs import STANDARD, Payoffs
from ipd_core.strategies.steps import Step


class PlayerError(RuntimeError):
    """A player raised an exception, or returned something that is not a move."""


class Conditions(NamedTuple):
    """What a seat is told before play. Only bridged players read `turns` and `noise`, as Axelrod's do."""

    payoffs: Payoffs = STANDARD
    other_payoffs: Payoffs = STANDARD
    turns: int | None = None  # None when the length is random or unknown
    noise: float = 0.0
    group: Any = None  # the description of a group game, for players that model each rival


class Program(NamedTuple):
    """A player made ready for one seat of this process; it holds addresses, so it cannot travel."""

    code: np.ndarray
    entry: int  # where in `code` the step's `rule` points
    cells: int  # of memory
    hosts: tuple[Any, ...] = ()  # of the Python code in it

    def check(self) -> None:
        """Raise what Python code in this program raised: exceptions cannot pass through compiled code."""
        for host in self.hosts:
            host.check()


def link(step: Step, constants: Any, cells: int, parts: Sequence[Program] = ()) -> Program:
    """Lay out a step, its constants and its parts as `steps.ask` and `steps.ask_part` expect them."""
    constants = np.asarray(constants, dtype=float).ravel()
    header, length = [step.native.address], len(constants)
    for part in parts:
        header += [length + part.entry, cells]
        length, cells = length + len(part.code), cells + part.cells
    code = np.concatenate([header[::-1], constants, *(part.code for part in parts)])
    return Program(code, len(header), cells, tuple(host for part in parts for host in part.hosts))


def name_after(stem: str, maker: Callable[..., Any], settings: Mapping[str, Any], *notes: str) -> str:
    """A default name: `stem`, then the settings that differ from the defaults of `maker`, then any notes."""
    usual = inspect.signature(maker).parameters
    changed = [
        f"{key}={value:{'g' if isinstance(value, float) else ''}}"
        for key, value in settings.items()
        if value != usual[key].default
    ]
    return f"{stem}({', '.join([*changed, *notes])})".removesuffix("()")


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Player(ABC):
    """A strategy. It remembers nothing itself: each match gives it fresh memory.

    Attributes
    ----------
    name : str
        Labels its rows and, with the seed, selects its random streams.
    memory : float
        How many past turns settle its next move; infinite if no number does, or none is known.
    stochastic : bool
        Whether chance may enter its moves. A tournament plays a noiseless match of two compiled players
        without it only once.
    """

    name: str
    memory: float = math.inf
    stochastic: bool = False
    description: str = ""
    source: str = ""
    aliases: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name:
            raise ValueError(f"name must be some text; got {self.name!r}")

    def __repr__(self) -> str:
        return f"<player {self.name}>"

    def named(self, name: str, **labels: Any) -> Self:
        """The same strategy under another name, and optionally description, source or aliases."""
        return replace(self, name=name, **{"aliases": (), **labels})

    @abstractmethod
    def program(self, conditions: Conditions) -> Program:
        """Prepare to play in one seat, for any number of matches one after another."""


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Rule(Player):
    """A player given by a compiled step, its constants, its cells of memory and the players it consults."""

    step: Step
    constants: tuple[float, ...] = ()
    cells: int = 0
    parts: tuple[Player, ...] = ()

    def program(self, conditions: Conditions) -> Program:
        return link(self.step, self.constants, self.cells, [part.program(conditions) for part in self.parts])
