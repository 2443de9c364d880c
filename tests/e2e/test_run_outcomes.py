"""Green means green: how each ending of a notebook is judged and reported."""

import json
import re

import pytest

from workspace import FOREVER, Behaviour, Response, fails, faults

BRONZE = ("--layer", "bronze")


def summary(result):
    return [int(re.search(rf"^{word}: +(\d+)$", result.out, re.M)[1]) for word in ("Succeeded", "Failed", "Skipped")]


@pytest.mark.parametrize(
    "ending",
    [
        fails(),
        fails(life_cycle="TERMINATED"),
        Behaviour(result="TIMEDOUT"),
        Behaviour(result="CANCELED"),
        Behaviour(result="EXCLUDED"),
        Behaviour(result="SUCCESS_WITH_FAILURES"),
        Behaviour(result="UNHEARD_OF"),
        Behaviour(result=None),
        Behaviour(result=None, life_cycle="SKIPPED"),
        Behaviour(result=None, life_cycle="INTERNAL_ERROR"),
    ],
    ids=lambda ending: f"{ending.life_cycle}-{ending.result}",
)
def test_anything_but_success_stops_the_run(bronze, workspace, ending):
    workspace.runs.script("bronze/b", ending)
    result = bronze.run(*BRONZE).expect(1)
    assert bronze.ran == ["bronze/a", "bronze/b"]
    assert len(bronze.submits) == 2
    assert summary(result) == [1, 1, 1]


def test_queued_and_pending_runs_are_waited_for(bronze, workspace):
    workspace.runs.script("bronze/a", Behaviour(queued=2, pending=2))
    bronze.run("bronze/a").expect(0)
    assert workspace.runs.active() == []


def test_an_unheard_of_life_cycle_state_is_not_an_ending(bronze, workspace):
    document = {"state": {"life_cycle_state": "WARMING_UP"}, "status": {"state": "WARMING_UP"}}
    workspace.inject(faults.reply(200, document), "runs/get", times=2)
    bronze.run("bronze/a").expect(0)
    assert len(workspace.requests("runs/get")) >= 3


@pytest.mark.parametrize("missing", ["state", "status"])
def test_either_state_or_status_is_enough(bronze, workspace, missing):
    def strip(request, handle, clock):
        document = json.loads(handle().body)
        for part in (document, *document["tasks"]):
            del part[missing]
        return Response.of(document)

    workspace.inject(strip, "runs/get", times=FOREVER)
    workspace.runs.script("bronze/b", fails())
    assert summary(bronze.run(*BRONZE).expect(1, "ZeroDivisionError")) == [1, 1, 1]


def test_the_report_of_a_success(bronze, cluster):
    result = bronze.run(*BRONZE).expect(0)
    assert re.sub(r"[\d.]+s\b", "Ns", result.out) == (
        "=== Databricks Run ===\n"
        "Env:       dev\n"
        f"Cluster:   etl-shared ({cluster.id})\n"
        "Notebooks: 3\n"
        "\n"
        "[1/3] bronze/a ... SUCCESS (Ns)\n"
        "[2/3] bronze/b ... SUCCESS (Ns)\n"
        "[3/3] bronze/c ... SUCCESS (Ns)\n"
        "\n"
        "=== SUMMARY ===\n"
        "Succeeded: 3\n"
        "Failed:    0\n"
        "Skipped:   0\n"
        "Duration:  Ns\n"
    )


def test_a_failure_shows_the_error_the_trace_the_url_and_how_to_resume(bronze, workspace):
    workspace.runs.script("bronze/b", fails())
    result = bronze.run(*BRONZE).expect(1, "----> 1 load()", "databricks-run resume ")
    assert "[2/3] bronze/b ... FAILED — ZeroDivisionError: division by zero\n" in result.out
    assert "[3/3] bronze/c ... SKIPPED\n" in result.out
    assert workspace.runs.all[1].url in result.out


@pytest.mark.parametrize("terminal", [False, True])
def test_the_url_is_shown_while_the_notebook_runs(bronze, workspace, terminal):
    workspace.runs.hold("bronze/b")
    process = bronze.start_until("bronze/b", *BRONZE, terminal=terminal)
    process.wait_for(workspace.runs.all[1].url)
    process.wait_for("SUCCESS")
    workspace.runs.release()
    process.wait().expect(0)


