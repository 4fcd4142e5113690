"""The way round a known fault of PyMC's, as an edit to the call that made the variable."""

import ast
import contextlib
import linecache
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from types import CodeType

from conformance._data.variables import Edit


@dataclass(frozen=True)
class Call:
    """Where the program called one of PyMC's distributions. Its source is read only if it is needed."""

    distribution: str
    line: str
    code: CodeType
    instruction: int
    # Of its `dist`, in order.
    parameters: Sequence[str]
    # That of the distribution which it censors or truncates.
    base: "Call | None" = None

    @cached_property
    def text(self) -> str:
        return self._source_of(self._node) if self._node else ""

    @cached_property
    def arguments(self) -> dict[str, str]:
        """By name, as they are written. Empty unless the call names the class and spells them all out."""
        node = self._node
        if not node or any(isinstance(one, ast.Starred) for one in node.args):
            return {}
        module, _, name = self._source_of(node.func).removesuffix(".dist").rpartition(".")
        if name != self.distribution or not all(one.arg for one in node.keywords):
            return {}
        is_named = not self._source_of(node.func).endswith(".dist")
        given = dict(zip([*["name"] * is_named, *self.parameters], node.args, strict=False))
        given |= {one.arg or "": one.value for one in node.keywords}
        written = {key: self._operand(value) for key, value in given.items() if ast.unparse(value) != "None"}
        return written | {"pm": module or '__import__("pymc")'}

    @cached_property
    def _source(self) -> str:
        return "".join(linecache.getlines(self.code.co_filename))

    @cached_property
    def _node(self) -> ast.Call | None:
        place = next(islice(self.code.co_positions(), self.instruction // 2, None))
        calls = (node for node in ast.walk(ast.parse(self._source)) if isinstance(node, ast.Call))
        return next((n for n in calls if (n.end_lineno, n.end_col_offset) == (place[1], place[3])), None)

    def _source_of(self, node: ast.AST) -> str:
        return ast.get_source_segment(self._source, node) or ""

    def _operand(self, node: ast.expr) -> str:
        is_compound = isinstance(node, ast.BinOp | ast.UnaryOp | ast.IfExp | ast.Compare | ast.BoolOp)
        return f"({self._source_of(node)})" if is_compound else self._source_of(node)


def edit_of(call: Call | None, imitations: Iterable[str]) -> Edit | None:
    for rewritten in filter(None, map(_BY_IMITATION.get, imitations)) if call else ():
        assert call
        try:
            old, new = call.text.partition("("), rewritten(call).partition("(")
            return Edit(call.line, *("".join(text[:1] if old[2] == new[2] else text) for text in (old, new)))
        except (KeyError, SyntaxError):  # it is written in another way, or in a cell that is not plain Python
            continue
    return None


# By distribution: the logarithm of the chance of `x` or more, for each way to write its parameters.
_TAILS = {
    "Gamma": (
        "{pm}.math.log({pm}.math.gammaincc({alpha}, {beta} * {x}))",
        "{pm}.math.log({pm}.math.gammaincc(({mu} / {sigma}) ** 2, {mu} / {sigma} ** 2 * {x}))",
    ),
    "Weibull": ("-({x} / {beta}) ** {alpha}",),
    "Exponential": ("-{lam} * {x}", "-{x} / {scale}"),
    "Poisson": ("{pm}.math.log({pm}.math.gammainc({x}, {mu}))",),
}


def _with_its_own_tail(call: Call) -> str:
    given, base = call.arguments, call.base
    bound, other = ("upper", "lower") if call.distribution == "Censored" else ("lower", "upper")
    if not base or other in given:
        raise KeyError(other)
    # An argument may make a variable, which must not happen twice.
    named = {name: text for name, text in base.arguments.items() if name != "pm"}
    made = {name: text for name, text in named.items() if "(" in text.removeprefix("(")}
    if made and given["dist"] != base.text:
        raise KeyError("dist")
    tail = _first_that_fits(
        _TAILS[base.distribution], base.arguments | {name: name for name in made} | {"x": given[bound]}
    )
    if made:
        spelled = ", ".join(f"{name}={name if name in made else text}" for name, text in named.items())
        given = given | {"dist": f"{base.text.partition('(')[0]}({spelled})"}
    term = "{pm}.logp({dist}, {observed})"
    if call.distribution == "Censored":
        term = f"{{pm}}.math.switch({{pm}}.math.lt({{observed}}, {{upper}}), {term}, {{tail}})"
    else:
        term += " - ({tail})"
    potential = f"{{pm}}.Potential({{name}}, {term})".format(**given, tail=tail)
    return f"(lambda {', '.join(made)}: {potential})({', '.join(made.values())})" if made else potential


def _as_zero_inflated(call: Call) -> str:
    if call.distribution != "HurdlePoisson" or not call.arguments:
        raise KeyError(call.distribution)
    return call.text.replace("HurdlePoisson", "ZeroInflatedPoisson", 1)


def _with_every_nu(call: Call) -> str:
    density = (
        "lambda x, mu, sigma, nu: {pm}.logcdf({pm}.Normal.dist(mu + sigma**2 / nu, sigma), x)"
        " + (mu - x) / nu + (sigma / nu) ** 2 / 2 - {pm}.math.log(nu)"
    )
    draws = "lambda mu, sigma, nu, rng, size: rng.normal(mu, sigma, size) + rng.exponential(nu, size)"
    text = (
        f"{{pm}}.CustomDist({{name}}, {{mu}}, {{sigma}}, {{nu}}, logp={density}, random={draws}{_rest(call)})"
    )
    return text.format(**{"mu": "0.0"} | call.arguments)


def _as_normal_vector(call: Call) -> str:
    precision = "{tau} * ({pm}.math.diag({W}.sum(0)) - {alpha} * {W})"
    return f"{{pm}}.MvNormal({{name}}, {{mu}}, tau={precision}{_rest(call)})".format(**call.arguments)


def _scaled_afterwards(call: Call) -> str:
    if "observed" in call.arguments:
        raise KeyError("observed")
    unit = f'{{pm}}.ICAR({{name}} + "_unit", W={{W}}{_rest(call, "zero_sum_stdev")})'
    return f"{{pm}}.Deterministic({{name}}, {{sigma}} * {unit})".format(**call.arguments)


def _rest(call: Call, *more: str) -> str:
    """The arguments that pass on unchanged, as fields to be filled in."""
    kept = (
        name for name in (*more, "observed", "dims", "shape", "size", "initval") if name in call.arguments
    )
    return "".join(f", {name}={{{name}}}" for name in kept)


def _first_that_fits(texts: Sequence[str], arguments: dict[str, str]) -> str:
    for text in texts[:-1]:
        with contextlib.suppress(KeyError):
            return text.format(**arguments)
    return texts[-1].format(**arguments)


_BY_IMITATION: dict[str, Callable[[Call], str]] = {
    "logccdf_is_taken_from_logcdf": _with_its_own_tail,
    "hurdle_gradient_divides_zero_by_zero": _as_zero_inflated,
    "exgaussian_drops_a_small_nu": _with_every_nu,
    "car_draws_solve_twice": _as_normal_vector,
    "icar_is_not_normalised_in_sigma": _scaled_afterwards,
}
