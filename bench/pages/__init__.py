"""The manual's measured tables and figures, which are made from results/."""

import re
from pathlib import Path

from . import levels, speed, studies
from .markup import ROOT

_BLOCKS = speed.BLOCKS | levels.BLOCKS | studies.BLOCKS
_FIGURES = speed.FIGURES | levels.FIGURES
_MARKED = re.compile(r"(<!-- results: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def pages() -> dict[Path, str]:
    """What each page should say, with all that stands between a pair of marks made again."""

    def filled(mark: re.Match[str]) -> str:
        return f"{mark[1]}\n{_BLOCKS[mark[2]]()}\n\n{mark[3]}"

    paths = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    return {path: _MARKED.sub(filled, path.read_text(encoding="utf-8")) for path in paths}


def write_pages() -> None:
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
    for name, draw in _FIGURES.items():
        draw().savefig(ROOT / "docs" / "img" / name, dpi=110, metadata={"Software": None})
