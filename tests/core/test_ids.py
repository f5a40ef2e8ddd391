import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.joining import find_ids, join_ids, match_ids
from oddnodes.core.graph.tables import as_transfer_ids
from oddnodes.core.graph.transfers import Transfers

LOWER, MIXED, UPPER = ("0x" + 20 * digits for digits in ("ab", "Ab", "AB"))
spellings = ["a", "ab", "A", "0", "\xe9", "e\u0301", "a b", "a\xa0b", LOWER, MIXED, UPPER, "z"]
id_sets = st.sets(st.sampled_from(spellings)).map(sorted).map(NodeIds.from_sorted)


def test_an_exact_spelling_wins_and_any_other_finds_the_account():
    ids = NodeIds.from_sorted([UPPER, MIXED, "Jose\u0301", "a\xa0b"])
    asked = [UPPER, MIXED, LOWER, "Jos\xe9", "a b", "jos\xe9"]
    assert [ids.find(name) for name in asked] == [0, 1, 0, 2, 3, -1]
    assert list(ids.spellings(["a b", "c\xa0d", "c d"]).values()) == ["a\xa0b", "c\xa0d", "c\xa0d"]


@given(id_sets, id_sets)
def test_joining_finds_every_account_and_merges_none(first, second):
    found = find_ids(first, second)
    assert found.tolist() == [first.find(name) for name in second.tolist()]
    assert set(match_ids(first, second)) - {-1} == set(found) - {-1}
    union, first_places, second_places = join_ids(first, second)
    assert union.tolist() == sorted(set(union.tolist()))
    assert union.take(first_places) == first.tolist()
    assert len(set(second_places)) == len(second)
    for name, spelled in zip(second.tolist(), union.take(second_places), strict=True):
        assert spelled in (name, first[first.find(name)] if first.find(name) >= 0 else name)


def test_transfers_are_found_by_own_and_made_ids_even_after_a_cut():
    ends, nothing = np.zeros(4, np.int32), np.empty(0)
    ids = as_transfer_ids(pl.Series(["t1", None, "\xfc", None]))
    transfers = Transfers(ends, ends, nothing, nothing, nothing, ids=ids)
    asked = ["t1", "row-2", "\xfc", "row-4", "row-1", "row-5", "", "t2"]
    assert transfers.find(asked).tolist() == [0, 1, 2, 3, -1, -1, -1, -1]
    later = transfers.select(np.array([False, False, True, True]))
    assert later.find(asked).tolist() == [-1, -1, 0, 1, -1, -1, -1, -1]
