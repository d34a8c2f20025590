"""Builds the extensions for any processor of the family: wider instructions are chosen at run time."""

from pathlib import Path

from Cython.Build import cythonize
from pybind11.setup_helpers import ParallelCompile, Pybind11Extension
from setuptools import Extension, find_packages, setup


def files(pattern: str) -> list[str]:
    return sorted(map(str, Path("native").glob(pattern)))


def cpp(name: str) -> Extension:
    return Pybind11Extension(
        f"appliance.native._{name}",
        files(f"{name}/*.cpp"),
        depends=files("**/*.h"),
        include_dirs=["native"],
        cxx_std=17,
        # With no fused multiply-add, every processor rounds alike and so hears the same words.
        extra_compile_args=["-O3", "-ffp-contract=off", "-fno-math-errno"],
    )


bic = Extension("appliance.native._bic", files("bic/*.pyx"), extra_compile_args=["-O3"])
ParallelCompile().install()
setup(
    packages=[*find_packages(include=["appliance*"]), "appliance.models", "appliance.examples"],
    package_dir={"appliance": "appliance", "appliance.models": "models", "appliance.examples": "examples"},
    package_data={"": ["**/*"]},
    exclude_package_data={"": ["*.pyc", "*.so"], "appliance.examples": ["making/*"]},
    ext_modules=[cpp("mlp"), cpp("wfst"), *cythonize([bic], build_dir="build")],
)
