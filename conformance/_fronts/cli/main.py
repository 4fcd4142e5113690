"""Parses the command line. Imports nothing heavy, so that `--help` is instant."""

import argparse
import io
import os
import pkgutil
import re
import shlex
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from conformance._data.errors import UsageError
from conformance._data.locations import DEFAULT_OUT
from conformance._data.status import MOST_SHARDS

PROGRAM = "pytensor-conformance"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see `{self.prog} --help`)")


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    # A CI job that is cancelled should keep its results as a Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Drafts and Markdown are redirected into files, which are read as UTF-8 whatever the locale.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        for word in words:
            word.encode()  # results are UTF-8, and hold the command
        cut = words.index("--") if "--" in words and words[0] in ("check", "bisect") else len(words)
        options = parser().parse_args(words[:cut])
        options.arguments, options.command_line = words[cut + 1 :], shlex.join([PROGRAM, *words])
        status = pkgutil.resolve_name(f"conformance._fronts.cli.{_handler(options)}")(options)
        sys.stdout.flush()
        return status
    except UsageError as error:
        print(f"error: {error}", file=sys.stderr)
    except UnicodeEncodeError as error:
        name = error.object[max(0, error.start - 40) : error.end + 40]
        print(f"error: the name {name!a} is not valid UTF-8: rename it", file=sys.stderr)
    except KeyboardInterrupt:
        print("error: interrupted", file=sys.stderr)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception:
        # Python's own status for this is 1, which here means a divergence.
        sys.excepthook(*sys.exc_info())
    return 2


def _handler(options: argparse.Namespace) -> str:
    changed, cause = getattr(options, "changed", None) is not None, getattr(options, "cause", None)
    if changed and cause:
        raise UsageError("--changed and --cause each choose the graphs: give one of them")
    if getattr(options, "uncompiled", False) and cause:
        raise UsageError("--cause must run the code that users get: leave out --uncompiled")
    if cause and options.minutes:
        raise UsageError("--cause must run all its graphs: leave out --minutes")
    if getattr(options, "rewrite", None):
        return "fuzz_rewrites:fuzz_rewrites"
    if getattr(options, "tests", None):
        raise UsageError("--tests tells --rewrite where to look: name a rewrite, or all")
    lines, rewrites = getattr(options, "lines", None) is not None, getattr(options, "rewrites", False)
    if lines and rewrites:
        raise UsageError("--lines and --rewrites each choose what to list: give one of them")
    if lines or rewrites:
        return "line_coverage:line_coverage" if lines else "rewrite_coverage:rewrite_coverage"
    return "changed:run" if changed else "causes:verify" if cause else options.handler


