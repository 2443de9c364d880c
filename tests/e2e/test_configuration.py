"""Projects, overlays, precedence, variables, and the errors that point into the files."""

import re

import pytest

from deploying import contents
from support import REPOSITORY
from workspace import USER

RUN = ("bronze/a",)


@pytest.fixture
def shop(project):
    project.publish("bronze/a", "bronze/b")
    return project


def overlay(project, *lines, top=""):
    """Writes the overlay by hand. The first of `lines` is line 3."""
    body = "".join(f"  {line}\n" for line in lines)
    project.write("overlays/dev.yaml", f"databricks:\n  cluster_id: {project.cluster.id}\n{body}{top}")


def parameters(project, index=0):
    return project.tasks[index]["notebook_task"].get("base_parameters", {})


def shown(result):
    return {row["key"]: row for row in result.expect(0).json["settings"]}


def environment_block(project):
    return project.config["environments"]["dev"]["platforms"]["databricks"]


def test_the_project_is_found_from_below_or_named(shop, cli):
    below = shop.source("bronze/a").parent
    shop.run(*RUN, cwd=below).expect(0)
    shop.run(*RUN, "--project", shop.root, cwd=cli.cwd).expect(0)
    shop.run(*RUN, cwd=cli.cwd).expect(2, "config/project.yaml", "--project", "init")
    shop.run(*RUN, "--project", below).expect(2, "config/project.yaml")
    assert shop.ran == ["bronze/a"] * 2


def test_the_files_in_the_manual_work_as_they_stand(project):
    manual = (REPOSITORY / "docs/reference/configuration.md").read_text()
    for text, name in re.findall(r"```yaml\n(# (\S+)\n.*?)```", manual, re.DOTALL):
        project.write(name, text.replace("0102-030405-abcd1234", project.cluster.id))
    order = ["bronze/a", "silver/customers", "silver/orders", "gold/revenue"]
    for name in [*order, "_setup/once"]:
        project.source(name, "catalog = 'shop_prod'\n")
    project.folder = f"/Users/{USER}/shop"
    project.run("--pipeline", "--deploy").expect(0)
    assert project.ran == order
    assert contents(project) == dict.fromkeys(order, "catalog = 'shop_dev'\n")
    assert parameters(project) == {"catalog": "shop_dev"}
    assert ["existing_cluster_id" in task for task in project.tasks] == [True, True, True, False]
    project.run("bronze/a", environment="local", env={"DATABRICKS_HOST": None}).expect(0)


def test_an_environment_is_matched_in_any_case_and_a_slip_gets_a_suggestion(shop):
    assert shop.run("config", "--json", environment="DEV").json["env"] == "dev"
    shop.run(*RUN, environment="dve").expect(2, "config/project.yaml:", "Did you mean 'dev'?", "dev, local")
    shop.run(*RUN, environment=None).expect(2, "--env", "dev, local")


def test_flag_then_overlay_then_environment_then_project(shop):
    def layer(name, keys):
        return dict.fromkeys(keys, name)

    shop.config["platforms"]["databricks"].update(parameters=layer("project", "abcd"), timeout=100)
    environment_block(shop).update(parameters=layer("environment", "bcd"), timeout="5m")
    shop.set(parameters=layer("overlay", "cd"))
    shop.run(*RUN, "--param", "d=flag").expect(0)
    assert parameters(shop) == {"a": "project", "b": "environment", "c": "overlay", "d": "flag"}
    assert shop.tasks[0]["timeout_seconds"] == 300


def test_compute_overrides_as_a_group(shop):
    environment_block(shop).update(cluster_id="${NOT_SET}")
    shop.set(cluster_id=None, serverless=True)
    shop.run(*RUN).expect(0)
    assert "existing_cluster_id" not in shop.tasks[0]
    assert shop.workspace.requests("clusters/*") == []


