"""The optional packages that experiments and reports need."""

from importlib.util import find_spec

from ssplan.errors import UsageError


def require(*modules: str) -> None:
    if missing := [name for name in modules if find_spec(name) is None]:
        raise UsageError(
            f"this command needs {', '.join(missing)}. Install the extra 'experiments': "
            "pip install '.[experiments]' in ssplan's source folder"
        )
