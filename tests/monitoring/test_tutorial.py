import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.monitors import as_file
from tests.servers import KEY

PAGE = Path(__file__).parents[2] / "docs" / "monitors.md"


@pytest.mark.skipif(not all(map(shutil.which, ("curl", "jq"))), reason="needs curl and jq")
def test_the_page_leads_from_a_file_to_a_decided_case(server, past, future, tmp_path):
    (tmp_path / "history.csv").write_text(as_file(past))
    (tmp_path / "today.csv").write_text(as_file(future))
    blocks = re.findall("(?s)```bash\n(.*?)```", PAGE.read_text())
    printed = subprocess.check_output(
        ["bash", "-euo", "pipefail", "-c", "\n".join(blocks)],
        cwd=tmp_path,
        env=os.environ | {"URL": server.url, "KEY": KEY},
        text=True,
    )
    assert '"status":"closed"' in printed
