"""A script that exits non-zero where the fault is, and 0 where it has been fixed."""

import json
import math
import re
from collections.abc import Sequence

import numpy as np
from pytensor.compile.sharedvalue import SharedVariable

from conformance._data.comparing import Band
from conformance._data.finding import Finding
from conformance._data.opinion import Hearing
from conformance._execution.adapters.registry import backend_named
from conformance._execution.calling import advancing_generators
from conformance._judging.verdict.table import right_answer
from conformance._reduce.candidate import Candidate
from conformance._reduce.literals import Unwritable, argument_source, array_source, variable_source
from conformance._reduce.source import GraphWriter, imports_for

# In place of the backend's mode, a right reproducer has to pass.
CONTROL_MODE = 'pytensor.compile.mode.Mode("py", None)'
_SURVIVOR = """\
# The fault ends the process with status 0, so a child does the work and has to say that it finished.
if len(sys.argv) == 1:
    child = subprocess.run([sys.executable, __file__, "child"], stdout=subprocess.PIPE)
    sys.exit(b"finished" not in child.stdout)"""


def mode_source(backend: str, candidate: Candidate) -> str:
    program = candidate.program
    mode = backend_named(backend).mode_source()
    for verb, names in (("including", program.including), ("excluding", program.excluding)):
        if names:
            mode = f"pytensor.compile.mode.get_mode({mode}).{verb}({', '.join(map(json.dumps, names))})"
    return mode


def script(
    candidate: Candidate,
    backend: str,
    mode: str,
    finding: Finding,
    hearing: Hearing,
    floatX: str = "float64",
    device_lines: Sequence[str] = (),
) -> str:
    program, writer = candidate.program, GraphWriter()
    explicit, values = [], []
    for variable, argument in zip(program.inputs, candidate.arguments, strict=True):
        name = writer.name(variable)
        if isinstance(variable, SharedVariable):
            shape = f", shape={variable.type.shape}" if any(getattr(variable.type, "shape", ())) else ""
            writer.lines.append(f"{name} = pytensor.shared({argument_source(argument)}{shape})")
        else:
            writer.lines.append(f"{name} = {variable_source(variable.type, name)}")
            explicit.append(name)
            values.append(argument_source(argument))
    random = any(hearing.of_draws.values())
    pairs = [*program.updates, *(advancing_generators(program) if random else ())]
    by_autodiff = program.by_autodiff and backend_named(backend).has_autodiff and mode != CONTROL_MODE
    if by_autodiff:
        outputs, paired = f"[{writer.write([program.cost])[0]}]", list[str]()
    elif program.cost is None:
        texts = writer.write([*program.outputs, *(variable for pair in pairs for variable in pair)])
        outputs, paired = f"[{', '.join(texts[: len(program.outputs)])}]", texts[len(program.outputs) :]
    else:
        cost, *wrt = writer.write([program.cost, *(program.inputs[n] for n in program.wrt)])
        outputs, paired = f'pytensor.grad({cost}, [{", ".join(wrt)}], disconnected_inputs="ignore")', []
    entries = ", ".join(f"{old}: {new}" for old, new in zip(paired[::2], paired[1::2], strict=True))
    updates = f", updates={{{entries}}}" if pairs else ""
    unused = ', on_unused_input="ignore"' if program.cost is not None else ""
    function = f"pytensor.function([{', '.join(explicit)}], outputs{updates}{unused}, mode="
    lines = [*writer.lines, f"outputs = {outputs}", ""]
    lines += (
        [f"values = [{', '.join(values)}]"]
        if len(values) < 2
        else ["values = [", *(f"    {v}," for v in values), "]"]
    )

    n = _position(finding, len(program.outputs))
    if n < len(program.outputs):
        result = f"f(*values)[{n}]"
    else:
        result = f"(f(*values), {paired[2 * (n - len(program.outputs))]}.get_value())[1]"
    sparse = hasattr(program.results[n].type, "format")
    if random and finding.status == "wrong_value":
        lines += _distribution_check(function, mode, result)
    else:
        lines.append(f"f = {function}{mode})")
        lines += backend_named(backend).autodiff_source(program.wrt) if by_autodiff else []
        read = f"{result}.toarray()" if sparse else f"np.array({result})"
        lines += _check(
            finding, right_answer(hearing.opinions.get(n, [])), hearing, read, result, candidate, n
        )

    body = "\n".join(lines)
    plain = "a wrong value" if finding.status == "wrong_value" else finding.status.replace("_", " ")
    header = [f'"""Exits non-zero while the {_safe(backend)} backend shows this fault: {plain}."""', ""]
    standard, opening = [], [f'pytensor.config.floatX = "{floatX}"'] if floatX != "float64" else []
    opening += device_lines
    opening += ['pytensor.config.on_opt_error = "raise"'] if finding.failed_rewrite else []
    if finding.status == "timeout":
        standard, body = (
            ["import faulthandler"],
            body.replace("\nf = ", "\nfaulthandler.dump_traceback_later(30, exit=True)\nf = "),
        )
    elif finding.exit_status == 0:
        standard, opening, body = (
            ["import subprocess", "import sys"],
            [*opening, _SURVIVOR],
            body + '\nprint("finished")',
        )
    return "\n".join([*header, *standard, *imports_for(body), "", *opening, body]) + "\n"


