"""The Op classes of the installed PyTensor that a case could be about."""

from conformance._execution.graphs import ops as _ops

LEFT_OUT = {
    "a base class, never an Op of its own": """
        AbstractRNGConstructor BaseBLAS BaseBlockDiagonal BinaryBitOp BinaryScalarOp COp ExternalCOp
        FinalizedOpFromGraph FixedLogicalComparison FixedOpCAReduce FusibleSymbolicOp GemmRelated
        LogicalComparison MaxAndMinCAReduce NonZeroDimsCAReduce OpenMPOp OpWithCoreShape RandomVariable
        RNGConsumerOp ScalarInnerGraphOp ScalarOp ScipyRandomVariable ScipyScalarWrapperOp
        ScipyVectorWrapperOp ScipyWrapperOp SolveBase SymbolicOp TensorSymbolicOp TypeCastingOp UnaryBitOp
        UnaryScalarOp sparse.Stack xtensor.XOp xtensor.XTypeCastOp""",
    "a wrapper, counted as the Op inside it": """
        Blockwise Elemwise xtensor.XBlockwise xtensor.XElemwise xtensor.XRV""",
    "made only by a rewrite or a linker, and tested through the graphs that lead to it": """
        BlockwiseWithCoreShape CGemv CGer DeepCopyOp FusedElemwise JAXBlockwise JAXShapeTuple LazyIfElse
        Output OutputGuard RandomVariableWithCoreShape ScalarCAReduce ScalarizedElemwise ScalarizedJoin
        ScalarSubtensor sparse.AddSparseDenseC sparse.CSMGradC sparse.MulSDCSC sparse.MulSDCSR sparse.MulSVCSR
        sparse.SamplingDotCSR sparse.StructuredAddSparseDenseVectorCSR sparse.StructuredDotCSC
        sparse.StructuredDotCSR sparse.UsmmCscDense""",
}


def user_facing_ops() -> list[str]:
    left_out = {name for names in LEFT_OUT.values() for name in names.split()}
    return sorted(name for name in _ops.installed() if name not in left_out and _ops.bare(name)[0] != "_")
