"""`jobs show`: how a bundle's files, targets and variables become one job."""

import json

import pytest

from bundles import HOME, NOTEBOOK, OURS, THEIRS, Bundle
from workspace import TOKEN, USER

A = "notebook_task: {notebook_path: src/a.py}"


@pytest.fixture
def bundle(tmp_path, cli):
    return Bundle(tmp_path / "shop", cli)


def described(text):
    """A task whose description is the text."""
    return f'{A}, description: "{text}"'


def test_a_job_gets_the_defaults_and_paths_in_our_own_folder(bundle, workspace):
    bundle.declare(task=A)
    assert bundle.job("etl", cwd=bundle.root / "src") == {
        "name": "Untitled",
        "format": "MULTI_TASK",
        "max_concurrent_runs": 1,
        "queue": {"enabled": True},
        "tasks": [{"task_key": "a", "notebook_task": {"notebook_path": f"{OURS}/files/src/a"}}],
    }
    assert [request.path for request in workspace.log] == ["/api/2.0/preview/scim/v2/Me"]


def test_a_cluster_in_a_pool_leaves_the_machines_to_the_pool(bundle):
    machines = "node_type_id: big, aws_attributes: {zone_id: a, instance_profile_arn: arn}"
    bundle.declare(task=f"{A}, new_cluster: {{spark_version: v, num_workers: 1, instance_pool_id: p, {machines}}}")
    cluster = bundle.job("etl")["tasks"][0]["new_cluster"]
    assert "node_type_id" not in cluster
    assert cluster["aws_attributes"] == {"instance_profile_arn": "arn"}


def test_a_target_is_merged_into_the_included_job(bundle):
    bundle.write(
        "resources/etl.yml",
        """
        resources:
          jobs:
            etl:
              parameters: [{name: day, default: today}, {name: mode, default: full}]
              job_clusters: [{job_cluster_key: main, new_cluster: {spark_version: "15.4", num_workers: 1}}]
              tasks:
                - {task_key: b, job_cluster_key: main, notebook_task: {notebook_path: ../src/a.py}}
        """,
    )
    bundle.declare("""
        include: [resources/*.yml]
        targets:
          dev: {default: true}
          prod:
            resources:
              jobs:
                etl:
                  parameters: [{name: mode, default: new}]
                  job_clusters: [{job_cluster_key: main, new_cluster: {num_workers: 8}}]
                  tasks:
                    - {task_key: b, max_retries: 2}
                    - {task_key: a, notebook_task: {notebook_path: src/a.py}}
        """)
    assert len(bundle.job()["tasks"]) == 1
    job = bundle.job("--env", "prod")
    assert job["parameters"] == [{"name": "day", "default": "today"}, {"name": "mode", "default": "new"}]
    assert job["job_clusters"][0]["new_cluster"] == {"spark_version": "15.4", "num_workers": 8}
    notebook = {"notebook_path": f"{HOME}/.databricks-run/shop/prod/files/src/a"}
    assert job["tasks"] == [
        {"task_key": "a", "notebook_task": notebook},
        {"task_key": "b", "job_cluster_key": "main", "max_retries": 2, "notebook_task": notebook},
    ]


def test_our_copy_neither_starts_by_itself_nor_alerts_and_needs_nothing_that_those_parts_use(bundle):
    bundle.declare("""
        variables: {unset: {}}
        resources:
          jobs:
            etl:
              schedule: {quartz_cron_expression: "${var.unset}"}
              trigger: {periodic: {interval: 1}}
              continuous: {}
              edit_mode: EDITABLE
              health: {rules: []}
              email_notifications: {on_failure: ["${var.unset}"]}
              tasks:
                - task_key: a
                  webhook_notifications: {on_start: [{id: "${var.unset}"}]}
                  for_each_task: {inputs: "[1]", task: {task_key: b, notification_settings: {}}}
        """)
    job = bundle.job()
    assert sorted(job) == ["format", "max_concurrent_runs", "name", "queue", "tasks"]
    assert job["tasks"] == [{"task_key": "a", "for_each_task": {"inputs": "[1]", "task": {"task_key": "b"}}}]


def test_each_source_of_a_variable_overrides_the_weaker_ones(bundle):
    declared = "variables: {v: {default: declared}, w: {default: w}}\n"
    bundle.declare(declared, task=described("${var.v}"))
    assert bundle.task()["description"] == "declared"
    bundle.declare(declared + "targets: {dev: {variables: {v: target}}}", task=described("${var.v}"))
    assert bundle.task()["description"] == "target"
    bundle.write(".databricks/bundle/dev/variable-overrides.json", '{"v": "file"}')
    assert bundle.task()["description"] == "file"
    assert bundle.task(env={"BUNDLE_VAR_v": "exported"})["description"] == "exported"
    assert bundle.task("--var", "v=a,b", env={"BUNDLE_VAR_v": "exported"})["description"] == "a,b"
    assert bundle.task("--var", "w=1,v=second")["description"] == "second"


