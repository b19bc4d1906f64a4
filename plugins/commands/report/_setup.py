"""The tables that say what was run: settings, limits, versions and machines."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, Final

from ssplan.plugins.commands.experiment._file import as_text
from ssplan.plugins.commands.report._results import Results
from ssplan.plugins.commands.report._tables import Table

_LIMITS: Final = {"time_limit": "s", "memory_limit": "MB"}
_NOT_SHOWN: Final = ("problem", "domain", "seed", "plugin", "policy")
_MOST_VALUES: Final = 8


def tables(results: Results) -> Iterator[Table]:
    yield from _settings(results)
    machines = Counter(row["_machine"] for row in results.rows if row["_machine"])
    described = [(json.loads(text), count) for text, count in machines.items()]
    versions = dict.fromkeys(results.versions.items())
    versions |= {pair: None for machine, _ in described for pair in machine["versions"].items()}
    rows = [list(pair) for pair in versions] or [["ssplan", "not recorded"]]
    yield Table("versions", "Versions.", ["software", "version"], rows, labels=2)
    rows = [
        [
            it["host"],
            it["processor"],
            it["system"],
            str(it["cores"]),
            f"{it['memory_mb'] / 1024:.1f}",
            str(runs),
        ]
        for it, runs in described
    ]
    if unknown := len(results.rows) - machines.total():
        rows.append(["not recorded", *"––––", str(unknown)])
    header = ["host", "processor", "system", "cores", "memory (GB)", "runs"]
    yield Table("machines", "The machines that performed the runs.", header, rows, labels=3)


def _settings(results: Results) -> Iterator[Table]:
    """Each setting is listed once for all runs, or else by configuration or domain, whichever decides it."""
    reported = {(row["configuration"], row["domain"], row["_settings"]) for row in results.rows}
    runs = [(name, domain, json.loads(text)) for name, domain, text in sorted(reported) if text]
    waiting = set(results.names) - {name for name, _, _ in runs}
    runs += [(each.name, "", each.settings) for each in results.configurations if each.name in waiting]
    common = [["seeds", _listed(dict.fromkeys(map(str, results.seeds)))]]
    varying: dict[str, dict[str, dict[str, str]]] = {"configuration": {}, "domain": {}}
    for key in dict.fromkeys([*_LIMITS, *(key for _, _, settings in runs for key in settings)]):
        # A run that has not read its model leaves the defaults that depend on it at None.
        found = [(name, domain, _shown(key, settings.get(key))) for name, domain, settings in runs]
        values = {value for _, domain, value in found if domain or value != "none"}
        if key in _NOT_SHOWN or (values <= {"none"} and key not in _LIMITS):
            continue
        if len(values) <= 1:
            common.append([key, next(iter(values), "none")])
            continue
        by_name, by_domain = (_grouped([(run[at], run[2]) for run in found if run[at]]) for at in (0, 1))
        sets = {frozenset(each) for name, each in by_name.items() if name not in waiting}
        kind, groups = (
            ("domain", by_domain) if len(sets) == 1 and values in sets else ("configuration", by_name)
        )
        varying[kind][key] = {name: _listed(each) for name, each in groups.items()}
    yield Table(
        "settings", "The limits and settings that all runs share.", ["setting", "value"], common, labels=2
    )
    for kind, names in (("configuration", results.names), ("domain", results.domains)):
        if columns := varying[kind]:
            rows = [[name, *(column.get(name, "–") for column in columns.values())] for name in names]
            caption = f"The settings that differ by {kind}."
            yield Table(f"settings-by-{kind}", caption, [kind, *columns], rows, labels=1 + len(columns))


def _grouped(pairs: list[tuple[str, str]]) -> dict[str, dict[str, None]]:
    groups: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for name, value in pairs:
        groups[name][value] = None
    return groups


def _listed(values: dict[str, None]) -> str:
    more = [f"and {len(values) - _MOST_VALUES} more"] if len(values) > _MOST_VALUES else []
    return "; ".join([*list(values)[:_MOST_VALUES], *more])


def _shown(key: str, value: Any) -> str:
    if value in (None, {}, []):
        return "none"
    text = f"{value:.10g}" if isinstance(value, float) else as_text(value)
    return f"{text} {_LIMITS[key]}" if key in _LIMITS else text
