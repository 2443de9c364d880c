"""Completion, from the binary and in real shells, and the manual page."""

import os
import shutil

import pytest

from support import BINARY, Process


@pytest.fixture
def shop(project):
    for name in ("bronze/load orders", "silver/clean", "_shared/tools"):
        project.source(name)
    project.write("notebooks/silver/plain.py", "")
    project.write("report.xml", "")
    return project


def complete(project, line, **options):
    out = project.run("_complete", "--", f"databricks-run {line}", environment=None, **options).expect(0).out
    kind, *rows = out.splitlines()
    return [row.split("\t")[0] for row in rows] if kind == "words" else kind


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("dep", ["deploy"]),
        ("_", ["_shared/tools"]),
        ("clusters st", ["start", "stop"]),
        ("--pipe", ["--pipeline"]),
        ("runs list --act", ["--active"]),
        ("--env ", ["dev", "local"]),
        ("deploy --env=l", ["--env=local"]),
        ("--layer ", ["bronze", "silver"]),
        ("-edev --pipeline --exclude s", ["silver/clean"]),
        ("-e dev --select +s", ["+silver/clean"]),
        ("-e dev 'bronze/load o", ["bronze/load orders"]),
        ("-e dev bronze/load\\ o", ["bronze/load orders"]),
        ("-e nowhere --layer ", []),
        ("--timeout ", []),
        ("--junit ", "files"),
        ("files put ", "files"),
        ("-p ", "folders"),
    ],
)
def test_it_offers_what_fits_without_the_network(shop, workspace, line, expected):
    assert complete(shop, line) == expected
    assert workspace.requests() == []


def test_it_follows_the_project_option(shop, cli):
    assert complete(shop, "--env ", cwd=cli.cwd) == []
    assert complete(shop, f"-p {shop.root} --env ", cwd=cli.cwd) == ["dev", "local"]


def test_a_flat_project_offers_its_layer_words(project):
    project.source("01_bronze_load")
    project.source("02_gold_sums")
    assert complete(project, "--layer ") == ["bronze", "gold"]


SHELLS = {
    "bash": ("--norc", 'eval "$(databricks-run completion bash)"'),
    "zsh": ("-f", 'autoload compinit; compinit -u; eval "$(databricks-run completion zsh)"'),
    "fish": ("--no-config", "databricks-run completion fish | source"),
}
TYPED = {
    "--env=lo\t": "[--env=local]",
    "-e dev --lay\tsi\t": "[-e][dev][--layer][silver]",
    "-e dev bronze/l\t": "[-e][dev][bronze/load orders]",
    "--junit repo\t": "[--junit][report.xml]",
    "clusters li\t": "[clusters][list]",
}


@pytest.mark.parametrize("name", ["bash", *(pytest.param(name, marks=pytest.mark.shells) for name in ("zsh", "fish"))])
def test_tab_completes_in_a_real_shell(shop, cli, name):
    flag, load = SHELLS[name]
    env = {**cli.env, "PATH": f"{BINARY.parent}{os.pathsep}{cli.env['PATH']}", "TERM": "vt100"}
    env = {key: str(value) for key, value in env.items()}
    shell = Process([shutil.which(name), flag, "-i"], terminal=True, cwd=shop.root, env=env)
    cli.processes.append(shell)
    shell.type(f"{load}; printf '[%s]' loaded\n")
    shell.wait_for("[loaded]")
    for keys, words in TYPED.items():
        # Ctrl-A goes to the start of the line, where printf makes the shell show the words that it ended up with.
        shell.type(f"databricks-run {keys}\x01printf '[%s]' \n")
        shell.wait_for(f"[databricks-run]{words}")


def test_the_manual_has_every_command_and_option(cli):
    manual = cli("_man").expect(0).out.replace("\\-", "-").replace("\\&", "")
    names = [row.split("\t")[0] for row in cli("_complete", "--", "databricks-run ").out.splitlines()[1:]]
    assert "deploy" in names and "_complete" not in manual
    for name in names:
        assert f".SS {name} " in manual
    for option in (word for word in cli("--help").out.split() if word.startswith("--")):
        assert option.strip(".,;:)") in manual
