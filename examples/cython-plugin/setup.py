from Cython.Build import cythonize
from setuptools import Extension, setup

extension = Extension(
    "ssplan_unmet_goals._counting",
    ["ssplan_unmet_goals/_counting.pyx"],
    language="c++",
    extra_compile_args=["-std=c++17", "-O2", "-g0"],
)
setup(packages=["ssplan_unmet_goals"], ext_modules=cythonize([extension], build_dir="build", force=True))
