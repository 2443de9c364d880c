"""What runs and in what order, as names and settings decide it."""

import pytest

from planning import Plan, paste

MEDALLION = ["bronze/a", "bronze/b", "silver/c", "silver/d", "gold/e"]


@pytest.fixture
def medallion(project):
    project.publish(*MEDALLION)
    return project


def test_a_layer_runs_in_natural_order_with_its_subfolders_and_without_plain_files(project):
    order = ["bronze/2_x", "bronze/10_x", "bronze/_first", "bronze/apples", "bronze/Bananas", "bronze/more/c"]
    project.publish(*reversed(order), "silver/z")
    project.workspace.objects.put_file(f"{project.folder}/bronze/plain.py", b"print(1)")
    project.run("--layer", "bronze").expect(0)
    assert project.ran == order


@pytest.mark.parametrize("folder", ["Bronze", "01_bronze", "1. Bronze", "bronze_layer"])
def test_a_layer_is_found_by_its_word(project, folder):
    project.publish(f"{folder}/a", "bronze_old/a", "silver/from_bronze")
    assert Plan(project, "--layer", "bronze").order == [f"{folder}/a"]


def test_a_layer_that_could_be_two_folders_is_refused(project):
    project.publish("01_bronze/a", "02_bronze/a")
    project.run("--layer", "bronze").expect(2, "01_bronze", "02_bronze")


def test_a_layer_of_a_flat_project_is_the_notebooks_that_hold_the_word(project):
    project.publish("02_bronze_load", "100_x_Bronze", "bronzed", "03_silver")
    assert Plan(project, "--layer", "bronze").order == ["02_bronze_load", "100_x_Bronze"]


def test_repeated_layers_run_once_in_pipeline_order(medallion):
    assert Plan(medallion, "--layer", "gold", "--layer", "silver", "--layer", "Gold").order == MEDALLION[2:]


def test_a_layer_runs_what_pipeline_order_lists_and_then_the_rest(bronze):
    bronze.set(pipeline_order=["bronze/c"])
    assert Plan(bronze, "--layer", "bronze").order == ["bronze/c", "bronze/a", "bronze/b"]


def test_the_pipeline_never_runs_gold_before_silver(medallion):
    medallion.run("--pipeline").expect(0)
    assert medallion.ran == MEDALLION


def test_the_pipeline_is_exactly_pipeline_order_with_each_notebook_once(medallion):
    medallion.set(pipeline_order=["silver/d.py", "bronze\\b", "bronze", "g*/*", "bronze/b"], layers=["silver"])
    plan = Plan(medallion)
    assert plan.order == ["silver/d", "bronze/b", "bronze/a", "gold/e"]
    assert plan.left_out == {"silver/c": "not in pipeline_order"}


def test_the_layers_setting_orders_folders_and_omits_the_rest(project):
    project.publish("orders/a", "01_people/b", "notes/c")
    project.set(layers=["orders", "people"])
    plan = Plan(project)
    assert plan.order == ["orders/a", "01_people/b"]
    assert plan.left_out == {"notes/c": "not in layers"}


def test_the_report_lists_what_is_left_out_and_why(medallion):
    medallion.publish("_setup/x", ".hidden/x", "utils/x", "silver/archive/x")
    medallion.set(skip=["*/b"])
    result = medallion.run("--pipeline").expect(0, "_setup/x", "silver/archive/x", "helper folder", "skip")
    assert medallion.ran == ["bronze/a", *MEDALLION[2:]], result.text


def test_what_is_left_out_runs_when_asked_for(bronze):
    bronze.publish("_setup/x")
    bronze.set(skip=["bronze/b"])
    assert Plan(bronze, "--layer", "_setup").order == ["_setup/x"]
    assert Plan(bronze, "bronze/b").order == ["bronze/b"]
    bronze.set(pipeline_order=["_setup/*", "bronze"])
    assert Plan(bronze).order == ["_setup/x", "bronze/a", "bronze/c"]


@pytest.mark.parametrize("key", ["pipeline_order", "skip"])
def test_what_cannot_be_placed_is_refused_with_lines_that_work_when_pasted(medallion, key):
    odd = 'odd: [x] "y" ${z}/a'
    medallion.publish(odd)
    paste(medallion, medallion.run("--pipeline").expect(2, "overlays/dev.yaml"), key)
    assert Plan(medallion).order == MEDALLION + [odd] * (key == "pipeline_order")


