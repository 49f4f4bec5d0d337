"""Evolution: the Moran process, fixation probabilities and replicator dynamics."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ipd_core.engine import habitat
from ipd_core.engine.frames import with_settings
from ipd_core.engine.match import Terms, rosters
from ipd_core.engine.pairings import TASK_EFFORT, effort, match_effort, match_terms, names_of, settings_of
from ipd_core.engine.population import World, evolve, invade
from ipd_core.engine.workers import batches, run_tasks
from ipd_core.game import checks, streams
from ipd_core.game.payoffs import STANDARD, Payoffs
from ipd_core.strategies.catalogue import PlayerLike, line_up
from ipd_core.strategies.player import Player

MAX_GENERATIONS = 10_000_000  # of a run that waits for fixation
_BLOCK = 1024  # generations between returns to Python, while the length of a census is unknown
_MATCHES = 5  # roughly, to choose one parent
_NORMAL_95 = 1.959964  # the standard deviations that span a 95% interval, on each side
_SHORTER = "use fewer generations, runs or strategies"


def moran(
    players: habitat.Population,
    generations: int | None = None,
    runs: int = 1,
    mutation: float = 0.0,
    selection: float = 1.0,
    edges: Any = None,
    update: str = "birth-death",
    turns: int | None = None,
    repetitions: int | None = None,
    noise: float = 0.0,
    prob_end: float | None = None,
    payoffs: Payoffs = STANDARD,
    seed: int | None = None,
    n_jobs: int | None = -1,
) -> pd.DataFrame:
    """Run the Moran process: in each generation everyone plays, one is born and one dies.

    Parameters
    ----------
    players : list or dict
        An entry per individual, or ``{player: count}``. A count of 0 lets mutation bring a strategy in.
    generations : int, optional
        By default a run lasts until one strategy is left.
    runs : int
    mutation : float
        The chance that a newborn takes one of the other strategies, drawn evenly.
    selection : float
        Fitness is ``1 - selection + selection * score``, with the mean score per turn over one's matches.
    edges : list of pairs of positions, or a NetworkX graph, optional
        Only neighbours meet and replace each other. By default everyone is everyone's neighbour.
    update : {"birth-death", "death-birth"}
        A parent drawn by fitness replaces a neighbour or itself; or someone drawn evenly dies, and the
        neighbours compete by fitness for the place.
    repetitions : int, optional
        Use each pair of strategies' mean score over this many matches, played once beforehand. By default
        every generation plays its own matches, which is slower and adds their luck.
    turns, noise, prob_end, payoffs, seed, n_jobs
        As in `tournament`.

    Returns
    -------
    DataFrame
        A row per run, generation and strategy: run (from 1), generation (from 0), player, count.
    """
    seed, runs = streams.settle(seed), checks.whole("runs", runs)
    terms = match_terms(turns, noise, prob_end, seed)
    strategies, kinds, counts = habitat.sort_into_kinds(players)
    counts = [checks.whole("a count of players", count, 0) for count in counts]
    checks.whole("the number of players", sum(counts), 2, habitat.MAX_SIZE)
    kinds = kinds.repeat(counts)
    world = habitat.world(len(kinds), edges, habitat.checked_selection(selection, payoffs), mutation, update)
    if mutation and len(strategies) < 2:
        raise ValueError("mutation needs two or more strategies")
    if mutation and generations is None:
        raise ValueError("mutation needs generations, since nothing fixes for good")
    length = 1 if generations is None else 1 + checks.whole("generations", generations, 0)
    checks.rows(runs * length * len(strategies), _SHORTER)
    world = world._replace(scores=habitat.mean_scores(strategies, repetitions, terms, payoffs, n_jobs))
    per_task = _runs_per_task(strategies, world, terms, generations or len(kinds) ** 2)
    room = min(MAX_GENERATIONS, checks.MAX_ROWS // (runs * len(strategies)))
    setting = (strategies, world, terms, payoffs, kinds, generations, room)
    tasks = [(*setting, batch) for batch in batches(runs, per_task)]
    censuses = [census for task in run_tasks(_moran_runs, tasks, n_jobs, "Runs") for census in task]
    table = _by_generation(strategies, censuses, "count")
    table.insert(0, "run", np.arange(1, runs + 1).repeat([census.size for census in censuses]))
    rules = dict(mutation=mutation, selection=selection, update=update, repetitions=repetitions)
    rules |= settings_of(terms, payoffs, seed)
    return with_settings(table, size=len(kinds), generations=generations, runs=runs, **rules)


def _runs_per_task(strategies: list[Player], world: World, terms: Terms, generations: int) -> int:
    per_match = match_effort(terms) * max(map(effort, strategies)) if np.isnan(world.scores).any() else 10
    return int(TASK_EFFORT / (_MATCHES * per_match * generations)) + 1


def _moran_runs(
    strategies: list[Player],
    world: World,
    terms: Terms,
    payoffs: Payoffs,
    start: np.ndarray,
    generations: int | None,
    room: int,
    runs: range,
) -> list[np.ndarray]:
    censuses, width = [], len(strategies)
    roster_a, roster_b = rosters(strategies, strategies, terms, payoffs)
    with roster_a as first, roster_b as second:
        for run in runs:
            kinds, stream = start.copy(), streams.stream(terms.key, "moran", run)
            blocks = [np.bincount(kinds, minlength=width)[None]]
            while len(blocks) == 1 or (generations is None and np.ptp(kinds)):
                if len(blocks) > 1 + room // _BLOCK:
                    raise ValueError(f"no strategy had fixed after {room:,} generations; give generations")
                block = np.empty((_BLOCK if generations is None else generations, width), dtype=np.int64)
                done = evolve(first, second, world, terms, kinds, stream, len(block), block)
                block[done:] = np.bincount(kinds, minlength=width)
                blocks.append(block[:done] if generations is None else block)
            censuses.append(np.concatenate(blocks))
    return censuses


def _by_generation(strategies: list[Player], runs: list[np.ndarray], value: str) -> pd.DataFrame:
    generations = np.concatenate([np.arange(len(run)) for run in runs])
    columns = {
        "generation": generations.repeat(len(strategies)),
        "player": names_of(strategies).take(np.tile(np.arange(len(strategies)), len(generations))),
        value: np.concatenate(runs).ravel(),
    }
    return pd.DataFrame(columns, copy=False)


def fixation(
    mutants: Iterable[PlayerLike] | PlayerLike,
    residents: Iterable[PlayerLike] | PlayerLike,
    size: int = 10,
    runs: int = 1000,
    invaders: int = 1,
    selection: float = 1.0,
    edges: Any = None,
    update: str = "birth-death",
    turns: int | None = None,
    repetitions: int | None = None,
    noise: float = 0.0,
    prob_end: float | None = None,
    payoffs: Payoffs = STANDARD,
    seed: int | None = None,
    n_jobs: int | None = -1,
) -> pd.DataFrame:
    """Estimate the chance that each mutant takes over a population of each resident.

    Each run of the Moran process starts with `invaders` mutants, placed at random among `size`
    individuals in all. The other arguments are those of `moran`.

    Returns
    -------
    DataFrame
        A row per pair: mutant, resident, probability, low and high (Wilson's 95% interval), neutral (the
        chance without selection), exact, and generations (the mean length of a run). `exact` is the closed
        form for the scores used; it is NaN on a graph, under death-birth, and where scores vary by match.
    """
    seed, runs = streams.settle(seed), checks.whole("runs", runs)
    terms, size = match_terms(turns, noise, prob_end, seed), checks.whole("size", size, 2, habitat.MAX_SIZE)
    invaders = checks.whole("invaders", invaders, 1, size - 1)
    world = habitat.world(size, edges, habitat.checked_selection(selection, payoffs), 0.0, update)
    newcomers, natives = line_up(mutants, "mutants"), line_up(residents, "residents")
    checks.whole("runs", runs, 1, checks.MAX_ROWS // (len(newcomers) * len(natives)))
    pairs = [[mutant, resident] for mutant in newcomers for resident in natives]
    worlds = [
        world._replace(scores=habitat.mean_scores(pair, repetitions, terms, payoffs, n_jobs))
        for pair in pairs
    ]
    tasks = [
        (pair, world, terms, payoffs, size, invaders, batch)
        for pair, world in zip(pairs, worlds, strict=True)
        for batch in batches(runs, _runs_per_task(pair, world, terms, 5 * size * invaders))
    ]
    ends = np.concatenate(run_tasks(_invasions, tasks, n_jobs, "Invasions")).reshape(len(pairs), runs, 2)
    table = pd.DataFrame([[who.name for who in pair] for pair in pairs], columns=["mutant", "resident"])
    table["probability"] = (ends[..., 0] == size).mean(axis=1)
    table["low"], table["high"] = _wilson(table.probability.to_numpy(), runs)
    table["neutral"] = invaders / size
    table["exact"] = [_closed_form(world, size, invaders) for world in worlds]
    table["generations"] = ends[..., 1].mean(axis=1)
    rules = dict(
        selection=selection, update=update, repetitions=repetitions, **settings_of(terms, payoffs, seed)
    )
    return with_settings(table, size=size, runs=runs, invaders=invaders, **rules)


def _invasions(
    pair: list[Player], world: World, terms: Terms, payoffs: Payoffs, size: int, invaders: int, runs: range
) -> np.ndarray:
    roster_a, roster_b = rosters(pair, pair, terms, payoffs)
    limit = max(MAX_GENERATIONS, 100 * size**2)  # drift alone takes about size**2 generations
    with roster_a as first, roster_b as second:
        ends = invade(first, second, world, terms, size, invaders, (runs.start, runs.stop), limit)
    if (ends[:, 0] % size).any():
        raise ValueError(
            f"{pair[0].name} and {pair[1].name} still coexisted after {limit:,} generations; "
            "use a smaller size or weaker selection"
        )
    return ends


def _wilson(share: np.ndarray, trials: int) -> tuple[np.ndarray, np.ndarray]:
    pull = _NORMAL_95**2 / trials
    centre, half = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return np.clip((centre - half) / (1 + pull), 0, share), np.clip((centre + half) / (1 + pull), share, 1)


def _closed_form(world: World, size: int, invaders: int) -> float:
    """The fixation probability of a birth-death chain, as in Nowak's Evolutionary Dynamics."""
    if len(world.neighbours) or np.isnan(world.scores).any():
        return np.nan
    count = np.arange(1, size)
    scores = world.scores[0] @ [count - 1, size - count], world.scores[1] @ [count, size - count - 1]
    # The floor stands in for a fitness of zero, and logarithms keep long products in range.
    mutant, resident = np.maximum(
        1 - world.selection + world.selection * np.array(scores) / (size - 1), 1e-300
    )
    sums = np.logaddexp.accumulate(np.append(0, np.cumsum(np.log(resident) - np.log(mutant))))
    return float(np.exp(sums[invaders - 1] - sums[-1]))