def test_serverless_false_does_not_inherit_serverless(shop):
    environment_block(shop).update(serverless=True)
    shop.set(cluster_id=None, serverless=False)
    shop.run(*RUN).expect(2, "no compute")


def test_notebooks_entries_apply_to_what_they_match_and_the_last_wins(shop):
    entries = {"bronze/*": {"timeout": 60, "parameters": {"x": "all"}}, "Bronze\\b.py": {"parameters": {"x": "b"}}}
    shop.set(parameters={"x": "usual", "y": "usual"}, notebooks=entries)
    shop.run("--layer", "bronze").expect(0)
    assert [parameters(shop, 0), parameters(shop, 1)] == [{"x": "all", "y": "usual"}, {"x": "b", "y": "usual"}]
    assert [task["timeout_seconds"] for task in shop.tasks] == [60, 60]


@pytest.mark.parametrize("wider", ["bronze/*", "Bronze", "*"])
def test_a_wider_entry_further_down_does_not_hide_a_narrower_one(shop, wider):
    shop.set(notebooks={"bronze\\b.py": {"timeout": 600}, wider: {"timeout": 60}})
    shop.run("--layer", "bronze").expect(0)
    assert [task["timeout_seconds"] for task in shop.tasks] == [60, 600]


def test_of_two_entries_that_only_overlap_the_later_wins(shop):
    shop.set(notebooks={"bronze/*": {"timeout": 60}, "*b": {"timeout": 600}})
    shop.run("--layer", "bronze").expect(0)
    assert [task["timeout_seconds"] for task in shop.tasks] == [60, 600]


def test_an_entry_may_name_its_notebook_in_any_of_the_ways(shop):
    shop.publish("bronze/v1.2 load", "bronze/v1.3 load")
    ways = ["bronze", "BRONZE/", "./bronze", "bronze/v1.2 load", "bronze\\v1.2 load.py", "*load", "br*"]
    others = ["bronze/a", "bronze/v1.3 load"]
    shop.set(notebooks={way: {"parameters": {way: "x"}} for way in ways + others})
    shop.run("bronze/v1.2 load", "--json").expect(0)
    assert set(parameters(shop)) == set(ways)


def test_values_arrive_as_typed(shop):
    values = ["123456e7", "007", "1.10", "no", "2026-01-01", "null", "~", "0x1F", "1_000", "12:30", ""]
    overlay(shop, "parameters:", *(f"  key{index}: {value}" for index, value in enumerate(values)))
    shop.run(*RUN).expect(0)
    assert parameters(shop) == {f"key{index}": value for index, value in enumerate(values)}


def test_a_cluster_spec_keeps_integers_and_booleans(shop):
    shop.write(
        "overlays/dev.yaml",
        "databricks:\n  new_cluster:\n    spark_version: '15'\n    node_type_id: 007\n    num_workers: ${WORKERS}\n"
        "    enable_elastic_disk: true\n    spark_conf: {spark.sql.shuffle.partitions: 8}\n",
    )
    shop.run(*RUN, env={"WORKERS": 2}).expect(0)
    assert shop.tasks[0]["new_cluster"] == {
        "spark_version": "15",
        "node_type_id": "007",
        "num_workers": 2,
        "enable_elastic_disk": True,
        "spark_conf": {"spark.sql.shuffle.partitions": "8"},
    }


def test_anchors_and_merge_keys(shop):
    shop.write(
        "overlays/dev.yaml",
        "one: &one {a: 1, b: 1, c: 1}\ntwo: &two {b: 2, d: 2}\n"
        "databricks:\n  serverless: true\n  parameters:\n    c: own\n    <<: [*one, *two]\n",
    )
    shop.run(*RUN).expect(0)
    assert parameters(shop) == {"a": "1", "b": "1", "c": "own", "d": "2"}


