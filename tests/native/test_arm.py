"""The Arm kernels, cross-compiled and run under emulation, against this processor's."""

import platform
import subprocess
from pathlib import Path

import numpy as np

from appliance.native import mlp

ROOT = Path(__file__).parents[2]
SOURCES = [f"native/mlp/{name}.cpp" for name in ("kernels", "product_dotprod", "product_portable")]
EMULATOR = [] if platform.machine() == "aarch64" else ["qemu-aarch64", "-cpu", "cortex-a76"]


def test_arm_gives_the_same_bits(tmp_path):
    rng = np.random.default_rng(0)
    x, weight, kept = (rng.normal(size=shape).astype(np.float32) for shape in ((23, 192), (192, 192), (3, 384)))
    eight, seven, cache = mlp.pack(weight / 14), mlp.pack(weight / 14, bits=7), mlp.bfloat16(kept)
    for name, array in {"x": x, "eight": eight, "seven": seven, "cache": cache}.items():
        array.tofile(tmp_path / name)
    flags = ["-std=c++17", "-O1", "-ffp-contract=off", "-static", "-Inative", "-o", tmp_path / "operations"]
    subprocess.run(["aarch64-linux-gnu-g++", *flags, "tests/native/operations.cpp", *SOURCES], cwd=ROOT, check=True)
    subprocess.run([*EMULATOR, tmp_path / "operations", tmp_path], check=True)
    here = [
        mlp.Linear(eight)(x, "gelu", x),
        mlp.Linear(seven)(x, "silu"),
        mlp.layer_norm(x, x[:2]),
        mlp.attend(x, [9, 14], 2),
        mlp.attend_cached(x, cache, [[2, 0, 1]], 3)[0],
        mlp.convolve(x, [9, 14], x[:5].reshape(10, -1)),
    ]
    for kernels in ("dotprod", "portable"):
        there = np.fromfile(tmp_path / kernels, np.float32)
        np.testing.assert_array_equal(there, np.concatenate([result.ravel() for result in here]))
