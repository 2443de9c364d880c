"""Serves a fake workspace for trying things by hand. Run `python -m workspace` in tests/."""

import argparse
import contextlib
import math
import sys

from . import TOKEN, Behaviour, Workspace, fails

NOTEBOOKS = ["bronze/customers", "bronze/orders", "silver/orders", "gold/revenue"]


def main():
    parser = argparse.ArgumentParser(prog="python -m workspace", description=__doc__)
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--latency", type=float, default=0.05, help="seconds for a round trip")
    parser.add_argument("--seconds", type=float, default=2, help="how long a notebook runs")
    parser.add_argument("--fail", metavar="GLOB", action="append", default=[], help="notebooks that raise an error")
    options = parser.parse_args()

    with Workspace(latency=options.latency, port=options.port) as workspace:
        cluster = workspace.clusters.add("etl-shared")
        workspace.runs.default = Behaviour(seconds=options.seconds)
        for name in NOTEBOOKS:
            workspace.objects.put_notebook(f"/Shared/shop/{name}")
        for pattern in options.fail:
            workspace.runs.script(pattern, fails(seconds=options.seconds))

        def show(request):
            print(request.method, request.path, request.query_string, file=sys.stderr)
            while workspace.violations:
                print("  violation:", workspace.violations.pop(0), file=sys.stderr)

        workspace.after(show, times=math.inf)
        print(f"export DATABRICKS_HOST={workspace.url} DATABRICKS_TOKEN={TOKEN}")
        print(f"# cluster {cluster.id}; in /Shared/shop: {', '.join(NOTEBOOKS)}", flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            workspace.clock.sleep(math.inf)


main()
