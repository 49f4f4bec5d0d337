import pandas as pd
import pytest

import ipd_core as ipd

PROBE = "CDDCCCDCDDDCCDCCCCDDCDCDDDDCCDCDCC"
FEW = ["AllC", "TFT", "NoisyTFT", "Pavlov", "Grudger", "Random"]


def fitting(explanation):
    return set(explanation.compare(FEW).query("fits").strategy)


def test_tit_for_tat_is_read_as_two_rows():
    found = ipd.explain(ipd.replies("TFT", PROBE), PROBE)
    assert found.rule == "It goes by your last move."
    answered = PROBE[:-1]
    assert found.table.to_numpy().tolist() == [
        ["C", 1, answered.count("C"), 0],
        ["D", 0, 0, answered.count("D")],
    ]
    assert (found.slips, fitting(found)) == (0, {"TFT"})
    assert 0.8 < found.certainty <= found.rivals.probability.sum() <= 1
    assert found.families.probability.sum() == pytest.approx(1)
    assert "its answer to 5 of your Cs in a row" in found.unobserved
    assert "Catalogue strategies that fit: TFT" in str(found)


@pytest.mark.parametrize("who", ["Pavlov", "TF2T", "Major", "FTR3", "CCD", "STFT", "PTFT", "Grudger"])
def test_the_learned_rule_plays_as_the_opponent_does(who):
    copy = ipd.explain(who, seed=1).player
    assert not copy.stochastic
    assert ipd.replies(copy, PROBE) == ipd.replies(who, PROBE)


def test_a_majority_is_read_exactly_while_its_window_fills():
    found = ipd.explain(ipd.replies("Major5", 3 * PROBE), 3 * PROBE)
    assert (found.rule, found.slips) == (
        "It goes by whether you played D in at least half of the last 5 turns.",
        0,
    )


def test_a_hidden_state_machine_is_drawn_as_it_is():
    found = ipd.explain("FTR3", seed=1)
    assert found.rule == "It is a 3-state machine."
    assert found.states.iloc[:, :4].to_numpy().tolist() == [[1, 0, 1, 2], [2, 0, 1, 3], [3, 1, 3, 1]]
    assert found.states[["used_C", "used_D"]].sum().sum() == 99
    pd.testing.assert_frame_equal(found.states.iloc[:, :4], ipd.state_diagram("FTR3"))


def test_an_arrow_never_taken_is_left_open():
    # Fortress3 behind a door that your first D closes: what a first C would have done stays unknown.
    who = ipd.from_machine("C:13 D:23 D:24 C:42")
    model = ipd.Mixture().start(1)
    for yours in ["D" + PROBE, "DD" + PROBE, "DDD" + PROBE, "DDCC" + PROBE]:
        model.new_game()
        model.observe(ipd.replies(who, yours), yours)
    found = ipd.explain(model)
    assert (found.rule, found.slips) == ("It is a 4-state machine.", 0)
    assert found.states.after_C.isna().tolist() == [True, False, False, False]
    assert "where your C leads from state 1" in found.unobserved
    assert "?" in [text.get_text() for text in ipd.plot_machine(found.states).texts]


def test_a_peaceful_record_settles_little():
    found = ipd.explain("C" * 50, "C" * 50)
    assert found.certainty < 0.6
    assert fitting(found) == {"AllC", "TFT", "Pavlov", "Grudger"}
    assert "its answer to your D" in found.unobserved


def test_chances_are_estimated_and_slips_counted():
    game = ipd.play("GTFT", "Random", 1000, seed=1)
    found = ipd.explain(game.move_a, game.move_b, learner=ipd.Mixture(width=16))
    assert found.table.cooperation.tolist() == pytest.approx([1, 1 / 3], abs=0.05)
    assert found.slips == ((game.move_b.shift() == "D") & (game.move_a == "C")).sum()
    assert found.player.stochastic


def test_a_stranger_fits_nothing():
    assert fitting(ipd.explain("Major5", seed=1)) == set()


def record(subject="ann"):
    games = {1: "CCDCCC", 2: "CCCCDC", 3: "DCCDCC", 4: "CCCDCC"}
    rows = [
        (subject, game, turn, *pair)
        for game, yours in games.items()
        for turn, pair in enumerate(zip(ipd.replies("Grudger", yours), yours, strict=True), 1)
    ]
    return pd.DataFrame(rows, columns=["subject", "game", "turn", "move", "opponent_move"])


def test_a_subject_is_explained_over_several_games():
    found = ipd.explain(record().sample(frac=1, random_state=1))
    assert (found.rule, found.slips) == ("It goes by whether you ever played D.", 0)
    assert fitting(found) == {"Grudger"}


def test_a_single_turn_can_be_explained():
    assert "anything after turn 1" in str(ipd.explain("C", "D"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("CC", "C"), "opponent has 2 moves but observer has 1"),
        (("", ""), "recorded turns"),
        (("TFT", 50), "only 'C' and 'D'"),
        (("C" * 100_001,) * 2, "recorded turns"),
        ((pd.concat([record(), record("bo")]),), "2 subjects"),
        ((record().drop(2),), "none missing"),
        ((pd.DataFrame({"move_a": ["C"]}),), r"game\.move_a"),
    ],
)
def test_bad_records_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        ipd.explain(*arguments)


def test_diagrams_are_minimal_or_refused():
    assert ipd.state_diagram(ipd.memory_one(1, 0, 1, 0)).to_numpy().tolist() == [[1, 1, 1, 2], [2, 0, 1, 2]]
    with pytest.raises(ValueError, match="too many for a diagram"):
        ipd.state_diagram(ipd.major(9))
    with pytest.raises(ValueError, match="past 16 states"):
        ipd.plot_machine(ipd.explain("Major", seed=1).states)


def test_a_drawing_has_every_state_and_arrow():
    ax = ipd.plot_machine(ipd.state_diagram("FTR3"))
    assert [text.get_text() for text in ax.texts] == ["1: D", "2: D", "3: C"]
    assert len(ax.patches) == 3 + 6