def test_the_last_of_the_merged_maps_wins_as_it_does_for_the_cli(bundle):
    anchors = "x: [&a {max_retries: 1, timeout_seconds: 1}, &b {max_retries: 2, description: b}]"
    bundle.declare(anchors, task="description: first, description: own, <<: [*a, *b]")
    assert bundle.task() == {"task_key": "a", "max_retries": 2, "timeout_seconds": 1, "description": "own"}


def test_values_get_the_types_of_their_fields_and_ids_stay_exact(bundle):
    bundle.declare(
        """
        variables:
          job: {default: 9007199254740993}
          retry: {default: "yes"}
          retries: {}
          cluster: {type: complex, default: {num_workers: "2", spark_conf: {a: 1, enabled: true}, policy_id: ""}}
        """,
        task="""run_job_task: {job_id: "${var.job}", job_parameters: {job_id: "${var.job}", e: "", n: 1.50}},
          retry_on_timeout: "${var.retry}", max_retries: "${var.retries}", new_cluster: "${var.cluster}",
          sql_task: {warehouse_id: 0123456789012e45}, description: "${var.cluster.spark_conf.a} ${HOME}" """,
    )
    assert json.dumps(bundle.task("--var", "retries=3"), sort_keys=True) == json.dumps(
        {
            "task_key": "a",
            "run_job_task": {"job_id": 2**53 + 1, "job_parameters": {"job_id": str(2**53 + 1), "e": "", "n": "1.5"}},
            "retry_on_timeout": True,
            "max_retries": 3,
            "new_cluster": {"num_workers": 2, "spark_conf": {"a": "1", "enabled": "true"}},
            "sql_task": {"warehouse_id": "0123456789012e45"},
            "description": "1 ${HOME}",
        },
        sort_keys=True,
    )


def test_only_the_lookups_that_the_job_uses_are_made(bundle, workspace):
    workspace.sql.add_warehouse("Main")
    wanted = workspace.sql.add_warehouse("main")
    variables = "variables: {w: {lookup: {warehouse: main}}, c: {lookup: {cluster: gone}}, unset: {}}"
    bundle.declare(variables, task=described("${var.w}"))
    assert bundle.task()["description"] == wanted
    assert workspace.requests("clusters/list") == []
    workspace.sql.add_warehouse("main")
    bundle.show().expect(2, "databricks.yml:1", "several in the workspace are named 'main'")
    bundle.declare(variables, task=described("${var.c}"))
    bundle.show().expect(2, "databricks.yml:1", "none in the workspace is named 'gone'")


def test_the_remaining_kinds_of_lookup_find_their_ids(bundle, workspace):
    workspace.page_size = 1
    ids = {}
    for kind in workspace.named.all:
        workspace.named.add(kind, "other")
        ids[kind] = workspace.named.add(kind, "mine")
    variables = {kind: {"lookup": {kind: "mine"}} for kind in ids}
    bundle.declare(f"variables: {json.dumps(variables)}", task=described(" ".join(f"${{var.{k}}}" for k in ids)))
    assert bundle.task()["description"].split() == list(ids.values())


def test_git_details_come_from_the_checkout_without_its_token(bundle):
    bundle.declare(task=described("${bundle.git.branch} ${bundle.git.commit} ${bundle.git.origin_url}"))
    bundle.git("init", "-b", "topic")
    bundle.git("commit", "--allow-empty", "-m", "first")
    bundle.git("remote", "add", "origin", "https://ann:secret@example.com/shop.git")
    commit = bundle.git("rev-parse", "HEAD")
    assert bundle.task()["description"] == f"topic {commit} https://example.com/shop.git"
    assert "git_branch" not in bundle.details()


def test_a_target_gives_its_mode_cluster_identity_and_permissions(bundle):
    bundle.declare(
        """
        run_as: {user_name: ann@example.com}
        permissions: [{group_name: ops, level: CAN_RUN}, {group_name: ops, level: CAN_VIEW}]
        targets:
          dev:
            mode: development
            cluster_id: 0102-shared
            git: {branch: main}
            run_as: {service_principal_name: robot}
        """,
        task=f"{A}, job_cluster_key: main",
    )
    details = bundle.details()
    short_name = USER.partition("@")[0]
    assert (details["mode"], details["git_branch"]) == ("development", "main")
    assert details["permissions"] == [{"group_name": "ops", "level": "CAN_MANAGE_RUN"}]
    job = details["settings"]
    assert (job["name"], job["tags"], job["max_concurrent_runs"]) == (f"[dev {short_name}] ", {"dev": short_name}, 4)
    assert job["run_as"] == {"service_principal_name": "robot"}
    assert job["tasks"][0]["existing_cluster_id"] == "0102-shared"
    assert "job_cluster_key" not in job["tasks"][0]


