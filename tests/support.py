"""Runs the binary as a user would, in a clean environment, and writes projects for it."""

import contextlib
import fcntl
import json
import os
import pty
import re
import signal
import subprocess
import sys
import tempfile
import termios
import threading
import time
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("DATABRICKS_RUN_BINARY", REPOSITORY / "build/databricks-run")).resolve()
PATIENCE = 60  # real seconds before something counts as hung
SANITIZER_REPORT = re.compile(r"ERROR: \w+Sanitizer|runtime error:|GLib-(CRITICAL|WARNING|ERROR)")
CRASHES = {-signal.SIGSEGV, -signal.SIGABRT, -signal.SIGBUS, -signal.SIGILL, -signal.SIGFPE, -signal.SIGTRAP}
# With these the Databricks CLI contacts nothing but the workspace.
OFFICIAL_CLI_SETTINGS = {
    "DATABRICKS_CLI_DISABLE_TELEMETRY": "1",
    "DATABRICKS_CLI_DISABLE_UPDATE_CHECK": "1",
    "DATABRICKS_CACHE_ENABLED": "false",
    "DATABRICKS_BUNDLE_ENGINE": "direct",
    "DATABRICKS_AUTH_TYPE": "pat",
}


def wait_until(condition, what="the condition", timeout=PATIENCE):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.005)
    return value


@dataclass
class Result:
    code: int  # negative if a signal killed it
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def statuses(self):
        return {notebook["name"]: notebook["status"] for notebook in self.json["notebooks"]}

    def expect(self, code, *phrases):
        """Asserts the exit code, and that each phrase was printed."""
        assert self.code == code, f"exit {self.code}, not {code}:\n{self.text}"
        for phrase in phrases:
            assert str(phrase) in self.text, f"{phrase!r} was not printed:\n{self.text}"
        return self


class Capture:
    """Collects what arrives on a pipe or a terminal."""

    def __init__(self, descriptor):
        self.data = bytearray()
        self.thread = threading.Thread(target=self._read, args=(descriptor,), daemon=True)
        self.thread.start()

    def _read(self, descriptor):
        with contextlib.suppress(OSError):  # a terminal ends with EIO
            while chunk := os.read(descriptor, 65536):
                self.data += chunk
        os.close(descriptor)

    def __str__(self):
        return bytes(self.data).decode(errors="replace")


class Process:
    """The binary, running. On a terminal, `out` holds everything it shows."""

    def __init__(self, command, *, input="", terminal=False, **popen):
        self.command = command
        with contextlib.ExitStack() as ours:
            if terminal:
                self.keyboard, screen = pty.openpty()
                termios.tcsetwinsize(screen, (40, 120))
                streams = {"stdin": screen, "stdout": screen, "stderr": screen}
                popen["preexec_fn"] = lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)
                self.captures = [Capture(self.keyboard)]
                ours.callback(os.close, screen)
            else:
                streams = {"stdin": ours.enter_context(tempfile.TemporaryFile(buffering=0))}
                streams["stdin"].write(input.encode() if isinstance(input, str) else input)
                streams["stdin"].seek(0)
                self.captures = []
                for name in ("stdout", "stderr"):
                    reader, streams[name] = os.pipe()
                    self.captures.append(Capture(reader))
                    ours.callback(os.close, streams[name])
            self.popen = subprocess.Popen(command, start_new_session=True, **{**streams, **popen})
        self.pid = self.popen.pid

    @property
    def out(self):
        return str(self.captures[0])

    @property
    def err(self):
        return "".join(map(str, self.captures[1:]))

    @property
    def running(self):
        return self.popen.poll() is None

    def signal(self, number):
        self.popen.send_signal(number)

    def kill(self):
        self.popen.kill()
        self.popen.wait()

    def type(self, text):
        os.write(self.keyboard, text.encode())

    def wait_until(self, condition, what="the condition"):
        """Like the function of that name, but fails at once if the process ends first."""
        wait_until(lambda: condition() or not self.running, what)
        if not self.running:
            self.wait()
        value = condition()
        assert value, f"it ended with {self.popen.returncode} before {what}:\n{self.out}{self.err}"
        return value

    def wait_for(self, text):
        self.wait_until(lambda: text in self.out + self.err, f"printing {text!r}")

    def wait(self, timeout=PATIENCE):
        __tracebackhide__ = True
        try:
            code = self.popen.wait(timeout)
        except subprocess.TimeoutExpired:
            raise AssertionError(f"{self.command} hangs:\n{self.out}{self.err}") from None
        for capture in self.captures:
            capture.thread.join(5)  # a surviving child may hold the pipe open
        result = Result(code, self.out, self.err)
        assert code not in CRASHES and not SANITIZER_REPORT.search(result.text), f"exit {code}:\n{result.text}"
        return result


