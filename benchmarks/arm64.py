"""Runs a command of the harness on Linux arm64: natively there, and elsewhere under qemu.

Emulation needs Debian's qemu-user-static and g++-aarch64-linux-gnu, and micromamba. It has Apple's
integer casts and fused multiply-add, but not its libm, Accelerate or Metal.
"""

import os
import platform
import shlex
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

from uv import find_uv_bin

from conformance._data.locations import PACKAGE

_QEMU, _COMPILER, _CROSS_LIBRARIES = "qemu-aarch64-static", "aarch64-linux-gnu-g++", "/usr/aarch64-linux-gnu"
_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
# Each child process starts through this script, so the kernel needs no binfmt entry.
_LAUNCHER = '#!/bin/sh\nexec {qemu} -cpu max -L {libraries} -0 "$0" {python} "$@"\n'


def emulated_python(folder: Path) -> Path:
    """An arm64 Python with the packages of this environment, at the same versions."""
    launcher = folder / "bin" / "python"
    if (folder / "ready").exists():
        return launcher
    if missing := [tool for tool in (_QEMU, _COMPILER, "micromamba") if not shutil.which(tool)]:
        sys.exit(f"emulating arm64 needs {' and '.join(missing)}")
    create = ["micromamba", "create", "--yes", "--quiet", "--platform=linux-aarch64", "--channel=conda-forge"]
    subprocess.run([*create, "--prefix", folder, f"python={_PYTHON}"], check=True)
    wanted = [
        f"{one.name}=={one.version}" for one in metadata.distributions() if one.name != "pytensor-conformance"
    ]
    target = folder / "lib" / f"python{_PYTHON}" / "site-packages"
    options = ["--no-deps", "--python-platform=aarch64-manylinux_2_36", f"--python-version={_PYTHON}"]
    subprocess.run(
        [find_uv_bin(), "pip", "install", "--quiet", *options, "--target", target, *wanted], check=True
    )
    # Bytecode is the same on every processor, and an emulated one takes minutes to make it.
    subprocess.run([sys.executable, "-m", "compileall", "-qq", "-j0", target.parent], check=False)
    python = shlex.quote(str(folder / "bin" / f"python{_PYTHON}"))
    launcher.unlink()
    launcher.write_text(
        _LAUNCHER.format(qemu=_QEMU, libraries=_CROSS_LIBRARIES, python=python), encoding="utf-8"
    )
    launcher.chmod(0o755)
    (folder / "ready").touch()
    return launcher


def main() -> int:
    folder, *words = sys.argv[1:]
    if platform.machine() in ("aarch64", "arm64"):
        return subprocess.run([sys.executable, "-m", "conformance", *words]).returncode
    variables = {
        "PYTHONPATH": str(PACKAGE.parent),
        # The cross compiler runs at full speed, and cannot ask the processor what it is.
        "PYTENSOR_FLAGS": f"cxx={_COMPILER},gcc__cxxflags=-march=armv8.2-a",
        # Under qemu 7.2, the kernels that OpenBLAS would pick give NumPy itself wrong products.
        "OPENBLAS_CORETYPE": "NEOVERSEN1",
        # Under qemu 7.2, JAX crashes in this fusion on long reductions.
        "XLA_FLAGS": "--xla_cpu_experimental_ynn_fusion_type=",
    }
    python = emulated_python(Path(folder).absolute())
    return subprocess.run([python, "-m", "conformance", *words], env=os.environ | variables).returncode


if __name__ == "__main__":
    sys.exit(main())
