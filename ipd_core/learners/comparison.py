"""Comparing sampling modes in a table from `model_opponents`."""

import warnings

import pandas as pd

from ipd_core.engine.frames import as_list, need_columns
from ipd_core.engine.intervals import difference_interval
from ipd_core.game import checks

_CELL = ["opponent", "learner"]
_SCORES = ["train_accuracy", "test_accuracy"]


def _check(accuracy: pd.DataFrame) -> None:
    need_columns(
        "accuracy", accuracy, [*_CELL, "sampling", "repetition", "turn", *_SCORES], "model_opponents"
    )


def game_means(accuracy: pd.DataFrame, first: int = 1, last: int | None = None) -> pd.DataFrame:
    """Each game's mean accuracies over turns `first` to `last`: a row per game.

    The turns of one game depend on each other and games do not, so intervals belong on these means.
    """
    _check(accuracy)
    last = checks.MAX_TURNS if last is None else checks.whole("last", last, 1, checks.MAX_TURNS)
    turns = accuracy[accuracy.turn.between(checks.whole("first", first, 1, last), last)]
    if turns.empty:
        raise ValueError(f"first and last must meet the turns {accuracy.turn.min()} to {accuracy.turn.max()}")
    games = turns.groupby([*_CELL, "sampling", "repetition"], sort=False)
    return games[_SCORES].mean().reset_index()


def _sides(cell: pd.DataFrame, modes: tuple[str, str]) -> list[pd.DataFrame]:
    sides = [cell[cell.sampling == mode] for mode in map(str, as_list(modes))]
    if len(sides) != 2 or any(side.empty for side in sides):
        raise ValueError(f"the table must hold both of {modes}; it has {list(cell.sampling.unique())}")
    return sides


def sampling_gain(
    accuracy: pd.DataFrame,
    value: str = "test_accuracy",
    first: int = 1,
    last: int | None = None,
    modes: tuple[str, str] = ("active", "random"),
) -> pd.DataFrame:
    """How far one sampling mode is ahead of another, on average over turns `first` to `last`.

    Returns a row per opponent and learner: the mean of each mode, their difference `gain`, and its 95%
    interval `low` and `high`.
    """
    rows, value = [], checks.one_of("value", value, _SCORES)
    for labels, cell in game_means(accuracy, first, last).groupby(_CELL, sort=False):
        a, b = (side[value] for side in _sides(cell, modes))
        rows.append([*labels, a.mean(), b.mean(), *difference_interval(a, b)])
    return pd.DataFrame(rows, columns=[*_CELL, *modes, "gain", "low", "high"])


def sampling_p_values(accuracy: pd.DataFrame, modes: tuple[str, str] = ("active", "random")) -> pd.DataFrame:
    """The two-sample Kolmogorov-Smirnov test of two modes' test accuracies, at every turn.

    Returns opponent, learner, turn, statistic and p_value. Tied accuracies make the test conservative.
    """
    from scipy.stats import ks_2samp

    _check(accuracy)
    tests = []
    for (opponent, learner), cell in accuracy.groupby(_CELL, sort=False):
        a, b = (
            s.pivot(index="turn", columns="repetition", values="test_accuracy") for s in _sides(cell, modes)
        )
        with warnings.catch_warnings():
            # Where p is 1 up to rounding, SciPy says that it falls back on the asymptotic formula.
            warnings.filterwarnings("ignore", "ks_2samp: Exact calculation unsuccessful")
            result = ks_2samp(a, b, axis=1, nan_policy="omit")
        columns = {"turn": a.index, "statistic": result.statistic, "p_value": result.pvalue}
        tests.append(pd.DataFrame({"opponent": opponent, "learner": learner, **columns}))
    return pd.concat(tests, ignore_index=True)
