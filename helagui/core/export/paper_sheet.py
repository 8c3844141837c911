"""A table as a paper prints it: grouped headers, a caption, and the best values marked."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import groupby
from string import ascii_lowercase
from typing import Literal, NamedTuple

from helagui.core.evaluation.methods import MethodRow
from helagui.core.export.sheets import Cell, Sheet, latex_text

Standing = Literal["best", "tied", ""]
MARKS = (
    "Bold: the best measured value. Underlined: not clearly worse (paired 95% interval, "
    "resampling images, any training seeds, and classes where there are ten or more)."
)
_STYLES = {"best": r"\textbf{%s}", "tied": r"\underline{%s}", "": "%s"}


class Heading(NamedTuple):
    text: str
    group: str = ""
    """Printed above neighbouring columns of figures. Columns of words have none."""


class Entry(NamedTuple):
    text: str = ""
    spread: str = ""
    """What its ± is, and anything else that a reader must know of it."""
    standing: Standing = ""


@dataclass(frozen=True)
class Line:
    section: str
    entries: dict[str, Entry]
    """By column."""
    method: MethodRow | None = field(default=None, compare=False)


@dataclass(frozen=True)
class PaperSheet(Sheet):
    """Its rows say all in their own words. In print, headings and the caption say some of it."""

    caption: str = ""
    headings: dict[str, Heading] = field(default_factory=dict)
    """Of the columns that are printed."""
    lines: dict[tuple[Cell, ...], Line] = field(default_factory=dict)
    """By row, so that the rows can be sorted."""

    def line(self, row: int) -> Line:
        return self.lines[tuple(self.rows[row])]

    def standing(self, row: int, column: int) -> Standing:
        return self.line(row).entries.get(self.columns[column], Entry()).standing

    @property
    def has_marks(self) -> bool:
        return any(e.standing for line in self.lines.values() for e in line.entries.values())

    def latex(self) -> str:
        lines = [self.line(row) for row in range(len(self.rows))]
        spreads = Counter(e.spread for line in lines for e in line.entries.values() if e.spread)
        signs = {text: _sign(number) for number, (text, _) in enumerate(spreads.most_common())}
        caption = [latex_text(self.caption)]
        caption += [f"{sign}{latex_text(text)}" for text, sign in signs.items()]
        if self.has_marks:
            caption.append(latex_text(MARKS))
        alignment = "".join("c" if heading.group else "l" for heading in self.headings.values())
        kind = "table*" if alignment.count("c") > 2 else "table"
        text = [
            r"% Needs \usepackage{booktabs,graphicx}",
            rf"\begin{{{kind}}}",
            r"\centering",
            rf"\caption{{{' '.join(caption)}}}",
            r"\smallskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            *self._header(),
            *self._body(lines, signs),
            r"\bottomrule",
            r"\end{tabular}}",
            rf"\end{{{kind}}}",
        ]
        return "\n".join(text) + "\n"

    def _header(self) -> list[str]:
        groups, rules, start = [], [], 1
        for group, members in groupby(heading.group for heading in self.headings.values()):
            span = len(list(members))
            groups.append(rf"\multicolumn{{{span}}}{{c}}{{{latex_text(group)}}}")
            if group:
                rules.append(rf"\cmidrule(lr){{{start}-{start + span - 1}}}")
            start += span
        own = [latex_text(heading.text) for heading in self.headings.values()]
        return [_row(groups), " ".join(rules), _row(own)]

    def _body(self, lines: list[Line], signs: dict[str, str]) -> list[str]:
        text = []
        for section in dict.fromkeys(line.section for line in self.lines.values()):
            text.append(r"\midrule")
            if section:
                title = rf"\emph{{{latex_text(section)}}}"
                text.append(_row([rf"\multicolumn{{{len(self.headings)}}}{{l}}{{{title}}}"]))
            for line in (line for line in lines if line.section == section):
                text.append(_row([_cell(line.entries[name], signs) for name in self.headings]))
        return text


def _sign(number: int) -> str:
    """Letters, as a digit would read as a power. The commonest kind of figure has none."""
    repeats, place = divmod(number - 1, len(ascii_lowercase))
    return rf"\textsuperscript{{{ascii_lowercase[place] * (repeats + 1)}}}" if number else ""


def _cell(entry: Entry, signs: dict[str, str]) -> str:
    text = _STYLES[entry.standing] % latex_text(entry.text) if entry.text else "--"
    sign = signs.get(entry.spread)
    return rf"{text}\rlap{{{sign}}}" if sign else text


def _row(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"
