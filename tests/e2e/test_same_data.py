"""Running in parallel leaves the data that running in order leaves, with real notebooks on the local engine."""

import random

import pytest

from planning import Plan

FILES = 14
WRITES = [
    'with open(f"{out}/FILE", "MODE") as file:\n    file.write(result)',
    'def save(name, text):\n    with open(os.path.join(out, name), "MODE") as file:\n        file.write(text)\n'
    'save("FILE", result)',
]
READS = ['seen += open(out + "/FILE").read()', 'seen += Path(out, "FILE").read_text()']


def notebook(rng, name):
    """Mixes its name with what it reads, so that any change of order shows in what it writes."""
    reads = [rng.choice(READS).replace("FILE", f"{rng.randrange(FILES)}.txt") for _ in range(rng.randrange(3))]
    write = rng.choice(WRITES).replace("FILE", f"{rng.randrange(FILES)}.txt").replace("MODE", rng.choice("wa"))
    lines = [
        "import hashlib, os, time",
        "from pathlib import Path",
        'out = dbutils.widgets.get("out")',
        f"seen = {name!r}",
        *reads,
        f"time.sleep({rng.choice([0, 0, 0.05])})",
        "result = hashlib.sha256(seen.encode()).hexdigest()",
        write,
    ]
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("seed", [1, 2])
def test_eight_jobs_leave_the_same_data_as_one(project, tmp_path, seed):
    rng = random.Random(seed)
    for name in (f"{layer}/{letter}" for layer in ("bronze", "silver", "gold") for letter in "abcdefg"):
        project.source(name, notebook(rng, name))

    def run(jobs):
        out = tmp_path / f"out{jobs}"
        out.mkdir()
        for number in range(FILES):
            (out / f"{number}.txt").write_text("")
        project.run("--pipeline", "-j", jobs, "--param", f"out={out}", environment="local").expect(0)
        return {path.name: path.read_text() for path in out.iterdir()}

    plan = Plan(project, "--pipeline", "--param", f"out={tmp_path}", environment="local")
    assert not plan.barriers and sum(not needs for needs in plan.needs.values()) > 1
    in_order = run(1)
    assert any(in_order.values())
    assert run(8) == in_order