@pytest.mark.parametrize(
    ("settings", "selection", "phrase"),
    [
        ({}, ["--layer", "bronz"], "Did you mean 'bronze'?"),
        ({}, ["--layer", "empty"], "'empty'"),
        ({"skip": ["bronze"]}, ["--layer", "bronze"], "nothing to run"),
        ({"pipeline_order": ["bronze", "silver/nope"]}, ["--pipeline"], "overlays/dev.yaml:3"),
        ({"pipeline_order": ["bronze/nope"]}, ["--layer", "bronze"], "bronze/nope"),
        ({"layers": ["bronze", "sliver"]}, ["--pipeline"], "Did you mean 'silver'?"),
        ({}, ["--select", "nope"], "--select"),
        ({}, ["--exclude", "nope"], "--exclude"),
        ({}, ["--exclude", "*"], "nothing to run"),
    ],
)
def test_an_empty_selection_lists_the_real_layers_and_starts_no_cluster(medallion, settings, selection, phrase):
    stopped = medallion.workspace.clusters.add("stopped", state="TERMINATED")
    medallion.workspace.objects.put_file(f"{medallion.folder}/empty/readme.txt", b"")
    medallion.set(cluster_id=stopped.id, **settings)
    medallion.run(*selection).expect(2, phrase, "bronze, silver, gold")
    assert not medallion.workspace.requests("clusters/start")
    assert not medallion.workspace.requests("runs/submit")


def test_named_notebooks_run_as_typed_and_each_once(medallion):
    spellings = ["./gold/e.py", "/Shared/shop/bronze/b", "gold\\e", "/Workspace/Shared/shop/bronze/a"]
    medallion.run(*spellings, "C:/Program Files/Git/Shared/shop/silver/c").expect(0)
    assert medallion.ran == ["gold/e", "bronze/b", "bronze/a", "silver/c"]


def test_an_absolute_path_needs_no_project(cli, workspace, cluster):
    workspace.objects.put_notebook("/Users/me/x", "print(1)")
    cli("/Users/me/x", "/Workspace/Users/me/x.py", "--cluster", cluster.id).expect(0)
    assert len(workspace.requests("runs/submit")) == 1


@pytest.mark.parametrize(
    ("typed", "advice"),
    [("silver/cc", "'silver/c'"), ("notebooks/gold/e.py", "'gold/e'"), ("silver", "--layer silver")],
)
def test_a_missing_notebook_gets_a_suggestion_and_nothing_runs(medallion, typed, advice):
    medallion.run("bronze/a", typed).expect(2, advice)
    assert medallion.ran == []


@pytest.mark.parametrize("root", ["/Shared/shop", "/Workspace/Shared/shop"])
def test_settings_and_options_take_absolute_paths(medallion, root):
    assert Plan(medallion, "--layer", f"{root}/silver", "--exclude", f"{root}/silver/d").order == ["silver/c"]
    medallion.set(
        pipeline_order=[f"{root}/silver/d", f"{root}/bronze/*", f"{root}/gold"],
        skip=[f"{root}/bronze/a"],
        depends_on={f"{root}/gold/e": [f"{root}/silver/d"]},
    )
    assert Plan(medallion).order == ["silver/d", "bronze/b", "gold/e"]
    assert Plan(medallion, "--select", f"+{root}/gold/e").order == ["silver/d", "gold/e"]
    medallion.run("--select", "/Shared/other/gold/e").expect(2, "'/Shared/other/gold/e' matches no notebook")


@pytest.mark.parametrize("settings", [{"notebooks": {"bronz/a": {"retries": 1}}}, {"skip": ["bronz/a"]}])
def test_settings_for_a_notebook_that_does_not_exist_get_a_warning(bronze, settings):
    bronze.set(**settings)
    Plan(bronze).result.expect(0, "'bronz/a' matches no notebook", "'bronze/a'")


def test_a_refusal_names_the_jobs_of_a_bundle_first(project):
    project.publish("apps/a", "loads/b")
    project.write("databricks.yml", "bundle: {name: shop}\nresources: {jobs: {nightly: {}, weekly: {}}}\n")
    error = project.run("--pipeline").expect(2).err
    assert error.index("nightly, weekly") < error.index("--job nightly") < error.index("pipeline_order")
