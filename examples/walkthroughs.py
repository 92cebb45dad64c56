"""Put each walk-through's real output under its code: python examples/walkthroughs.py

A block of text that follows a block of Python is replaced by what that code prints.
"""

import io
import re
import shutil
import warnings
from contextlib import chdir, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import ensokit as ek

DOCS = Path(__file__).resolve().parents[1] / "docs"
BLOCK = re.compile(r"(```python\n(.*?)```\n)(\n```text\n.*?```\n)?", re.DOTALL)
FIGURES = {"score-my-forecast": {"skill.png": "walkthrough_score.png"}}


def refresh(page: Path) -> None:
    names = {"__name__": "__main__"}

    def with_output(block: re.Match[str]) -> str:
        with redirect_stdout(io.StringIO()) as printed:
            exec(block[2], names)
        return f"{block[1]}\n```text\n{printed.getvalue()}```\n" if block[3] else block[1]

    with TemporaryDirectory() as folder, chdir(folder):
        page.write_text(BLOCK.sub(with_output, page.read_text("utf-8")), "utf-8")
        for made, kept in FIGURES.get(page.stem, {}).items():
            shutil.copy(made, DOCS / "figures" / kept)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ek.DataNote)
    for page in sorted(DOCS.glob("walkthroughs/*.md")):
        refresh(page)
