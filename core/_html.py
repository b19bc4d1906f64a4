"""The tables that a notebook shows. Every cell is escaped, so that users' text stays text."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

_LONGEST_CELL = 600


def table(caption: str, rows: Iterable[Sequence[Any]], columns: Sequence[str] = ()) -> str:
    head = "".join(f'<th style="text-align:left">{_text(name)}</th>' for name in columns)
    body = "".join(
        "<tr>" + "".join(f'<td style="text-align:left">{_text(cell)}</td>' for cell in row) + "</tr>"
        for row in rows
    )
    # The classes keep MathJax from reading what stands between two dollar signs.
    return (
        f'<table class="tex2jax_ignore mathjax_ignore"><caption>{_text(caption)}</caption>'
        f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    )


def facts(caption: str, rows: Iterable[tuple[str, Any]]) -> str:
    """Labelled values. One that is None is left out."""
    return table(caption, [row for row in rows if row[1] is not None])


def _text(cell: Any) -> str:
    text = f"{cell:.6g}" if isinstance(cell, float) else "" if cell is None else str(cell)
    return escape(text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "…")
