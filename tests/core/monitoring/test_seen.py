from hypothesis import given
from hypothesis import strategies as st

from oddnodes.core.monitoring.seen import IdRun, hashes

IDS = st.lists(st.text(st.characters(min_codepoint=1, codec="utf-8"), max_size=4), unique=True)


@given(IDS, IDS)
def test_a_run_finds_exactly_its_ids(known, wanted):
    wanted += known[::2]
    found = IdRun.of(hashes(known), 10).candidates(hashes(wanted))
    assert found == [(row, 10 + known.index(one)) for row, one in enumerate(wanted) if one in known]


def test_ids_that_differ_in_one_digit_are_all_found():
    ids = [f"t{number}" for number in range(50_000)]
    run = IdRun.of(hashes(ids[:30_000]), 0)
    assert run.candidates(hashes(ids)) == [(number, number) for number in range(30_000)]
