"""The one table of how accurate each kind of operation has to be."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

# A result may differ by this many times the distance that the jitter moved it.
MARGIN = 4


@dataclass(frozen=True)
class Rule:
    # Relative error of one operation in float64, float32 and float16.
    relative: tuple[float, float, float]
    reason: str
    # The kind by whose tolerance the inputs are disturbed too (backward error).
    backward: str | None = None
    elementwise: bool = False
    # Relative to the largest element, not to each.
    normwise: bool = False

    def tolerance(self, dtype: Any) -> float:
        return self.relative[{64: 0, 32: 1, 16: 2}[np.finfo(dtype).bits]]


def _ulps(count: int) -> tuple[float, float, float]:
    return count * 2.0**-52, count * 2.0**-23, min(count, 4) * 2.0**-10


# From the tightest to the loosest.
RULES = {
    "exact": Rule((0, 0, 0), "Moves, selects, compares or rounds to an integer: there is one right answer."),
    "arithmetic": Rule(
        _ulps(4),
        "Correctly rounded, but compilers fuse, reassociate, and divide by multiplying with a reciprocal.",
        elementwise=True,
    ),
    "accumulation": Rule(
        _ulps(16),
        "The order of a sum or product is free, so the error follows the terms, not the result.",
        backward="accumulation",
    ),
    "elementary": Rule(
        _ulps(32),
        "Vectorised math libraries promise a few ulps, and compose functions such as pow from exp and log.",
        backward="arithmetic",
        elementwise=True,
    ),
    "linear_algebra": Rule(
        _ulps(256),
        "Factorisations and transforms are backward stable in norm only, and libraries pivot differently.",
        backward="accumulation",
        normwise=True,
    ),
    "special": Rule(
        (1e-10, 3e-5, 1e-2),
        "Series and rational fits stop at ten or so digits in float64, and lose two to three in float32.",
        backward="elementary",
        elementwise=True,
    ),
    "iterative": Rule(
        (1e-6, 1e-3, 1e-1),
        "Optimisers stop at a gradient tolerance, which fixes about half of the digits.",
        backward="accumulation",
        normwise=True,
    ),
}

_OPS = {
    "exact": """
        Abs AdvancedSubtensor AdvancedSubtensor1 All Alloc AllocEmpty AND Any Argmax ArgSortOp Assert Cast
        Ceil CheckAndRaise CheckParameterValue Choose Clip Complex Conj CpuContiguous DeepCopyOp DimShuffle
        DisconnectedGrad EQ ExtractDiag Eye FillDiagonal FillDiagonalOffset Floor GE GradClip GradScale GT
        Identity IfElse Imag Invert IsInf IsNan Join JoinDims LE LT MakeSlice MakeVector Max Maximum
        Min Minimum Mod Neg NEQ Nonzero OR PermuteRowElements Print Real Repeat Reshape RoundHalfAwayFromZero
        RoundHalfToEven ScalarFromTensor ScalarMaximum ScalarMinimum SearchsortedOp Second Shape Shape_i Sign
        SortOp SpecifyAssumptions SpecifyShape Split SplitDims Subtensor Switch TensorFromScalar Trunc
        UndefinedGrad Unique ViewOp XOR ZeroGrad BlockDiagonal
        Broadcast Concat ExpandDims Index Rename Squeeze Stack TensorFromXTensor Transpose UnStack
        XTensorFromTensor Append Count Extend GetItem Insert Length MakeList Remove Reverse""",
    "arithmetic": "Add IntDiv Mul Reciprocal Sqr Sqrt Sub TrueDiv Deg2Rad Rad2Deg",
    "accumulation": """
        AdvancedIncSubtensor AdvancedIncSubtensor1 ARange BatchedDot CAReduce CumOp Dot Dot22
        Dot22Scalar Gemm Gemv Ger IncSubtensor IndexUpdate Prod ProdWithoutZeros Sum XCumReduce XReduce""",
    "elementary": """
        ArcCos ArcCosh ArcSin ArcSinh ArcTan ArcTan2 ArcTanh Cos Cosh Exp Exp2 Expm1 Log Log10 Log1mexp
        Log1p Log2 Pow Sigmoid Sin Sinh Softplus Tan Tanh Angle""",
    "special": """
        BetaInc BetaIncInv Erf Erfc Erfcinv Erfcx Erfinv Gamma GammaInc GammaIncC GammaIncCInv GammaIncInv
        GammaL GammaLn GammaU Hyp2F1 I0 I1 Iv Ive J0 J1 Jv Kve NdtriExp Owens_t PolyGamma Psi TriGamma""",
    "iterative": "MinimizeOp MinimizeScalarOp RootOp RootScalarOp",
}
KIND_OF_OP = {name: kind for kind, names in _OPS.items() for name in names.split()}


def of_a_term(count: int, single_precision: bool) -> float:
    """Of one of `count` terms of a log-density, relative to 1 + its size.

    A formula may lose digits that no posterior feels. Among many terms it is less, so that their sum is
    right to 0.01.
    """
    return 2e-3 if single_precision else min(1e-4, max(1e-6, 0.01 / max(count, 1)))


def of_a_total(size: float, single_precision: bool) -> float:
    """Of a whole log-density whose terms' sizes add up to `size`. An error of 0.001 is 0.1% in density."""
    return 1e-2 + 1e-4 * size if single_precision else 1e-3 + 1e-8 * size


def kind_of(op_name: str) -> str:
    area, _, name = op_name.rpartition(".")
    if area == "sparse":
        return "accumulation"  # even moving a sparse matrix adds up its repeated entries
    # What is left is decompositions, solvers, transforms, and Ops that this table has not heard of.
    return KIND_OF_OP.get(name, "linear_algebra")


def loosest(kinds: Iterable[str]) -> str:
    return max(kinds, key=list(RULES).index, default="exact")
