"""Deploying: the first time, after one change, beside much that git ignores, and at ten times the size."""

import base64
import logging
import shutil
import statistics
import subprocess
from concurrent.futures import ThreadPoolExecutor

from harness import LATENCY, Table, concurrently, measure, sandbox, sdk_client, timed
from support import Project

COUNT, FOLDERS, THREADS = 300, 10, 20
IMPORTS_PER_SECOND = 30
REPEATS = 3
IGNORED = 100_000
DEPLOY = ["deploy", "--env", "dev"]


def write_sources(project, count, kilobytes=2):
    for number in range(count):
        line = f"value = {number:07}\n"
        project.source(f"layer{number % FOLDERS}/n{number}", line * (kilobytes * 1024 // len(line)))


def with_the_sdk():
    from databricks.sdk.service.workspace import ImportFormat

    logging.getLogger("urllib3").setLevel(logging.ERROR)  # it warns of more threads than pooled connections

    with sandbox() as project, ThreadPoolExecutor(THREADS) as pool:
        write_sources(project, COUNT)
        workspace, sources = sdk_client(project.workspace).workspace, project.root / "notebooks"

        def upload(path):
            target = f"{project.folder}/{path.relative_to(sources)}"
            # Unlike import_(), the SDK's upload() gives up at the first 429.
            content = base64.b64encode(path.read_bytes()).decode()
            workspace.import_(target, content=content, format=ImportFormat.AUTO, overwrite=True)

        def upload_all():
            list(pool.map(workspace.mkdirs, [f"{project.folder}/{folder.name}" for folder in sources.iterdir()]))
            list(pool.map(upload, sources.rglob("*.py")))

        return timed(upload_all)


def checkout(project, name):
    fresh = Project(project.root.with_name(name), project.cli, project.workspace, project.cluster)
    shutil.copytree(project.root / "notebooks", fresh.root / "notebooks")
    return fresh


def after_one_change(project, number):
    fresh = checkout(project, f"checkout{number}")
    fresh.source("layer0/n0", f"value = 'change {number}'\n")
    project.workspace.clock.sleep(1)  # the limits have recovered from the deploy before
    measurement = measure(fresh, *DEPLOY)
    measurement.result.expect(0, "1 uploaded")
    return measurement.seconds


def deploys(count, kilobytes=2, repeats=REPEATS):
    """The first deploy, and the seconds that a later one and, for small notebooks, a plan take."""
    with sandbox() as project:
        write_sources(project, count, kilobytes)
        first = measure(project, *DEPLOY)
        first.result.expect(0, f"{count} uploaded")
        later = statistics.median(after_one_change(project, number) for number in range(repeats))
        if kilobytes > 2:
            return first, later, None
        return first, later, measure(checkout(project, "planner"), "--env", "dev", "--pipeline", "--dry-run").seconds


def beside_ignored_files(pattern, count):
    """As deploys(), in a repository. The ignored files lie among the sources, and `pattern` is their rule."""
    with sandbox() as project:
        write_sources(project, COUNT)
        project.write(".gitignore", f"{pattern}\n")
        for number in range(count):
            project.write(f"notebooks/output/{number % 100}/{number}.log", "")
        identity = ["-c", "user.name=Tester", "-c", "user.email=tester@example.com"]
        for command in (["init"], ["add", "--all"], ["commit", "--message", "sources"]):
            subprocess.run(["git", *identity, *command], cwd=project.root, check=True, capture_output=True)
        first = measure(project, *DEPLOY)
        first.result.expect(0, f"{COUNT} uploaded")
        later = []
        for number in range(REPEATS):
            project.source("layer0/n0", f"value = 'change {number}'\n")
            project.workspace.clock.sleep(1)
            later.append(measure(project, *DEPLOY))
            later[-1].result.expect(0, "1 uploaded")
        return first, statistics.median(run.seconds for run in later)


def ignored_table():
    cases = {
        "None": ("*.log", 0),
        f"{IGNORED:,}, in an ignored folder": ("output/", IGNORED),
        f"{IGNORED:,}, each by its name": ("*.log", IGNORED),
    }
    rows = []
    for label, case in cases.items():
        first, later = beside_ignored_files(*case)
        rows.append([label, f"{first.seconds:.2f} s", f"{first.megabytes:.0f} MB", f"{later:.2f} s"])
    method = f"""The same {COUNT} notebooks and conditions, in a git repository. The ignored files lie in 100 folders
        among the sources. The last column is the median of {REPEATS}."""
    columns = ["Ignored files", "First deploy", "Memory", "One changed file"]
    return Table("Deploying from a repository", method, columns, rows)


def one_large_file(megabytes):
    with sandbox() as project:
        project.write("notebooks/data.csv", b"0123456789,abcd\n" * (megabytes * 2**16))
        return measure(project, *DEPLOY)


def tables():
    sdk = with_the_sdk()
    first, changed, planning = deploys(COUNT)
    limit = COUNT / IMPORTS_PER_SECOND
    rows = [
        ["First deploy", f"{first.seconds:.2f} s", f"{sdk:.1f} s", f"{sdk / first.seconds:.1f}x"],
        ["One changed file, from a fresh checkout", f"{changed:.2f} s", f"{sdk:.1f} s", f"{sdk / changed:.1f}x"],
    ]
    method = f"""{COUNT} notebooks in {FOLDERS} folders, at {LATENCY * 1000:.0f} ms of latency and under the documented
        rate limits. The import limit allows {limit:.0f} s, so the first deploy takes {first.seconds / limit:.2f} times
        that. The SDK uploads every file each time, on {THREADS} threads, and its start-up is not counted. The second
        row is the median of {REPEATS}."""
    yield Table("Deploying", method, ["", "databricks-run", "Python with the SDK", "Faster by"], rows)
    yield ignored_table()

    sizes = {kilobytes: lambda kilobytes=kilobytes: deploys(10 * COUNT, kilobytes, 1) for kilobytes in (2, 64)}
    results = {(COUNT, 2): (first, changed, planning)}
    results.update({(10 * COUNT, size): result for size, result in concurrently(sizes, stagger=15).items()})
    rows = [
        [f"{count:,} notebooks of {size} KB", f"{run.seconds:.1f} s", f"{run.megabytes:.0f} MB"]
        + [f"{seconds:.2f} s" if seconds else "" for seconds in later]
        for (count, size), (run, *later) in results.items()
    ]
    large = one_large_file(100)
    rows.append(["One plain file of 100 MB", f"{large.seconds:.1f} s", f"{large.megabytes:.0f} MB", "", ""])
    method = """The same conditions, one run each. Memory is the first deploy's peak resident size. The last column is
        `--pipeline --dry-run` in a fresh checkout. It reads the checkout's own files where the manifest shows them to
        be what is deployed; the workspace would export only 60 a second."""
    columns = ["Sources", "First deploy", "Memory", "One changed file", "Planning"]
    yield Table("Deploying at scale", method, columns, rows)
