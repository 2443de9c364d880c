"""What the tests of a shared folder have in common: checkouts of one project, as on several machines."""

from journals import ALL
from support import Project

STATE = "/Workspace/Shared/shop/.deploy"


def new_checkout(project, name, code="print(1)\n"):
    """The same project in another folder, with no history."""
    other = Project(project.root.with_name(name), project.cli, project.workspace, project.cluster)
    other.overlay = project.overlay
    other.save()
    edit(other, *ALL, code=code)
    return other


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
