"""What git ignores stays here, and so do secrets that it has never heard of."""

import pytest

from deploying import HEADER, contents, deploy, git, jupyter, writes

IGNORED = ["secrets.json", "data/big.csv", "node_modules/x/index.js", "bronze/out.log"]
RULES = "secrets.json\ndata/\nnode_modules/\n*.log\n!keep.log\n"


def add(project, *names):
    for name in names:
        project.write(f"notebooks/{name}", "x")


def overlay(project, **settings):
    project.overlay.update(settings)
    project.save()


@pytest.fixture
def repository(project):
    project.source("bronze/a")
    project.write(".gitignore", RULES)
    git(project, "init")
    add(project, *IGNORED)
    return project


@pytest.mark.parametrize("rules_in", [".gitignore", "notebooks/.gitignore", ".git/info/exclude", "no repository"])
def test_ignored_files_are_not_uploaded(project, rules_in):
    project.source("bronze/a")
    add(project, *IGNORED, "keep.log")
    if rules_in != "no repository":
        git(project, "init")
    project.write(".gitignore" if rules_in == "no repository" else rules_in, RULES.replace("\n", "\r\n"))
    assert deploy(project)["uploaded"] == ["bronze/a", "keep.log"]


def test_the_rules_hold_in_a_git_hook(repository):
    hook = {"GIT_DIR": repository.root / ".git"}
    assert repository.run("deploy", "--json", env=hook).expect(0).json["uploaded"] == ["bronze/a"]


def test_a_tracked_file_is_deployed_though_a_rule_matches_it(repository):
    add(repository, "data/rates.csv", "ca.pem")
    git(repository, "add", "--force", "notebooks/data/rates.csv", "notebooks/ca.pem")
    assert deploy(repository)["uploaded"] == ["bronze/a", "ca.pem", "data/rates.csv"]


@pytest.mark.parametrize("in_git", [True, False])
def test_secrets_and_packages_stay_here_without_any_rule(project, in_git):
    project.source("bronze/a")
    add(project, ".env", ".databrickscfg", ".ssh/id_rsa", "keys/id_ed25519", "prod.env", "tls.KEY", "terraform.tfstate")
    add(project, "env/pyvenv.cfg", "conda/conda-meta/history", "node_modules/x.js")
    (project.root / "notebooks/env/python").symlink_to("/bin/sh")
    if in_git:
        git(project, "init")
    assert deploy(project)["uploaded"] == ["bronze/a"]
    project.run("--pipeline", "--dry-run", environment="local").expect(0)


def test_a_link_does_not_carry_an_ignored_file_along(repository):
    for link, target in {"public.json": "secrets.json", "shared": "data", "copy": "bronze"}.items():
        (repository.root / "notebooks" / link).symlink_to(target)
    assert deploy(repository)["uploaded"] == ["bronze/a", "copy/a"]


def test_an_ignored_patch_stays_here(repository):
    repository.write("patches/dev/notebooks/secrets.json", "x")
    assert deploy(repository)["uploaded"] == ["bronze/a"]


@pytest.mark.parametrize(
    ("glob", "back"),
    [
        ("secrets.json", ["data/deep/secrets.json", "secrets.json"]),
        ("/secrets.json", ["secrets.json"]),
        ("data/*.csv", ["data/big.csv", "data/deep/small.csv"]),
        ("/data/*.csv", ["data/big.csv"]),
        ("data/deep/", ["data/deep/secrets.json", "data/deep/small.csv"]),
        ("data/**/*.csv", ["data/big.csv", "data/deep/small.csv"]),
        ("**/secrets.json", ["data/deep/secrets.json", "secrets.json"]),
        ("*.js", []),
        ("node_modules/x", ["node_modules/x/index.js"]),
        (".env", []),
    ],
)
def test_include_brings_files_back(repository, glob, back):
    add(repository, "data/deep/small.csv", "data/deep/secrets.json", "data/never.csv", ".env")
    overlay(repository, include=[glob], exclude=["never.csv"])
    assert deploy(repository)["uploaded"] == ["bronze/a", *back]


