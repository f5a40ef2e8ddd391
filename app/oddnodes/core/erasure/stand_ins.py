"""The random names that take the place of erased ids, in fields and in text."""

import re
import secrets
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from oddnodes.core.graph.ids import NodeIds, fold
from oddnodes.core.graph.wording import abridged
from oddnodes.core.types import Nodes

if TYPE_CHECKING:
    import polars as pl

PREFIX = "erased"

_SHORTEST_MIXED, _SHORTEST_PLAIN, _SHORTEST_UNMISTAKABLE = 4, 9, 12
_ANY_SPACE = r"(?:[ \xa0\u2007\u202f]|\\xa0|\\u2007|\\u202f)"  # messages show them escaped


def random_name() -> str:
    return f"{PREFIX}-{secrets.token_hex(8)}"


def is_distinctive(node_id: str) -> bool:
    """Whether it is unlikely to be in a text by chance, as a short word or number may be.

    >>> [is_distinctive(one) for one in ("AC17", "40012345678", "17", "cash")]
    [True, True, False, False]
    """
    is_plain = node_id.isalpha() or node_id.isdigit()
    return len(node_id) >= (_SHORTEST_PLAIN if is_plain else _SHORTEST_MIXED)


class _Spelling(NamedTuple):
    text: str
    stand_in: str

    @property
    def pattern(self) -> str:
        """A whole word. A long id is also found with letters joined to it, as in a reference."""
        text = self.text
        pattern = _ANY_SPACE.join(map(re.escape, text.split(" ")))
        if len(text) < _SHORTEST_UNMISTAKABLE:
            return rf"(?<![^\W_]){pattern}(?![^\W_])"
        before, after = text[0].isdigit(), text[-1].isdigit()
        return (r"(?<!\d)" if before else "") + pattern + (r"(?!\d)" if after else "")


@dataclass(frozen=True)
class StandIns:
    """
    >>> stand_ins = StandIns({"AC17": "x", "17": "y"})
    >>> stand_ins.in_own_text("ac17 paid 17, and AC170 did not")
    'x paid y, and AC170 did not'
    >>> stand_ins.in_any_text("AC17 paid on 17 March")
    'x paid on 17 March'
    """

    by_folded_id: dict[str, str]

    @classmethod
    def draw(cls, ids: Iterable[str]) -> "StandIns":
        return cls({fold(node_id): random_name() for node_id in ids})

    def __contains__(self, name: str) -> bool:
        return fold(name) in self.by_folded_id

    def in_field(self, name: str) -> str:
        """For a field that holds one account's id."""
        return self.by_folded_id.get(fold(name), name)

    def for_accounts(self, names: Iterable[str]) -> dict[str, str]:
        """Format 1 may hold two spellings as two accounts, and they stay two."""
        renamed: dict[str, str] = {}
        taken: set[str] = set()
        for name in sorted(filter(self.__contains__, names)):
            stand_in = self.in_field(name)
            while stand_in in taken:
                stand_in += "+"
            taken.add(stand_in)
            renamed[name] = stand_in
        return renamed

    def nodes_in(self, ids: NodeIds) -> Nodes:
        if not len(ids):
            return np.empty(0, np.int32)
        found = {ids.find(folded) for folded in self.by_folded_id} - {-1}
        found |= {node for node in ids.may_fold().tolist() if ids[node] in self}
        return np.array(sorted(found), np.int32)

    def in_own_text(self, text: str) -> str:
        """For a text that is about one of the accounts."""
        if not (found := self._spellings_in(text)):
            return text

        def stand_in(match: re.Match[str]) -> str:
            """Two ids may differ in case alone."""
            nearest = found[(match.lastindex or 0) - 1]
            return self.by_folded_id.get(fold(match[0]), nearest.stand_in)

        pattern = "|".join(f"({spelling.pattern})" for spelling in found)
        return re.sub(pattern, stand_in, text, flags=re.IGNORECASE)

    def in_any_text(self, text: str) -> str:
        return self._distinctive.in_own_text(text)

    def in_column(
        self, texts: "Sequence[str | None] | pl.Series", own_rows: Iterable[int] = ()
    ) -> dict[int, str]:
        """The cells that change. `own_rows` are about one of the accounts."""
        rules = dict.fromkeys(self._distinctive.rows_that_may_name(texts), self.in_any_text)
        rules |= dict.fromkeys(own_rows, self.in_own_text)
        return {
            row: new
            for row, rule in rules.items()
            if (old := texts[row]) and (new := rule(old)) != old
        }

    def rows_that_may_name(self, texts: "Sequence[str | None] | pl.Series") -> list[int]:
        """A quick search that misses no id, even in JSON."""
        import polars as pl

        if not self.by_folded_id:
            return []
        capitals = pl.Series(texts, dtype=pl.String).str.to_uppercase()
        return capitals.str.contains_any(self._words).arg_true().to_list()

    @cached_property
    def _distinctive(self) -> "StandIns":
        return StandIns({id: name for id, name in self.by_folded_id.items() if is_distinctive(id)})

    @cached_property
    def _spellings(self) -> dict[str, _Spelling]:
        """By their capitals. A message may show an id escaped, or cut short."""
        return {
            text.upper(): _Spelling(text, name)
            for id, name in self.by_folded_id.items()
            for whole in (id, unicodedata.normalize("NFD", id))
            for text in (abridged(whole), repr(whole)[1:-1], whole)
        }

    @cached_property
    def _lengths(self) -> list[int]:
        """Longest first, as one id may begin with another."""
        return sorted(set(map(len, self._spellings)), reverse=True)

    @cached_property
    def _words(self) -> list[str]:
        return [max(re.split(r'[\0- "\\]', one), key=len) for one in self._spellings]

    def _spellings_in(self, text: str) -> list[_Spelling]:
        """One pattern for thousands of ids would take milliseconds on each text."""
        plain = re.sub(_ANY_SPACE, " ", text).upper()
        pieces = (plain[at : at + n] for n in self._lengths for at in range(len(plain) - n + 1))
        return list(dict.fromkeys(filter(None, map(self._spellings.get, pieces))))
