"""Live progress, and the JUnit, HTML and GitHub Actions reports."""

import json
import os
import re
import shutil
import signal
import subprocess
import termios
from xml.etree import ElementTree

import pytest

from journals import LAYER
from workspace import FOREVER, Behaviour, fails

NASTY = '<img src=x onerror="document.title=1"> ]]> & \ufffe\x01 100%\n\n::warning::injected ##[error]too [a](b)'
ESCAPE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


@pytest.fixture
def nasty(bronze):
    bronze.publish('bronze/b<i>,":')
    bronze.workspace.runs.script('bronze/b<i>,":', fails(NASTY))
    return bronze


def suite(project):
    return ElementTree.parse(project.root / "out/junit.xml").find("testsuite")


def test_junit_has_a_case_for_each_notebook_and_keeps_text_as_text(nasty):
    nasty.run(*LAYER, "--junit", "out/junit.xml").expect(1)
    assert [suite(nasty).get(key) for key in ("tests", "failures", "errors", "skipped")] == ["4", "1", "0", "1"]
    case = suite(nasty)[2]
    assert case.get("name") == 'bronze/b<i>,":'
    assert '<img src=x onerror="document.title=1"> ]]> &' in case.find("failure").text
    assert nasty.workspace.runs.all[2].url in case.find("system-out").text


@pytest.mark.parametrize("mistake", [("--layer", "bronz"), ("--nonsense",), (*LAYER, "--timeout", "soon")])
def test_reports_are_red_when_nothing_ran(bronze, mistake):
    bronze.run(*mistake, "--junit", "out/junit.xml", "--html", "report.html").expect(2)
    assert suite(bronze).get("errors") == "1"
    assert 'class="failed"' in (bronze.root / "report.html").read_text()


@pytest.mark.parametrize(("number", "count"), [(signal.SIGTERM, "failures"), (signal.SIGKILL, "errors")])
def test_a_stopped_command_leaves_no_green_report(bronze, number, count):
    bronze.run(*LAYER, "--junit", "out/junit.xml").expect(0)
    bronze.workspace.runs.hold("bronze/b")
    process = bronze.start(*LAYER, "--junit", "out/junit.xml")
    process.wait_for("Running bronze/b")
    process.signal(number)
    process.wait()
    assert suite(bronze).get(count) == "1"


def test_a_bad_report_path_is_found_before_anything_runs(bronze):
    bronze.run(*LAYER, "--html", "overlays/dev.yaml/report.html").expect(2, "--html", "cannot write")
    assert bronze.submits == []


@pytest.mark.parametrize("output", [(), ("--json",)])
def test_github_gets_one_annotation_and_a_summary_and_no_command_from_a_notebook(nasty, output):
    summary = nasty.write("summary.md", "earlier\n")
    result = nasty.run(*LAYER, *output, env={"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": summary}).expect(1)
    (command,) = [line for line in result.text.splitlines() if line.lstrip().startswith("::") or "##[" in line]
    assert command.startswith('::error title=bronze/b<i>%2C"%3A::<img')
    assert "100%25%0A" in command
    if output:
        assert "##[error]too" in result.json["notebooks"][2]["error"]
    earlier, ours = summary.read_text().split("\n\n")
    assert earlier == "earlier"
    assert "b&lt;i&gt;" in ours
    assert "<img" not in ours


@pytest.mark.browser
def test_the_page_shows_the_timeline_in_chromium(nasty, tmp_path):
    nasty.set(depends_on={"bronze/a": [], "bronze/b*": [], "bronze/c": ["bronze/a"]})
    nasty.workspace.runs.script("bronze/a", Behaviour(seconds=4))
    nasty.workspace.runs.script("bronze/c", Behaviour(seconds=2))
    nasty.run(*LAYER, "-j", "4", "--keep-going", "--html", "report.html").expect(1)
    # The page forbids scripts, so a second one frames it to take the measurements.
    probe = nasty.write(
        "probe.html",
        """<iframe src=report.html width=1000 height=800 onload="const page = this.contentDocument;
        document.body.textContent = JSON.stringify({
            title: page.title, text: page.body.innerText, embedded: page.querySelectorAll('[src], link, script').length,
            links: [...page.querySelectorAll('.name a')].map(a => a.href),
            critical: [...page.querySelectorAll('.critical .name')].map(cell => cell.textContent),
            bars: [...page.querySelectorAll('.bar')].map(bar => bar.getBoundingClientRect())})"></iframe>""",
    )
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    flags += " --disable-component-update --allow-file-access-from-files --dump-dom"
    flags += " --no-sandbox" if os.geteuid() == 0 else ""
    command = [shutil.which("chromium"), *flags.split(), f"--user-data-dir={tmp_path / 'browser'}", probe.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    seen = json.loads(ElementTree.fromstring(dom).find("body").text)
    assert (seen["title"], seen["embedded"]) == ("dev: bronze: failed", 0)
    assert '<img src=x onerror="document.title=1">' in seen["text"]
    assert sorted(seen["links"]) == sorted(run.url for run in nasty.workspace.runs.all)
    assert seen["critical"] == ["bronze/a", "bronze/c"]
    a, _, _, c = seen["bars"]
    assert a["right"] <= c["left"] + 1
    assert a["width"] == pytest.approx(2 * c["width"], rel=0.1)


@pytest.mark.speed(1)
def test_a_terminal_shows_what_runs_and_the_time_left(bronze):
    bronze.workspace.runs.script("bronze/a", Behaviour(seconds=2.5), Behaviour(seconds=FOREVER))
    bronze.run("bronze/a").expect(0)
    process = bronze.start("bronze/a", terminal=True)
    process.wait_for("s left")
    process.wait_for("1s  bronze/a (usually 3s)")
    bronze.workspace.runs.release()
    process.wait().expect(0, "\x1b[32mSUCCESS")


def test_progress_fits_a_narrow_window_with_hundreds_of_notebooks(project):
    project.publish(*(f"bronze/{number}_{'表' * 30}" for number in range(200)))
    project.set(depends_on={"bronze/*": []})
    project.workspace.runs.hold("bronze/*")
    process = project.start(*LAYER, "-j", "20", terminal=True, env={"NO_COLOR": "1"})
    termios.tcsetwinsize(process.keyboard, (6, 30))
    process.wait_until(lambda: process.out.count("Running") == 20)
    settled = len(process.out)
    process.wait_until(lambda: process.out[settled:].count("0/200 done") > 2)
    frame = process.out.split("\x1b[J")[-2]
    lines = ESCAPE.sub("", frame).strip("\r").splitlines()
    assert len(lines) == 5
    assert all(len(line) + line.count("表") < 30 for line in lines)
    assert not re.search(r"\x1b\[\d+m", process.out)


@pytest.mark.speed(100)
def test_a_pipe_gets_plain_lines_and_a_heartbeat(bronze):
    bronze.workspace.runs.script("bronze/b", Behaviour(seconds=200))
    result = bronze.run(*LAYER).expect(0)
    assert 2 <= result.err.count("1/3 done; bronze/b for") <= 4
    assert "\x1b" not in result.text
