"""Builds the extensions. `core/` is installed as `ssplan` and `plugins/` as `ssplan.plugins`."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CCompilerError, ExecError

ROOTS = {"ssplan": Path("core"), "ssplan.plugins": Path("plugins")}
# SSPLAN_SANITIZE=1 builds with bounds checks and AddressSanitizer.
SANITIZE = os.environ.get("SSPLAN_SANITIZE") == "1"
INCLUDE = Path("build/include")
# Without contraction a*b+c rounds alike everywhere, so ties and counters repeat across machines.
LANGUAGE_FLAGS = ["-std=c++17", "-ffp-contract=off"]
NO_COMPILER = """
ssplan needs a C++17 compiler and Python's headers, and a trial compilation failed.
  Debian, Ubuntu:  sudo apt install g++ python3-dev
  Fedora:          sudo dnf install gcc-c++ python3-devel
  macOS:           xcode-select --install
Or name a compiler in the variables CC and CXX.
"""


def sources(pattern: str) -> dict[str, Path]:
    """Maps import names to the files that match `pattern`."""
    return {
        ".".join([package, *path.relative_to(root).with_suffix("").parts]): path
        for package, root in ROOTS.items()
        for path in sorted(root.rglob(pattern))
    }


def stage_declarations() -> None:
    """Lays the .pxd files out by import name, which is how Cython looks for them."""
    shutil.rmtree(INCLUDE, ignore_errors=True)
    for name, path in (sources("*.pxd") | sources("__init__.py")).items():
        target = INCLUDE.joinpath(*name.split(".")).with_suffix(path.suffix)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, target)


def extension(name: str, path: Path) -> Extension:
    sanitizers = ["-fsanitize=address", "-fno-omit-frame-pointer"] if SANITIZE else []
    optimisation = ["-O1", "-g1", "-D_GLIBCXX_ASSERTIONS"] if SANITIZE else ["-O2", "-g0"]
    return Extension(
        name,
        [str(path)],
        language="c++",
        define_macros=[("SSPLAN_CHECKED", "1")] if SANITIZE else [],
        extra_compile_args=LANGUAGE_FLAGS + optimisation + sanitizers,
        extra_link_args=sanitizers,
    )


class BuildExtensions(build_ext):
    """Runs Cython only when it is about to compile, so that an sdist holds the sources alone."""

    def build_extensions(self) -> None:
        self.check_compiler()
        stage_declarations()
        translated = cythonize(
            self.extensions,
            build_dir="build/cython-checked" if SANITIZE else "build/cython",
            include_path=[str(INCLUDE)],
            # Without fork, Cython's workers would run this script again.
            nthreads=self.parallel if sys.platform == "linux" else 0,
            compiler_directives={
                "language_level": 3,
                "boundscheck": SANITIZE,
                "cdivision": True,
                "auto_pickle": False,
            },
        )
        by_name = {module.name: module for module in translated}
        for module in self.extensions:
            for field in ("sources", "depends", "include_dirs"):
                setattr(module, field, getattr(by_name[module.name], field))
        self.remove_leftovers()
        super().build_extensions()

    def remove_leftovers(self) -> None:
        """An extension whose source has moved would be shipped, and could hide a module of its old name."""
        current = {Path(self.get_ext_fullpath(module.name)) for module in self.extensions}
        for path in set(Path(self.build_lib).rglob("*.so")) - current:
            path.unlink()

    def check_compiler(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            trial = Path(folder, "trial.cpp")
            trial.write_text("#include <Python.h>\n#include <new>\ninline constexpr int trial = 0;\n")
            try:
                self.compiler.compile([str(trial)], output_dir=folder, extra_postargs=LANGUAGE_FLAGS)
            except (CCompilerError, ExecError, OSError):
                sys.exit(NO_COMPILER)


setup(
    package_dir={package: str(root) for package, root in ROOTS.items()},
    packages=[name.removesuffix(".__init__") for name in sources("__init__.py")],
    package_data={"": ["*.pxd", "*.pyi", "py.typed", "*.html", "*.jinja", "*.j2", "*.css", "*.js"]},
    ext_modules=[extension(name, path) for name, path in sources("*.pyx").items()],
    cmdclass={"build_ext": BuildExtensions},
    options={
        "build": {"build_base": "build/checked" if SANITIZE else "build"},
        "build_ext": {"parallel": os.cpu_count()},
    },
)
