"""`databricks-run install-spark`: Spark and Delta Lake, at the versions that jvm/ was written for."""

from __future__ import annotations

import fcntl
import glob
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
import urllib.request

from .installation import DELTA, HOME, PACKAGES, SPARK, class_path, find_java, is_installed
from .job import CannotRun

PYTHON_PACKAGES = [
    f"pyspark=={SPARK}",
    f"delta-spark=={DELTA}",
    "py4j==0.10.9.9",
    "importlib_metadata==8.7.0",
    "zipp==3.23.0",
]
MAVEN = os.environ.get("DATABRICKS_RUN_MAVEN_URL") or "https://repo1.maven.org/maven2"
# Each with its SHA-256.
JARS = {
    f"io.delta:delta-spark_4.2_2.13:{DELTA}": "2b1d2cd411bf0bbced64b96fe621f8ffce7bb6e394c8064ab783fc6edce449be",
    f"io.delta:delta-storage:{DELTA}": "f585818d646cb3625b305270ec24f3e6f0b6ea63ed9bac1ae8f340f8faaeae8f",
    f"io.delta:delta-kernel-api:{DELTA}": "19c93b5e6740bb3001d3deca0b8c3fa5470197c520ffa36ffa58df98e91ae459",
    f"io.delta:delta-kernel-defaults:{DELTA}": "329995bbc9b2e5d74a9a7c9e968574c1e438bbb183aaf1b2c629a87ce8558fe2",
    f"io.delta:delta-kernel-unitycatalog:{DELTA}": "4d92b9248f8a5f9b3043fea2bb7666f0db26f5491e279c30868280be35450368",
    "io.unitycatalog:unitycatalog-client:0.6.0": "48257499a86b801a3e2372cec55ac226ca1c1c7eabe5c118e7302f29a1fdbc19",
    "io.unitycatalog:unitycatalog-hadoop:0.6.0": "c47b63c961c87102b9e1d63809a0915ba4c86b7652f57c8d39ca3a05b441a150",
}
JAVA_VERSIONS = ("17", "21", "25")
NETWORK_PATIENCE_SECONDS = 120


def check_tools() -> None:
    if sys.version_info < (3, 10):
        raise CannotRun(f"Spark needs Python 3.10 or later, and {sys.executable} is older")
    answer = subprocess.run([find_java(), "-version"], capture_output=True, text=True, check=False).stderr
    version = re.search(r'version "(\d+)', answer)
    if not version or version[1] not in JAVA_VERSIONS:
        raise CannotRun(f"Spark needs Java 17, 21 or 25, and {find_java()} says: {answer.strip()}")


def download(coordinates: str, digest: str, folder: str) -> None:
    group, artifact, version = coordinates.split(":")
    name = f"{artifact}-{version}.jar"
    url = "/".join([MAVEN.rstrip("/"), *group.split("."), artifact, version, name])
    try:
        with urllib.request.urlopen(url, timeout=NETWORK_PATIENCE_SECONDS) as reply:
            content = reply.read()
    except OSError as error:
        raise CannotRun(f"cannot download {name}: {error}", "DATABRICKS_RUN_MAVEN_URL names another mirror.") from None
    if hashlib.sha256(content).hexdigest() != digest:
        raise CannotRun(f"{name} is not the file that was published: its SHA-256 differs")
    with open(os.path.join(folder, name), "wb") as file:
        file.write(content)


def install_packages() -> None:
    """The folder gets its name once it is whole."""
    draft = PACKAGES + ".new"
    shutil.rmtree(draft, ignore_errors=True)
    os.makedirs(os.path.join(draft, "delta-jars"))
    for coordinates, digest in JARS.items():
        download(coordinates, digest, os.path.join(draft, "delta-jars"))
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", draft, *PYTHON_PACKAGES]
    if subprocess.run(pip, stdout=sys.stderr, check=False).returncode != 0:
        raise CannotRun(f"pip could not install {' '.join(PYTHON_PACKAGES)}")
    os.rename(draft, PACKAGES)


def build_extension() -> str:
    """Compiles jvm/ with the Scala compiler that Spark brings, unless that has been done. Returns the jar."""
    sources = sorted(glob.glob(os.path.join(glob.escape(os.path.dirname(__file__)), "jvm", "*.scala")))
    digest = hashlib.sha256()
    for source in sources:
        with open(source, "rb") as file:
            digest.update(file.read())
    jar = os.path.join(HOME, f"extension-{digest.hexdigest()[:16]}.jar")
    if os.path.exists(jar):
        return jar
    with tempfile.TemporaryDirectory(dir=HOME) as folder:
        draft = os.path.join(folder, "extension.jar")
        compiler = [find_java(), "-XX:TieredStopAtLevel=1", "-cp", class_path(), "scala.tools.nsc.Main"]
        subprocess.run([*compiler, "-usejavacp", "-nowarn", "-d", draft, *sources], stdout=sys.stderr, check=True)
        os.replace(draft, jar)
    return jar


def main() -> None:
    check_tools()
    os.makedirs(HOME, exist_ok=True)
    with open(os.path.join(HOME, "lock"), "w", encoding="utf-8") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not is_installed():
            print(f"Installing Spark {SPARK} and Delta Lake {DELTA}, which is a download of 500 MB", file=sys.stderr)
            install_packages()
        build_extension()
    print(f"Spark {SPARK} and Delta Lake {DELTA} are installed in {HOME}", file=sys.stderr)


if __name__ == "__main__":
    try:
        main()
    except (CannotRun, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"{error}\n{getattr(error, 'hint', '')}".strip())
