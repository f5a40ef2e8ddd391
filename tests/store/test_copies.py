import os

from oddnodes.store.s3.copies import Copies
from oddnodes.store.s3.pins import Scratch


def ten_bytes(target):
    target.write_text("ten bytes!")


def test_the_least_recently_used_copy_goes_unless_it_is_being_read(tmp_path):
    copies = Copies(tmp_path / "cache", 25, Scratch(tmp_path / "scratch"))
    for second, name in enumerate("abac"):
        with copies.reading(f"parts/{name}", ten_bytes) as path:
            os.utime(path, (second, second))
    assert sorted(copies.keys()) == ["parts/a", "parts/c"]
    with copies.reading("parts/a", None) as oldest:
        os.utime(oldest, (0, 0))
        with copies.reading("parts/large", lambda target: target.write_bytes(bytes(99))) as large:
            assert (oldest.read_text(), large.stat().st_size) == ("ten bytes!", 99)
    copies.trim()
    assert copies.keys() == []


def test_a_sweep_takes_only_the_scratch_folders_that_nobody_uses(tmp_path):
    scratch = Scratch(tmp_path)
    (tmp_path / "left by a kill").mkdir()
    ten_bytes(tmp_path / "left by a kill/edges")
    with scratch.folder() as folder:
        scratch.sweep()
        assert list(tmp_path.iterdir()) == [folder]
    assert not list(tmp_path.iterdir())
