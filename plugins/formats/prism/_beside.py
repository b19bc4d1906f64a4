"""Finds the property file that belongs to a model."""

from pathlib import Path

PROPERTY_SUFFIXES = (".props", ".pctl", ".prctl", ".csl")
"""The endings of property files."""


def find_properties(model: Path) -> Path | None:
    """For `wlan.5.prism`, the file `wlan.5.props` or else `wlan.props`, if there is one."""
    words = model.stem.split(".")
    for count in range(len(words), 0, -1):
        for suffix in PROPERTY_SUFFIXES:
            if (path := model.with_name(".".join(words[:count]) + suffix)).is_file():
                return path
    return None
