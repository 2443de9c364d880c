"""Who has been given access to a folder."""

from ..protocol import ApiError, Service, Violation, route
from ..shapes import Required
from .jobs import principal

ACCESS = {
    "permission_level": Required({"CAN_READ", "CAN_RUN", "CAN_EDIT", "CAN_MANAGE"}),
    **dict.fromkeys(("user_name", "group_name", "service_principal_name"), str),
}


class FolderPermissions(Service):
    name = "folder_permissions"

    def __init__(self, workspace):
        super().__init__(workspace)
        self.granted = {}  # the entries of access_control_list, by the folder's object id

    def of(self, path):
        return self.granted.get(self.workspace.objects.find(path).id, [])

    def _find(self, object_id):
        for item in self.workspace.objects.all.values():
            if item.type == "DIRECTORY" and str(item.id) == object_id:
                return item
        raise ApiError(404, "RESOURCE_DOES_NOT_EXIST", f"Directory {object_id} does not exist.")

    def _grant(self, folder, entry):
        if len(entry) != 2:
            raise Violation("An entry of access_control_list names exactly one user, group or service principal")
        others = [old for old in self.of(folder.path) if principal(old) != principal(entry)]
        self.granted[folder.id] = [*others, entry]

    @route("GET", "/api/2.0/permissions/directories/{object_id}")
    @route("PATCH", "/api/2.0/permissions/directories/{object_id}", body={"access_control_list": Required([ACCESS])})
    def permissions(self, request, object_id):
        folder = self._find(object_id)
        if request.method == "PATCH":
            for entry in request.json["access_control_list"]:
                self._grant(folder, entry)
        entries = [
            {
                **principal(entry),
                "all_permissions": [{"permission_level": entry["permission_level"], "inherited": False}],
            }
            for entry in self.of(folder.path)
        ]
        return {"object_id": f"/directories/{folder.id}", "object_type": "directory", "access_control_list": entries}
