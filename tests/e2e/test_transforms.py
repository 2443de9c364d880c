"""What `_base_catalog` and `transforms` replace, which variables they need, and which values they hide."""

import pytest

from deploying import contents, deploy, jupyter, objects, sources, writes
from workspace import fails

REPLACED = [
    "{}.bronze.products",
    "`{}`.bronze.t",
    'catalog = "{}"',
    r'"SELECT * FROM\n{}.a.b"',
    "/Volumes/{}/raw",
    "--{} “{}” {}",
]
KEPT = ["products", "reprod", "prod_eu", "my_prod", "prod2", "`prod-eu`.a.b", "non-prod", "prodúcto", "éprod"]
SECRET = 'hu"nt3r'


@pytest.fixture
def catalogs(project):
    project.overlay["_base_catalog"] = "prod"
    project.set(catalog="dev")
    return project


def transforms(project, **replacements):
    project.overlay["transforms"] = [{"pattern": old, "replace": new} for old, new in replacements.items()]
    project.save()
    return project


def test_the_base_catalog_is_replaced_only_as_a_whole_identifier(catalogs):
    def text(catalog):
        return "\n".join([*KEPT, *(line.replace("{}", catalog) for line in REPLACED)])

    catalogs.source("a", text("prod"))
    catalogs.write("notebooks/b.ipynb", jupyter(text("prod")))
    catalogs.write("notebooks/c.txt", f"\ufeffprod {text('prod')}".encode())
    catalogs.write("notebooks/wide.txt", "products".encode("utf-16"))
    deploy(catalogs)
    deployed = {name: item.content for name, item in objects(catalogs).items()}
    assert deployed["a"].decode().endswith(text("dev"))
    assert b"dev.bronze.products" in deployed["b"]
    assert deployed["c.txt"].decode() == f"\ufeffdev {text('dev')}"


def test_the_base_catalog_in_other_letter_case_is_replaced_where_it_can_only_be_a_catalog(catalogs):
    replaced = ["FROM @.bronze.t", "`@`.`my schema`.t", 'f"@.{schema}.t"', "USE CATALOG @;", "/Volumes/@/raw"]
    replaced += ["create catalog if not exists `@`", "DROP SCHEMA IF EXISTS @.bronze"]
    kept = ['PROD = "PROD"', "Prod.host", "Env.PROD.value.x", "PROD_EU.a.b", "# Not for use Prod. Ever."]
    text = "\n".join([*kept, *replaced])
    catalogs.source("a", text.replace("@", "PROD"))
    deploy(catalogs)
    assert contents(catalogs)["a"] == text.replace("@", "dev")


def test_an_identifier_is_whole_wherever_a_large_file_is_cut_for_reading(catalogs):
    unit = "prod,éprod,prod-x,products,x-prod;"
    assert len(unit.encode()) % 2 == 1  # so that each place in it comes to lie at the end of a block
    catalogs.write("notebooks/big.csv", (unit * 70_000).encode())
    deploy(catalogs)
    is_right = contents(catalogs)["big.csv"] == unit.replace("prod", "dev", 1) * 70_000
    assert is_right


@pytest.mark.parametrize("name, content", [("b.txt", "KEY"), ("b.ipynb", jupyter("KEY"))], ids=["file", "jupyter"])
def test_an_unset_variable_matters_only_where_its_pattern_matches(project, workspace, name, content):
    transforms(sources(project, {"a": "x\n"}), KEY="${UNSET}")
    deploy(project)
    project.write(f"notebooks/{name}", content)
    workspace.log.clear()
    project.run("deploy").expect(2, "UNSET is not set", name)
    assert writes(project) == []


@pytest.mark.parametrize(
    "pattern, variable", [("XX", "DB_PASSWORD"), ("XX", "STORAGE_KEY"), ("XX", "TOKEN_PROD"), ("__PASSWORD__", "DB")]
)
def test_a_secret_in_a_transform_is_deployed_but_never_shown(project, pattern, variable):
    transforms(
        sources(project, {"a": f"log_in('{pattern}', 'REGION')\n"}), **{pattern: f"${{{variable}}}"}, REGION="${R}"
    )
    env = {variable: SECRET, "R": "eu-west"}
    for command, code in (["config"], 0), (["config", "--json"], 0), (["diff"], 1), (["diff", "--json"], 1):
        assert "nt3r" not in project.run(*command, env=env).expect(code, "[redacted]", "eu-west").text
    project.run("deploy", env=env).expect(0)
    assert contents(project) == {"a": f"log_in('{SECRET}', 'eu-west')\n"}


@pytest.mark.parametrize("replace", ["${DB_PASSWORD}", "Bearer ${DB_PASSWORD}", "postgres://ann:${LOGIN}@db"])
def test_a_secret_in_a_transform_is_hidden_in_a_runs_error_and_trace(project, workspace, replace):
    transforms(sources(project, {"bronze/a": "log_in('XX')\n"}), XX=replace)
    env = {"DB_PASSWORD": "hunter2-hunter2", "LOGIN": "hunter2-hunter2"}
    workspace.runs.script("bronze/a", fails("hunter2-hunter2 was refused"))
    result = project.run("--pipeline", "--deploy", "--html", "report.html", env=env).expect(1, "[redacted] was refused")
    kept = [path.read_text() for path in (project.root / "report.html", project.root / "ops.log")]
    assert "hunter2" not in "".join([result.text, project.run("history", "--json").text, *kept])


def test_a_secret_that_is_also_part_of_a_name_does_not_change_that_name(project):
    transforms(sources(project, {"bronze/customer_id": "XX\n"}), XX="${SORT_KEY}")
    for flags in (["--deploy"], []):
        project.run("--pipeline", *flags, env={"SORT_KEY": "customer_id"}).expect(0)
    assert project.ran == ["bronze/customer_id"] * 2


@pytest.mark.parametrize("old", [SECRET, "postgres://ann:hunt3r@db"])
def test_diff_hides_the_secret_that_was_deployed_before(project, old):
    transforms(sources(project, {"a": 'password = "XX"  # one\nx = 1\n'}), XX="${DB_PASSWORD}")
    project.write("notebooks/key.txt", "XX\n")
    project.run("deploy", env={"DB_PASSWORD": old}).expect(0)
    rotated = {"DB_PASSWORD": "line one\nnt3r two"}
    assert "nt3r" not in project.run("diff", env=rotated).expect(1, '+password = "[redacted]"').text
    project.source("a", "x = 2\n")
    (project.root / "notebooks/key.txt").unlink()
    transforms(project)
    assert "nt3r" not in project.run("diff").expect(1, "-[redacted]", "+x = 2").text
