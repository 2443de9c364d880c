"""The workspace's tree of folders, notebooks and files: import, export, list, get-status, mkdirs and delete."""

import base64
import io
import posixpath
import re
import zipfile
from dataclasses import dataclass, field
from email.parser import BytesHeaderParser

from .. import notebook_formats as formats
from ..protocol import ApiError, Response, Service, Violation, compact, route
from ..shapes import Required, check
from .auth import USER

MAX_SIZE = 10 * 2**20
PATH = {"path": Required(re.compile(r"/.*", re.DOTALL))}
FORMAT = {"SOURCE", "AUTO", "RAW", "JUPYTER"}
IMPORT = {**PATH, "format": FORMAT, "language": set(formats.COMMENT), "overwrite": bool, "content": str}


@dataclass
class Object:
    path: str
    type: str
    id: int
    created_at: int
    modified_at: int
    content: bytes = b""
    language: str | None = None
    jupyter: bool = False
    git: bool = False  # it is the top of a Git folder
    children: dict = field(default_factory=dict, repr=False)


def canonical(path):
    return re.sub(r"^/Workspace(?=/|$)", "", path).rstrip("/") or "/"


def already_exists(path):
    return ApiError(400, "RESOURCE_ALREADY_EXISTS", f"Path ({path}) already exists.")


def read_multipart(request):
    """The form's fields as the JSON body would have them, and the file part."""
    parts = {}
    for part in (b"\r\n" + request.body).split(b"\r\n--" + request.headers.get_boundary("").encode())[1:-1]:
        head, _, content = part.partition(b"\r\n\r\n")
        parts[BytesHeaderParser().parsebytes(head.lstrip()).get_param("name", header="Content-Disposition")] = content
    content = parts.pop("content", b"")
    fields = {name: value.decode() for name, value in parts.items()}
    if "overwrite" in fields:
        fields["overwrite"] = {"true": True, "false": False}.get(fields["overwrite"])
    check(fields, IMPORT, "form")
    return fields, content


def read_json(request):
    check(request.json, IMPORT, "body")
    try:
        content = base64.b64decode(request.json.get("content", ""), validate=True)
    except ValueError:
        raise Violation("content is not base64", code="MALFORMED_REQUEST") from None
    check_size(len(request.json.get("content", "")), MAX_SIZE)
    return request.json, content


def check_size(size, limit):
    if size > limit:
        raise ApiError(400, "MAX_NOTEBOOK_SIZE_EXCEEDED", f"File size ({size} bytes) exceeded max size ({limit} bytes)")