@pytest.mark.parametrize("fault", [faults.error(), faults.error(403, "PERMISSION_DENIED"), faults.reset])
@pytest.mark.parametrize("options", [(), ("--json",)])
@pytest.mark.speed(30)
def test_failing_to_get_the_output_does_not_change_the_verdict(bronze, workspace, fault, options):
    workspace.inject(fault, "runs/get-output", times=FOREVER)
    workspace.runs.script("bronze/b", fails())
    bronze.run("bronze/a", *options).expect(0)
    bronze.run("bronze/b", *options).expect(1, "Workload failed")


def test_a_failure_outside_the_notebook_shows_the_workspaces_reason(bronze, workspace):
    reason = "Library installation failed for arrow==99"
    workspace.runs.script("bronze/a", Behaviour(result="FAILED", code="LIBRARY_INSTALLATION_ERROR", message=reason))
    bronze.run("bronze/a").expect(1, reason)


def test_the_error_comes_from_the_latest_attempt(bronze, workspace):
    def allow_a_retry(request):
        request.json["tasks"][0]["max_retries"] = 1

    workspace.before(allow_a_retry, "runs/submit")
    workspace.runs.script("bronze/a", fails("OSError: first"), fails("KeyError: second"))
    assert bronze.run("bronze/a", "--json").expect(1).json["notebooks"][0]["error"] == "KeyError: second"


def test_control_characters_in_an_error_do_not_reach_the_terminal(bronze, workspace):
    workspace.runs.script("bronze/a", fails("\x1b[0;31mValueError\x1b[0m: bad\x07\x1b]0;title\x07 row"))
    result = bronze.run("bronze/a").expect(1, "ValueError: bad")
    assert not re.search(r"[\x00-\x08\x0b-\x1f]", result.text)


def test_a_refused_first_submit_means_nothing_ran(bronze, workspace):
    workspace.inject(faults.error(400, "INVALID_PARAMETER_VALUE", "Node type x is not supported"), "runs/submit")
    bronze.run(*BRONZE).expect(3, "Node type x is not supported")
    assert len(bronze.submits) == 1


def test_a_refused_later_submit_is_never_nothing_ran(bronze, workspace):
    workspace.inject(faults.error(400, "INVALID_PARAMETER_VALUE", "Quota exceeded"), "runs/submit", skip=1)
    assert summary(bronze.run(*BRONZE).expect(1, "Quota exceeded")) == [1, 1, 1]


def test_json_describes_the_whole_run(bronze, workspace, cluster):
    bronze.publish("bronze/_scratch/d")
    workspace.runs.script("bronze/a", Behaviour(exit_value='{"rows": 3}'))
    workspace.runs.script("bronze/b", fails())
    result = bronze.run(*BRONZE, "--json").expect(1)
    assert '\n  "notebooks": [{\n      "name"' in result.out
    document = result.json
    a, b, c = document["notebooks"]
    first, second = workspace.runs.all

    assert document["id"] and document["duration_ms"] > 0
    assert (document["env"], document["status"]) == ("dev", "failed")
    assert document["cluster"] == {"id": cluster.id, "name": cluster.name}
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:.]+Z", document["started_at"])
    assert document["left_out"][0].keys() == {"name", "reason"}
    assert a.pop("path").endswith("/Shared/shop/bronze/a") and a.pop("duration_ms") > 0
    assert (a.pop("queued_ms"), a.pop("starting_ms")) == (0, 0) and a.pop("running_ms") > 0
    assert a == {
        "name": "bronze/a",
        "status": "succeeded",
        "run_id": first.id,
        "url": first.url,
        "attempts": 1,
        "result": '{"rows": 3}',
    }
    assert (b["status"], b["run_id"], b["error"], b["trace"]) == ("failed", second.id, fails().error, fails().trace)
    assert c["status"] == "skipped" and c.keys() <= {"name", "path", "status", "needs"}


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (("--json", "--no-such-option"), 2),
        (("--no-such-option", "--json"), 2),
        (("--json",), 2),
        (("--json", "--layer", "bronz"), 2),
        (("--json", "--no-start", *BRONZE), 3),
    ],
)
def test_json_is_one_document_when_nothing_ran(bronze, cluster, arguments, code):
    cluster.become("TERMINATED")
    assert bronze.run(*arguments).expect(code).json["error"]


def test_errors_go_to_standard_error(bronze):
    result = bronze.run("--layer", "bronz").expect(2)
    assert "bronz" in result.err and result.out == ""
