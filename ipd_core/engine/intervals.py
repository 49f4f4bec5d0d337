"""95% intervals for means over independent games."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ipd_core.engine.frames import as_list, need_columns, need_numbers

# In order of first appearance. By default pandas would drop a group such as prob_end=None.
EVERY_GROUP: dict[str, Any] = dict(sort=False, observed=True, dropna=False)
# The columns that tell one game from another.
_GAME = ("player", "opponent", "learner", "sampling", "repetition", "subject", "game")


class Estimate(NamedTuple):
    """A value with its 95% interval. The interval is NaN where one game gives no spread."""

    value: float
    low: float
    high: float


def margin(standard_error: Any, degrees_of_freedom: Any) -> Any:
    """Half the width of Student's 95% interval."""
    from scipy.special import stdtrit  # slow to import, and a match does not need it

    return standard_error * stdtrit(degrees_of_freedom, 0.975)


def _numbers(name: str, values: Any) -> pd.Series:
    try:
        return pd.Series(values, dtype=float)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must be one column or list of numbers; {error}") from error


def mean_interval(values: Any) -> Estimate:
    """The mean of independent values. For a paired comparison, pass the differences."""
    values = _numbers("values", values)
    mean, half = values.mean(), margin(values.sem(), values.count() - 1)
    return Estimate(float(mean), float(mean - half), float(mean + half))


def difference_interval(a: Any, b: Any) -> Estimate:
    """The mean of `a` minus the mean of `b`, for two independent samples, by Welch's method."""
    a, b = _numbers("a", a), _numbers("b", b)
    variances, counts = np.array([a.sem(), b.sem()]) ** 2, np.array([a.count(), b.count()])
    difference, half = a.mean() - b.mean(), variances.sum()
    if half > 0:
        half = margin(np.sqrt(half), half**2 / (variances**2 / (counts - 1)).sum())
    return Estimate(float(difference), float(difference - half), float(difference + half))


def summarise(frame: pd.DataFrame, by: str | Sequence[str], value: str) -> pd.DataFrame:
    """The mean of a column within groups. Rows count as independent, except the turns of one game.

    Returns a row per group, in order of first appearance: the `by` columns, `value`, low and high.
    """
    if not (by := as_list(by)):
        raise ValueError("by must name a column; mean_interval takes a whole table's values")
    need_columns("frame", frame, [*by, value], "an experiment")
    need_numbers("value", frame, value, by)
    has_games = "turn" in frame and ("repetition" in frame or "game" in frame)
    if has_games and "turn" not in by and frame.turn.nunique() > 1:
        games = frame.groupby([key for key in _GAME if key in frame], **EVERY_GROUP).ngroup()
        return summarise_clusters(frame.assign(_game=games), by, value, "_game")
    groups = frame.groupby(by, **EVERY_GROUP)[value]
    return _with_interval(value, groups.mean(), margin(groups.sem(), groups.count() - 1))


def summarise_clusters(frame: pd.DataFrame, by: list[str], value: str, cluster: str) -> pd.DataFrame:
    """`summarise`, where only the clusters are independent. Each row still counts equally in the mean."""
    clusters = frame.groupby([*by, cluster], **EVERY_GROUP)[value].agg(["sum", "count"]).reset_index()
    return summarise_totals(clusters, by, value)


def summarise_totals(clusters: pd.DataFrame, by: list[str], value: str) -> pd.DataFrame:
    """`summarise_clusters`, from a row per cluster with its `sum` and `count`."""
    totals = clusters.groupby(by, **EVERY_GROUP)[["sum", "count"]].transform("sum")
    residuals = clusters["sum"] - clusters["count"] * totals["sum"] / totals["count"]
    groups = clusters.assign(residual=residuals.where(clusters["count"] > 0)).groupby(by, **EVERY_GROUP)
    rows, count = groups["count"].sum(), groups["residual"].count()
    half = margin(groups["residual"].sem() * count / rows, count - 1)
    return _with_interval(value, groups["sum"].sum() / rows, half)


def _with_interval(value: str, mean: pd.Series, half: pd.Series) -> pd.DataFrame:
    return pd.DataFrame({value: mean, "low": mean - half, "high": mean + half}).reset_index()
