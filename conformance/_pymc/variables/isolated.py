"""One random variable, cut off from what its parameters are computed from."""

import contextlib
import time
from collections.abc import Callable, Container, Sequence
from functools import cache, cached_property, partial
from itertools import count
from typing import Any

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.graph.basic import Constant
from pytensor.graph.replace import vectorize_graph
from pytensor.tensor.elemwise import Elemwise

from conformance._data.graph import Program, Variable
from conformance._data.variables import FunctionName
from conformance._execution.graphs.ops import is_generator, is_random, nodes_of, roots_of
from conformance._execution.graphs.pickled import copied
from conformance._execution.graphs.releases import ancestors, toposort
from conformance._execution.graphs.unrewritten import as_written
from conformance._judging.imitations.registry import made_by
from conformance._pymc.variables.evaluation import python_function
from conformance._pymc.variables.reading import is_distribution

_CHECKS = ("local_check_parameter_to_ninf_switch",)
_PASS_ON = ("CheckParameterValue", "SpecifyShape", "Alloc", "ViewOp", "Assert")
# Elements computed in one call.
_AT_ONCE = 2_000_000
# For all the values of one variable's formulas; and the least that tells what more values would take.
_SECONDS, _NOTICEABLE = 12.0, 0.3


class NotOffered(Exception):
    """The variable has no such function, or none that can be evaluated many times."""


