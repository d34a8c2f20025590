"""Builds the extensions for any processor of the family: wider instructions are chosen at run time."""

from pathlib import Path

from Cython.Build import cythonize
from pybind11.setup_helpers import Pybind11Extension
from setuptools import Extension, find_packages, setup


def sources(folder: str, pattern: str) -> list[str]:
    return sorted(map(str, Path("native", folder).glob(pattern)))


def cpp(name: str) -> Extension:
    return Pybind11Extension(
        f"appliance.native._{name}",
        sources(name, "*.cpp"),
        depends=sources("", "**/*.h"),
        include_dirs=["native"],
        cxx_std=17,
        extra_compile_args=["-O3", "-ffp-contract=off", "-fno-math-errno"],
    )


bic = [Extension("appliance.native._bic", sources("bic", "*.pyx"), extra_compile_args=["-O3"])]
setup(
    packages=[*find_packages(include=["appliance*"]), "appliance.models"],
    package_dir={"appliance": "appliance", "appliance.models": "models"},
    package_data={"": ["**/*"]},
    exclude_package_data={"": ["*.pyc", "*.so"]},
    ext_modules=[
        *[cpp(n) for n in ("mlp", "wfst") if sources(n, "*.cpp")],
        *cythonize(bic if sources("bic", "*.pyx") else [], build_dir="build"),
    ],
)