def _safe(name: str) -> str:
    return re.sub(r"[^\w|.-]", "_", name)


def _position(finding: Finding, outputs: int) -> int:
    if finding.result is not None:
        return finding.result
    return outputs if finding.effect == "foreign_value" else 0


def _check(
    finding: Finding,
    target: Band | None,
    hearing: Hearing,
    read: str,
    result: str,
    candidate: Candidate,
    n: int,
) -> list[str]:
    declared = candidate.program.results[n].type
    if hearing.must_raise:
        return [f"np.testing.assert_raises(Exception, lambda: {read})"]
    if finding.status == "wrong_dtype":
        return [f"got = {read}", f'assert got.dtype == "{declared.dtype}", got.dtype']
    if finding.status == "wrong_shape":
        wanted = target.value.shape if target else declared.shape
        if None not in wanted:
            return [f"got = {read}", f"assert got.shape == {wanted}, got.shape"]
        return [f"got = {read}", f"assert {variable_source(declared)}.type.is_valid_value(got), got.shape"]
    if finding.status == "side_effect":
        if finding.effect == "foreign_value":
            return [f"got = {result}", "assert isinstance(got, np.ndarray), type(got)"]
        if finding.effect == "changed_input":
            return [
                "first = [value.copy() for value in values]",
                read,
                "np.testing.assert_equal(values, first)",
            ]
        return [
            f"first = {read}",
            f"for _ in range({max(10, candidate.calls)}):",
            f"    np.testing.assert_array_equal({read}, first)",
        ]
    if finding.status != "wrong_value":
        return ["got = [np.array(result) for result in f(*values)]  # fails here"]
    if target is None:
        raise Unwritable("no expected value is known")
    lines = [f"got = {read}", f"expected = {array_source(target.value)}"]
    loose = np.broadcast_to(target.loose, target.value.shape)
    size = np.where(np.isfinite(target.value), np.abs(target.value.astype("complex128")), np.inf)
    where = ""
    # One tolerance for all elements, unless some are so ill-conditioned that it would hide the fault.
    if finding.index is not None and np.any(loose > 1e3 * loose[finding.index] + 1e-300):
        where, loose, size = f"{list(finding.index)}", loose[finding.index], size[finding.index]
    if target.value.dtype.kind not in "fc":
        return [*lines, f"np.testing.assert_array_equal(got{where}, expected{where})"]
    tolerance = float(np.max(np.where(np.isfinite(size) & np.isfinite(loose), loose, 0), initial=1e-300))
    digit = 10.0 ** math.floor(math.log10(tolerance))
    atol = math.ceil(tolerance / digit) * digit
    return [*lines, f"np.testing.assert_allclose(got{where}, expected{where}, rtol=0, atol={atol:.1g})"]


def _distribution_check(function: str, mode: str, result: str) -> list[str]:
    return [
        "draws = []",
        f"for mode in ({mode}, {CONTROL_MODE}):",
        f"    f = {function}mode)",
        f"    draws.append(np.array([np.ravel({result}) for _ in range(2000)]))",
        'statistics = {"mean": np.mean, "std": np.std, "first element": lambda rows, axis: rows[:, 0]}',
        "for name, statistic in statistics.items():",
        "    got, expected = (statistic(rows, axis=1) for rows in draws)",
        "    assert scipy.stats.ks_2samp(got, expected).pvalue > 1e-9, (",
        '        f"the {name} of a call is {got.mean():.3g} +- {got.std():.3g}, "',
        '        f"expected {expected.mean():.3g} +- {expected.std():.3g}"',
        "    )",
    ]


def case_source(candidate: Candidate, name: str) -> str:
    """The graph as a catalog case, with its one sample."""
    writer, operands = GraphWriter(), []
    for variable, argument in zip(candidate.program.inputs, candidate.arguments, strict=True):
        operands.append(f"{writer.name(variable)}=fixed({array_source(argument.value)})")
    outputs = writer.write(candidate.program.outputs)
    varying = ":".join(writer.write(candidate.varying))
    lines = [
        f'@case(variants="{candidate.derivative}:{varying}")' if candidate.derivative else "@case",
        f"def {name}({', '.join(operands)}):",
        *(f"    {line}" for line in writer.lines),
        f"    return {', '.join(outputs)}",
    ]
    body = "\n".join(lines)
    return "\n".join([*imports_for(body), "", "from conformance import case, fixed", "", "", body]) + "\n"
