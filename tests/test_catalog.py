import hashlib
import pickle
import re
import subprocess
import sys
import warnings

import pytest

from conformance import case, each, floats
from conformance._data.locations import CATALOG, LEDGER
from conformance._ledger.format import EVERY_SAMPLE, read_all
from conformance._sources.catalog.op_inventory import user_facing_ops
from conformance._sources.catalog.selection import Selection, in_shard, select
from conformance._sources.catalog.subjects import subjects_of


@pytest.fixture(scope="module")
def catalog():
    with warnings.catch_warnings(action="ignore"):
        return select(Selection(full=True, distributions=True))


def test_nearly_every_op_is_the_subject_of_a_case(catalog):
    ops, cased = user_facing_ops(), set().union(*subjects_of(catalog).values())
    missing = [op for op in ops if op not in cased]
    assert len(missing) <= 0.05 * len(ops), missing


def test_samples_are_the_same_everywhere():
    (graph,) = select(Selection(ids=["advanced_write.inc_columns[plain]"]))
    values = [(s.name, [a.value.tolist() for a in s.arguments]) for s in graph.graph().samples]
    # Released ledgers hold answers to these.
    short = [(name, arguments) for name, arguments in values if "long" not in name]
    assert hashlib.sha256(repr(short).encode()).hexdigest()[:12] == "c4514ec3a1a4"
    assert hashlib.sha256(repr(values).encode()).hexdigest()[:12] == "8d600afd955a"


@pytest.mark.slow
def test_op_matches_wrapped_ops_and_subclasses(cli):
    def listed(*ops):
        return set(cli("list", *(f"--op={op}" for op in ops))[1].split())

    assert "special_functions.erfcx[float32]" in listed("Erfcx")
    assert {"reducing.sum_of_float32[plain]", "reducing.max[axis:1]"} <= listed("CAReduce")
    assert listed("Erfcx", "SortOp") == listed("Erfcx") | listed("SortOp")


@pytest.mark.parametrize("count", [2, 7])
def test_shards_lose_and_double_nothing(catalog, count):
    shards = [[graph.id for graph in catalog if in_shard(graph.id, (k + 1, count))] for k in range(count)]
    assert sorted(graph_id for shard in shards for graph_id in shard) == sorted(graph.id for graph in catalog)
    assert max(map(len, shards)) < 1.3 * min(map(len, shards))


def test_the_ledger_names_only_graphs_and_samples_that_exist(catalog):
    graphs, ledger = {graph.id: graph for graph in catalog}, read_all([LEDGER])
    covered = [item for entry in ledger.known for symptom in entry.symptom for item in symptom.covers.items()]
    assert covered
    for graph_id, names in covered:
        assert set(names) <= {
            EVERY_SAMPLE,
            "compile",
            "rewrite",
            *(s.name for s in graphs[graph_id].graph().samples),
        }
    assert {graph_id for pin in ledger.support for graph_id in pin.declines} <= graphs.keys()


def test_each_ledger_entry_has_a_reproducer():
    assert {path.stem for path in LEDGER.glob("reproducers/*.py")} == {e.id for e in read_all([LEDGER]).known}


def test_the_catalog_can_be_judged_in_a_process_that_has_not_loaded_its_files(catalog):
    judged_in_part = [graph.graph() for graph in catalog if graph.case.determined and not graph.case.topic]
    subprocess.run(
        [sys.executable, "-c", "import pickle, sys; pickle.load(sys.stdin.buffer)"],
        input=pickle.dumps(judged_in_part),
        check=True,
    )


def test_a_gradient_is_taken_once_for_every_option_and_a_case_can_spare_the_backends():
    @case(variants="derivatives")
    def summed(x=floats(2, 3), axis=each(0, 1)):
        return x.sum(axis)

    gradients = {
        label: v.only_on for label, v in summed.variants.items() if v.derivative in ("grad", "reverse")
    }
    assert gradients == {"axis:0+grad": None, "axis:1+reverse": ()}
    spared = case(summed.function, variants="float32", reference_only=True)
    assert {variant.only_on for variant in spared.variants.values()} == {()}
    narrowed = case(summed.function, variants="autodiff", only_on="numba").variants
    assert [narrowed[label].only_on for label in ("axis:0", "axis:0+autodiff")] == [("numba",), ()]
    with pytest.raises(ValueError, match="numba"):
        case(summed.function, only_on="nubma")


@pytest.mark.parametrize(
    "word, shapes", [("partly_static", [(None,), (7,)]), ("partly_static:k", [(3,), (None,)])]
)
def test_partly_static_leaves_one_length_undeclared(word, shapes):
    (graph,) = select(Selection(ids=[f"convolution.kernel_longer_than_signal[mode:valid+{word}]"]))
    assert [variable.type.shape for variable in graph.build().inputs] == shapes


def test_every_case_has_its_shapes_checked_at_static_lengths_and_its_own_samples_turned(catalog):
    cases = {graph.case for graph in catalog if not graph.case.topic}
    with_lengths = [
        c for c in cases if any(o.shape for o in c.operands.values()) and "static" not in c.without
    ]
    assert all(any(v.static and v.shapes for v in one.variants.values()) for one in with_lengths)
    by_label = {g.label: g for g in catalog if g.case_name == "sum_accumulates_in_float64"}
    plain, turned = (
        {s.name: s.arguments[0].value for s in by_label[label].graph().samples}["absorbed"]
        for label in ("plain", "turned:x")
    )
    assert turned.flags.c_contiguous and (turned == plain.T).all()


def test_a_case_file_imports_only_what_the_oldest_release_has():
    """One that imports more stops every command there. A case with `since` imports in its function."""
    in_2_35_1 = {
        *("pytensor", "pytensor.ifelse", "pytensor.raise_op", "pytensor.sparse", "pytensor.tensor"),
        *("pytensor.compile.builders", "pytensor.graph.replace", "pytensor.scalar", "pytensor.scalar.loop"),
        *("pytensor.scan.utils", "pytensor.tensor.blockwise", "pytensor.tensor.elemwise"),
        "pytensor.tensor.shape",
    }
    sources = (path.read_text(encoding="utf-8") for path in CATALOG.rglob("*.py"))
    imported = {name for text in sources for name in re.findall(r"(?m)^\w+ (pytensor[\w.]*)", text)}
    assert imported == in_2_35_1