class Isolated:
    def __init__(self, variable: Variable, parents: Container[Variable]) -> None:
        """A distribution among its operands is a part of it, unless it is one of `parents`."""
        self._parents, self._inputs = parents, dict[Variable, Variable]()
        self._seeds, self._seconds = count(), 0.0
        self.variable = self._rebuilt(variable)
        self.variable.name = None
        self._value = self.variable.type("value")
        self.expression = cache(self._expression)
        self._of_element, self._of_many = cache(self._compiled_for_element), cache(self._compiled_for_many)

    @property
    def operands(self) -> list[Variable]:
        """The author's variables, whose values each method takes in this order."""
        return list(self._inputs)

    @property
    def inputs(self) -> list[Variable]:
        """What stands for the operands in its own graph."""
        return list(self._inputs.values())

    def _rebuilt(self, variable: Variable) -> Variable:
        def operand(old: Variable) -> Variable:
            if is_generator(old):
                return pytensor.shared(np.random.default_rng(next(self._seeds)))
            if is_distribution(old) and old not in self._parents and not old.name:
                return self._rebuilt(old)
            if not roots_of([old]):
                return old
            return self._inputs.setdefault(old, old.type())

        node = variable.owner
        return node.clone_with_new_inputs([*map(operand, node.inputs)]).outputs[variable.index]

    def term(self, value: Variable) -> Variable:
        """Its log-density of `value`, in the author's graph."""
        back = {new: old for old, new in self._inputs.items()}
        return copied([self.expression("logp")], back | {self._value: value})[0]

    @property
    def ignores_its_value(self) -> bool:
        return ignores_its_value(self.expression("logp"), self._value)

    def terms(self, operands: Sequence[Any], value: np.ndarray) -> np.ndarray:
        inputs = [*self.inputs, self._value]
        return python_function(inputs, [self.expression("logp")], _CHECKS)(*operands, value)[0]

    def alone(self, member: tuple[int, ...], operands: Sequence[Any], value: np.ndarray) -> np.ndarray:
        """The term of one member of its batch, from a distribution that has no other."""
        import pymc

        node, op = self.variable.owner, self.variable.owner.op
        try:
            parameters = python_function(self.inputs, op.dist_params(node))(*operands)
            batch, own = value.shape[: value.ndim - op.ndim_supp], []
            for parameter, axes in zip(map(np.asarray, parameters), op.ndims_params, strict=True):
                core = parameter.shape[parameter.ndim - axes :]
                own.append(pt.as_tensor(np.broadcast_to(parameter, batch + core)[member]))
            single = op(*own) if hasattr(op, "rng_fn") else op.rv_op(*own, size=None)
            return python_function([], [pymc.logp(single, value[member])], _CHECKS)()[0]
        except Exception as error:
            raise NotOffered("it cannot be made without its batch") from error

    def _expression(self, quantity: FunctionName) -> Variable:
        import pymc

        try:
            value = self._value if quantity == "logp" else self._real
            found = getattr(pymc, quantity)(self.variable, value)
        except Exception as error:
            raise NotOffered(f"PyMC derives no {quantity} for it alone") from error
        if not isinstance(found, pt.TensorVariable) or is_random([found]):
            raise NotOffered(f"its {quantity} is no fixed function")
        return found

    @cached_property
    def _real(self) -> Variable:
        return self._value.type.clone(dtype="float64")("value")

    def numbers_in(self, quantity: FunctionName) -> list[float]:
        """The scalar constants of its formula, any of which may be an end of its support."""
        nodes = nodes_of([self.expression(quantity)])
        constants = (v.data for node in nodes for v in node.inputs if isinstance(v, Constant))
        return [float(c.item()) for c in constants if isinstance(c, np.ndarray) and c.size == 1]

    def of_element(
        self, quantity: FunctionName, operands: Sequence[Any], value: np.ndarray, position: int
    ) -> Callable[[np.ndarray], np.ndarray]:
        """A function of many values for one element of a scalar distribution."""
        if (function := self._of_element(quantity)) is not None:
            whole = np.asarray(value, self._value.dtype if quantity == "logp" else "float64")
            return partial(
                self._in_time, lambda grid: function(*operands, whole, position, grid.astype(whole.dtype))[0]
            )

        def by_whole_values(grid: np.ndarray) -> np.ndarray:
            if grid.size * value.size > 20 * _AT_ONCE:
                raise NotOffered("it is too large to be integrated")
            values = np.tile(np.ravel(value).astype("float64"), (grid.size, 1))
            values[:, position] = grid
            terms = self.of_many(quantity, operands, values.reshape(-1, *value.shape))
            return terms.reshape(grid.size, -1)[:, position]

        return by_whole_values

    def of_many(self, quantity: FunctionName, operands: Sequence[Any], values: np.ndarray) -> np.ndarray:
        """Of whole values along a first axis."""
        function, dtype = self._of_many(quantity), self._value.dtype if quantity == "logp" else "float64"
        return self._in_time(lambda part: function(*operands, part)[0], values.astype(dtype))

    def has_independent_elements(self, operands: Sequence[Any], value: np.ndarray) -> bool:
        """A user's series, or a density summed by hand, need not say that it is one of vectors."""
        if self.variable.owner.op.ndim_supp or self._of_element("logp") or value.size < 2:
            return not self.variable.owner.op.ndim_supp
        flat = np.ravel(value)
        values = np.stack([flat, np.r_[flat[0] + 1, flat[1:]], np.r_[flat[:-1], flat[-1] + 1]])
        terms = self.of_many("logp", operands, values.reshape(3, *value.shape)).reshape(3, -1)
        same = terms == terms[0]
        return terms.shape[1] == flat.size and bool(same[1, 1:].all() and same[2, :-1].all())

    def _in_time(self, function: Callable[[np.ndarray], Any], values: np.ndarray) -> np.ndarray:
        """In growing parts, so that a slow function is given up before it has taken long."""
        results, done, most = [], 0, max(1, _AT_ONCE // max(values[0].size, 1))
        while done < len(values):
            started, part = time.process_time(), values[done : done + min(8 + 30 * done, most)]
            try:
                results.append(np.asarray(function(part), "float64"))
            except (IndexError, ValueError, AssertionError) as error:
                raise NotOffered("it raises on values outside its support") from error
            done, seconds = done + len(part), time.process_time() - started
            self._seconds += seconds
            ahead = seconds / len(part) * (len(values) - done) * (seconds > _NOTICEABLE)
            if self._seconds + ahead > _SECONDS:
                raise NotOffered("it is too slow to be evaluated often enough")
        return np.concatenate(results)

    def _compiled_for_many(self, quantity: FunctionName) -> Callable[..., list[Any]]:
        value = self._value if quantity == "logp" else self._real
        values = pt.tensor(dtype=value.dtype, shape=(None, *value.type.shape))
        terms = vectorize_graph(_spelled_out(self.expression(quantity), _CHECKS), {value: values})
        return python_function([*self.inputs, values], [terms])

    def _compiled_for_element(self, quantity: FunctionName) -> Callable[..., list[Any]] | None:
        """None unless each element's term is computed from that element alone."""
        value = self._value if quantity == "logp" else self._real
        terms = _spelled_out(self.expression(quantity))
        terms = (made_by(terms, "Sum") or [terms])[0] if terms.ndim < value.ndim else terms
        grid, position = pt.vector(dtype=value.dtype), pt.lscalar()
        moving = {value: grid}

        def of_grid(variable: Variable) -> Variable:
            if variable in moving:
                return moving[variable]
            return pt.broadcast_to(variable, value.shape).ravel()[position]

        for node in toposort([terms]):
            kind = type(node.op).__name__
            if kind in ("Shape", "Shape_i") or not any(v in moving for v in node.inputs):
                continue
            if any(v.ndim > value.ndim for v in node.inputs if kind != "All"):
                return None
            if isinstance(node.op, Elemwise):
                moving |= zip(
                    node.outputs, node.op.make_node(*map(of_grid, node.inputs)).outputs, strict=True
                )
            elif kind in ("All", "MakeVector") and node.outputs[0].dtype == "bool":
                moving[node.outputs[0]] = pt.and_(
                    True, _all_of([moving[v] for v in node.inputs if v in moving])
                )
            elif kind in _PASS_ON:
                conditions = [moving[v] for v in node.inputs[1:] if v in moving]
                moving[node.outputs[0]] = pt.switch(_all_of(conditions), of_grid(node.inputs[0]), -np.inf)
            else:
                return None
        if terms.ndim > value.ndim:
            return None
        result = of_grid(terms) + pt.zeros(grid.shape)
        return python_function([*self.inputs, value, position, grid], [result], _CHECKS)

    def draws(self, operands: Sequence[Any], calls: int) -> np.ndarray:
        """Along a first axis."""
        try:
            (first,) = self._drawing(*operands)
        except Exception as error:  # a program that draws it meets the same, and that is a finding
            raise NotOffered("it has no draws") from error
        with contextlib.suppress(Exception):  # a user's `random` need not take a size
            (many,) = self._drawing_many(*operands, calls)
            if many.shape == (calls, *first.shape):
                return many
        drawn, deadline = [first], time.process_time() + _SECONDS / 4
        while len(drawn) < calls and time.process_time() < deadline:
            drawn.append(self._drawing(*operands)[0])
        return np.stack(drawn)

    @cached_property
    def _drawing(self) -> Callable[..., list[Any]]:
        return self._compiled_draws(self.variable)

    @cached_property
    def _drawing_many(self) -> Callable[..., list[Any]]:
        from pymc.distributions.shape_utils import change_dist_size

        calls = pt.lscalar()
        # A CustomDist is resized with the operands that it was first given, which may be another model's.
        (many,) = copied([change_dist_size(self.variable, (calls,), expand=True)], self._inputs)
        if any(v.name and is_distribution(v) for v in ancestors(many.owner.inputs)):
            raise NotOffered("it cannot be resized")
        return self._compiled_draws(many, calls)

    def _compiled_draws(self, variable: Variable, *more: Variable) -> Callable[..., list[Any]]:
        from pymc.pytensorf import collect_default_updates

        generators = filter(is_generator, roots_of([variable]))
        seeded = {old: pytensor.shared(np.random.default_rng(next(self._seeds))) for old in generators}
        inputs, (variable,) = [*self.inputs, *more], copied([variable], seeded)
        return python_function(inputs, [variable], (), collect_default_updates([variable], inputs=inputs))


def ignores_its_value(term: Variable, value: Variable) -> bool:
    """But for its shape. Such a term was computed beforehand, or only holds a place."""
    seen, due = set(), [term]
    while due and value not in seen:
        if (variable := due.pop()) not in seen:
            seen.add(variable)
            if variable.owner and not made_by(variable, "Shape", "Shape_i"):
                due += made_by(variable, "Second")[1:] or variable.owner.inputs
    return value not in seen


def _spelled_out(terms: Variable, including: tuple[str, ...] = ()) -> Variable:
    """An Op with an inner graph would be called once for each value."""
    graph = as_written(Program(inputs := roots_of([terms]), [terms], including=including))
    return copied(graph.outputs, dict(zip(graph.inputs, inputs, strict=True)))[0]


def _all_of(conditions: list[Variable]) -> Variable:
    whole = pt.constant(True)
    for condition in conditions:
        whole = pt.and_(whole, condition)
    return whole