def test_a_pattern_that_starts_with_a_slash_is_anchored(project):
    add(project, "tests/x", "bronze/tests/x", "README.md", "bronze/README.md")
    overlay(project, exclude=["/tests", "/*.md"])
    assert deploy(project)["uploaded"] == ["bronze/README.md", "bronze/tests/x"]


def test_an_ignored_file_that_is_deployed_already_takes_a_decision(repository):
    repository.source("data/load")
    repository.write(".gitignore", "")
    deploy(repository)
    repository.write(".gitignore", "secrets.json\ndata/\n")
    before = len(writes(repository))
    for command in (["deploy", "--force"], ["--layer", "bronze", "--deploy"]):
        repository.run(*command).expect(2, "secrets.json", "data/big.csv", "data/load.py", "`include`", "`exclude`")
    assert len(writes(repository)) == before
    overlay(repository, include=["data"], exclude=["secrets.json"])
    assert deploy(repository)["removed"] == ["secrets.json"]
    assert {"data/big.csv", "data/load"} <= contents(repository).keys()


@pytest.mark.parametrize(
    ("name", "content"), [("b.designer.ipynb", jupyter("1")), ("b.PY", HEADER)], ids=["whole", "PY"]
)
def test_a_deployed_notebook_is_not_removed_for_being_ignored_whatever_its_extension(repository, name, content):
    repository.write(f"notebooks/bronze/{name}", content)
    deploy(repository)
    repository.write(".gitignore", RULES + name)
    repository.run("deploy").expect(2, name, "`include`")


def test_a_source_is_not_deployed_without_its_ignored_patch(repository):
    repository.write("patches/dev/notebooks/bronze/a.py", HEADER + "patched\n")
    repository.write(".gitignore", RULES + "patches/")
    repository.run("deploy").expect(2, "patches/dev/notebooks/bronze/a.py", "`include`")
    overlay(repository, include=["bronze/a.py"])
    deploy(repository)
    assert contents(repository) == {"bronze/a": "patched\n"}


@pytest.fixture
def submodule(repository):
    """notebooks/lib, which tracks files that the repository around it would ignore."""
    add(repository, "lib/data/rules.py", "lib/ca.pem")
    git(repository, "-C", "notebooks/lib", "init")
    git(repository, "-C", "notebooks/lib", "add", ".")
    git(repository, "-C", "notebooks/lib", "commit", "-m", "Start")
    git(repository, "submodule", "add", "./notebooks/lib", "notebooks/lib")
    git(repository, "submodule", "absorbgitdirs")
    return repository


def test_a_submodule_has_its_own_rules_and_tracked_files(submodule):
    submodule.write(".git/modules/notebooks/lib/info/exclude", "mine.txt")
    add(submodule, "lib/mine.txt", "lib/secrets.json", "lib/data/big.csv")
    assert deploy(submodule)["uploaded"] == ["bronze/a", "lib/ca.pem", "lib/data/rules.py"]


def test_a_submodule_that_is_not_checked_out_stops_the_deploy(submodule):
    (submodule.root / "notebooks/empty").mkdir()
    git(submodule, "submodule", "deinit", "--force", "--all")
    submodule.run("deploy").expect(2, "notebooks/lib", "git submodule update --init")
    overlay(submodule, exclude=["/lib"])
    assert deploy(submodule)["uploaded"] == ["bronze/a"]


def test_the_local_engine_sees_ignored_files(repository):
    repository.source("bronze/a", "dbutils.notebook.exit(open('../data/big.csv').read())\n")
    result = repository.run("--pipeline", "--json", environment="local").expect(0)
    assert result.json["notebooks"][0]["result"] == "x"


def test_sources_that_are_ignored_as_a_whole_get_advice(repository):
    repository.write(".gitignore", "notebooks/\n")
    repository.run("deploy").expect(2, "git ignores all", "include")
    overlay(repository, include=["*"])
    assert "bronze/a" in deploy(repository)["uploaded"]


def test_git_is_needed_only_where_there_are_rules(project):
    project.source("bronze/a")
    project.run("deploy", env={"PATH": "/nowhere"}).expect(0)
    project.write("notebooks/bronze/.gitignore", "*.log")
    add(project, "bronze/out.log")
    project.run("deploy", env={"PATH": "/nowhere"}).expect(3, "Git is needed")
    assert list(contents(project)) == ["bronze/a"]
