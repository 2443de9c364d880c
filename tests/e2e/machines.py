"""What the tests of a shared folder have in common: checkouts of one project, as on several machines."""

from journals import ALL
from support import Project

STATE = "/Workspace/Shared/shop/.deploy"
# A pipeline in which each step needs the one before it.
RELEASE = ["bronze/a", "silver/b", "gold/c"]


def new_checkout(project, name, code="print(1)\n", names=ALL):
    """The same project in another folder, with no history."""
    other = Project(project.root.with_name(name), project.cli, project.workspace, project.cluster)
    other.overlay = project.overlay
    other.save()
    edit(other, *names, code=code)
    return other


def finish_release_elsewhere(project, command, **options):
    """Retries a release of RELEASE as CI would, in a fresh checkout."""
    other = new_checkout(project, f"{project.root.name}-retry", "print(2)\n", RELEASE)
    result = other.run(*command, "--resume", **options)
    if "no invocation on record" in result.err:  # it did not get that far
        result = other.run(*command, **options)
    if "was saved in the workspace while it may have been running" in result.err:  # an upload was sent twice
        result = other.run("resume", "--only-remaining", "--deploy", **options)
    result.expect(2 if "already succeeded" in result.err else 0)


def edit(project, *names, code):
    for name in names:
        project.source(name, code)


def claims(workspace):
    return sorted(name for name in workspace.objects.under(STATE) if name.startswith(("run-", "lock-", "cancel-")))


def records(workspace):
    """The text of each record, by its invocation's id."""
    found = workspace.objects.under(f"{STATE}/runs")
    return {name.removesuffix(".jsonl"): item.content.decode() for name, item in found.items()}


def is_record(request):
    return b"/.deploy/runs/" in request.body


def versions(workspace):
    """The last line of each of the bronze layer's notebooks."""
    return [workspace.objects.get(f"/Shared/shop/{name}").content.decode().split()[-1] for name in ALL]
