"""The tutorials work as printed: each command ends as its comment says, and prints what follows it."""

import os
import re
import sys
from pathlib import Path

import pytest
from helpers import ROOT, command, write

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("name", "needs"), [("model", "pymc"), ("rewrite", "pytensor")])
def test_the_commands_work_as_printed(name, needs):
    pytest.importorskip(needs)
    blocks = re.findall(
        r"(?s)```(\w+)\n(.*?)```", (ROOT / f"docs/tutorial-{name}.md").read_text(encoding="utf-8")
    )
    script, promised = ["set -e"], {}
    for n, (kind, text) in enumerate(blocks):
        if kind == "python":
            write("model.py", text)
        elif kind == "sh":
            checked = re.sub(
                r"(?m)^(.*?) +# exits (\d)$", r"status=0; \1 || status=$?; [ $status = \2 ]", text
            )
            script.append(f"{{\n{checked}}} > '{Path(str(n)).absolute()}' 2>&1")
        else:
            promised[str(n - 1)] = text.splitlines()
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = command(["bash", write("tutorial.sh", "\n".join(script))], PATH=path)
    printed = {file.name: file.read_text(encoding="utf-8") for file in sorted(Path().glob("[0-9]*"))}
    assert done.returncode == 0, "\n".join(printed.values())
    assert promised
    for block, lines in promised.items():
        assert all(line in printed[block] for line in lines), printed[block]
