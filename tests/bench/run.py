"""Runs benchmarks against a Release binary and prints their tables.

The binary is $DATABRICKS_RUN_BINARY, or else is built in build-bench/. The comparisons need databricks-sdk.
"""

import argparse
import datetime
import importlib
import importlib.metadata
import os
import platform
import re
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
REPOSITORY = FOLDER.parent.parent
PAGE = REPOSITORY / "docs/performance.md"
INTRODUCTION = """# Performance

`python tests/bench/run.py [NAME...] --write` measures these figures with a Release build and rewrites this page.
Every figure is against the simulated workspace in `tests/workspace`, on loopback with added latency; none comes from a
real Databricks workspace. Where the official Python SDK is compared, it ran in the same benchmark on the same machine.
"""


def build_release():
    build = REPOSITORY / "build-bench"
    options = ["-DCMAKE_BUILD_TYPE=Release", "-DBUILD_TESTING=ON", "-DADJUSTABLE_CLOCK=ON"]
    configure = ["cmake", "-S", REPOSITORY, "-B", build, *options]
    for command in (configure, ["cmake", "--build", build, "--parallel", str(os.cpu_count())]):
        subprocess.run(command, check=True, stdout=sys.stderr)
    return build / "databricks-run"


def processor():
    if sys.platform == "darwin":
        return subprocess.check_output(["sysctl", "-n", "machdep.cpu.brand_string"], text=True).strip()
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return named[1] if named else platform.machine()


def provenance(name):
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"Measured on {datetime.date.today()} by `python tests/bench/run.py {name}`: {processor()}, "
        f"{os.cpu_count()} cores, {memory:.0f} GiB,\n{platform.system()}, Python {platform.python_version()}, "
        f"databricks-sdk {importlib.metadata.version('databricks-sdk')}.\n"
    )


def write_section(name, text):
    page = PAGE.read_text() if PAGE.exists() else INTRODUCTION
    section = f"<!-- begin {name} -->\n{text}<!-- end {name} -->\n"
    old = re.search(rf"<!-- begin {name} -->\n.*<!-- end {name} -->\n", page, re.DOTALL)
    PAGE.parent.mkdir(exist_ok=True)
    PAGE.write_text(page.replace(old[0], section) if old else f"{page}\n{section}")


def main():
    known = sorted(path.stem.removeprefix("bench_") for path in FOLDER.glob("bench_*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(known)}; default all")
    parser.add_argument("--write", action="store_true", help="also put the tables in docs/performance.md")
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"no benchmark {', '.join(unknown)}; there are {', '.join(known)}")

    if "DATABRICKS_RUN_BINARY" not in os.environ:
        os.environ["DATABRICKS_RUN_BINARY"] = str(build_release())
    sys.path.insert(0, str(FOLDER.parent))
    for name in options.names or known:
        footer = provenance(name)
        print(f"Running {name}...", file=sys.stderr)
        tables = importlib.import_module(f"bench_{name}").tables()
        text = "\n".join([*(table.markdown() for table in tables), footer])
        print(text, flush=True)
        if options.write:
            write_section(name, text)


if __name__ == "__main__":
    main()