@pytest.mark.parametrize(
    "paths, files, artifacts, state",
    [
        ("root_path: /Shared/x", "files", "artifacts", "/Workspace/Shared/x/state"),
        (
            "root_path: /Shared/x, file_path: /Workspace/Shared/x/code",
            "code",
            "artifacts",
            "/Workspace/Shared/x/state",
        ),
        (
            'artifact_path: "${workspace.root_path}/a/b", state_path: "${workspace.root_path}/s"',
            "files",
            "a/b",
            f"{THEIRS}/s",
        ),
        ("file_path: /Shared/code, artifact_path: /Volumes/a/b/c", "files", "artifacts", f"{THEIRS}/state"),
        ('file_path: "${workspace.root_path}/../../../.bundle/other"', "files", "artifacts", f"{THEIRS}/state"),
    ],
)
def test_our_folders_keep_their_place_below_our_root_and_never_leave_it(bundle, paths, files, artifacts, state):
    bundle.declare(f"workspace: {{{paths}}}", task=described("${workspace.state_path}"))
    details = bundle.details()
    assert (details["file_path"], details["artifact_path"]) == (f"{OURS}/{files}", f"{OURS}/{artifacts}")
    assert details["settings"]["tasks"][0]["description"] == state


def test_the_targets_host_chooses_the_profile_and_gets_no_other_hosts_token(bundle, cli, workspace, new_workspace):
    other = new_workspace()
    bundle.declare(f"workspace: {{host: '{other.url}'}}", task=A)
    bundle.show().expect(2, f"there is no credential for {other.url}", "databricks.yml:1")
    assert other.log == []
    (cli.home / ".databrickscfg").write_text(f"[second]\nhost = {other.url}\ntoken = {TOKEN}\n")
    assert bundle.details()["host"] == other.url
    assert other.log and not workspace.log


def test_without_a_workspace_what_only_one_could_resolve_stays_as_written(bundle, workspace):
    bundle.declare(
        "variables: {w: {lookup: {warehouse: main}}}",
        task=described("${var.w} ${bundle.target}") + ', run_job_task: {job_id: "${resources.jobs.etl.id}"}',
    )
    details = bundle.details("--offline", env={"DATABRICKS_HOST": None, "DATABRICKS_TOKEN": None})
    assert details["settings"]["tasks"][0] == {
        "task_key": "a",
        "description": "${var.w} dev",
        "notebook_task": {"notebook_path": "${workspace.file_path}/src/a"},
        "run_job_task": {"job_id": "${resources.jobs.etl.id}"},
    }
    assert details["sources"] == {"a": ["src/a.py"]}
    assert workspace.log == []


DOUBLING = {"v0": {"default": "x" * 100}} | {f"v{i + 1}": {"default": f"${{var.v{i}}}${{var.v{i}}}"} for i in range(40)}


