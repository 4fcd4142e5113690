"""The rewrites that no graph can fire. One for which we only know no graph does not belong here."""

import warnings

import pytensor

CANNOT_FIRE = {
    "it only attaches a feature, and never changes the graph": "add_destroy_handler ShapeOpt",
    "it waits for an `idx_list` of (-1,), but that list holds positions of inputs": "scan_push_out_dot1",
    "it is only for a JAX that has no `solve_sylvester`": "jax_bilinear_lyapunov_to_direct",
}
NEED_BLAS = "local_sampling_dot_csr local_usmm make_c_gemv_destructive use_c_gemv"


def reasons() -> dict[str, str]:
    with warnings.catch_warnings(action="ignore"):  # that there is none
        has_blas = bool(pytensor.config.blas__ldflags)
    without_blas = {} if has_blas else {"this PyTensor is linked to no BLAS": NEED_BLAS}
    return {name: reason for reason, names in (CANNOT_FIRE | without_blas).items() for name in names.split()}
