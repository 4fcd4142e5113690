"""The way round each cause that a stock model meets is applied to its program, which then passes."""

import re

import pytest
from helpers import rows_in, write

from conformance._data.locations import LEDGER

pytest.importorskip("pymc")
pytestmark = pytest.mark.slow

MODELS = sorted(path.stem for path in (LEDGER / "models").glob("*.py"))
EDIT = r"Way round: at model.py:(\d+), replace `(.*?)` with `(.*?)`"
OTHER_BACKEND = r"Way round: .*at model.py:(\d+), drop .* pass `(backend=\"\w+\")`"


def edited(source, told):
    lines = source.splitlines()
    if found := re.search(EDIT, told, re.DOTALL):
        assert found[2] in lines[int(found[1]) - 1]
        return source.replace(found[2], found[3])
    line, backend = re.search(OTHER_BACKEND, told).groups()
    lines[int(line) - 1] = re.sub(r'(backend|nuts_sampler)="\w+"', backend, lines[int(line) - 1])
    return "\n".join(lines)


@pytest.mark.parametrize("cause", MODELS)
def test_the_way_round_makes_the_check_pass(cli, cause):
    source = (LEDGER / "models" / f"{cause}.py").read_text(encoding="utf-8")
    status, told, _ = cli("check", write("model.py", source), "--own-backend")
    assert status == 1 and cause in {f["known"] for row in rows_in().values() for f in row["findings"]}, told
    status, told, _ = cli("check", write("model.py", edited(source, told)), "--own-backend")
    assert status == 0, told
