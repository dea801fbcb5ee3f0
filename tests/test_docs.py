"""The manual's examples run and print what it shows, and its links lead somewhere."""

import json
import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

pytestmark = pytest.mark.quick

ROOT = Path(__file__).parent.parent
TUTORIAL = ROOT / "docs" / "tutorial.md"
# The language, the code, and the output if that follows at once.
EXAMPLE = re.compile(r"```(python|sh)\n((?:(?!```).)*)```(?:\n\n```text\n(.*?)```)?", re.DOTALL)


def lines(text):
    return [line.rstrip() for line in text.strip().splitlines()]


def notebook_cells():
    """The code of each, and its stored output."""
    cells = json.loads((ROOT / "examples" / "tutorial.ipynb").read_bytes())["cells"]
    return [
        (
            lines("".join(cell["source"])),
            lines("".join(line for own in cell["outputs"] for line in own["text"])),
        )
        for cell in cells
        if cell["cell_type"] == "code"
    ]


@pytest.mark.parametrize(
    "page", [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_page(page, tmp_path, c45, capsys):
    for folder in ("examples", "tests/fixtures"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    text, names, cells = page.read_text(encoding="utf-8"), {}, []
    for language, code, shown in EXAMPLE.findall(text):
        printed = ""
        if language == "python":
            exec(code, names)
            printed = capsys.readouterr().out
            cells.append((lines(code), lines(printed)))
        for command in re.findall(r"^c45 (.*)", code, re.MULTILINE):
            status, out, notices = c45(*shlex.split(command, comments=True))
            assert status == 0, notices
            printed += out
        if shown:
            assert lines(printed) == lines(shown)
    if page == TUTORIAL:
        assert notebook_cells() == cells
    for picture in tmp_path.glob("tutorial-*.svg"):
        assert picture.read_bytes() == (ROOT / "docs" / picture.name).read_bytes()
    assert [link for link in re.findall(r"\]\(([^)#]+)", text) if not (page.parent / link).exists()] == []


def test_the_example_script(capsys):
    runpy.run_path(str(ROOT / "examples" / "tune.py"))
    assert "flavanoids" in capsys.readouterr().out
