"""Running the workbook's learners over recorded games: each starts afresh with every subject."""

from itertools import pairwise

import numpy as np

from ipd_core.engine.workers import run_tasks
from ipd_core.game import streams
from ipd_core.game.compiling import compiled, pointer
from ipd_core.game.moves import MOVES
from ipd_core.learners.bayes.estimators import LAPLACE, count_features, naive_estimates
from ipd_core.learners.model import Learner
from ipd_core.learners.modelling import MAX_MODELLING_TURNS
from ipd_core.recorded.features import context
from ipd_core.recorded.record import Record

_FEATURES = 3  # the bits of a context: both last moves, and whether this is a first turn


@compiled
def _naive_bayes(
    contexts: np.ndarray, choice: np.ndarray, subject: np.ndarray, work: np.ndarray
) -> np.ndarray:
    chances, width = np.empty(len(choice)), work.shape[1]
    counts, cooperation, scratch = pointer(work, 0), pointer(work, width), pointer(work, 2 * width)
    for row in range(len(choice)):
        if row and subject[row] != subject[row - 1]:
            for cell in range(width):
                counts[cell] = 0.0
        naive_estimates(LAPLACE, counts, _FEATURES, cooperation, 1, scratch)
        chances[row] = cooperation[contexts[row]]
        count_features(counts, _FEATURES, contexts[row], choice[row])
    return chances


def follow_naive_bayes(record: Record) -> np.ndarray:
    """The NaiveBayes player's estimate that the subject cooperates, before each move."""
    work = np.zeros((3, 2 << _FEATURES))
    return _naive_bayes(context(record, record.choice), record.choice.astype(np.int64), record.subject, work)


def follow(learner: Learner, record: Record, seed: int, n_jobs: int | None) -> np.ndarray:
    """A learner's chance that the subject cooperates, before each move; 0.5 until it has a model."""
    moves = np.bincount(record.subject)
    if moves.max() > MAX_MODELLING_TURNS:
        raise ValueError(
            f"a subject has {moves.max():,} moves, and {learner.name} follows up to {MAX_MODELLING_TURNS:,}; "
            "leave it out of models, or pass fewer games"
        )
    # A learner takes one move per side, so it gets the subject's choices, which are what it must predict.
    tasks = [
        (learner, record.choice[a:b], record.other[a:b], record.starts[a:b], streams.key(seed, subject))
        for subject, (a, b) in enumerate(pairwise([0, *np.cumsum(moves)]))
    ]
    return np.concatenate(run_tasks(_follow_subject, tasks, n_jobs, learner.name))


def _follow_subject(
    learner: Learner, own: np.ndarray, other: np.ndarray, starts: np.ndarray, key: np.uint64
) -> np.ndarray:
    model, chances = learner.start(np.random.default_rng(key)), []
    for a, b in pairwise([*np.flatnonzero(starts), len(starts)]):
        model.new_game()
        chances.append(model.follow(MOVES[own[a:b]], MOVES[other[a:b]]))
    return np.concatenate(chances)
