"""Draws the manual's graphs again, from the samples on their pages. It needs Graphviz's dot."""

import re
import subprocess
from pathlib import Path
from typing import Any

DOCS = Path(__file__).resolve().parent.parent / "docs"
# Each picture is an expression, which is evaluated after its page's Python samples have run.
PICTURES = {
    "tutorial.md": {"climber": "result.policy.to_dot()", "climber-bold": "bold.policy.to_dot()"},
    "explanations/cg-ilao.md": {
        "cg-ilao-grid": "grid[-1].to_dot()",
        **{f"cg-ilao-{number}": f"fork[{number}].to_dot()" for number in (2, 3, 4)},
    },
}

if __name__ == "__main__":
    for page, pictures in PICTURES.items():
        names: dict[str, Any] = {}
        for sample in re.findall(r"(?ms)^```python\n(.*?)^```", (DOCS / page).read_text(encoding="utf-8")):
            exec(sample, names)
        for name, expression in pictures.items():
            command = ["dot", "-Tsvg", "-Grankdir=LR", "-o", f"{DOCS}/pictures/{name}.svg"]
            subprocess.run(command, input=eval(expression, names).encode(), check=True)
