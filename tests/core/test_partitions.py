"""Whatever is done in partitions, on disk, gives what NumPy gives in one piece."""

from dataclasses import fields

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddnodes.core.graph.building import index_transfers
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.long_index import index_in_partitions
from oddnodes.core.graph.transfers import Transfers
from oddnodes.core.partitions import stretches
from oddnodes.core.partitions.groups import Groups
from oddnodes.core.partitions.on_disk import OnDisk
from oddnodes.core.partitions.ordering import Ordering, nth_lowest

KEYS = st.lists(st.sampled_from([np.nan, -1.5, 0.0, 2.0, 3.0, 1e9]), min_size=1, max_size=60)
SIZES = st.integers(1, 30)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stretches, "STRETCH", 7)
        yield tmp_path_factory.mktemp("workspace")


@given(KEYS, SIZES)
def test_an_ordering_is_a_stable_sort(folder, keys, partition_rows):
    keys = np.array(keys)
    ordering, expected = (
        Ordering.of(keys, OnDisk(folder, partition_rows)),
        keys.argsort(stable=True),
    )
    assert ordering.order().tolist() == expected.tolist()
    assert ordering.unsorted(expected).tolist() == list(range(len(keys)))
    table = np.column_stack([keys, np.arange(len(keys))])
    np.testing.assert_array_equal(ordering.sorted(table), table[expected])


@given(KEYS, SIZES, st.data())
def test_the_nth_lowest_is_that_of_a_sort(folder, keys, partition_rows, data):
    keys, place = np.array(keys), data.draw(st.integers(0, len(keys) - 1))
    found = nth_lowest(keys, place, OnDisk(folder, partition_rows))
    np.testing.assert_equal(found, np.sort(keys)[place])


def test_one_key_in_nine_rows_of_ten_makes_no_large_partition(folder):
    random = np.random.default_rng(0)
    keys = np.where(random.random(2000) < 0.9, 0.5, random.random(2000))
    sizes = [span.stop - span.start for span in Ordering.of(keys, OnDisk(folder, 100)).ranges.spans]
    assert len(sizes) == 20 and max(sizes) < 150
    assert not list(folder.iterdir())


@given(st.lists(st.integers(-3, 9), min_size=1, max_size=60), SIZES)
def test_rows_with_one_key_meet_in_their_order(folder, keys, partition_rows):
    keys, rows = np.array(keys), np.arange(len(keys))
    groups = Groups.by_key(len(keys), keys.__getitem__, OnDisk(folder, partition_rows))
    members = list(groups.map(np.copy, rows))
    assert all((np.diff(group) > 0).all() for group in members)
    assert sum(len(set(keys[group])) for group in members) == len(set(keys))
    assert groups.undealt(np.concatenate(members)).tolist() == rows.tolist()


@given(st.integers(0, 1000), SIZES, st.booleans(), st.booleans())
def test_an_index_built_in_partitions_is_the_same(folder, seed, partition_rows, directed, net):
    random, ids = np.random.default_rng(seed), NodeIds.from_sorted("abcdef")
    source, target = random.integers([[-1], [0]], 6, (2, 50)).astype(np.int32)
    amount, time = random.choice([np.nan, -2, 1, 5, 7], (2, 50))
    transfers = Transfers(source, target, amount, time, random.choice([1.0, 3], 50))
    whole = index_transfers(ids, transfers, directed=directed, time_unit="steps", net=net)
    workspace = OnDisk(folder, partition_rows)
    parted = index_in_partitions(ids, transfers, directed, "steps", net, workspace)
    for name in (field.name for field in fields(whole)):
        if isinstance(expected := getattr(whole, name), np.ndarray):
            np.testing.assert_array_equal(getattr(parted, name), expected, name, strict=True)
        else:
            assert getattr(parted, name) == expected or name == "label_log"
