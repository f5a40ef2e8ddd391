import mmap
import weakref
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from oddnodes.core.graph.parts import Parts
from oddnodes.errors import StorageError
from oddnodes.service.context import Service
from oddnodes.settings import Settings
from oddnodes.store import schema
from oddnodes.store.cache import Cache
from oddnodes.store.graphs import StoredParts
from oddnodes.store.plain import to_plain
from oddnodes.store.resources import Resource
from oddnodes.store.tables import metadata
from tests.graphs import graph_of


@pytest.fixture
def store(tmp_path):
    return Service.open(Settings(data_dir=tmp_path, models_dir=tmp_path, database_url=None)).store


def test_the_migrations_build_the_present_schema(store):
    with store.database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_database_of_a_later_release_is_refused(store):
    with store.database.engine.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(StorageError, match="later release"):
        schema.migrate(store.database)


def test_a_large_file_comes_back_mapped_as_plain_arrays(store):
    content = {"parts": [{"values": np.arange(5_000_000)}], "empty": np.empty((3, 0))}
    resource = Resource("m_1", "models", "test", {})
    resource.files["state"] = store.files.write(resource, content)
    loaded = store.files.read(resource, "state")
    np.testing.assert_equal(loaded, content)
    values = loaded["parts"][0]["values"]
    assert type(values) is np.ndarray and isinstance(values.base, mmap.mmap)
    assert values.flags.aligned and values.flags.writeable


def test_a_mapped_file_holds_one_descriptor(store):
    resource = Resource("m_1", "models", "test", {})
    resource.files["state"] = store.files.write(resource, list(np.ones((50, 100_000))))
    loaded = store.files.read(resource, "state")
    path = str(store.files.path(resource, "state"))
    assert [file.path for file in psutil.Process().open_files()].count(path) == 1
    assert sum(map(np.sum, loaded)) == 5_000_000


def test_a_damaged_index_is_built_again_from_the_parts(store):
    graph, resource = graph_of([("b", "a", 2), ("a", "b", 5)]), Resource("g_1", "graphs", "", {})
    parts = replace(Parts.of(graph), index=lambda: graph)
    resource.files.update(store.graphs.write(resource, parts, StoredParts.none()))
    store.files.path(resource, "index/0").write_bytes(b"torn")
    np.testing.assert_equal(to_plain(store.graphs.load(resource)), to_plain(graph))


def test_the_cache_drops_the_least_recently_used_and_the_deleted(tmp_path):
    cache, paths = Cache(most_bytes=25), {name: Path(tmp_path, name) for name in "abc"}
    for name in "abac":
        paths[name].write_text("ten bytes!")
        cache.get(name, [paths[name]], name.upper)
    assert [cache.peek(name) for name in "abc"] == ["A", None, "C"]
    paths["a"].unlink()
    cache.drop_deleted()
    assert (cache.peek("a"), cache.size) == (None, 10)


def test_a_pinned_entry_outlasts_a_full_cache_but_not_its_file(tmp_path):
    cache, paths = Cache(most_bytes=15), {name: Path(tmp_path, name) for name in "abc"}
    for name, path in paths.items():
        path.write_text("ten bytes!")
        cache.get(name, [path], name.upper, pin=name == "a")
    assert [cache.peek(name) for name in "abc"] == ["A", None, "C"]
    paths["a"].unlink()
    cache.drop_deleted()
    assert cache.peek("a") is None


def test_a_large_deleted_entry_is_freed_though_it_refers_to_itself(tmp_path):
    class Loaded:
        def __init__(self):
            self.itself = self

    cache = Cache(2**30)
    alive = weakref.ref(cache.get("key", [tmp_path / "gone"], Loaded, lambda _: 2**26))
    cache.drop_deleted()
    cache.collect()
    assert alive() is None
