"""The workflows' shell steps, in clones as deep as their checkouts ask for.

`planted/runner/` stands in for GitHub's `gh`, for installing, and for running graphs.
"""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml
from github import WorkflowRun, git
from helpers import PLANTED, ROOT, command, row, run_of
from uv import find_uv_bin

CI, NIGHTLY = (ROOT / ".github" / "workflows" / name for name in ("ci.yml", "nightly.yml"))
PULL_REQUEST = ROOT / "docs" / "pytensor-pull-request.yml"
LINUX, MAC = "ubuntu-latest", "macos-15"


@pytest.fixture
def origin():
    """Its head is a pull request merged into a base that has moved on."""
    folder = Path("origin").absolute()
    git("init", "--initial-branch=main", folder)
    for name in (
        "pyproject.toml",
        "noxfile.py",
        ".python-version",
        "README.md",
        "tests/samplers.txt",
        ".ci/record",
    ):
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    git("add", ".", cwd=folder)
    git("commit", "-m", "the old base", cwd=folder)
    for switch, message in ((["-c", "edit"], "the edit"), (["main"], "the new base")):
        git("switch", *switch, cwd=folder)
        git("commit", "--allow-empty", "-m", message, cwd=folder)
    git("merge", "--no-ff", "edit", "-m", "the merge", cwd=folder)
    return folder


@pytest.fixture
def start(origin):
    def run(workflow, **variables):
        artifacts = Path("nights", "100").absolute()
        artifacts.mkdir(parents=True)
        variables = {
            "PATH": f"{PLANTED / 'runner'}{os.pathsep}{os.environ['PATH']}",
            "PYTHON": sys.executable,
            "PYTHONPATH": os.pathsep.join(map(str, (ROOT, ROOT / "tests", PLANTED))),
            "UPSTREAM": origin.as_uri(),
            "NIGHTS": str(artifacts.parent),
            "GITHUB_RUN_ID": "100",
            "GITHUB_RUN_NUMBER": "31",
            **variables,
        }
        repositories = {"": origin, "pymc-devs/pytensor": origin}
        return WorkflowRun(workflow.read_text(encoding="utf-8"), repositories, artifacts, variables)

    return run


def passes(job):
    assert not job.failed, job.log
    return job


@pytest.mark.parametrize("workflow", [CI, NIGHTLY, PULL_REQUEST], ids=lambda path: path.name)
def test_actions_are_pinned_by_commit_and_no_repository_variable_is_read(workflow):
    text = workflow.read_text(encoding="utf-8")
    steps = [step for job in yaml.safe_load(text)["jobs"].values() for step in job["steps"]]
    used = [step["uses"] for step in steps if "uses" in step]
    assert used and [action for action in used if not re.search("@[0-9a-f]{40}$", action)] == []
    assert not re.search(r"\bvars\.", text)


def test_a_backend_that_diverges_fails_its_job_and_still_reaches_the_report(start):
    run = start(CI, ROW_STATUS="error")
    job = run.job("backend", {"matrix.os": MAC, "matrix.backend": "mlx"})
    assert job.failed and "run on the cpu" in job.log, job.log
    assert f"uvx --python {(ROOT / '.python-version').read_text()}" in job.log
    assert {"results.json", "known.patch"} <= {
        path.name for path in (run.artifacts / f"run-{MAC}-mlx").iterdir()
    }
    assert "run on the gpu" in run.job("metal").log
    assert "1 new" in passes(run.job("report")).summary
    assert {"index.html", "known.patch"} <= {path.name for path in (run.artifacts / "report").iterdir()}


def test_a_mac_runs_the_tests_and_a_model_and_every_job_blocks(start):
    run = start(CI)
    for session in ("tests", "model"):
        assert f"* {session}" in passes(run.job("mac", {"matrix.session": session})).log
    assert "continue-on-error" not in run.text