class Cli:
    """`cli("doctor")` runs the binary to its end, and `cli.start(...)` leaves it running.

    Options: `env` (added to `cli.env`; None unsets), `cwd`, `input`, `terminal=True`, `prefix` (a command to run it
    under), and any of Popen's.
    """

    def __init__(self, folder, speed=1):
        self.home = folder / "home"
        self.cwd = folder / "elsewhere"
        self.home.mkdir(parents=True)
        self.cwd.mkdir()
        self.processes = []
        self.env = {
            "HOME": self.home,
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "LANG": "C.UTF-8",
            "TERM": "xterm",
            "G_SLICE": "always-malloc",
            "UBSAN_OPTIONS": "print_stacktrace=1:halt_on_error=1",
            "DATABRICKS_RUN_CLOCK_SPEED": speed,
            **{name: os.environ[name] for name in ("ASAN_OPTIONS", "LSAN_OPTIONS", "JAVA_HOME") if name in os.environ},
        }

    def __call__(self, *arguments, timeout=PATIENCE, **options):
        return self.start(*arguments, **options).wait(timeout)

    def start(self, *arguments, env=None, cwd=None, prefix=(), **options):
        env = {name: str(value) for name, value in {**self.env, **(env or {})}.items() if value is not None}
        command = [word if isinstance(word, bytes) else str(word) for word in (*prefix, BINARY, *arguments)]
        self.processes.append(Process(command, env=env, cwd=cwd or self.cwd, **options))
        return self.processes[-1]

    def close(self):
        """Ends what is still running, and checks what no test waited for."""
        for process in self.processes:
            if process.running:
                os.killpg(process.pid, signal.SIGKILL)
        for process in self.processes:
            process.wait()


def to_yaml(mapping, indent=""):
    lines = []
    for key, value in mapping.items():
        key = key if re.fullmatch(r"\w+", key) else json.dumps(key, ensure_ascii=False)
        if isinstance(value, dict) and value:
            lines.append(f"{indent}{key}:\n{to_yaml(value, indent + '  ')}")
        elif value is not None:
            lines.append(f"{indent}{key}: {json.dumps(value, ensure_ascii=False)}\n")
    return "".join(lines)


class Project:
    """A project whose `dev` environment runs the notebooks in `folder` of the workspace, on `cluster`."""

    def __init__(self, root, cli, workspace, cluster, folder="/Workspace/Shared/shop"):
        self.root = root
        self.cli = cli
        self.workspace = workspace
        self.cluster = cluster
        self.folder = folder
        self.config = {
            "project": {"name": "shop"},
            "platforms": {"databricks": {"host": workspace.url}},
            "environments": {
                "dev": {"platforms": {"databricks": {"workspace_path": folder}}},
                "local": {"platforms": {"databricks": {"engine": "local"}}},
            },
            "scopes": {"notebooks": {"path": "notebooks"}},
        }
        self.overlay = {"databricks": {"cluster_id": cluster.id}}
        self.save()

    def save(self):
        """Writes `config` and `overlay`, after a test has changed them."""
        self.write("config/project.yaml", to_yaml(self.config))
        self.write("overlays/dev.yaml", to_yaml(self.overlay))

    def set(self, **settings):
        """Changes `databricks` settings in the overlay; None removes one."""
        merged = {**self.overlay["databricks"], **settings}
        self.overlay["databricks"] = {key: value for key, value in merged.items() if value is not None}
        self.save()

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def source(self, name, code="print('hello')\n"):
        """Writes the local Python notebook `name`, such as "bronze/a"."""
        return self.write(f"notebooks/{name}.py", f"# Databricks notebook source\n{code}")

    def publish(self, *names, code="print('hello')\n", language="PYTHON"):
        """Puts notebooks in the workspace."""
        for name in names:
            self.workspace.objects.put_notebook(f"{self.folder}/{name}", code, language)

    def run(self, *arguments, environment="dev", **options):
        """Runs the binary in the project, adding `--env dev` unless `environment` is None."""
        return self.cli(*arguments, *self._flags(environment), **{"cwd": self.root, **options})

    def start(self, *arguments, environment="dev", **options):
        return self.cli.start(*arguments, *self._flags(environment), **{"cwd": self.root, **options})

    def start_until(self, name, *arguments, **options):
        """Starts the binary, and returns once the notebook `name` is running."""
        process = self.start(*arguments, **options)
        process.wait_until(lambda: name in self.ran, f"{name} ran")
        return process

    def _flags(self, environment):
        return ["--env", environment] if environment else []

    @property
    def ran(self):
        """The names of the notebooks that the workspace has begun to execute, in order; other tasks by key."""
        prefix = self.folder.removeprefix("/Workspace") + "/"
        paths = [attempt.path or attempt.key for attempt in self.workspace.runs.executions()]
        return [path.removeprefix("/Workspace").removeprefix(prefix) for path in paths]

    @property
    def submits(self):
        """The body of every runs/submit, resends included."""
        return [request.json for request in self.workspace.requests("runs/submit")]

    @property
    def tasks(self):
        return [task for submit in self.submits for task in submit["tasks"]]

    @property
    def ops_log(self):
        """The lines of ops.log, each as a list of fields."""
        path = self.root / "ops.log"
        return [line.split(" | ") for line in path.read_text().splitlines()] if path.exists() else []
