import io

import numpy as np
import pandas as pd
import pytest
import rdata
from hypothesis import given, settings
from hypothesis import strategies as st

import ipd_core as ipd
from ipd_core.recorded import tables
from ipd_core.recorded.reading import read_games

LAB = """treatment,id,game,period,choice,other.choice
low,1,1,1,c,d
low,1,1,2,d,d
low,1,2,1,c,c
high,2,1,1,d,c
high,2,1,2,d,d
"""
LAB_GAMES = {(1, 1): "CD DD", (1, 2): "C C", (2, 1): "DD CD"}
OTREE = """participant.code,participant.label,player.id_in_group,player.cooperate,player.email,\
group.id_in_subsession,subsession.round_number,session.code
ann,A,1,1,a@example.org,1,1,s
bob,B,2,0,b@example.org,1,1,s
cy,C,1,1,c@example.org,2,1,s
di,D,2,1,d@example.org,2,1,s
ann,A,1,0,a@example.org,1,2,s
bob,B,2,0,b@example.org,1,2,s
cy,C,1,1,c@example.org,2,2,s
di,D,2,0,d@example.org,2,2,s
ann,A,1,1,a@example.org,1,3,s
bob,B,1,,b@example.org,2,3,s
cy,C,2,0,c@example.org,1,3,s
di,D,2,,d@example.org,2,3,s
"""
OTREE_GAMES = {
    ("ann", 1): "CD DD",
    ("ann", 2): "C D",
    ("bob", 1): "DD CD",
    ("cy", 1): "CC CD",
    ("cy", 2): "D C",
    ("di", 1): "CD CC",
}
AXELROD = """Interaction index,Player index,Opponent index,Repetition,Player name,Opponent name,Actions
0,0,0,0,Alternator,Alternator,CDC
0,0,0,0,Alternator,Alternator,CDD
1,0,1,0,Alternator,Defector,CD
1,1,0,0,Defector,Alternator,DD
"""


def spelt(games, own="move"):
    """Each game as "own moves, a space, the opponent's moves"."""
    assert (games.turn == games.groupby(["subject", "game"]).cumcount() + 1).all()
    return {
        key: f"{''.join(rows[own].fillna('?'))} {''.join(rows.opponent_move.fillna('?'))}"
        for key, rows in games.groupby(["subject", "game"])
    }


def frame(text):
    return pd.read_csv(io.StringIO(text))


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        path = tmp_path / "games.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_games(path, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        LAB,
        "\ufeff" + LAB.replace("\n", "\r\n"),
        LAB.replace(",", ";"),
        LAB.replace(",", "\t"),
        LAB.replace(",", " , "),
        LAB.upper(),
        "Session notes, first day\n\n" + LAB + ",,,,,\n\n",
        LAB.replace("high,2,1,1", LAB.split()[0] + "\nhigh,2,1,1"),
        LAB.replace(",c\n", ",Peace\n").replace(",d,", ",defect,"),
    ],
)
def test_a_laboratory_file_reads_alike_however_it_was_saved(read, text):
    assert spelt(read(text)) == LAB_GAMES


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "rda", "rds", "dta"])
def test_binary_formats(tmp_path, suffix):
    table, path = frame(LAB).rename(columns={"other.choice": "other_choice"}), tmp_path / f"games.{suffix}"
    plain = table.astype(dict.fromkeys(["treatment", "choice", "other_choice"], "category"))
    {
        "xlsx": lambda: table.to_excel(path, startrow=2),
        "parquet": lambda: table.set_index("id").to_parquet(path),
        "rda": lambda: rdata.write_rda(path, {"games": plain}),
        "rds": lambda: rdata.write_rds(path, plain),
        "dta": lambda: table.to_stata(path, write_index=False),
    }[suffix]()
    games = read_games(path)
    assert spelt(games) == LAB_GAMES
    assert list(games.treatment.unique()) == ["low", "high"]
    path.write_bytes(b"not what the name says")
    with pytest.raises(ValueError, match=f"cannot be read as a .{suffix} file"):
        read_games(path)


