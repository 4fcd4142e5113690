"""Thirty faults, each one edit to the source of the pinned PyTensor."""

from typing import NamedTuple


class Fault(NamedTuple):
    name: str
    path: str
    # The first occurrence of `old` becomes `new`. With no `old`, `new` is added to the end of the file.
    old: str
    new: str


JAX, MLX, NUMBA = (f"link/{name}/dispatch" for name in ("jax", "mlx", "numba"))
REWRITES = "tensor/rewriting/math.py"

NEW_REGISTRATION = """
from pytensor.scalar.basic import ArcTan

@jax_funcify.register(ArcTan)
def jax_funcify_ArcTan(op, **kwargs):
    return jnp.tanh
"""
NEW_REWRITE = """
@register_specialize
@node_rewriter([arctanh])
def local_small_arctanh(fgraph, node):
    if node.inputs[0].dtype == node.outputs[0].dtype:
        return [node.inputs[0]]
"""

FAULTS = [
    # Dispatch
    Fault("jax-softmax", f"{JAX}/elemwise.py", "jax.nn.softmax(x, axis=axis)", "jax.nn.softmax(x, axis=0)"),
    Fault(
        "jax-cumprod-branch", f"{JAX}/extra_ops.py", "jnp.cumprod(x, axis=axis)", "jnp.cumsum(x, axis=axis)"
    ),
    Fault("jax-pad-values", f"{JAX}/pad.py", "constant_values=constant_values", "constant_values=0"),
    Fault(
        "jax-random-scale",
        f"{JAX}/random.py",
        "jax_op(rng_key, size, dtype) * scale",
        "jax_op(rng_key, size, dtype)",
    ),
    Fault("jax-lost-registration", f"{JAX}/extra_ops.py", "@jax_funcify.register(FillDiagonal)\n", ""),
    Fault("jax-new-registration", f"{JAX}/scalar.py", "", NEW_REGISTRATION),
    Fault("jax-import", f"{JAX}/sort.py", "from jax import numpy as jnp", "import numpy as jnp"),
    Fault("mlx-sort", f"{MLX}/sort.py", "mx.sort(x, axis=axis)", "mx.sort(x, axis=-1)"),
    Fault("mlx-argsort-dtype", f"{MLX}/sort.py", "axis=axis).astype(out_dtype)", "axis=axis)"),
    Fault("mlx-cumsum", f"{MLX}/extra_ops.py", "mx.cumsum(x, axis=axis)", "mx.cumsum(x, axis, reverse=True)"),
    Fault("numba-bartlett", f"{NUMBA}/extra_ops.py", "np.bartlett(x.item())", "np.hanning(x.item())"),
    Fault("numba-vector-cumprod", f"{NUMBA}/extra_ops.py", "return np.cumprod(x)", "return np.cumsum(x)"),
    Fault("numba-pinv", f"{NUMBA}/linalg/inverse.py", "np.linalg.pinv(x)", "np.linalg.pinv(x, 0.9)"),
    # Helpers and constants
    Fault("mlx-helper", f"{MLX}/scalar/gamma.py", "mx.where(shift_up, out / z, out)", "out"),
    Fault("mlx-constant", f"{MLX}/scalar/erfcinv.py", "_NDTRI_MID_SHIFT = 1.6", "_NDTRI_MID_SHIFT = 1.5"),
    Fault(
        "numba-helper",
        f"{NUMBA}/linalg/decomposition/lu.py",
        "p_inv[p[i]], p_inv[i]\n",
        "p_inv[i], p_inv[p[i]]\n",
    ),
    Fault("shared-helper", "tensor/extra_ops.py", "return bartlett_(M)", "return bartlett_(M + 1)"),
    # Rewrites
    Fault(
        "rewrite-sqrt-of-sqr", REWRITES, "new_out = pt_abs(x.owner.inputs[0])", "new_out = x.owner.inputs[0]"
    ),
    Fault("rewrite-log-of-quotient", REWRITES, "out_dtype)) - log(den", "out_dtype)) + log(den"),
    Fault(
        "rewrite-guard",
        REWRITES,
        "isinstance(scalar_op, ps.Reciprocal):\n        return [neg(",
        "isinstance(scalar_op, ps.Reciprocal | ps.TrueDiv):\n        return [neg(",
    ),
    Fault("rewrite-log-softmax", "tensor/rewriting/special.py", "axis=softmax_node.op.axis)", "axis=0)"),
    Fault(
        "rewrite-pattern",
        REWRITES,
        '(neg, (softplus, (neg, "x")))',
        '(neg, (softplus, "x"))',
    ),
    Fault("rewrite-new", REWRITES, "", "\nfrom pytensor.tensor.math import arctanh\n" + NEW_REWRITE),
    # Gradients
    Fault("gradient-arctan", "scalar/basic.py", "dtype=x.dtype) + sqr(x)),)", "dtype=x.dtype) - sqr(x)),)"),
    Fault(
        "gradient-cumprod",
        "tensor/extra_ops.py",
        "self.axis)[reverse_slicing] / x]",
        "self.axis)[reverse_slicing]]",
    ),
    Fault("gradient-xlog1py", "tensor/special.py", "gz * x / (1 + y)]", "gz * x / y]"),
    # Ops
    Fault("op-perform", "tensor/extra_ops.py", "out[0] = np.bartlett(M)", "out[0] = np.hanning(M)"),
    Fault("op-c-code", "scalar/basic.py", '= atan(({cast}){x});"', '= tanh(({cast}){x});"'),
    Fault("op-attribute", "scalar/basic.py", 'nfunc_spec = ("exp2", 1, 1)', 'nfunc_spec = ("exp", 1, 1)'),
    Fault("c-file", "scalar/c_code/incbet.c", "    return ans;", "    return 1.001 * ans;"),
]
