"""C++ libraries, keyed on the text that the compiler is given. Standard library only."""

import contextlib
import os
import platform
import re
import shutil
import sys
import sysconfig
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from pathlib import Path

from conformance._execution.cache.store import Store, digest
from conformance._execution.processes.commands import run_command

# Standard output, standard error and exit status.
Completed = tuple[bytes, bytes, int]
Runner = Callable[[list[str]], Completed]
_HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".c", ".cc", ".cpp")
# Of every PyTensor module, and of every kernel of MLX and of PyTorch.
_COMMON_OPENING = (
    rb'#include <Python.h>\n(#include (?:<|"pytensor).*\n)*'
    rb'|#include "mlx/backend/cpu/compiled_preamble.h"\n'
    rb"|\s*#include <torch/csrc/inductor/cpp_prefix.h>\n"
)


def compile_library(command: list[str], store: Store, run: Runner) -> Completed:
    sources = [Path(word) for word in command if word.endswith(".cpp")]
    if len(sources) != 1 or "-o" not in command or not {"-shared", "-dynamiclib"} & set(command):
        return run(command)
    source, library = sources[0], Path(command[command.index("-o") + 1])
    flags = [word for word in command if word not in (str(source), str(library), "-o")]
    key = digest("library", _toolchain(tuple(flags)), source.read_bytes())
    if (compiled := store.get(key)) is not None:
        library.write_bytes(compiled)
        return b"", b"", 0
    # Debug information changes no instruction, and is a third of the time.
    plain = [*command, "-g0"]
    header = _precompiled_header(source, flags, store, run)
    completed = run([*plain, "-include", str(header)] if header else plain)
    if completed[2] and header:
        completed = run(plain)
    if completed[2] == 0:
        store.put(key, library.read_bytes())
    return completed


@cache
def processor() -> str:
    """Its model and features, or else the name of the machine."""
    with contextlib.suppress(OSError):
        first = Path("/proc/cpuinfo").read_text(encoding="utf-8").partition("\n\n")[0]
        if facts := re.findall(r"^(?:model name|flags|Features|CPU part)\s*:.*", first, re.MULTILINE):
            return digest(*facts)
    return platform.node()


@cache
def identity_of(compiler: str) -> str:
    """The name may stand for a script, behind which the real compiler or its flags can change."""
    if not (program := shutil.which(compiler)):
        return ""
    # The driver prints its version and the commands that it would run, and runs none.
    told = run_command([program, "-###", "-S", "-x", "c++", os.devnull, "-o", os.devnull]).errors
    programs: dict[Path, bytes] = {}
    pending = [Path(program), *_programs_named_in(told)]
    while pending:
        if (path := pending.pop().resolve()) not in programs:
            with path.open("rb") as file:
                is_script = file.read(2) == b"#!"
            stamp = b"%d %d" % (path.stat().st_size, path.stat().st_mtime_ns)
            programs[path] = path.read_bytes() if is_script else stamp
            pending += _programs_named_in(programs[path]) if is_script else []
    # clang names the folder that it is run in.
    return digest(re.sub(rb'-f\w+-compilation-dir=[^"\n]*', b"", told), *programs.values())


def _programs_named_in(text: bytes) -> list[Path]:
    paths = map(os.fsdecode, re.findall(rb"/[\w./+-]+", text))
    return [Path(path) for path in paths if shutil.which(path) and os.access(path, os.R_OK)]


@cache
def _toolchain(flags: tuple[str, ...]) -> str:
    """The compiler and its flags, with include folders by content so that environments share work."""
    words = [
        _headers_in(word.removeprefix("-I")) if "-I" in (before, word[:2]) and word != "-I" else word
        for before, word in pairwise(flags)
    ]
    if "-march=native" in flags:  # a home folder may be shared between machines
        words.append(processor())
    return digest(identity_of(flags[0]), *words)


@cache
def _headers_in(folder: str) -> str:
    if folder in (sysconfig.get_path("include"), sysconfig.get_path("platinclude")):
        return sys.version
    files = sorted(path for path in Path(folder).rglob("*") if path.suffix in _HEADER_SUFFIXES)
    return digest(*(path.read_bytes() for path in files if path.is_file()))


def _precompiled_header(source: Path, flags: list[str], store: Store, run: Runner) -> Path | None:
    """The includes that the source opens with, compiled once with the same flags."""
    opening = re.match(_COMMON_OPENING, source.read_bytes())
    if not opening or sys.platform != "linux" or "g++" not in Path(flags[0]).name:
        return None
    key = digest("header", _toolchain(tuple(flags)), opening[0])
    header = source.parent.parent.parent / f"{key}.h"
    precompiled = header.with_suffix(".h.gch")
    if not precompiled.exists():
        header.write_bytes(opening[0])
        compiling = [word for word in flags if not word.startswith(("-l", "-L", "-Wl", "-shared"))]
        if (stored := store.get(key)) is not None:
            precompiled.write_bytes(stored)
        elif run([*compiling, "-g0", "-x", "c++-header", str(header), "-o", str(precompiled)])[2] == 0:
            store.put(key, precompiled.read_bytes())
    return header
