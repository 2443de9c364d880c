"""A kill at every request of a declared job's run, or of its repair: one job, and nothing lost or repeated."""

from collections import Counter

import pytest

from declared import JOB, UPLOADED, Shop, condition, notebook
from sharing import GETS, SETS
from sweeps import at_each_request, disturb, kill

WHEEL = "tool-1.0-py3-none-any.whl"


@pytest.fixture
def prepare(tmp_path, new_cli, new_workspace):
    """Gives a bundle with a workspace of its own, and the arguments of the command that the scenario is about."""

    def make(scenario, number):
        workspace, folder = new_workspace(), tmp_path / str(number)
        shop = Shop(folder / "shop", new_cli(folder, workspace), workspace)
        shop.write(WHEEL, "wheel")
        first = notebook("a", libraries=[{"whl": f"./{WHEEL}"}])
        shop.define(first, condition("check", "a"), notebook("b", "check:true"), notebook("c", "check:false"))
        shop.save(run_as={"service_principal_name": "robot"})
        shop.edit("a", SETS)
        shop.edit("b", GETS)
        if scenario == "repair":
            shop.fail_at("b")
        workspace.log.clear()
        return shop, (*JOB, "--resume") if scenario == "repair" else JOB

    return make


@pytest.mark.parametrize("scenario", ["start", "repair"])
@pytest.mark.parametrize("arrives", [True, False], ids=["arrived", "lost"])
def test_a_kill_at_any_request_loses_and_repeats_nothing(prepare, scenario, arrives):
    def trial(skip):
        shop, arguments = prepare(scenario, skip)
        _, about = disturb(shop, arguments, skip, kill(arrives))
        resumed = shop.run("--resume")
        about += f"\nand then exit {resumed.code}\n{resumed.text}"
        assert resumed.code == (2 if "already succeeded" in resumed.err else 0), about
        assert Counter(shop.ran) == {"a": 1, "check": 1, "b": 1 + (scenario == "repair")}, about
        workspace = shop.workspace
        assert (len(workspace.jobs.all), len(workspace.runs.all)) == (1, 1), about
        assert workspace.objects.get(f"{UPLOADED}/{WHEEL}") and workspace.folder_permissions.granted, about
        workspace.stop()

    shop, arguments = prepare(scenario, "undisturbed")
    shop.command(*arguments).expect(0)
    assert shop.workspace.requests("runs/repair" if scenario == "repair" else "jobs/run-now")
    at_each_request(len(shop.workspace.log), trial)
