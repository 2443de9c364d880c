"""The commands for the rest of the workspace, against scripts that use the SDK."""

import filecmp
import sys

from bench_startup import IMPORT, REPEATS, row
from harness import LATENCY, Table, measure, sandbox
from support import BINARY

ROWS = 1_000_000
MEGABYTES = 200
COLUMNS = {"id": "LONG", "customer": "STRING", "amount": "DECIMAL", "day": "DATE", "note": "STRING"}
PATH = "/Volumes/shop/raw/inbox/large.bin"
LIST = f"""{IMPORT}
for warehouse in WorkspaceClient().warehouses.list():
    print(warehouse.id, warehouse.name, warehouse.state)
"""
TO_CSV = f"""{IMPORT}
from databricks.sdk.service.sql import Disposition
import csv, requests, sys
statements, storage = WorkspaceClient().statement_execution, requests.Session()
status = statements.execute_statement("SELECT", sys.argv[1], disposition=Disposition.EXTERNAL_LINKS)
with open("sdk.csv", "w", newline="") as file:
    writer, chunk = csv.writer(file, lineterminator="\\n"), status.result
    writer.writerow(column.name for column in status.manifest.schema.columns)
    while chunk:
        (link,) = chunk.external_links
        writer.writerows(storage.get(link.external_link, headers=link.http_headers).json())
        following = link.next_chunk_index
        chunk = following and statements.get_statement_result_chunk_n(status.statement_id, following)
"""
DOWNLOAD = f"""{IMPORT}
from databricks.sdk.service.files import FilesAPI
import shutil
with open("sdk.bin", "wb") as file:
    shutil.copyfileobj(FilesAPI(WorkspaceClient().api_client).download("{PATH}").contents, file)
"""


def race(project, label, ours, script, suffix):
    """`ours` is a shell command line. Both must write the same file."""
    contestants = [("/bin/sh", ["-c", f'exec "$0" {ours}', BINARY]), (sys.executable, ["-c", *script])]
    runs = [[measure(project, *arguments, program=program) for program, arguments in contestants] for _ in range(3)]
    assert filecmp.cmp(project.root / f"ours.{suffix}", project.root / f"sdk.{suffix}", shallow=False)
    we, sdk = (sorted(side, key=lambda run: run.seconds)[1] for side in zip(*runs, strict=True))
    cells = [f"{run.seconds:.2f} s, {run.megabytes:.0f} MB" for run in (we, sdk)]
    return [label, *cells, f"{sdk.seconds / we.seconds:.1f}x"]


def tables():
    with sandbox() as project:
        workspace = project.workspace
        warehouse = workspace.sql.add_warehouse("small")
        orders = [
            [str(n), f"customer {n % 9973}", f"{n % 2000 - 500}.25", "2027-01-31", None if n % 4 else "late, again"]
            for n in range(ROWS)
        ]
        workspace.sql.answer("SELECT", COLUMNS, orders, chunk_rows=ROWS // 4)
        workspace.files.put(PATH, bytes(MEGABYTES * 10**6))
        to_csv = f"sql SELECT --warehouse {warehouse} --format csv > ours.csv"
        rows = [
            row(project, "One request: `warehouses list`", ["warehouses", "list"], [LIST]),
            race(project, f"{ROWS:,} SQL rows to CSV", to_csv, [TO_CSV, warehouse], "csv"),
            race(project, f"Downloading {MEGABYTES} MB", f"files get {PATH} ours.bin", [DOWNLOAD], "bin"),
        ]
    method = f"""Wall time of the whole process (median of {REPEATS} for the request, of 3 for the others) and its
        peak resident memory, at {LATENCY * 1000:.0f} ms of latency. The rows have five columns and come as JSON, in
        four chunks behind external links; the script decodes each chunk and hands it to `csv.writer`, and the two
        files are checked to be identical. A script that saved the warehouse's own CSV unread would be faster, but
        would not guard against formulas. Only `databricks-run` syncs its download to disk."""
    yield Table("Other workspace commands", method, ["", "databricks-run", "Python with the SDK", "Faster by"], rows)
