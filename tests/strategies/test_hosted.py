import random

import numpy as np
import pytest

import ipd_core as ipd


def copy_cat(own, other):
    return other[-1] if other else "C"


def test_a_function_plays_exactly_as_its_compiled_twin_under_noise():
    game = ipd.play(ipd.from_function(copy_cat, name="TFT"), "GTFT", noise=0.1, seed=1)
    assert game.equals(ipd.play("TFT", "GTFT", noise=0.1, seed=1))


def test_a_function_sees_its_own_moves_as_played():
    seen = []
    watcher = ipd.from_function(lambda own, other: seen.append(("".join(own), "".join(other))) or "C")
    ipd.play(watcher, "AllD", 3, noise=1)
    assert seen == [("", ""), ("D", "C"), ("DD", "CC")]


def test_a_function_can_play_itself():
    once = ipd.from_function(lambda own, other: "D" if len(own) == 1 else "C")
    assert "".join(ipd.play(once, once, 4).move_b) == "CDCC"


def test_a_rule_with_its_own_coin_is_really_repeated():
    coin = ipd.from_function(lambda own, other: random.choice("CD"))
    assert ipd.tournament([coin], ["AllC"], repetitions=10, seed=1).score.nunique() > 1


@pytest.mark.parametrize("rule", [lambda own, other: 0.5, lambda own, other, rng: rng.choice(["C", "D"])])
def test_chances_and_the_given_generator_follow_the_seed(rule):
    first, again, other = (ipd.play(ipd.from_function(rule), "TFT", seed=seed) for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_a_rule_can_ask_for_its_own_seats_payoffs():
    greedy = ipd.from_function(lambda own, other, payoffs: "D" if payoffs.T > 4 else "C")
    game = ipd.play(greedy, greedy, 1, payoffs=(ipd.Payoffs(T=4), ipd.Payoffs(T=5)))
    assert (game.move_a[0], game.move_b[0]) == ("C", "D")


@pytest.mark.parametrize("nonsense", ["X", None, 1.5, -1, np.nan, True, ["C"], np.array([1, 1])])
def test_nonsense_is_an_error_that_names_the_player_and_the_turn(nonsense):
    odd = ipd.from_function(lambda own, other: nonsense if len(own) == 6 else "C", name="Odd")
    with pytest.raises(ipd.PlayerError, match=r"Odd failed at turn 7.*must return"):
        ipd.play("TFT", odd)


def test_an_exception_keeps_its_cause():
    with pytest.raises(ipd.PlayerError, match="turn 1: IndexError") as caught:
        ipd.play(ipd.from_function(lambda own, other: other[-1]), "TFT")
    assert isinstance(caught.value.__cause__, IndexError)


def test_a_rule_that_changes_the_history_is_stopped():
    with pytest.raises(ipd.PlayerError, match="changed the lists"):
        ipd.play(ipd.from_function(lambda own, other: other.pop() if other else "C"), "TFT")


def test_an_interrupt_stays_an_interrupt():
    def interrupted(own, other):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ipd.play(ipd.from_function(interrupted), "TFT")


class Sulker:
    """Grudger, written as Axelrod's users would write it."""

    angry = False

    def __call__(self, own, other):
        self.angry |= other[-1:] == ["D"]
        return "D" if self.angry else "C"


@pytest.mark.parametrize("rule", [Sulker(), Sulker().__call__])
def test_an_object_remembers_within_a_match_and_not_beyond(rule):
    mine, field = ipd.from_function(rule, "Grudger"), ["AllD", "AllC", "Random"]
    assert ipd.tournament(mine, field, seed=1).equals(ipd.tournament("Grudger", field, seed=1))
    settings = dict(learner=ipd.Committee(window=2), turns=12, repetitions=3, seed=1)
    assert ipd.model_opponents(mine, **settings).equals(ipd.model_opponents("Grudger", **settings))


def test_an_object_that_cannot_be_copied_is_refused():
    rule = Sulker()
    rule.moves = (move for move in "CD")
    with pytest.raises(TypeError, match="its own copy"):
        ipd.from_function(rule)
