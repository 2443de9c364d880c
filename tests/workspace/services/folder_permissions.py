"""Who has access to a folder, which `databricks bundle validate` asks about. Nobody has been given any."""

from ..protocol import Service, route


class FolderPermissions(Service):
    name = "folder_permissions"

    @route("GET", "/api/2.0/permissions/directories/{object_id}")
    def get(self, request, object_id):
        return {"object_id": f"/directories/{object_id}", "object_type": "directory", "access_control_list": []}
