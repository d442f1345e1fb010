"""A table as Markdown and as LaTeX, in which every piece of text stays text."""

import re
import unicodedata
from collections.abc import Sequence

from robreg_core.results._table import PrintedTable

_BREAKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_MARKDOWN = re.compile(
    r"""
    [\\`*_{}\[\]|$~^@#&]
    | <(?!\ )  # With a space after it, it starts no tag.
    | (?<=-)- | :(?=//) | (?<=www)\.  # Dashes, and bare links.
    """,
    re.VERBOSE,
)
_MARKDOWN_BLOCK = re.compile(r"^(?:\d+(?=[.)](?: |$))|(?=[-+=>:(]))")
_ENTITIES = {"&": "&amp;", "<": "&lt;"}
_LATEX = str.maketrans(
    {
        **{sign: "\\" + sign for sign in "{}$&#%_"},
        # After the end of a row, these would be read as its options.
        **{sign: "{" + sign + "}" for sign in "[]*"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "`": r"\textasciigrave{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "\u2212": "$-$",
        "\u2248": r"$\approx$",
        "\u2260": r"$\neq$",
        "\u2264": r"$\leq$",
        "\u2265": r"$\geq$",
    }
)
# pdfLaTeX has Greek only in mathematics, which suits a letter that is no part of a Greek word.
_GREEK = "\u0370-\u03ff"
_GREEK_SYMBOL = re.compile(
    f"(?<![{_GREEK}])[\u03b1-\u03be\u03c0\u03c1\u03c3-\u03c9\u0394\u03a3\u03a9](?![{_GREEK}])"
)
_LIGATURE = re.compile(r"([-',])(?=\1)")


def _one_line(text: str) -> str:
    return _BREAKS.sub(" ", text).strip()


def _markdown_text(text: str) -> str:
    return _MARKDOWN.sub(lambda sign: _ENTITIES.get(sign[0], "\\" + sign[0]), _one_line(text))


def _markdown_paragraph(text: str) -> str:
    """Its first characters must start no list, quotation or rule."""
    return _MARKDOWN_BLOCK.sub(r"\g<0>\\", _markdown_text(text))


def markdown(table: PrintedTable) -> str:
    """CommonMark, with a pipe table."""
    cells = [[*map(_markdown_text, table.header)]]
    cells += [[_markdown_text(label), *numbers] for label, *numbers in table.rows]
    first, *widths = (max(4, *map(len, column)) for column in zip(*cells, strict=True))
    cells.insert(1, [":".ljust(first, "-"), *(":".rjust(width, "-") for width in widths)])
    lines = (" | ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in cells)
    title, *subtitles = table.heading
    blocks = [f"**{text}**" for text in [_markdown_text(title)] if text]
    blocks += [*map(_markdown_paragraph, subtitles), "\n".join(f"| {line} |" for line in lines)]
    return "\n\n".join([*blocks, *map(_markdown_paragraph, table.notes)]) + "\n"


def _greek_symbol(letter: re.Match[str]) -> str:
    name = unicodedata.name(letter[0]).split()[-1].lower().replace("lamda", "lambda")
    return f"$\\{name.capitalize() if letter[0].isupper() else name}$"


def _latex_text(text: str) -> str:
    escaped = _GREEK_SYMBOL.sub(_greek_symbol, _one_line(text).translate(_LATEX))
    return _LIGATURE.sub(r"\1{}", escaped)


def _latex_numbers(cell: str) -> str:
    """Signs, bounds and exponents need mathematics."""
    if not cell.strip("0123456789."):
        return cell
    cell = re.sub(r"e\+?(-?)0*(\d+)", r"\\times10^{\1\2}", cell).replace("inf", r"\infty")
    return f"${cell}$"


def latex(table: PrintedTable) -> str:
    """A float with the rules of booktabs. With graphicx, a wide one shrinks to fit the page."""

    def line(cells: Sequence[str]) -> str:
        return " & ".join(cells) + r" \\"

    lines = [
        r"\begin{table}[htbp]",
        r"\centering\small",
        rf"\caption{{{_latex_text('. '.join(filter(None, table.heading)))}}}",
        r"\providecommand{\resizebox}[3]{#3}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
        r"\toprule",
        line([*map(_latex_text, table.header)]),
        r"\midrule",
        *(line([_latex_text(row[0]), *map(_latex_numbers, row[1:])]) for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}}",
    ]
    if table.notes:
        notes = _latex_text(" ".join(table.notes))
        lines.append(rf"\par\smallskip{{\footnotesize\raggedright {notes}\par}}")
    return "\n".join([*lines, r"\end{table}", ""])