def replicator(
    players: habitat.Population,
    generations: int = 1000,
    mutation: float = 0.0,
    selection: float = 1.0,
    turns: int | None = None,
    repetitions: int = 100,
    noise: float = 0.0,
    prob_end: float | None = None,
    payoffs: Payoffs = STANDARD,
    seed: int | None = None,
    n_jobs: int | None = -1,
) -> pd.DataFrame:
    """Follow an infinite population, in which each strategy's share grows in proportion to its fitness.

    These are the discrete replicator dynamics of Axelrod's ecological tournament. `players` is a list, for
    equal shares, or ``{player: share}`` in any units. The other arguments are those of `moran`.

    Returns
    -------
    DataFrame
        A row per generation and strategy: generation (from 0), player, share.
    """
    seed, generations = streams.settle(seed), checks.whole("generations", generations, 0)
    terms, repetitions = match_terms(turns, noise, prob_end, seed), checks.whole("repetitions", repetitions)
    selection = habitat.checked_selection(selection, payoffs)
    mutation = checks.probability("mutation", mutation)
    strategies, kinds, amounts = habitat.sort_into_kinds(players)
    start = np.bincount(kinds, [checks.number("a share", amount, 0) for amount in amounts])
    if not start.any():
        raise ValueError("players must give some strategy a share above 0")
    checks.rows((generations + 1) * len(strategies), "use fewer generations or strategies")
    fitness = 1 - selection + selection * habitat.mean_scores(strategies, repetitions, terms, payoffs, n_jobs)
    shares = np.tile(start / start.sum(), (generations + 1, 1))
    for generation in range(generations):
        born = shares[generation] * (fitness @ shares[generation])
        born = born / born.sum() if born.any() else shares[generation]
        if mutation and len(born) > 1:
            born = (1 - mutation) * born + mutation * (1 - born) / (len(born) - 1)
        shares[generation + 1] = born
    table = _by_generation(strategies, [shares], "share")
    rules = dict(mutation=mutation, selection=selection, repetitions=repetitions)
    return with_settings(table, generations=generations, **rules, **settings_of(terms, payoffs, seed))
