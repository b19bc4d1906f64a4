"""The results as CSV and as a Downward Lab `properties` file, and a table as LaTeX."""

import csv
import io
import json
from typing import Any, Final

from ssplan.plugins.commands.experiment._store import FAILURES
from ssplan.plugins.commands.report._results import COLUMNS, INTERNAL, Results
from ssplan.plugins.commands.report._tables import Table

_FORMULA_STARTS: Final = ("=", "+", "-", "@")
_ROWS_ON_A_PAGE: Final = 40
_LATEX: Final = str.maketrans(
    {letter: "\\" + letter for letter in "&%$#_{}"}
    # After \\ or a rule, these would be read as arguments; "--" would be a dash.
    | {letter: "{" + letter + "}" for letter in "[]*(-"}
    | dict.fromkeys(map(chr, [*range(32), 127]), " ")
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "–": "--",
    }
)


def as_csv(results: Results) -> str:
    keys = dict.fromkeys(COLUMNS) | {key: None for row in results.rows for key in row}
    columns = [key for key in keys if key not in INTERNAL]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(row.get(key)) for key in columns] for row in results.rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(value, bool | list | dict):
        return json.dumps(value)
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS) else value


def as_properties(results: Results) -> str:
    """Lab knows no seeds, so with several of them each instance is a problem of its own."""
    several_seeds = len({row["seed"] for row in results.rows}) > 1
    runs: dict[str, Any] = {}
    for row, covered in zip(results.rows, results.runs["covered"], strict=True):
        problem = f"{row['problem']}:{row['seed']}" if several_seeds else row["problem"]
        run = {key: value for key, value in row.items() if key not in INTERNAL and value not in (None, "")}
        identity = [row["configuration"], row["domain"], problem]
        run |= {"id": identity, "algorithm": row["configuration"], "problem": problem}
        run |= {"coverage": int(covered), "error": row["status"], "run_dir": ""}
        if covered:
            run |= {"total_time": row["seconds"], "memory": round(row["peak_memory_mb"] * 1024)}
        if covered and row["value"] is not None:
            run["cost"] = row["value"]
        if row["status"] in FAILURES:
            run["unexplained_errors"] = [row["message"]]
        key = "-".join(identity)
        runs[f"{key}-{len(runs)}" if key in runs else key] = run
    return json.dumps(runs, sort_keys=True) + "\n"


def as_latex(table: Table) -> str:
    """A `tabular` with booktabs rules, or a `longtable` if it would not fit a page."""
    kind = "longtable" if len(table.rows) > _ROWS_ON_A_PAGE else "tabular"
    header = [cell.translate(_LATEX) for cell in table.header]
    if table.turned:
        header[table.labels :] = [rf"\rotatebox{{90}}{{{cell}}}" for cell in header[table.labels :]]
    lines = [
        f"% {' '.join(table.caption.split())}".translate(dict.fromkeys([*range(32), 127])),
        rf"\begin{{{kind}}}{{{'l' * table.labels}{'r' * (len(header) - table.labels)}}}",
        r"\toprule",
        " & ".join(header) + r" \\",
        r"\midrule" + (r" \endhead" if kind == "longtable" else ""),
    ]
    for r, row in enumerate(table.rows):
        cells = [cell.translate(_LATEX) for cell in row]
        marked = (rf"\textbf{{{cell}}}" if (r, c) in table.best else cell for c, cell in enumerate(cells))
        lines.append(" & ".join(marked) + r" \\")
    return "\n".join([*lines, r"\bottomrule", rf"\end{{{kind}}}", ""])
