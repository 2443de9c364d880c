"""Unity Catalog's listings of catalogs, schemas, tables and volumes, and reading a volume."""

from ..protocol import ApiError, Service, Violation, compact, page, route
from ..shapes import Required
from .auth import USER

ROOT = "/api/2.1/unity-catalog"
PAGING = {"max_results": int, "page_token": str}
IN_CATALOG = {**PAGING, "catalog_name": Required(str)}
IN_SCHEMA = {**IN_CATALOG, "schema_name": Required(str)}
TYPES = {
    "catalogs": {"catalog_type": "MANAGED_CATALOG"},
    "schemas": {},
    "tables": {"table_type": "MANAGED", "data_source_format": "DELTA"},
    "volumes": {"volume_type": "MANAGED"},
}


class Catalog(Service):
    name = "catalog"

    def __init__(self, workspace):
        super().__init__(workspace)
        self.all = {kind: {} for kind in TYPES}  # documents by kind and full name

    def add(self, kind, full_name, **fields):
        """Adds one of "catalogs", "schemas", "tables" or "volumes", and what is above it."""
        *above, name = full_name.split(".")
        if above:
            self.add("catalogs" if len(above) == 1 else "schemas", ".".join(above))
        parents = dict(zip(("catalog_name", "schema_name"), above, strict=False))
        document = {"name": name, "full_name": full_name, "owner": USER, **parents, **TYPES[kind], **fields}
        return self.all[kind].setdefault(full_name, document)

    def find(self, kind, full_name):
        if full_name not in self.all[kind]:
            noun = kind.removesuffix("s")
            raise ApiError(404, f"{noun.upper()}_DOES_NOT_EXIST", f"{noun.title()} '{full_name}' does not exist.")
        return self.all[kind][full_name]

    def _list(self, request, kind):
        above = [request.query[key] for key in ("catalog_name", "schema_name") if key in request.query]
        if above:
            self.find("catalogs" if len(above) == 1 else "schemas", ".".join(above))
        if request.query.get("max_results", 0) < 0:
            raise Violation("max_results cannot be negative")
        size = min(request.query.get("max_results") or 50, self.workspace.page_size)
        documents = [document for name, document in self.all[kind].items() if name.split(".")[:-1] == above]
        # What the caller may not see is dropped after paging, so a page can be empty and still have a successor.
        documents, token = page(request, [None] * size + documents, size)
        return compact({kind: list(filter(None, documents)), "next_page_token": token})

    @route("GET", f"{ROOT}/catalogs", query=PAGING)
    def list_catalogs(self, request):
        return self._list(request, "catalogs")

    @route("GET", f"{ROOT}/schemas", query=IN_CATALOG)
    def list_schemas(self, request):
        return self._list(request, "schemas")

    @route("GET", f"{ROOT}/tables", query={**IN_SCHEMA, "omit_columns": bool})
    def list_tables(self, request):
        return self._list(request, "tables")

    @route("GET", f"{ROOT}/volumes", query=IN_SCHEMA)
    def list_volumes(self, request):
        return self._list(request, "volumes")

    @route("GET", ROOT + "/volumes/{full_name}")
    def get_volume(self, request, full_name):
        return self.find("volumes", full_name)
