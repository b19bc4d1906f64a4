"""Builds the extensions. `core/` is installed as `ssplan` and `plugins/` as `ssplan.plugins`."""

import os
import shutil
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

ROOTS = {"ssplan": Path("core"), "ssplan.plugins": Path("plugins")}
# SSPLAN_SANITIZE=1 builds with bounds checks and AddressSanitizer.
SANITIZE = os.environ.get("SSPLAN_SANITIZE") == "1"
INCLUDE = Path("build/include")


def sources(pattern: str) -> dict[str, Path]:
    """Maps import names to the files that match `pattern`."""
    return {
        ".".join([package, *path.relative_to(root).with_suffix("").parts]): path
        for package, root in ROOTS.items()
        for path in sorted(root.rglob(pattern))
    }


def stage_declarations() -> None:
    """Lays the .pxd files out by import name, which is how Cython looks for them."""
    for name, path in (sources("*.pxd") | sources("__init__.py")).items():
        target = INCLUDE.joinpath(*name.split(".")).with_suffix(path.suffix)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, target)


def extensions() -> list[Extension]:
    # Without contraction a*b+c rounds alike everywhere, so ties and counters repeat across machines.
    compile_flags = ["-std=c++17", "-ffp-contract=off"]
    sanitizers = ["-fsanitize=address", "-fno-omit-frame-pointer"] if SANITIZE else []
    compile_flags += ["-O1", "-g1", "-D_GLIBCXX_ASSERTIONS"] if SANITIZE else ["-O2", "-g0"]
    stage_declarations()
    modules: list[Extension] = cythonize(
        [
            Extension(
                name,
                [str(path)],
                language="c++",
                define_macros=[("SSPLAN_CHECKED", "1")] if SANITIZE else [],
                extra_compile_args=compile_flags + sanitizers,
                extra_link_args=sanitizers,
            )
            for name, path in sources("*.pyx").items()
        ],
        build_dir="build/cython-checked" if SANITIZE else "build/cython",
        include_path=[str(INCLUDE)],
        compiler_directives={
            "language_level": 3,
            "boundscheck": SANITIZE,
            "cdivision": True,
            "auto_pickle": False,
        },
    )
    return modules


setup(
    package_dir={package: str(root) for package, root in ROOTS.items()},
    packages=[name.removesuffix(".__init__") for name in sources("__init__.py")],
    package_data={"": ["*.pxd", "*.pyi", "py.typed"]},
    ext_modules=extensions(),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
