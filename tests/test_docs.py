"""The tutorials run as written, and the manual keeps up with the code."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from oddnodes.settings import Settings
from tests.servers import KEY

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("page", "language", "command"),
    [("curl", "bash", ["bash", "-euo", "pipefail"]), ("python", "python", [sys.executable])],
)
def test_a_tutorial_leads_to_reasons(server, payment_files, tmp_path, page, language, command):
    if page == "curl" and not all(map(shutil.which, ("bash", "curl", "jq"))):
        pytest.skip("the page needs bash, curl and jq")
    shutil.copy(payment_files["edges"], tmp_path / "transfers.csv")
    shutil.copy(payment_files["labels"], tmp_path / "labels.csv")
    blocks = re.findall(f"(?s)```{language}\n(.*?)```", (ROOT / f"docs/{page}.md").read_text())
    printed = subprocess.check_output(
        [*command, "-c", "\n".join(blocks)],
        cwd=tmp_path,
        env=os.environ | {"URL": server.url, "KEY": KEY},
        text=True,
    )
    # The Python page prints a reason's weight before its text.
    assert re.search(r'"why": ".*9,500' if page == "curl" else r"(?m)^  \+\d\.\d\d \w+ ", printed)


def test_every_setting_is_documented():
    page = (ROOT / "docs/operations.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name.upper()}`" not in page] == []


def test_links_lead_to_files():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for link in re.findall(r"\]\(([^):#]+)[^):]*\)", page.read_text()):
            assert (page.parent / link).exists(), (page.name, link)