def test_several_sheets_need_a_choice(tmp_path):
    with pd.ExcelWriter(tmp_path / "games.xlsx") as writer:
        frame(LAB).head(1).to_excel(writer, sheet_name="pilot")
        frame(LAB).to_excel(writer, sheet_name="main")
    with pytest.raises(ValueError, match="'pilot', 'main'; choose one with sheet"):
        read_games(tmp_path / "games.xlsx")
    assert spelt(read_games(tmp_path / "games.xlsx", sheet="main")) == LAB_GAMES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LAB.replace("1,2,d,d", "1,2,x,d", 1), "row 3: 'choice' holds 'x', which is neither move"),
        (LAB.replace("1,2,d,d", "1,2,,d", 1), "row 3: the move is empty"),
        (LAB.replace("1,1,c,d", "1,1,c,", 1), "row 2: the opponent's move is empty"),
        (LAB.replace("1,2,d,d", "1,3,d,d", 1), "row 3: there is a gap .* turn 2 is missing"),
        (LAB.replace("1,2,d,d", "1,1,d,d", 1), "row 3: turn 1 of subject 1, game 1 is repeated; see row 2"),
        ("A title\n\n" + LAB.replace("1,2,d,d", "1,2.5,d,d", 1), "row 5: 'period' must be a whole number"),
        (LAB.replace("high,2", "high,", 1), "row 5: 'id' is empty"),
        (LAB.replace("id", "who"), "no column for the subject"),
        (LAB.replace("other.choice", "theirs"), "no column for the opponent_move"),
        (LAB.replace("treatment", "round"), "'round' and 'period' could each be the turn"),
        (LAB.replace("treatment", "id"), "two columns are called 'id'"),
        (LAB + "low,3,1,1,c,c,c\n", "line 7"),
        (LAB.replace("low", "é").encode("cp1252"), "not UTF-8"),
        (LAB.encode("utf-16"), "not UTF-8"),
        (LAB.split()[0], "no rows"),
        ("", "not a regular table"),
    ],
)
def test_faults_are_named_with_their_row(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_a_file_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(tables, "MAX_BYTES", 10)
    with pytest.raises(ValueError, match="over the limit"):
        read(LAB)


def numbered(move="choice", other="other.choice"):
    table = frame(LAB)
    coded = {move: table.pop("choice") == "c", other: table.pop("other.choice") == "c"}
    return table.assign(**coded).astype(dict.fromkeys(coded, int))


def test_numbers_need_the_users_word_or_a_telling_column_name():
    with pytest.raises(ValueError, match="could be either move"):
        read_games(numbered())
    assert spelt(read_games(numbered(), cooperate=1)) == LAB_GAMES
    assert spelt(read_games(numbered(), cooperate="0"))[2, 1] == "CC DC"
    assert spelt(read_games(numbered("coop", "ocoop"))) == LAB_GAMES
    assert spelt(read_games(numbered("defect", "otherDefect")))[2, 1] == "CC DC"


@pytest.mark.parametrize(
    "name", ["not_cooperate", "noncooperation", "cooperate_or_defect", "c", "不cooperate"]
)
def test_a_name_that_only_mentions_cooperation_settles_nothing(name):
    with pytest.raises(ValueError, match="could be either move"):
        read_games(numbered(name, "ocoop"), move=name)


def test_a_label_for_cooperation_must_occur_and_leave_one_other():
    table = frame(LAB).replace({"c": "J", "d": "F"})
    assert spelt(read_games(table, cooperate="j")) == spelt(read_games(table, defect="F")) == LAB_GAMES
    with pytest.raises(ValueError, match="cooperate='K' is not among the labels"):
        read_games(table, cooperate="K")
    table.loc[4, "choice"] = "timeout"
    with pytest.raises(ValueError, match="row 5: 'choice' holds 'timeout'"):
        read_games(table, cooperate="J")


def test_a_known_word_is_not_taken_for_the_opposite_of_a_label():
    with pytest.raises(ValueError, match="could be either move"):
        read_games(frame(LAB).replace({"d": "F"}), cooperate="coop", defect="X")
    with pytest.raises(ValueError, match="could be either move"):
        read_games(frame(LAB).replace({"c": "J", "d": "F"}), cooperate="C")
    with pytest.raises(ValueError, match="could be either move"):
        read_games(frame(LAB).replace({"d": "J"}), cooperate="J")


def test_moves_of_the_turn_before_are_kept_apart_from_choices(read):
    text = "id,game,period,last.choice,last.other,choice\n1,1,1,NA,NA,c\n1,1,2,d,c,c\n1,1,3,c,d,d\n"
    games = read(text)
    assert spelt(games) == {(1, 1): "DC? CD?"}
    assert "".join(games.intended) == "CCD"
    pd.testing.assert_frame_equal(read(games.to_csv(index=False)), games)


def test_stratest_inputs(read):
    text = "id,game,period,input,choice\n1,1,1,,c\n1,1,2,{},d\n1,1,3,{},d\n"
    assert spelt(read(text.format("cd", "dc"))) == {(1, 1): "CD? DC?"}
    with pytest.raises(ValueError, match="own move first"):
        read(text.format("dc", "cd"))


def test_ids_that_start_again_in_each_treatment_are_different_people(read):
    assert set(read(LAB.replace("high,2", "high,1")).subject) == {"low/1", "high/1"}


def test_ids_stay_as_written(read):
    assert set(read(LAB.replace("low,1", "low,07").replace("high,2", "high,7")).subject) == {"07", "7"}
    assert set(read(LAB.replace("high,2", "high,NA")).subject) == {"1", "NA"}


@pytest.mark.parametrize("link", ["partner", "group"])
def test_the_opponents_move_is_found_in_the_opponents_row(link):
    table = pd.DataFrame({"subject": [1, 2, 3, 4], "round": 1, "action": list("CDDD")})
    table[link] = {"partner": [3, 4, 1, 2], "group": [1, 2, 1, 2]}[link]
    assert list(spelt(read_games(table)).values()) == ["C D", "D D", "D C", "D D"]
    with pytest.raises(ValueError, match=r"row 2: .* found 1"):
        read_games(table.head(3))


def test_plays_output_keeps_names_and_intentions():
    games = read_games(ipd.play("AllC", "TFT", turns=3, noise=1))
    assert spelt(games) == {("AllC", 1): "DDD DCC", ("TFT", 1): "DCC DDD"}
    assert spelt(games, "intended") == {("AllC", 1): "CCC DCC", ("TFT", 1): "CDD DDD"}


def test_two_of_plays_outputs_joined(read):
    one, two = ipd.play("TFT", "AllD", turns=2), ipd.play("AllC", "CCD", turns=3)
    expected = {("a1", 1): "CD DD", ("b1", 1): "DD CD", ("a2", 1): "CCC CCD", ("b2", 1): "CCD CCC"}
    assert spelt(read_games(pd.concat([one, two]))) == expected
    assert spelt(read(one.to_csv() + two.to_csv())) == expected


def test_a_game_typed_by_hand_in_plays_columns(read):
    games = read("turn,move_a,move_b,intended_a,intended_b,payoff_a,payoff_b\n1,c,D,,,,\n2,D,d,C,,1,1\n")
    assert spelt(games) == {("a", 1): "CD DD", ("b", 1): "DD CD"}
    assert "".join(games.intended) == "CCDD"


def test_transcripts_without_a_match_id_and_with_self_play(read):
    text = "round,player1,player2,answer1,answer2\n1,x,x,J,F\n2,x,x,F,F\n1,y,x,J,J\n1,y,x,F,J\n2,y,x,F,F\n"
    games = read(text, cooperate="J")
    assert list(spelt(games).values()) == ["CD DD", "DD CD", "C C", "CD DD", "C C", "DD CD"]
    assert list(games.query("subject == 'x' and turn == 1").opponent) == ["x", "x", "y", "y"]
    renamed = text.replace("round,player1,player2,answer1,answer2", "t,me,you,mine,yours")
    assert read(renamed, cooperate="J", turn="t", subject=["me", "you"], move=["mine", "yours"]).equals(games)


def test_axelrod_interactions(read):
    assert list(spelt(read(AXELROD)).values()) == ["CDC CDD", "CDD CDC", "CD DD", "DD CD"]
    assert set(read(AXELROD.replace("Defector", "Alternator")).subject) == {"Alternator", "Alternator (2)"}
    with pytest.raises(ValueError, match="row 4: 2 moves against 1"):
        read(AXELROD[:-2])


def test_otree_per_app(read):
    games = read("\ufeff" + OTREE)
    assert spelt(games) == OTREE_GAMES
    assert list(games.columns[6:]) == ["session", "opponent"]
    assert spelt(read(OTREE.replace("cooperate", "pick"), move="pick", cooperate=1)) == OTREE_GAMES
    with pytest.raises(ValueError, match=r"row 2: .* found 3"):
        read(OTREE.replace("c@example.org,2,1", "c@example.org,1,1"))


def test_otree_wide(read):
    long = frame(OTREE).set_index(["participant.code", "session.code", "subsession.round_number"])
    wide = long.drop(columns="participant.label").unstack()
    wide.columns = [f"dilemma.{number}.{field}" for field, number in wide.columns]
    games = read(wide.assign(**{"survey.1.player.age": 30}).to_csv())
    assert spelt(games) == OTREE_GAMES
    assert list(games.columns[6:]) == ["session", "opponent"]


def test_otree_supergames_with_the_same_partner():
    table = frame(OTREE).head(8)
    games = read_games(table.assign(**{"subsession.supergame": table["subsession.round_number"]}))
    assert set(games.turn) == {1}
    assert set(games.game) == {1, 2}


OUTCOME = st.tuples(st.sampled_from("CD"), st.sampled_from("CD"))
SESSIONS = st.dictionaries(
    st.tuples(st.sampled_from(["p1", "NA", "é, q", "007"]), st.integers(1, 3)),
    st.lists(OUTCOME, min_size=1, max_size=4),
    min_size=1,
    max_size=4,
)


@settings(max_examples=80)
@given(
    session=SESSIONS,
    words=st.sampled_from([("C", "D"), ("coop", "Defect"), (1, 0), (0, 1), ("J", "F"), ("D", "C")]),
    mark=st.sampled_from(",;\t"),
    damage=st.sampled_from([None, "label", "repeat", "gap"]),
    random=st.randoms(use_true_random=False),
)
def test_any_session_reads_right_or_is_refused(tmp_path_factory, session, words, mark, damage, random):
    label = dict(zip("CD", words, strict=True))
    rows = [
        [subject, game, turn, label[own], label[other]]
        for (subject, game), outcomes in session.items()
        for turn, (own, other) in enumerate(outcomes, 1)
    ]
    victim = random.choice(rows)
    if damage == "label":
        victim[random.choice([3, 4])] = "?"
    elif damage == "repeat":
        rows.append(victim)
    elif damage == "gap":
        victim[2] += 5
    random.shuffle(rows)
    path = tmp_path_factory.getbasetemp() / "session.csv"
    pd.DataFrame(rows, columns=["id", "game", "period", "choice", "other.choice"]).to_csv(path, sep=mark)
    if damage:
        with pytest.raises(ValueError, match=r"row \d+: "):
            read_games(path, cooperate=words[0], defect=words[1])
    else:
        expected = {key: " ".join(map("".join, zip(*game, strict=True))) for key, game in session.items()}
        assert spelt(read_games(path, cooperate=words[0], defect=words[1])) == expected


@settings(max_examples=150)
@given(text=st.sampled_from([LAB, OTREE, AXELROD, ipd.play("TFT", "CCD", 3).to_csv()]), data=st.data())
def test_a_damaged_cell_gives_a_sound_table_or_a_plain_error(text, data):
    table = frame(text).astype(object)
    row, column = (data.draw(st.integers(0, size - 1)) for size in table.shape)
    table.iloc[row, column] = data.draw(st.sampled_from([None, "", "x", "D", -1, 0, 2.5, 1e30, np.inf, True]))
    try:
        games = read_games(table)
    except ValueError as error:
        assert str(error).startswith("row ")
    else:
        assert spelt(games)
        assert set(games.intended) <= {"C", "D"}


def test_public_files(public_data):
    for name, moves, people in (("df2011/DF2011", 7358, 266), ("frd2012/FRD2012", 13126, 384)):
        games = read_games(public_data / f"{name}.csv")
        assert (len(games), games.subject.nunique()) == (moves, people)
        pd.testing.assert_frame_equal(games, read_games(public_data / f"{name}.rda"), check_dtype=False)
    flipped = (games.move != games.intended)[games.move.notna()].groupby(games.error).mean()
    assert flipped.to_numpy() == pytest.approx(flipped.index.to_numpy(), abs=0.02)

    path = public_data / "llm-games/experiment_pd.csv"
    with pytest.raises(ValueError, match="could be either move"):
        read_games(path)
    games = read_games(path, cooperate="J")
    assert games.groupby("subject").game.nunique().tolist() == [16] * 8
    assert set(games.query("subject == 'act_f'").move) == {"D"}

    short, full = (
        read_games(public_data / f"axelrod-export/expected_test_tournament{end}.csv")
        for end in ("_no_results", "")
    )
    assert short.equals(full)
    counted = pd.read_csv(public_data / "axelrod-export/expected_test_tournament.csv")["CD count"].sum()
    assert (full.move + full.opponent_move == "CD").sum() == counted


def test_unknown_labels_are_listed_as_they_are_written():
    with pytest.raises(ValueError, match="The labels are 'J', 'F'"):
        read_games(pd.DataFrame({"turn": [1, 2], "move": ["J", "J"], "opponent_move": ["J", "F"]}))


def test_columns_can_be_named_by_number_or_in_a_list_of_one():
    games = read_games(pd.DataFrame([[1, "C", "D"]]), turn=0, move=[1], opponent_move=2)
    assert games[["move", "opponent_move"]].to_numpy().tolist() == [["C", "D"]]


def two_games(**columns):
    moves = dict(move=list("CDDCCC"), partner_move=list("DCCCCC"))
    return pd.DataFrame({"subject": 1, "round": range(1, 7), **moves, **columns})


@pytest.mark.parametrize("marks", [{"partner": list("xxxyyy")}, {"game": [1, 1, 1, 2, 2, 2]}])
def test_rounds_counted_through_a_session_restart_with_each_game(marks):
    games = ipd.read_games(two_games(**marks))
    assert games.game.tolist() == [1, 1, 1, 2, 2, 2] and games.turn.tolist() == [1, 2, 3] * 2
    with pytest.raises(ValueError, match="gap"):
        ipd.read_games(two_games(**marks).drop(3))


def test_a_damaged_row_is_not_taken_for_a_new_game():
    with pytest.raises(ValueError, match="row 2: 'partner' is empty"):
        ipd.read_games(two_games(partner=["x", "", "x", "y", "y", "y"]))
    with pytest.raises(ValueError, match="gap"):
        ipd.read_games(pd.concat([two_games(game=[1] * 5 + [7]), two_games(game=1, subject=2)]))


def test_a_column_named_as_moves_is_not_taken_for_the_players():
    sheet = pd.DataFrame({"Round": [1, 2, 3], "Player 1": list("CCD"), "Player 2": list("CDD")})
    assert "".join(ipd.read_games(sheet, move=["Player 1", "Player 2"]).move) == "CCDCDD"


def test_a_slip_in_typing_does_not_become_a_group():
    game = [1, 1, 1, 2, 2, 2]
    with pytest.raises(ValueError, match="row 2: 'treatment' differs from row 1"):
        ipd.read_games(two_games(game=game, treatment=["lwo"] + ["low"] * 5))
    with pytest.raises(ValueError, match="changes at turn 2"):
        ipd.strategy_shares(two_games(game=game, room=["lwo"] + ["low"] * 5), by="room")
    with pytest.raises(ValueError, match="letter case"):
        ipd.strategy_shares(two_games(game=game, room=["Low"] * 3 + ["low"] * 3), by="room")


@pytest.mark.parametrize("row", range(6))
def test_a_damaged_participant_code_is_not_a_new_person(row):
    codes = ["ann", "bob"] * 3
    codes[row] = "anm"
    export = pd.DataFrame({"participant.code": codes, "session.code": "s", "player.cooperate": 1})
    export = export.assign(**{"subsession.round_number": [1, 1, 2, 2, 3, 3], "group.id_in_subsession": 1})
    with pytest.raises(ValueError, match="gap"):
        ipd.read_games(export)
