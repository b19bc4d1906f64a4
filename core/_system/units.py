"""Reads limits, such as `30m` and `8G`."""

import re
from collections.abc import Mapping
from typing import Any, Final

from ssplan.options import positive

_SECONDS: Final = {"": 1, "s": 1, "m": 60, "h": 3600}
_BYTES: Final = {"": 2**20} | {
    prefix + suffix: 2**power
    for prefix, power in (("k", 10), ("m", 20), ("g", 30), ("t", 40))
    for suffix in ("", "b", "ib")
}


def seconds(value: Any) -> float:
    return _quantity(value, _SECONDS, "90, 30m or 2h")


def megabytes(value: Any) -> float:
    return _quantity(value, _BYTES, "3584M or 8G") / 2**20


def _quantity(value: Any, units: Mapping[str, int], examples: str) -> float:
    match = re.fullmatch(r"\s*([\d.]+(?:e[+-]?\d+)?)\s*([a-z]*)\s*", str(value).lower())
    if match is None or match[2] not in units:
        raise ValueError(f"expected something like {examples}")
    return positive(positive(match[1]) * units[match[2]])
