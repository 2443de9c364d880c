"""SQL warehouses and statements, and the cloud storage that serves large results. Nothing here understands SQL:
`answer()` says what statements give."""

import json
import re
import secrets
import uuid
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..protocol import ApiError, Response, Service, Violation, compact, page, route
from ..shapes import Required

INLINE_LIMIT = 25 * 2**20
EXECUTE = {
    "warehouse_id": Required(str),
    "statement": Required(str),
    "catalog": str,
    "schema": str,
    "parameters": [{"name": Required(re.compile(r"\w+")), "value": str, "type": str}],
    "wait_timeout": re.compile(r"(0|[5-9]|[1-4]\d|50)s"),
    "on_wait_timeout": {"CONTINUE", "CANCEL"},
    "disposition": {"INLINE", "EXTERNAL_LINKS"},
    "format": {"JSON_ARRAY"},
    "row_limit": int,
    "byte_limit": int,
}
STORAGE_KEY = {"x-storage-key": "decryption-key-0123456789"}


@dataclass
class Answer:
    columns: dict = field(default_factory=dict)  # type names by column name; or a list of such pairs
    rows: list = field(default_factory=list)  # of strings and None
    error: str | None = None
    seconds: float = 0
    chunk_rows: int = 100_000
    chained: bool = True  # each chunk names the next; otherwise only the manifest tells that there are more

    @cached_property
    def chunks(self):
        """(rows, their JSON) for each chunk."""
        parts = [self.rows[at : at + self.chunk_rows] for at in range(0, len(self.rows), self.chunk_rows)]
        return [(rows, json.dumps(rows, separators=(",", ":")).encode()) for rows in parts]

    def limited(self, row_limit=None, byte_limit=None, **_):
        rows = self.rows[:row_limit]
        while byte_limit and rows and len(json.dumps(rows)) > byte_limit:
            rows = rows[: len(rows) // 2]
        return self if len(rows) == len(self.rows) else replace(self, rows=rows)


class Statement:
    def __init__(self, clock, body, answer):
        self.id = str(uuid.uuid4())
        self.clock = clock
        self.body = body
        self.text = body["statement"]
        self.inline = body.get("disposition", "INLINE") == "INLINE"
        self.answer = answer.limited(**body)
        self.truncated = self.answer is not answer
        self.error = answer.error
        if self.inline and sum(len(text) for _, text in self.answer.chunks) > INLINE_LIMIT:
            self.error = f"Inline byte limit exceeded: the result can have at most {INLINE_LIMIT} bytes."
        self.ended = clock.now() + answer.seconds
        self.result = "FAILED" if self.error else "SUCCEEDED"

    @property
    def state(self):
        return "RUNNING" if self.clock.now() < self.ended else self.result

    def finish(self, result=None):
        if self.state == "RUNNING":
            self.ended, self.result = self.clock.now(), result or self.result

    def manifest(self):
        columns = self.answer.columns
        columns = [
            {"name": name, "type_name": kind, "type_text": kind, "position": position}
            for position, (name, kind) in enumerate(columns.items() if isinstance(columns, dict) else columns)
        ]
        return {
            "format": "JSON_ARRAY",
            "schema": compact({"column_count": len(columns), "columns": columns}),
            "total_chunk_count": len(self.answer.chunks),
            "total_row_count": len(self.answer.rows),
            "truncated": self.truncated,
        }


class Sql(Service):
    name = "sql"

    def __init__(self, workspace):
        super().__init__(workspace)
        self.warehouses = {}
        self.statements = []
        self.links = {}  # (statement, chunk index) by signature; clear it to make them expire
        self._answers = []

    def add_warehouse(self, name, state="RUNNING"):
        """Returns its id."""
        warehouse_id = secrets.token_hex(8)
        self.warehouses[warehouse_id] = {"id": warehouse_id, "name": name, "state": state, "cluster_size": "Small"}
        return warehouse_id

    def answer(self, pattern, *arguments, effect=None, **options):
        """Statements in which the regular expression is found give `Answer(...)`. Later answers win.

        `effect(request)` is called for each such statement, and may return an error message to fail it with.
        """
        self._answers.insert(0, (re.compile(pattern, re.IGNORECASE | re.DOTALL), Answer(*arguments, **options), effect))

    def find(self, statement_id):
        for statement in self.statements:
            if statement.id == statement_id:
                return statement
        raise ApiError(404, "NOT_FOUND", f"The statement {statement_id} was not found.")

    def _answer_to(self, request):
        text = request.json["statement"]
        markers = re.findall(r"(?<![:\w]):(\w+)", re.sub(r"'(\\.|[^'\\])*'|`[^`]*`", "", text))
        if unbound := set(markers) - {parameter["name"] for parameter in request.json.get("parameters", [])}:
            return Answer(error=f"[UNBOUND_SQL_PARAMETER] Found the unbound parameter: {min(unbound)}.")
        for pattern, answer, effect in self._answers:
            if pattern.search(text):
                error = effect and effect(request)
                return Answer(error=error) if isinstance(error, str) else answer
        return Answer()

    def _status(self, statement):
        status = {"statement_id": statement.id, "status": {"state": statement.state}}
        if status["status"]["state"] == "FAILED":
            status["status"]["error"] = {"error_code": "BAD_REQUEST", "message": statement.error}
        if status["status"]["state"] == "SUCCEEDED":
            status.update(manifest=statement.manifest(), result=self._chunk(statement, 0))
        return status

    def _chunk(self, statement, index):
        chunks = statement.answer.chunks
        if not chunks:
            return {}
        rows = chunks[index][0]
        chunk = {"chunk_index": index, "row_offset": index * statement.answer.chunk_rows, "row_count": len(rows)}
        if index + 1 < len(chunks) and statement.answer.chained:
            following = f"/api/2.0/sql/statements/{statement.id}/result/chunks/{index + 1}"
            chunk.update(next_chunk_index=index + 1, next_chunk_internal_link=following)
        if statement.inline:
            return {**chunk, "data_array": rows}
        signature = secrets.token_hex(16)
        self.links[signature] = statement, index
        link = f"{self.workspace.url}/cloud-storage/results?signature={signature}"
        return {"external_links": [{**chunk, "external_link": link, "http_headers": STORAGE_KEY}]}

    @route("GET", "/api/2.0/sql/warehouses", query={"page_size": int, "page_token": str})
    def list_warehouses(self, request):
        everything = list(self.warehouses.values())
        warehouses, token = page(request, everything, min(len(everything), self.workspace.page_size))
        return compact({"warehouses": warehouses, "next_page_token": token})

    @route("GET", "/api/2.0/sql/warehouses/{warehouse_id}")
    def get_warehouse(self, request, warehouse_id):
        if warehouse_id not in self.warehouses:
            raise ApiError(404, "RESOURCE_DOES_NOT_EXIST", f"SQL warehouse {warehouse_id} does not exist.")
        return self.warehouses[warehouse_id]

    @route("POST", "/api/2.0/sql/statements/?", body=EXECUTE)
    def execute(self, request):
        self.get_warehouse(request, request.json["warehouse_id"])["state"] = "RUNNING"
        statement = Statement(self.workspace.clock, request.json, self._answer_to(request))
        self.statements.append(statement)
        if request.json.get("wait_timeout") == "0s":
            return {"statement_id": statement.id, "status": {"state": "PENDING"}}
        return self._status(statement)

    @route("GET", "/api/2.0/sql/statements/{statement_id}")
    def get(self, request, statement_id):
        return self._status(self.find(statement_id))

    @route("POST", "/api/2.0/sql/statements/{statement_id}/cancel")
    def cancel(self, request, statement_id):
        self.find(statement_id).finish("CANCELED")
        return {}

    @route("GET", "/api/2.0/sql/statements/{statement_id}/result/chunks/{index}")
    def get_chunk(self, request, statement_id, index):
        statement = self.find(statement_id)
        if statement.state != "SUCCEEDED" or not 0 <= int(index) < len(statement.answer.chunks):
            raise Violation(f"There is no chunk {index}")
        return self._chunk(statement, int(index))

    @route("GET", "/cloud-storage/results", query={"signature": Required(str)}, public=True)
    def download(self, request):
        if any(name.lower().startswith(("authorization", "x-databricks")) for name in request.headers):
            raise Violation("The workspace's credentials were sent to cloud storage")
        if any(request.headers[name] != value for name, value in STORAGE_KEY.items()):
            raise Violation("The link's own headers were not sent")
        if request.query["signature"] not in self.links:
            return Response(403, f"Request has expired: {request.path}?{request.query_string}".encode())
        statement, index = self.links[request.query["signature"]]
        return Response(200, statement.answer.chunks[index][1])
