"""Runs a workflow's job here: its shell steps as GitHub's runner does, and what its actions do to files."""

import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import yaml

_EXPRESSION = re.compile(r"\$\{\{ (.*?) \}\}")
_SHELLS = {None: ["bash", "-e"], "bash": ["bash", "--noprofile", "--norc", "-eo", "pipefail"]}


def git(*words, cwd=None):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    done = subprocess.run(["git", *identity, *map(str, words)], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@dataclass
class Job:
    workspace: Path
    failed: bool = False
    log: str = ""
    summary: str = ""
    outputs: str = ""


@dataclass
class WorkflowRun:
    text: str
    # By name. "" is the one that the workflow belongs to.
    repositories: dict[str, Path]
    # Holds a folder for each artifact of this run.
    artifacts: Path
    variables: dict[str, str] = field(default_factory=dict)

    def job(self, name, context=None):
        """`context` gives the value of each expression in the job's steps and variables."""
        workflow, home = yaml.safe_load(self.text), Path(tempfile.mkdtemp(dir=self.artifacts.parent))
        spec, job = workflow["jobs"][name], Job(home / "workspace")
        files = {"GITHUB_STEP_SUMMARY": home / "summary", "GITHUB_OUTPUT": home / "outputs"}
        for path in files.values():
            path.touch()
        for folder in (job.workspace, home / "temp"):
            folder.mkdir()
        context = {
            "runner.temp": home / "temp",
            "github.token": "token",
            "github.run_id": 100,
            **(context or {}),
        }

        def filled(values):
            return {k: _EXPRESSION.sub(lambda m: str(context[m[1]]), str(v)) for k, v in values.items()}

        shell = _SHELLS[workflow.get("defaults", {}).get("run", {}).get("shell")]
        for step in spec["steps"]:
            if job.failed and "!cancelled()" not in step.get("if", ""):
                continue
            if "uses" in step:
                self._act(step["uses"].partition("@")[0], filled(step.get("with", {})), job.workspace)
                continue
            assert not _EXPRESSION.search(step["run"]), "pass it as a variable: it would be run as code"
            own = filled({**workflow.get("env", {}), **spec.get("env", {}), **step.get("env", {})})
            (home / "step.sh").write_text(step["run"], encoding="utf-8")
            done = subprocess.run(
                [*shell, home / "step.sh"],
                cwd=job.workspace / step.get("working-directory", ""),
                env={**os.environ, **own, **files, "RUNNER_TEMP": home / "temp", **self.variables},
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            job.failed, job.log = job.failed or done.returncode != 0, job.log + done.stdout
        job.summary, job.outputs = (path.read_text(encoding="utf-8") for path in files.values())
        return job

    def _act(self, action, inputs, workspace):
        path = workspace / inputs.get("path", "")
        if action == "actions/checkout":
            depth = [f"--depth={n}"] if (n := int(inputs.get("fetch-depth", 1))) else []
            git("clone", *depth, self.repositories[inputs.get("repository", "")].as_uri(), path)
            git("checkout", inputs.get("ref", "HEAD"), cwd=path)
        elif action in ("actions/upload-artifact", "actions/upload-pages-artifact") and path.exists():
            shutil.copytree(path, self.artifacts / inputs.get("name", "github-pages"))
        elif action == "actions/download-artifact":
            found = list(self.artifacts.glob(inputs.get("name") or inputs["pattern"]))
            flat = len(found) == 1 or inputs.get("merge-multiple") == "True"
            for artifact in found:
                shutil.copytree(artifact, path if flat else path / artifact.name, dirs_exist_ok=True)