def test_variables_expand_after_parsing_and_only_once(shop):
    tricky = 'x: "y" # ${OTHER}\n- z'
    shop.set(parameters={"a": "${TRICKY}", "b": "${EMPTY:-${NONE:-last}}", "c": "$${KEPT} $5", "d": "${NONE:-}"})
    shop.run(*RUN, env={"TRICKY": tricky, "EMPTY": ""}).expect(0)
    assert parameters(shop) == {"a": tricky, "b": "last", "c": "${KEPT} $5", "d": ""}


def test_a_missing_variable_is_an_error_only_where_it_is_used(shop):
    shop.config["environments"]["prod"] = {"platforms": {"databricks": {"host": "${PROD_HOST}"}}}
    shop.save()
    overlay(shop, "parameters: {day: '${DAY}'}", "warehouse_id: ${WAREHOUSE}", top="fabric: {id: '${FABRIC}'}\n")
    shop.run(*RUN).expect(2, "overlays/dev.yaml:3: day:", "DAY is not set", "Export it")
    shop.run(*RUN, env={"DAY": ""}).expect(2, "DAY is empty")
    shop.run(*RUN, "--param", "day=1").expect(0)


def test_other_tools_sections_are_ignored(shop):
    shop.config["platforms"]["fabric"] = {"workspace_id": "${NOT_SET}", "cluster_id": ["x"]}
    shop.config["scopes"]["power_bi"] = {"path": "reports"}
    shop.config["scopes"]["notebooks"].update(connector="databricks", exclude=["x"])
    shop.config["environments"]["dev"]["description"] = "for trying things"
    shop.overlay.update(environment="dev", power_bi={"parameters": [1]}, jobs={"nightly": {}})
    shop.set(sql_endpoint="x")
    shop.run(*RUN).expect(0)


def test_what_we_would_refuse_is_no_error_in_another_tools_section(shop):
    odd = ["id: 1", "id: 2", "name: {{ template }}", "? [a, b]\n  : c", "key: !vault", 'zero: "\\0"', "x: ${a.b}"]
    overlay(shop, "theirs: {a: 1, a: 2}", top="fabric:\n" + "".join(f"  {line}\n" for line in odd))
    shop.run(*RUN).expect(0)


MISTAKES = {
    "a slip": ("  pipline_order: [bronze]", 3, "Did you mean 'pipeline_order'?"),
    "other case": ("  Parameters: {a: b}", 3, "Did you mean 'parameters'?"),
    "another name": ("  params: {a: b}", 3, "Did you mean 'parameters'?"),
    "a slip in an entry": ("  notebooks:\n    a: {timeuot: 5}", 4, "Did you mean 'timeout'?"),
    "not for one notebook": ("  notebooks:\n    a: {catalog: x}", 4, "belongs in a `databricks:` block"),
    "too far out": ("pipeline_order: [bronze]", 3, "belongs in a `databricks:` block"),
    "too far in": ("  exclude: [x]", 3, "belongs at the top of an overlay"),
    "the project's nesting": ("platforms:\n  databricks: {jobs: 2}", 3, "`databricks:` at its top"),
    "two computes": ("  serverless: true", 3, "cluster_id on line 2"),
    "a duplicate": ("  cluster_id: other", 3, "already on line 2"),
    "a duplicate passed through": ("  task:\n    libraries: [{jar: a, jar: b}]", 4, "already on line 4"),
    "a duplicate merged in": ("  theirs: &x {a: 1, a: 2}\n  parameters: {<<: *x}", 3, "already on line 3"),
    "a field that we set": ("  task:\n    max_retries: 3", 4, "databricks-run sets it"),
    "a tag": ("  parameters: {a: !important }", 3, "starts with !"),
    "a tab": ("\tretries: 1", 3, "Indent with spaces"),
    "no-break spaces": ("\u00a0\u00a0retries: 1", 3, "no-break spaces"),
    "a bare variable": ("  skip: [${NAME}]", 3, "in quotes"),
    "a template": ("  catalog: {{ name }}", 3, "in quotes"),
    "a bare glob": ("  skip: [*_old]", 3, "starts with *"),
    "a Windows path": ('  catalog: "C:\\Users"', 3, "single quotes"),
    "an open quote": ('  catalog: "x\n  schema: y', 3, "quotes"),
    "a NUL": ('  catalog: "a\\0b"', 3, "NUL"),
    "a list as a parameter": ("  parameters:\n    days: [1, 2]", 4, "a single value"),
    "no space after a colon": ("  parameters:\n    a:b", 3, "a space after each colon"),
    "no space within braces": ("  parameters: {day:1}", 3, "day: write a colon and a space"),
    "a no-break space": ("  retries:\u00a01", 3, "no-break space"),
    "a bad number": ("  retries: many", 3, "a whole number"),
    "a bad time": ("  timeout: 1.5h", 3, "90s, 30m or 2h"),
    "a bad engine": ("  engine: locale", 3, "workspace or local"),
    "a bad flag": ("  serverless: ture", 3, "true or false"),
    "a bundle's variable": ("  parameters: {a: '${var.x}'}", 3, "$${"),
    "a relative folder": ("  workspace_path: Shared/shop", 3, "full path"),
    "a second document": ("---\nother: 1", 4, "second YAML document"),
    "a cycle": ("loop: &a [*a]", 3, "no anchor"),
}