def parser() -> argparse.ArgumentParser:
    root = _Parser(prog=PROGRAM, description="Find where PyTensor's backends disagree.")
    root.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = root.add_subparsers(metavar="COMMAND", required=True)

    def command(name: str, handler: str, summary: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary)
        sub.set_defaults(handler=handler)
        return sub

    run = command("run", "run:run", "run the catalog's quick tier, all of it, or your own case files")
    _selection_options(run)
    run.add_argument(
        "--changed",
        nargs="?",
        const="HEAD",
        metavar="REF",
        help="what the edits to a PyTensor checkout since REF broke; default: HEAD",
    )
    run.add_argument(
        "--cause", action="append", default=[], metavar="ID", help="verify that this known cause is fixed"
    )
    run.add_argument(
        "--minutes",
        type=_positive,
        metavar="M",
        help="as much of the catalog, or of the selection, as fits; the most telling graphs first",
    )
    run.add_argument(
        "--uncompiled",
        action="store_true",
        help="the whole catalog under the rewrites of C and Numba, or of -b, in Python alone",
    )
    _execution_options(run)

    _selection_options(command("list", "run:list_graphs", "print one graph id a line; compiles nothing"))

    check = command("check", "check:check", "check every PyTensor function that a program calls")
    check.add_argument(
        "script",
        nargs="?",
        metavar="SCRIPT",
        help="a Python file or a notebook; its own arguments go after --",
    )
    check.add_argument("-m", dest="module", metavar="MODULE", help="a module to run instead")
    check.add_argument(
        "--strict",
        action="store_true",
        help="hold every backend and function to it, not only those in use or named",
    )
    check.add_argument(
        "--own-backend",
        action="store_true",
        help="only on the backends that the program uses, which is quickest",
    )
    check.add_argument("--edges", action="store_true", help="also feed each graph the catalog's edges")
    check.add_argument(
        "--shard", type=_shard, metavar="K/N", help="with -m pytest: the K-th of N parts of the tests"
    )
    _execution_options(check)

    fuzz = command("fuzz", "fuzz:fuzz", "search for divergences in generated graphs")
    fuzz.add_argument("--seed", type=_count, metavar="N", help="default: a fresh one, which is printed")
    fuzz.add_argument(
        "--minutes", type=_positive, metavar="M", help="default: 5; with --rewrite 0.5, or 20 for all"
    )
    fuzz.add_argument(
        "--rewrite",
        action="append",
        default=[],
        metavar="NAME",
        help="vary the graphs that fire this rewrite, or all",
    )
    fuzz.add_argument(
        "--tests",
        action="append",
        default=[],
        type=Path,
        metavar="PATH",
        help="with --rewrite: look for such graphs in these pytest tests too",
    )
    fuzz.add_argument(
        "--graphs", type=_count, metavar="N", help="stop after this many; with --rewrite, for each"
    )
    fuzz.add_argument("--id", action="append", default=[], metavar="GRAPH_ID", help="run this finding again")
    _execution_options(fuzz)

    compare = command("compare", "reports:compare", "show what broke and what got fixed between two runs")
    compare.add_argument("old", type=Path, metavar="OLD_DIR")
    compare.add_argument("new", type=Path, metavar="NEW_DIR")
    compare.add_argument("--out", type=Path, metavar="DIR", help="write compare.html and compare.md there")
    compare.add_argument("--markdown", action="store_true", help="print Markdown instead of tables")

    bisect = command(
        "bisect", "bisect:bisect", "find the first PyTensor release that broke, or fixed, a graph"
    )
    bisect.add_argument("target", metavar="GRAPH_ID|SCRIPT")
    bisect.add_argument("-b", "--backend", required=True, metavar="BACKEND")
    bisect.add_argument("--good", metavar="VERSION", help="may be later than --bad, to find the first fixed")
    bisect.add_argument("--bad", metavar="VERSION")
    bisect.add_argument(
        "--with",
        dest="requirements",
        action="append",
        default=[],
        metavar="REQUIREMENT",
        help="install this too, such as pymc",
    )
    bisect.add_argument("--timeout", type=_positive, metavar="SECONDS", help="as for run")
    bisect.add_argument(
        "--step", action="store_true", help="judge the installed PyTensor only, for `git bisect run`"
    )

    coverage = command("coverage", "coverage:coverage", "show each Op of the installed PyTensor by backend")
    coverage.add_argument(
        "--lines",
        nargs="*",
        metavar="BACKEND",
        help="instead, list the dispatch lines that no graph executes; takes minutes",
    )
    coverage.add_argument(
        "runs", nargs="*", type=Path, metavar="DIR", help=f"default: {DEFAULT_OUT}, if it exists"
    )
    coverage.add_argument(
        "--rewrites",
        action="store_true",
        help="instead, show which rewrites the catalog fires; takes minutes",
    )

    causes = command("causes", "causes:causes", "list the known causes by their fixes, or print a bug report")
    causes.add_argument("id", nargs="?", metavar="ID", help="print this cause or fix, as Markdown")
    causes.add_argument("-v", "--verbose", action="store_true", help="list who meets each, and its way round")
    causes.add_argument("--own", action="store_true", help="leave out those that strike every backend")
    causes.add_argument("-b", "--backend", action="append", default=[], help="only this backend's")
    causes.add_argument(
        "--test", action="store_true", help="with ID: print a pytest test in place of the report"
    )
    causes.add_argument(
        "--project", metavar="NAME", help="only those that this project would fix, such as PyMC"
    )
    causes.add_argument("--out", type=Path, metavar="DIR", help="also write the list as a page there")
    _ledger_options(causes)

    report = command("report", "reports:report", "make one page from any number of runs")
    report.add_argument("runs", nargs="+", type=Path, metavar="DIR")
    report.add_argument(
        "--out", type=Path, default=Path("reports", "merged"), metavar="DIR", help="default: %(default)s"
    )

    update = command("update", "reports:update", "write what runs showed into a ledger")
    update.add_argument("runs", nargs="+", type=Path, metavar="DIR", help="runs, or folders of them")
    update.add_argument("--into", required=True, type=Path, metavar="FOLDER", help="--known FOLDER reads it")
    update.add_argument("--no-known", action="store_true", help="leave the shipped ledger out, as in run")

    draft = command(
        "draft", "reports:draft", "print ledger entries for a run's new divergences, for you to finish"
    )
    draft.add_argument(
        "runs",
        nargs="*",
        type=Path,
        metavar="DIR",
        help=f"a run, then any that add to it; default: {DEFAULT_OUT}",
    )
    draft.add_argument(
        "--support", metavar="BACKEND", help="print the record of what this backend declines instead"
    )
    draft.add_argument(
        "--known", action="append", default=[], type=Path, metavar="PATH", help="look in this ledger too"
    )
    return root