class Objects(Service):
    name = "objects"

    def __init__(self, workspace):
        super().__init__(workspace)
        # What real workspaces do at some times and not at others; a client must cope with both.
        self.normalise = False  # source notebooks get a header and LF line ends, and lose a final newline
        self.drop_prefix = False  # replies leave out /Workspace even if the request had it
        self.notebook_times = True  # notebooks carry created_at and modified_at
        self.default_environment = None  # the version, such as "5", that a notebook's export states if it has none
        self.export_limit = MAX_SIZE  # of a direct download; some workspaces allow more
        self.imports = []  # the path of every object that an import wrote
        self.all = {"/": Object("/", "DIRECTORY", workspace.new_id(), 0, 0)}
        self.mkdirs("/Shared")
        self.mkdirs(f"/Users/{USER}")

    def get(self, path):
        return self.all.get(canonical(path))

    def find(self, path):
        if found := self.get(path):
            return found
        raise ApiError(404, "RESOURCE_DOES_NOT_EXIST", f"Path ({path}) doesn't exist.")

    def under(self, folder):
        """The notebooks and files below a folder, by relative path."""
        prefix = canonical(folder).rstrip("/") + "/"
        found = {path: item for path, item in sorted(self.all.items()) if item.type != "DIRECTORY"}
        return {path.removeprefix(prefix): item for path, item in found.items() if path.startswith(prefix)}

    def put_notebook(self, path, source="print('hello')\n", language="PYTHON"):
        """Creates or edits a notebook as a person would, with its folders. The header line is added if missing."""
        content = source if isinstance(source, bytes) else formats.with_header(source.encode(), language)
        return self._put(path, "NOTEBOOK", content, language)

    def put_file(self, path, content=b""):
        return self._put(path, "FILE", content.encode() if isinstance(content, str) else content)

    def mkdirs(self, path):
        with self.workspace.lock:
            found = self.get(path)
            if found and found.type not in ("DIRECTORY", "REPO"):
                raise already_exists(found.path)
            return found or self._put(path, "DIRECTORY")

    def put_git_folder(self, path):
        """Only under /Repos does one have a type of its own."""
        folder = self.mkdirs(path)
        folder.type, folder.git = "REPO" if folder.path.startswith("/Repos/") else "DIRECTORY", True
        return folder

    def remove(self, path):
        with self.workspace.lock:
            found = self.find(path)
            for child in list(found.children):
                self.remove(child)
            del self.all[found.path], self.all[posixpath.dirname(found.path)].children[found.path]

    def _put(self, path, kind, content=b"", language=None, jupyter=False):
        with self.workspace.lock:
            path = canonical(path)
            parent = self.mkdirs(posixpath.dirname(path))
            old = self.all.get(path)
            now = self.workspace.clock.epoch_ms_after(old.modified_at if old else 0)
            identity = (old.id, old.created_at) if old else (self.workspace.new_id(), now)
            self.all[path] = parent.children[path] = Object(path, kind, *identity, now, content, language, jupyter)
            return self.all[path]

    def _document(self, item, asked):
        prefixed = asked.startswith("/Workspace") and not self.drop_prefix
        timed = item.type == "FILE" or (item.type == "NOTEBOOK" and self.notebook_times)
        language = "PYTHON" if item.jupyter else item.language  # whatever its cells are written in
        return compact(
            {
                "path": "/Workspace" * prefixed + item.path,
                "object_type": item.type,
                "object_id": item.id,
                "resource_id": str(item.id),
                "language": language if item.type == "NOTEBOOK" else None,
                "created_at": item.created_at if timed else None,
                "modified_at": item.modified_at if timed else None,
                "size": len(item.content) if item.type == "FILE" else None,
            }
        )

    def _check_writable(self, path, kind, overwrite):
        parent = self.get(posixpath.dirname(path))
        if not parent or parent.type not in ("DIRECTORY", "REPO"):
            message = f"The parent folder ({posixpath.dirname(path)}) does not exist."
            raise ApiError(404, "RESOURCE_DOES_NOT_EXIST", message)
        old = self.get(path)
        if old and not overwrite:
            raise already_exists(path)
        if old and old.type != kind:
            message = f"Cannot overwrite the asset at {path} due to type mismatch (asked: {kind}, actual: {old.type})."
            raise ApiError(
                400, "INVALID_PARAMETER_VALUE", message, details=[{"reason": "WORKSPACE_OBJECT_TYPE_MISMATCH"}]
            )

    @route("POST", "/api/2.0/workspace/import", body=bytes, limit=30)
    def import_object(self, request):
        multipart = request.headers.get_content_type() == "multipart/form-data"
        fields, content = read_multipart(request) if multipart else read_json(request)
        return self._import(fields, content)

    @route("POST", "/api/2.0/workspace-files/import-file/{path...}", query={"overwrite": bool}, body=bytes, limit=20)
    def import_file(self, request, path):
        """The route by which the Databricks CLI uploads."""
        self._import({"path": f"/{path}", "format": "AUTO", **request.query}, request.body)

    def _import(self, fields, content):
        if kind := formats.document_type(fields):
            path, content = fields["path"], formats.as_stored(kind, content)
            language, jupyter = ("PYTHON", True) if kind == "DESIGNER_FILE" else (None, False)
        else:
            path, language, jupyter = formats.classify(fields, content)
            kind = "NOTEBOOK" if language else "FILE"
        check_size(len(content), MAX_SIZE * (10 if jupyter else 1 if language else 50))
        self._check_writable(path, kind, fields.get("overwrite"))
        if self.normalise and language and not jupyter:
            content = formats.with_header(content, language).replace(b"\r\n", b"\n").removesuffix(b"\n")
        written = self._put(path, kind, content, language, jupyter)
        self.imports.append(written.path)
        return {"object_id": written.id}

    @route("GET", "/api/2.0/workspace/export", query={**PATH, "format": FORMAT, "direct_download": bool}, limit=60)
    def export(self, request):
        item = self.find(request.query["path"])
        if item.language:
            content, file_type = formats.export(item, request.query.get("format", "SOURCE"))
            if self.default_environment:
                content = formats.with_default_environment(content, item.language, self.default_environment)
        elif item.type not in ("DIRECTORY", "REPO"):
            content, file_type = item.content, posixpath.splitext(item.path)[1].lstrip(".")
        else:
            content, file_type = self._archive(item), "zip"
        if request.query.get("direct_download"):
            if len(content) > self.export_limit:
                message = f"File size imported is ({len(content)} bytes), exceeded max size ({self.export_limit} bytes)"
                raise ApiError(400, "BAD_REQUEST", message)
            return Response(200, content, {"Content-Type": "application/octet-stream"})
        check_size(len(content), MAX_SIZE)
        return {"content": base64.b64encode(content).decode(), "file_type": file_type}

    def _archive(self, folder):
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, item in self.under(folder.path).items():
                archive.writestr(name, item.content)
        return buffer.getvalue()

    @route("GET", "/api/2.0/workspace/list", query={**PATH, "notebooks_modified_after": int}, limit=50)
    def list_objects(self, request):
        folder = self.find(request.query["path"])
        items = folder.children.values() if folder.type in ("DIRECTORY", "REPO") else [folder]
        since = request.query.get("notebooks_modified_after", 0)
        items = [item for item in items if item.type != "NOTEBOOK" or item.modified_at > since]
        # No order is promised, so give one that no client would choose.
        items.sort(key=lambda item: item.path, reverse=True)
        return compact({"objects": [self._document(item, request.query["path"]) for item in items]})

    # The Databricks CLI sends return_git_info, which the API's reference leaves out.
    @route("GET", "/api/2.0/workspace/get-status", query={**PATH, "return_export_info": bool, "return_git_info": bool})
    def get_status(self, request):
        above = item = self.find(request.query["path"])
        document = self._document(item, request.query["path"])
        while request.query.get("return_git_info") and above.path != "/":
            if above.git:
                return {**document, "git_info": {"id": above.id, "path": above.path}}
            above = self.get(posixpath.dirname(above.path))
        return document

    @route("POST", "/api/2.0/workspace/mkdirs", body=PATH, limit=20)
    def make_folders(self, request):
        self.mkdirs(request.json["path"])
        return {}

    @route("POST", "/api/2.0/workspace/delete", body={**PATH, "recursive": bool}, limit=2)
    def delete(self, request):
        found = self.find(request.json["path"])
        if found.children and not request.json.get("recursive"):
            raise ApiError(400, "DIRECTORY_NOT_EMPTY", f"Folder ({found.path}) is not empty")
        self.remove(found.path)
        return {}
