"""The random names that take the place of erased ids, in fields and in text."""

import re
import secrets
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from oddnodes.core.graph.ids import NodeIds, fold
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
        return self._pattern.sub(self._stand_in, text)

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
        column = pl.Series(texts, dtype=pl.String)
        return (
            column.str.contains_any(self._words, ascii_case_insensitive=True).arg_true().to_list()
        )

    @cached_property
    def _distinctive(self) -> "StandIns":
        return StandIns({id: name for id, name in self.by_folded_id.items() if is_distinctive(id)})

    @cached_property
    def _spellings(self) -> list[str]:
        """Longest first, as one id may begin with another."""
        found = {unicodedata.normalize(f, id) for id in self.by_folded_id for f in ("NFC", "NFD")}
        return sorted(found, key=len, reverse=True)

    @cached_property
    def _words(self) -> list[str]:
        return [max(re.split(r'[\0- "\\]', one), key=len) for one in self._spellings]

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        """A whole word. A long id is also found with letters joined to it, as in a reference."""
        long, short = [], []
        for spelling in self._spellings:
            pattern = _ANY_SPACE.join(map(re.escape, spelling.split(" ")))
            if len(spelling) < _SHORTEST_UNMISTAKABLE:
                short.append(pattern)
            else:
                before, after = spelling[0].isdigit(), spelling[-1].isdigit()
                long.append((r"(?<!\d)" if before else "") + pattern + (r"(?!\d)" if after else ""))
        words = rf"(?<![^\W_])(?:{'|'.join(short)})(?![^\W_])" if short else "(?!)"
        return re.compile("|".join([*long, words]), re.IGNORECASE)

    @cached_property
    def _by_lower_case(self) -> dict[str, str]:
        return {id.lower(): name for id, name in self.by_folded_id.items()}

    def _stand_in(self, match: re.Match[str]) -> str:
        folded = fold(match[0])
        return self.by_folded_id.get(folded) or self._by_lower_case.get(folded.lower(), PREFIX)