@pytest.mark.parametrize(("text", "line", "fix"), MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_is_named_with_its_line_and_fix(shop, text, line, fix):
    overlay(shop, top=text + "\n")
    shop.run(*RUN).expect(2, f"overlays/dev.yaml:{line}: ", fix)
    assert shop.ran == []


def test_a_block_outside_platforms_is_not_ignored(shop):
    shop.config["environments"]["dev"]["databricks"] = {"timeout": 5}
    shop.save()
    shop.run(*RUN).expect(2, "config/project.yaml:", "under `platforms:`")


def test_a_named_overlay_must_exist(shop):
    shop.config["environments"]["dev"]["overlay"] = "overlays\\team.yaml"
    shop.save()
    shop.run(*RUN).expect(2, "config/project.yaml:", "there is no file overlays/team.yaml")
    (shop.root / "overlays/dev.yaml").rename(shop.root / "overlays/team.yaml")
    shop.run(*RUN).expect(0)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("overlays/dev.yaml", "overlays/dev.yml"), ("config/project.yaml", "config/project.yaml.txt")],
)
def test_a_file_under_nearly_the_right_name_is_not_ignored(shop, right, wrong):
    (shop.root / right).rename(shop.root / wrong)
    shop.run(*RUN).expect(2, wrong, "Rename it")


SAVED = {
    "BOM and CRLF": lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "trailing spaces": lambda text: text.replace("\n", "  \n\n").encode(),
    "document marks": lambda text: f"---\n{text}---\n".encode(),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_files_as_people_save_them_give_the_clean_result(shop, save):
    shop.set(parameters={"city": "città"}, pipeline_order=["bronze\\b", "bronze/a"])
    for name in ("config/project.yaml", "overlays/dev.yaml"):
        shop.write(name, save((shop.root / name).read_text()))
    shop.run("--pipeline").expect(0)
    assert shop.ran == ["bronze/b", "bronze/a"]
    assert parameters(shop) == {"city": "città"}


@pytest.mark.parametrize(("encoding", "line"), [("latin-1", 2), ("utf-16-le", 1)])
def test_another_encoding_is_named(shop, encoding, line):
    shop.write("overlays/dev.yaml", "databricks:\n  catalog: città vecchia\n".encode(encoding))
    shop.run(*RUN).expect(2, f"overlays/dev.yaml:{line}:", "UTF-8")


@pytest.mark.parametrize(
    "path", ["/Shared/shop/", " /Workspace/Shared//shop ", "//Shared/shop", "\\Shared\\shop", "/Shared\r/shop"]
)
def test_the_folder_may_be_spelled_loosely(shop, path):
    shop.set(workspace_path=path)
    shop.run(*RUN).expect(0)
    assert shop.ran == ["bronze/a"]


def test_a_path_that_git_bash_mangled_is_named(shop):
    shop.set(workspace_path="${USER_PATH}/shop")
    shop.run(*RUN, env={"USER_PATH": "C:/Program Files/Git/Shared"}).expect(2, "Git Bash", "MSYS_NO_PATHCONV")


def alias_bomb():
    levels = (f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 10)}]\n" for n in range(1, 10))
    return "l0: &l0 x\n" + "".join(levels)


