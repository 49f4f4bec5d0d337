"""Finding the column that plays each role, by the user's word or by its usual names."""

import re
from collections.abc import Iterable, Sequence

from ipd_core.engine.frames import as_list
from ipd_core.game import checks
from ipd_core.recorded.labels import COOPERATION, DEFECTION

Named = dict[str, str | Sequence[str]]  # the columns that the user has named, by role

MOVE_WORDS = ("move", "choice", "action", "decision", "answer", *COOPERATION, *DEFECTION)
_OTHER = ("opponent", "other", "partner", "opp", "o")
_PEOPLE = ("subject", "participant", "player", "person", "agent", "model")
USUAL = {
    "subject": (*_PEOPLE, "id", *(f"{who}{end}" for who in _PEOPLE for end in ("id", "name"))),
    "game": ("game", "gameid", "supergame", "match", "matchid"),
    "turn": ("turn", "period", "round", "roundnumber"),
    "move": (*MOVE_WORDS, "output", *(f"{own}{word}" for own in ("own", "my") for word in MOVE_WORDS)),
    "opponent_move": tuple(
        name for who in _OTHER for word in MOVE_WORDS for name in (who + word, word + who)
    ),
    "intended": ("intended", "intendedmove"),
    "opponent": ("opponent", "opponentid", "partner", "partnerid", "otherid"),
    "pair": ("pair", "pairid", "group", "groupid"),
    "last_move": ("lastchoice",),
    "last_opponent_move": ("lastother",),
    "last_outcome": ("input",),
}
_SEATS = ("{}a {}b", "{}1 {}2", "{}0 {}1", "a{} b{}", "p1{} p2{}", "{}p1 {}p2", "player1{} player2{}")


def plain(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def exact(header: Iterable[str], name: str, role: str) -> str:
    """The column that the user means by a name."""
    header = list(header)
    matches = [name] if name in header else [c for c in header if plain(c) == plain(str(name))]
    if len(matches) != 1:
        hint = checks.suggestion(str(name), header) or f" {listing(header)}"
        raise ValueError(f"{role}: no column is called {name!r}.{hint}")
    return matches[0]


def find(header: Iterable[str], role: str, named: Named) -> str | None:
    """The one column for a role, or None. The role's own name beats its synonyms."""
    if role in named:
        if not isinstance(name := named[role], str):
            raise ValueError(f"{role} must be one column's name here; got {name!r}")
        return exact(header, name, role)
    matches = [column for column in header if plain(column) in USUAL[role] and _is_free(column, named)]
    return only([column for column in matches if plain(column) == plain(role)] or matches, role)


def find_pair(header: Iterable[str], role: str, named: Named) -> tuple[str, str] | None:
    """The two seats' columns for a role, such as move_a and move_b, or None."""
    if role in named:
        if isinstance(pair := named[role], str) or len(pair) != 2 or pair[0] == pair[1]:
            raise ValueError(f"{role} must name two columns, one for each player; got {pair!r}")
        return exact(header, pair[0], role), exact(header, pair[1], role)
    spelt = {plain(column): column for column in header if _is_free(column, named)}
    pairs = [seats.format(word, word).split() for word in USUAL[role] for seats in _SEATS]
    found = {f"{spelt[a]}, {spelt[b]}": (spelt[a], spelt[b]) for a, b in pairs if a in spelt and b in spelt}
    choice = only(list(found), role)
    return None if choice is None else found[choice]


def _is_free(column: str, named: Named) -> bool:
    return all(plain(column) != plain(name) for names in named.values() for name in as_list(names))


def only(matches: list[str], role: str) -> str | None:
    """The sole candidate for a role, if there is one."""
    if len(matches) > 1:
        raise ValueError(f"{' and '.join(map(repr, matches))} could each be the {role}; {how_to_name(role)}")
    return matches[0] if matches else None


def missing(header: Iterable[str], role: str) -> ValueError:
    """The error for a role that no column plays."""
    return ValueError(f"found no column for the {role}; {how_to_name(role)}. {listing(header)}")


def how_to_name(role: str) -> str:
    return f"name the column with {role}=... (--{role.replace('_', '-')} in the shell)"


def listing(header: Iterable[str]) -> str:
    header = list(header)
    return (
        f"The columns are {', '.join(repr(name[:60]) for name in header[:20])}{', ...' * (len(header) > 20)}."
    )
