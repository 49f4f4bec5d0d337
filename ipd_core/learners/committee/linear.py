"""Members whose verdict is a sum over features: the perceptron and both kinds of naive Bayes."""

import numpy as np

from ipd_core.game.compiling import leaf
from ipd_core.game.moves import MAX_WINDOW
from ipd_core.game.streams import nth_below, random_bits
from ipd_core.learners.committee.sample import Sample, distance
from ipd_core.learners.committee.scratch import borrow


@leaf
def _sum_steps(base: float, steps: np.ndarray, sums: np.ndarray) -> None:
    """`base` plus the step of each set bit, for every string of bits. Each bit doubles the sums."""
    sums[0] = base
    for feature in range(len(steps)):
        done = np.uint64(1 << feature)
        for state in range(done):
            sums[done + state] = sums[state] + steps[feature]


@leaf
def _fill(base: float, steps: np.ndarray, table: np.ndarray, room: np.ndarray) -> None:
    """Mark the states where `base`, plus the step of each set bit, is positive."""
    # The sum splits into one for each half of the bits, so only two short rows of sums are needed.
    half = len(steps) // 2
    sums, width = borrow(room, (2, 1 << half), np.float64), np.uint64(1 << half)
    _sum_steps(base, steps[:half], sums[0])
    _sum_steps(0.0, steps[half:], sums[1])
    for high in range(width):
        level = -sums[1, high]
        for low in range(width):
            table[high * width + low] = sums[0, low] > level


@leaf
def fill_hyperplane(sample: Sample, multiples: np.ndarray, intercept: float, table: np.ndarray) -> None:
    """Fill the table for the weight vector that is the sum of the cases, each times its multiple."""
    steps = borrow(sample.room, 2 * MAX_WINDOW, np.float64)
    steps.fill(0)
    for case in range(len(sample.states)):
        if multiples[case]:
            state, step = sample.states[case], -2.0 * multiples[case]
            for feature in range(len(steps)):
                steps[feature] += -step if state >> feature & 1 else step
    steps = steps[: sample.features]
    _fill(intercept - steps.sum() / 2, steps, table, sample.room)


@leaf
def _epoch(sample: Sample, rows: np.ndarray, multiples: np.ndarray, outputs: np.ndarray) -> tuple[int, int]:
    """One epoch, in the dual form: a look at a row is one read, and only a mistake costs a pass."""
    states, loss, mistakes = sample.states, 0, 0
    for place in range(len(rows)):
        row = np.uint32(rows[place])
        sign = 2 * sample.labels[row] - 1
        if sign * outputs[row] <= 0:
            loss, mistakes = loss - sign * outputs[row], mistakes + 1
            multiples[row] += sign
            state, own, slope = states[row], np.int32(sign * (sample.features + 1)), np.int32(2 * sign)
            for case in range(len(states)):
                outputs[case] += own - slope * distance(state, states[case])
    return loss, mistakes


@leaf
def fit_perceptron(sample: Sample, table: np.ndarray, stream: np.ndarray, shuffle: bool) -> None:
    """scikit-learn's Perceptron: up to 1,000 epochs, ending after five that do not lower the loss."""
    rows = borrow(sample.room, len(sample.rows), np.int32) if shuffle else sample.rows
    dual = borrow(sample.room, (2, len(sample.states)), np.int32)
    dual.fill(0)
    multiples, outputs, least, stalled = dual[0], dual[1], np.inf, 0
    for _ in range(1000):
        start = random_bits(stream)
        for place in range(len(rows) if shuffle else 0):  # Fisher and Yates's shuffle, inside out
            other = nth_below(start, place, place + 1)
            rows[place] = rows[other]
            rows[other] = sample.rows[place]
        loss, mistakes = _epoch(sample, rows, multiples, outputs)
        stalled = stalled + 1 if loss > least - 1e-3 * len(rows) else 0
        least = min(least, loss)
        if stalled == 5 or not mistakes:
            break
    fill_hyperplane(sample, multiples, multiples.sum(), table)


@leaf
def _count(sample: Sample, counts: np.ndarray) -> None:
    """For each label, how many cases have each feature's bit set and, last, how many there are."""
    for feature in range(sample.features + 1):
        both = defections = 0
        for case in range(len(sample.states)):
            weight = sample.weights[case] * ((sample.states[case] | 1 << sample.features) >> feature & 1)
            both += weight
            defections += weight * sample.labels[case]
        counts[0, feature], counts[1, feature] = both - defections, defections


@leaf
def fit_gaussian_bayes(sample: Sample, table: np.ndarray) -> None:
    """scikit-learn's GaussianNB, which adds 1e-9 of the largest variance to every variance."""
    counts = borrow(sample.room, (2, sample.features + 1), np.float64)
    _count(sample, counts)
    smoothing = 0.0
    for feature in range(sample.features):
        share = (counts[0, feature] + counts[1, feature]) / len(sample.rows)
        smoothing = max(smoothing, 1e-9 * 4 * share * (1 - share))
    odds, base, steps = counts[1, -1] / counts[0, -1], 0.0, borrow(sample.room, sample.features, np.float64)
    steps.fill(0)
    for feature in range(sample.features):
        for label, sign in ((0, -1), (1, 1)):
            mean = 1 - 2 * counts[label, feature] / counts[label, -1]
            variance = 1 - mean**2 + smoothing
            odds *= np.sqrt(variance) if label == 0 else 1 / np.sqrt(variance)
            base -= sign * (1 - mean) ** 2 / (2 * variance)
            steps[feature] -= sign * 2 * mean / variance
    _fill(base + np.log(odds), steps, table, sample.room)


@leaf
def fit_bernoulli_bayes(sample: Sample, table: np.ndarray) -> None:
    """scikit-learn's BernoulliNB, with add-one smoothing of the features."""
    counts = borrow(sample.room, (2, sample.features + 1), np.float64)
    _count(sample, counts)
    base, steps = np.log(counts[1, -1] / counts[0, -1]), borrow(sample.room, sample.features, np.float64)
    steps.fill(0)
    for feature in range(sample.features):
        for label, sign in ((0, -1), (1, 1)):
            share = (counts[label, feature] + 1) / (counts[label, -1] + 2)
            base += sign * np.log(1 - share)
            steps[feature] += sign * np.log(share / (1 - share))
    _fill(base, steps, table, sample.room)