PAST_A_LIMIT = {
    "size": (lambda: "# padding\n" * 500_000, "limit of 4 MB"),
    "nesting": (lambda: "a: " + "[" * 100_000, "limit of 64 levels"),
    "nesting by aliases": (
        lambda: "l0: &l0 x\n" + "".join(f"l{n}: &l{n} [*l{n - 1}]\n" for n in range(1, 99)),
        "limit of 64 levels",
    ),
    "aliases": (alias_bomb, "limit of 16 MB"),
    "aliases of a long text": (lambda: f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 1000}]\n", "limit of 16 MB"),
}


@pytest.mark.parametrize(("content", "limit"), PAST_A_LIMIT.values(), ids=PAST_A_LIMIT)
def test_past_a_limit_a_file_is_refused(shop, content, limit):
    shop.write("overlays/dev.yaml", content())
    shop.run("config", prefix=["sh", "-c", 'ulimit -t 5; exec "$@"', "sh"]).expect(2, "overlays/dev.yaml", limit)


def test_a_large_real_project_is_within_the_limits(shop):
    needs = {f"silver/table_{n}": [f"bronze/table_{n + k}" for k in range(5)] for n in range(5000)}
    shop.set(depends_on=needs)
    assert shown(shop.run("config", "--json"))["depends_on.silver/table_4999[4]"]["value"] == "bronze/table_5003"


def test_config_shows_each_setting_and_where_it_came_from(shop):
    environment_block(shop).update(serverless=True, parameters={"day": "1", "region": "eu"})
    shop.save()
    overlay(shop, "parameters: {day: '${DAY}'}", "warehouse_id: ${WAREHOUSE}")
    rows = shown(shop.run("config", "--json", env={"DAY": "2"}))
    assert rows["cluster_id"] == {"key": "cluster_id", "value": shop.cluster.id, "origin": "overlays/dev.yaml:2"}
    assert "serverless" not in rows
    assert (rows["parameters.day"]["value"], rows["parameters.day"]["origin"]) == (
        "2",
        "overlays/dev.yaml:3, with $DAY",
    )
    assert rows["parameters.region"]["origin"].startswith("config/project.yaml:")
    assert (rows["timeout"]["value"], rows["timeout"]["origin"]) == ("3600", "default")
    assert (rows["login"]["value"], rows["login"]["origin"]) == ("pat", "DATABRICKS_TOKEN")
    assert "WAREHOUSE is not set" in rows["warehouse_id"]["error"]
    shop.run("config").expect(0, shop.workspace.url, "overlays/dev.yaml:2", "DAY is not set")
    assert shop.workspace.log == []


def test_config_shows_no_secret(shop):
    shop.write("config/credentials.yaml", "databricks: {token: token-in-the-file}\n")
    shop.set(parameters={"header": "Bearer ${DATABRICKS_TOKEN}", "db_password": "hunter2", "x": "token-in-the-file"})
    for flags in ([], ["--json"]):
        text = shop.run("config", *flags).expect(0, "parameters.db_password").text
        for secret in (shop.cli.env["DATABRICKS_TOKEN"], "hunter2", "token-in-the-file"):
            assert secret not in text
