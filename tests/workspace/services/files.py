"""The Files API, over the volumes of catalog.py."""

import posixpath

from ..protocol import ApiError, Response, Service, Violation, compact, page, route

FILES = "/api/2.0/fs/files{path...}"
FOLDERS = "/api/2.0/fs/directories{path...}"


class Files(Service):
    name = "files"

    def __init__(self, workspace):
        super().__init__(workspace)
        self.all = {}  # content by path
        self.folders = set()
        self.read_only = set()  # volumes, by full name

    def put(self, path, content):
        """Also creates the volume and the folders above the file."""
        self.workspace.catalog.add("volumes", ".".join(path.split("/")[2:5]))
        self.all[path] = content
        self._make_folders(posixpath.dirname(path))

    def _make_folders(self, path):
        while path.count("/") > 4:
            self.folders.add(path)
            path = posixpath.dirname(path)

    def _admit(self, path, writing=False):
        parts = path.split("/")
        if parts[:2] != ["", "Volumes"] or len(parts) < 5 or {"", ".", ".."} & set(parts[1:]):
            raise Violation(f"Invalid path {path}")
        volume = self.workspace.catalog.find("volumes", ".".join(parts[2:5]))["full_name"]
        if writing and volume in self.read_only:
            raise ApiError(403, "PERMISSION_DENIED", f"User does not have WRITE VOLUME on Volume '{volume}'.")

    def _file(self, path):
        if path not in self.all:
            raise ApiError(404, "NOT_FOUND", "The file being accessed is not found.")
        return self.all[path]

    def _children(self, path):
        if path.count("/") > 4 and path not in self.folders:
            raise ApiError(404, "NOT_FOUND", "The directory being accessed is not found.")
        return sorted(child for child in [*self.all, *self.folders] if posixpath.dirname(child) == path)

    def _entry(self, path):
        entry = {"path": path, "name": posixpath.basename(path), "is_directory": path in self.folders}
        if path in self.folders:
            return {**entry, "path": path + "/"}
        return {**entry, "file_size": len(self.all[path]), "last_modified": self.workspace.clock.epoch_ms(0)}

    @route("PUT", FILES, query={"overwrite": bool}, body=bytes)
    def upload(self, request, path):
        self._admit(path, writing=True)
        if request.headers.get_content_type() != "application/octet-stream":
            raise Violation("A file must be sent as application/octet-stream")
        if path in self.folders or (path in self.all and request.query.get("overwrite") is False):
            raise ApiError(409, "ALREADY_EXISTS", "The file being created already exists.")
        self.put(path, request.body)
        return Response(204)

    @route("GET", FILES)
    @route("HEAD", FILES)
    def download(self, request, path):
        self._admit(path)
        return Response(200, self._file(path), {"Content-Type": "application/octet-stream"})

    @route("DELETE", FILES)
    def delete(self, request, path):
        self._admit(path, writing=True)
        self._file(path)
        del self.all[path]
        return Response(204)

    @route("GET", FOLDERS, query={"page_size": int, "page_token": str})
    def list_folder(self, request, path):
        self._admit(path := path.removesuffix("/"))
        size = min(request.query.get("page_size") or 1000, self.workspace.page_size)
        children, token = page(request, self._children(path), size)
        return compact({"contents": [self._entry(child) for child in children], "next_page_token": token})

    @route("HEAD", FOLDERS)
    def check_folder(self, request, path):
        self._admit(path := path.removesuffix("/"))
        self._children(path)

    @route("PUT", FOLDERS)
    def create_folder(self, request, path):
        self._admit(path := path.removesuffix("/"), writing=True)
        self._make_folders(path)
        return Response(204)

    @route("DELETE", FOLDERS)
    def delete_folder(self, request, path):
        self._admit(path := path.removesuffix("/"), writing=True)
        if self._children(path):
            raise ApiError(400, "BAD_REQUEST", "The directory is not empty.")
        self.folders.discard(path)
        return Response(204)