@pytest.mark.parametrize(
    "text, task, line, phrase",
    [
        ("variables: {v: }", described("${var.v}"), 2, "Pass --var v=VALUE"),
        ("variables: {v: {type: complex}}", 'new_cluster: "${var.v}"', 2, "Set it in the target"),
        ("variables: {catalog: }", described("${var.catalgo}"), 2, "Did you mean 'catalog'?"),
        ('variables: {a: {default: "${var.b}"}, b: {default: "${var.a}"}}', described("${var.a}"), 1, "var.b -> var.a"),
        (f"variables: {json.dumps(DOUBLING)}", described("${var.v40}"), 1, "passes the limit"),
        ("variables: {v: {default: [1]}}", described("a ${var.v}"), 2, "cannot be part of a text"),
        ("", described("${workspace.nothing}"), 1, "there is no ${workspace.nothing}"),
        ("", described("${resources.jobs.gone.id}"), 1, "no 'gone' among its jobs"),
        ("", "notebook_task: {notebook_path: src/b.py}", 1, "there is no src/b.py"),
        ("", "notebook_task: {notebook_path: src/a}", 1, "with its extension: src/a.py"),
        ("", "notebook_task: {notebook_path: databricks.yml}", 1, "is not a notebook"),
        ("", "notebook_task: {notebook_path: ../a.py}", 1, "sync.paths"),
        ("", "spark_python_task: {python_file: src/a.py}", 1, "a plain file is needed"),
        ("", "libraries: [{whl: dist/*.whl}]", 1, "nothing under `artifacts` builds it"),
        ("x: &x {max_retries: 1}", "<<: *x, <<: *x", 2, "has a `<<` already"),
        ("", "max_retries: many", 1, "must be a whole number"),
        ("", "description: {{job.id}}", 1, "in quotes"),
        ("run_as: {user_name: ''}", A, 1, "either a `user_name` or"),
        ("include: [gone.yml]", A, 1, "there is no file gone.yml"),
        ("targets: {a: {}, b: {}}", A, 1, "The targets are: a, b"),
        ("targets: {dev: {variables: {v: 1}}}", A, 1, "no variable 'v' is declared"),
        ("targets: {dev: {resources: {jobs: {etl: {tasks: none}}}}}", A, 1, "cannot be merged"),
        ("python: {mutators: ['m:change']}", A, 1, "mutators written in Python are not supported"),
        ("experimental: {python_wheel_wrapper: true}", "python_wheel_task: {package_name: p}", 1, "so remove it"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_is_refused_with_its_file_and_line(bundle, text, task, line, phrase):
    bundle.declare(text, task=task)
    bundle.show().expect(2, f"databricks.yml:{line}:", phrase)


def test_an_unknown_target_or_variable_on_the_command_line_is_refused(bundle):
    bundle.declare("targets: {prod: {}}", task=A)
    bundle.show("--env", "prd").expect(2, "databricks.yml:1", "Did you mean 'prod'?")
    bundle.show("--var", "v=1").expect(2, "--var: no variable 'v'")


def test_a_job_is_found_by_key_or_name_whatever_is_wrong_with_the_others(bundle):
    bundle.declare("""
        presets: {name_prefix: "test "}
        python: {resources: ["jobs:load"]}
        resources:
          jobs:
            broken: {name: "${var.gone}", tasks: [{task_key: a, notebook_task: {notebook_path: gone.py}}]}
            etl: {name: "Nightly ${bundle.target}", tasks: [{task_key: a}]}
        """)
    for typed in ("etl", "Nightly dev", "test Nightly dev"):
        assert bundle.details(typed)["key"] == "etl"
    bundle.show().expect(2, "The jobs are: broken, etl")
    bundle.show("made").expect(2, "databricks.yml:2: resources defined in Python are not supported")


def test_a_key_that_two_files_declare_is_refused(bundle):
    bundle.write("more.yml", "resources: {jobs: {etl: {tasks: [{task_key: b}]}}}")
    bundle.declare("include: [more.yml]", task=A)
    bundle.show().expect(2, "more.yml:1", "already at databricks.yml:2")


@pytest.mark.parametrize(("script", "code"), [("prebuild", 2), ("postdeploy", 0)])
def test_a_script_is_not_run_and_is_refused_if_it_could_change_the_code(bundle, script, code):
    bundle.declare(f"experimental: {{scripts: {{{script}: touch made}}}}", task=A)
    bundle.show("--build").expect(code, script)
    assert not (bundle.root / "made").exists()


SETTINGS = {
    "name": "Nightly \U0001f319",
    "tasks": [{"task_key": "z", "run_job_task": {"job_id": 2**53 + 1}}, {"task_key": "a", "description": "${x}"}],
}
SCHEDULED = {**SETTINGS, "schedule": {"quartz_cron_expression": "0 0 1 * * ?"}}


@pytest.mark.parametrize(
    "document", [SCHEDULED, {"job_id": 1, "settings": SCHEDULED}, {"resources": {"jobs": {"nightly": SCHEDULED}}}]
)
@pytest.mark.parametrize("name", ["job.json", "job.yml"])
def test_a_job_file_is_passed_through_without_its_schedule(bundle, name, document):
    bundle.write(name, json.dumps(document, indent="\t"))
    details = bundle.details(name, "--env", "any")
    assert details["settings"] == SETTINGS
    assert details["files"] == []


def test_a_job_file_may_name_local_files_and_permissions(bundle):
    bundle.write("b.py", NOTEBOOK)
    bundle.write(
        "job.yaml",
        """
        access_control_list: [{group_name: ops, permission_level: CAN_VIEW}]
        tasks: [{task_key: b, notebook_task: {notebook_path: b.py}}]
        """,
    )
    details = bundle.details("job.yaml", "--env", "dev")
    assert details["settings"] == {"tasks": [{"task_key": "b", "notebook_task": {"notebook_path": f"{OURS}/files/b"}}]}
    assert details["permissions"] == [{"group_name": "ops", "level": "CAN_VIEW"}]
    assert "b.py" in details["files"]


def test_a_job_file_has_no_deployment_to_refer_to(bundle):
    bundle.write("job.yml", "tasks: [{task_key: a, run_job_task: {job_id: '${resources.jobs.job.id}'}}]")
    bundle.show("job.yml").expect(2, "job.yml:1", "only in a bundle")


def test_a_designer_file_is_refused_by_name(bundle):
    bundle.write("a.designer.ipynb", "{}")
    bundle.declare(task="notebook_task: {notebook_path: a.designer.ipynb}")
    bundle.show().expect(2, "databricks.yml:1", "Designer files are not supported")