def _selection_options(sub: argparse.ArgumentParser) -> None:
    add = sub.add_argument
    add("paths", nargs="*", type=Path, metavar="PATH", help="case files or folders; default: the catalog")
    add("-k", dest="keyword", metavar="EXPR", help="graphs whose id or family matches, as in pytest")
    add("--op", action="append", default=[], metavar="NAME", help="graphs of the full catalog about this Op")
    add("--id", action="append", default=[], metavar="GRAPH_ID", help="exactly this graph")
    add("--full", action="store_true", help="the whole catalog, not the quick tier")
    add("--shard", type=_shard, metavar="K/N", help="the K-th of N parts")


def _execution_options(sub: argparse.ArgumentParser) -> None:
    add = sub.add_argument
    add(
        "-b",
        "--backend",
        action="append",
        default=[],
        metavar="BACKEND",
        help="a linker's name, or all; default: the installed of cvm, c, py, numba, jax, mlx, pytorch",
    )
    add("--out", type=Path, default=DEFAULT_OUT, metavar="DIR", help="default: %(default)s")
    add("-n", dest="workers", type=_workers, metavar="WORKERS", help="default: one per core, at most 8")
    add("--tx", action="append", default=[], metavar="SPEC", help="a pytest-xdist worker, in place of -n")
    add("-v", "--verbose", action="store_true", help="print each new row in full, with its graph and values")
    add("--resume", action="store_true", help="finish the interrupted run in --out")
    add("--junitxml", type=Path, metavar="FILE", help="also write a JUnit file")
    add("--timeout", type=_positive, metavar="SECONDS", help="for one compile or one sample; default: 60")
    add("--device", choices=("cpu", "gpu"), help="where JAX, MLX and PyTorch run")
    _ledger_options(sub)
    add("--reduce", action="store_true", help="shrink each divergence to a reproducer")
    add("--reduce-seconds", type=_positive, metavar="SECONDS", help="for each; default: 240, in fuzz 90")
    add("--no-cache", action="store_true", help="neither read nor write the cache")


def _ledger_options(sub: argparse.ArgumentParser) -> None:
    add = sub.add_argument
    add("--known", action="append", default=[], type=Path, metavar="PATH", help="add a ledger file or folder")
    add("--no-known", action="store_true", help="ignore the shipped ledger")


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]) <= MOST_SHARDS:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not K/N with K from 1 to N, and N up to {MOST_SHARDS:,}"
        )
    return int(match[1]), int(match[2])


def _workers(text: str) -> int | None:
    if text != "auto" and not (text.isdecimal() and int(text) <= 256):
        raise argparse.ArgumentTypeError(f"{text!r} is not a count from 0 to 256, or auto")
    return None if text == "auto" else max(1, int(text))


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


def _positive(text: str) -> float:
    try:
        if 0 < float(text) <= 1e6:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number above 0 and up to a million")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(PROGRAM, version(PROGRAM))
        parser.exit()
