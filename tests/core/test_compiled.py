import os
import subprocess
import sys

PROGRAM = """
from oddnodes.core.compiled import kernel

@kernel
def double(number):
    return 2 * number

print(double(21))
"""


def test_a_damaged_cache_of_compiled_code_is_made_again(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    environment.pop("NUMBA_CACHE_LOCATOR_CLASSES", None)

    def run():
        return subprocess.check_output([sys.executable, tmp_path / "program.py"], env=environment)

    assert run() == b"42\n"
    (index,) = tmp_path.glob(f"cache/*-{os.getuid()}/*/*.nbi")
    index.write_bytes(b"")
    assert run() == b"42\n" and index.read_bytes()