def test_the_nightly_jobs_run_on_one_commit_of_pytensor(start, origin):
    run, commit = start(NIGHTLY), git("rev-parse", "main", cwd=origin)
    assert passes(run.job("resolve")).outputs == f"commit={commit}\n"
    context = {"needs.resolve.outputs.main": commit}
    shard = {"matrix.pytensor": "main", "matrix.os": MAC, "matrix.shard": 3}
    assert "run on the cpu" in passes(run.job("catalog", context | shard)).log
    passes(run.job("fuzz"))
    assert "* distributions" in passes(run.job("distributions")).log
    passes(run.job("upstream-tests", context))
    assert {str(path.parent.relative_to(run.artifacts)) for path in run.artifacts.rglob("results.json")} == {
        f"catalog-main-{MAC}-3/main/{MAC}/3",
        "fuzz",
        "upstream-tests",
    }
    run.variables["UPSTREAM"] += "-absent"
    assert run.job("resolve").failed


def test_uv_can_install_from_the_checkout_of_the_reproducers_job(start):
    clone = passes(start(NIGHTLY).job("reproducers")).workspace
    Path("wanted.txt").write_text(f"git+{clone.as_uri()}")
    options = ["--no-deps", "--no-cache", "--offline", "--python", sys.executable]
    done = command([find_uv_bin(), "pip", "compile", "wanted.txt", *options])
    assert done.returncode == 0, done.stderr


def night(number, status="pass", without=()):
    for side in ("release", "main"):
        for system, platform in ((LINUX, "linux-x86_64"), (MAC, "darwin-arm64")):
            for k in (k for k in (1, 2) if (system, k) not in without):
                folder = Path("nights", str(number), f"catalog-{side}-{system}-{k}", side, system, str(k))
                run_of([row(f"graph{k}", status)], folder, platform=platform, shard=(k, 2))


@pytest.mark.skipif(not shutil.which("jq"), reason="the stand-in for gh needs jq")
@pytest.mark.parametrize(
    ("tonight", "fails", "told"),
    [
        ({"without": [(MAC, 2)]}, False, "0 regressions, 0 fixed, in 2 rows"),
        ({"without": [(LINUX, 2), (MAC, 1), (MAC, 2)]}, True, "the new run is not whole"),
        ({"status": "error"}, True, "2 regressions"),
    ],
    ids=["a shard of macOS is missing", "a shard of Linux is missing", "a regression"],
)
def test_only_linux_blocks_and_the_night_before_is_the_last_that_ran_to_its_end(start, tonight, fails, told):
    run = start(NIGHTLY)
    night(100, **tonight)
    # A later night, this one, another branch's, a cancelled one, one without results, and the right one.
    earlier = [(101, "schedule", "failure"), (100, "schedule", ""), (99, "workflow_dispatch", "failure")]
    earlier += [(98, "schedule", "cancelled"), (97, "schedule", "failure"), (96, "schedule", "failure")]
    listed = [dict(zip(("databaseId", "event", "conclusion"), one, strict=True)) for one in earlier]
    Path("nights", "runs.json").write_text(json.dumps(listed))
    for number in (101, 99, 98):
        night(number, "error")
    night(96)
    job = run.job("publish")
    assert job.failed == fails, job.log
    assert told in job.summary.partition(f"# main on {LINUX}")[2].partition(f"# main on {MAC}")[0]
    assert (run.artifacts / "github-pages" / "main" / LINUX / "compare.html").exists()


@pytest.mark.parametrize(
    ("status", "told"),
    [("pass", "compared with the new base"), ("error", "the new base"), ("interrupted", "no verdict")],
)
def test_a_pull_request_is_compared_with_the_base_that_it_was_merged_into(start, status, told):
    run = start(PULL_REQUEST, ROW_STATUS=status)
    job = run.job("changed")
    assert job.failed == (status != "pass") and told in job.summary, job.log
    assert git("status", "--porcelain", cwd=job.workspace) == ""
    context = {
        "github.event.pull_request.html_url": "#1",
        "needs.changed.result": "failure" if job.failed else "success",
    }
    assert (told in passes(run.job("comment", context)).log) == job.failed
    run.variables["HAS_COMMENT"] = "from an earlier failure"
    assert told in passes(run.job("comment", context)).log
