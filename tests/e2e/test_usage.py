"""Help, and what happens when the command line is wrong."""

import json
import re

import pytest

COMMANDS = [
    *("run", "deploy", "diff", "graph", "attach", "cancel", "history", "init", "doctor", "config", "clusters", "jobs"),
    *("runs", "pipelines", "sql", "warehouses", "catalog", "files", "workspace", "api", "watch", "export"),
    *("completion", "logs"),
]
RUN_OPTIONS = (
    "--env --project --profile --json --notebook --layer --pipeline --cluster --serverless --param --timeout --yes "
    "--no-start --dry-run --role --deploy --force --retries --keep-going --resume --jobs --select --exclude --changed "
    "--single-run --no-wait --junit --html"
)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_with_an_example(cli, workspace, command):
    result = cli(command, "--help").expect(0)
    assert "databricks-run" in result.out.partition("Example")[2]
    assert result.err == "" and workspace.log == []


def test_the_main_help_lists_every_command(cli):
    words = set(cli("--help").expect(0, "Example").out.split())
    assert set(COMMANDS) <= words
    assert cli("-h").expect(0).out == cli("--help").out


def test_the_help_for_run_lists_every_option(cli):
    assert set(RUN_OPTIONS.split()) <= set(re.findall(r"--[a-z-]+", cli("run", "--help").out))


def test_help_has_groups_with_the_everyday_ones_first(cli):
    blocks = re.findall(r"^(\S.*):\n((?:  .*\n)+)", cli("--help").out, re.M)
    groups = {title: re.findall(r"^  (?:-\w, )?([a-z-]+)", rows, re.M) for title, rows in blocks[1:]}
    options = [names for names in groups.values() if names[0].startswith("--")]
    commands = [names for names in groups.values() if names not in options]
    assert {"--env", "--layer", "--pipeline", "--job", "--deploy"} <= set(options[0])
    assert {"run", "resume", "deploy"} <= set(commands[0])
    assert max(map(len, groups.values())) <= 12


def test_version(cli):
    assert re.match(r"databricks-run \d+\.\d+\.\d+", cli("--version").expect(0).out)


def test_no_arguments_points_to_help(cli):
    assert re.search("--help|Usage", cli().expect(2).text)


@pytest.mark.parametrize(
    ("arguments", "phrases"),
    [
        ((), ["--layer", "--pipeline"]),
        (("--layer", "bronze", "--pipeline"), ["--layer", "--pipeline"]),
        (("bronze/a", "--pipeline"), ["--pipeline"]),
        (("--pipline",), ["--pipline", "--pipeline"]),
        (("--pipeline", "--jobs", "many"), ["--jobs", "many"]),
        (("--pipeline", "--retries=-1"), ["--retries"]),
        (("--layer", ""), ["layer"]),
        (("",), []),
    ],
)
def test_a_wrong_command_line_runs_nothing(bronze, workspace, arguments, phrases):
    bronze.run(*arguments).expect(2, *phrases)
    assert workspace.requests("POST *") == []


@pytest.mark.parametrize("word", ["help", "version"])
def test_help_and_version_without_their_dashes(cli, word):
    cli(word).expect(2, f"Did you mean '--{word}'")


def test_an_option_without_its_value(bronze):
    bronze.run("--env", "dev", "--layer", environment=None).expect(2, "--layer")


def test_a_missing_environment_lists_the_real_ones(bronze):
    bronze.run("--pipeline", environment=None).expect(2, "--env", "dev", "local")


def test_a_command_further_on_shows_both_spellings(bronze, workspace):
    bronze.run("--env", "dev", "deploy", environment=None).expect(2, "databricks-run deploy", "--notebook deploy")
    assert workspace.log == []


@pytest.mark.parametrize("words", ["--env dev jobs list", "jobs --env dev list"])
def test_a_verb_further_on_shows_what_to_type(bronze, words):
    typed = bronze.run(*words.split(), environment=None).expect(2).err.partition(": databricks-run ")[2]
    bronze.run(*typed.split(), environment=None).expect(0)


def test_a_value_may_be_a_commands_name(bronze):
    bronze.publish("deploy")
    bronze.run("--role", "deploy", "--notebook", "deploy").expect(0)
    assert bronze.ran == ["deploy"]


def test_sql_that_opens_with_a_comment_is_no_option(cli, workspace):
    workspace.sql.add_warehouse("small", "STOPPED")
    cli("sql", "-- daily\nSELECT 1", "--json").expect(0)
    assert workspace.requests("POST sql/statements")[0].json["statement"] == "-- daily\nSELECT 1"


@pytest.mark.parametrize(
    "command",
    [
        ("run", "bronze/a"),
        ("graph",),
        ("jobs", "create", "--pipeline"),
        ("jobs", "run", "nightly"),
        ("sql", "SELECT 1"),
    ],
)
def test_a_key_with_two_values_is_refused_without_showing_them(bronze, cli, workspace, command):
    result = cli(*command, "--env", "dev", "--param", "table=first", "--param", "table=second")
    result.expect(2, "--param", "'table' twice")
    assert "first" not in result.text and "second" not in result.text
    assert workspace.log == []


def test_a_key_may_repeat_with_the_same_value(bronze):
    bronze.run("bronze/a", "--param", "table=a", "--param", "table=a").expect(0)
    assert bronze.submits[0]["tasks"][0]["notebook_task"]["base_parameters"] == {"table": "a"}


def test_help_is_shown_in_spite_of_a_wrong_value(cli):
    cli("run", "--jobs", "many", "--help").expect(0, "Usage")


def test_a_wrong_value_still_gives_the_document_and_the_reports(bronze, tmp_path):
    junit, html = tmp_path / "report.xml", tmp_path / "report.html"
    result = bronze.run("--pipeline", "--jobs", "many", "--json", "--junit", str(junit), "--html", str(html)).expect(2)
    document = json.loads(result.out)
    assert document["status"] == "failed" and "started_at" in document
    assert all("takes a whole number" in text for text in (document["error"], junit.read_text(), html.read_text()))


def test_the_command_offered_for_a_misplaced_one_can_be_pasted(cli):
    cli("--env", "dev", "sql", "SELECT * FROM t").expect(2, "databricks-run sql --env dev 'SELECT * FROM t'\n")
