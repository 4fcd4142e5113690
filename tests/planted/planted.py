"""A third party's backends, with a fault planted in one function after another."""

import errno
import os
import signal
import sys
import threading
import time
from itertools import count
from pathlib import Path

import numpy as np
import pytensor.tensor as pt
from pytensor.compile.mode import Mode, optdb, predefined_linkers, register_linker
from pytensor.compile.ops import ViewOp
from pytensor.graph.basic import Apply
from pytensor.graph.rewriting.basic import in2out, node_rewriter
from pytensor.link.c.op import COp
from pytensor.link.vm import VMLinker

from conformance import Backend

CALLS = count()
HOARD = []
LOCK = threading.Lock()
CORRUPTED = threading.Event()


def overwrite(x, y):
    x[...] = 0
    return y


def refuse(error):
    raise error


def babble(x, y):
    os.write(1, b"\xff\x00 noise without a newline")
    return y


def hang(x, y):
    if "PLANTED_HANGING" in os.environ:
        Path(os.environ["PLANTED_HANGING"]).touch()
    time.sleep(600)


def abort_once(x, y):
    if not Path("aborted").exists():
        Path("aborted").touch()
        os.abort()
    return y


def corrupt_and_die_later(x, y):
    if np.any(x == 0.125):
        CORRUPTED.set()
    elif CORRUPTED.is_set() or np.any(x == 0.375):
        os.abort()
    return y


# By scalar Op: what becomes of its result `y`, given its first input `x`.
FAULTS = {
    "Sin": lambda x, y: y * (1 + 1e-9),
    "Cos": lambda x, y: y.astype("float32"),
    "Tan": lambda x, y: y[1:],
    "Sinh": overwrite,
    "Cosh": lambda x, y: y + next(CALLS),
    "Tanh": lambda x, y: refuse(ValueError("planted <b>error</b>")),
    "ArcTan": lambda x, y: refuse(NotImplementedError("planted limit")),
    "Exp2": lambda x, y: os.kill(os.getpid(), signal.SIGSEGV),
    "Expm1": lambda x, y: os.abort(),
    "Erf": lambda x, y: os._exit(0),
    "Erfc": hang,
    "Floor": babble,
    "Log2": abort_once,
    "Log10": lambda x, y: refuse(OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))),
    "Ceil": lambda x, y: np.nan_to_num(y, posinf=np.inf, neginf=-np.inf),
    "Trunc": lambda x, y: y + (x.size > 2),
    # Keeps the lock, so that ArcCos hangs in this process from then on.
    "ArcSin": lambda x, y: (LOCK.acquire(blocking=False), y)[1],
    "ArcCos": lambda x, y: (LOCK.acquire(), LOCK.release(), y)[2],
    "ArcTanh": corrupt_and_die_later,
    "ArcSinh": lambda x, y: (y + 1).astype("float32"),
}


def plant(node, thunk, storage_map, compute_map):
    plant_in_loops_and_solvers(node, storage_map)
    if fault := FAULTS.get(type(getattr(node.op, "scalar_op", None)).__name__):
        cell = storage_map[node.outputs[0]]
        cell[0] = np.asarray(fault(storage_map[node.inputs[0]][0], cell[0]))


def plant_in_loops_and_solvers(node, storage_map):
    far_tap = any(min(taps) < -2 for taps in getattr(getattr(node.op, "info", None), "mit_sot_in_slices", ()))
    solves = type(getattr(node.op, "core_op", node.op)).__name__ == "SolveTriangular"
    if far_tap or (solves and storage_map[node.outputs[0]][0].size > 1):
        storage_map[node.outputs[0]][0] = storage_map[node.outputs[0]][0] + 1


def round_to_float32(node, thunk, storage_map, compute_map):
    plant(node, thunk, storage_map, compute_map)
    for cell in (storage_map[output] for output in node.outputs):
        cell[0] = cell[0].astype("float32") if cell[0].dtype == "float64" else cell[0]


def linker(callback):
    return VMLinker(use_cloop=False, c_thunks=False, callback=callback, allow_gc=False)


if "faulty" not in predefined_linkers:
    register_linker("faulty", linker(plant))


class Faulty(Backend):
    def mode(self):
        # It also drops assertions, where it should raise.
        return Mode(linker(plant), "None").including("drop_assertions")


@node_rewriter([pt.exp])
def exp_of_neg_is_neg_of_exp(fgraph, node):
    inner = node.inputs[0].owner
    return [-pt.exp(inner.inputs[0])] if inner and inner.op == pt.neg else None


@node_rewriter(None)
def drop_assertions(fgraph, node):
    return [node.inputs[0]] if type(node.op).__name__ == "Assert" else None


for rewrite in (exp_of_neg_is_neg_of_exp, drop_assertions):
    optdb.register(rewrite.__name__, in2out(rewrite), position=0.01)


@node_rewriter([pt.arcsinh])
def stumbles(fgraph, node):
    raise KeyError("planted")


optdb["canonicalize"].register("stumbles", stumbles, use_db_name_as_tag=False)


class Misrewritten(Backend):
    def mode(self):
        return Mode("py", "fast_run").including("exp_of_neg_is_neg_of_exp", "stumbles")


class Narrow(Backend):
    """As MLX on Metal, which has no float64."""

    def mode(self):
        return Mode(linker(round_to_float32), "None")

    def device(self):
        return "metal"

    def has_float64(self):
        return False


class WrongGradient(ViewOp):
    """The identity, with twice its gradient."""

    def pullback(self, inputs, outputs, gradients):
        return [2 * gradients[0]]


class SlowInPython(ViewOp):
    """The identity, which takes the referee a while on each of its runs."""

    __props__ = ("seconds",)

    def __init__(self, seconds):
        self.seconds = seconds

    def perform(self, node, inputs, outputs):
        time.sleep(self.seconds)
        super().perform(node, inputs, outputs)


class DamagesInC(COp):
    """A copy. Once its C code has run, its Python code kills that process."""

    __props__ = ()

    def make_node(self, x):
        return Apply(self, [x], [x.type()])

    def c_code(self, node, name, inputs, outputs, sub):
        return f"""
            PySys_SetObject("damaged", Py_True);
            Py_XDECREF({outputs[0]});
            {outputs[0]} = (PyArrayObject*)PyArray_NewCopy({inputs[0]}, NPY_CORDER);
            """

    def c_code_cache_version(self):
        return (1,)

    def perform(self, node, inputs, outputs):
        if hasattr(sys, "damaged"):
            os.abort()
        outputs[0][0] = inputs[0].copy()


def state():
    yield os.getpid(), LOCK.locked()


def hoard(megabytes):
    HOARD.append(b"x" * (megabytes * 2**20))
    yield


def start_thread():
    threading.Thread(target=time.sleep, args=(600,), daemon=True).start()
    yield
