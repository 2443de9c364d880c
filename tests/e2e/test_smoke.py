"""The smoke test that users can run on a real workspace, tried on the fake."""

from support import BINARY, REPOSITORY, Process
from workspace import Behaviour, fails


def smoke(cli):
    env = {name: str(value) for name, value in {**cli.env, "DATABRICKS_RUN_BINARY": BINARY, "TMPDIR": cli.cwd}.items()}
    return Process([REPOSITORY / "tests/smoke/smoke", "/Shared", "--serverless"], env=env).wait()


def test_it_passes_and_cleans_up(cli, workspace):
    workspace.runs.script("bronze/greet", Behaviour(exit_value="hello città"))
    workspace.runs.script("silver/divide", fails(), Behaviour())
    smoke(cli).expect(0, "passed")
    assert len(workspace.runs.executions()) == 3
    assert not workspace.objects.under("/Shared")


def test_it_fails_on_a_workspace_that_behaves_otherwise(cli):
    smoke(cli).expect(1, "FAILED: expected exit 1")
