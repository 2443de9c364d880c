"""Reads plans, for the tests of order and of the graph."""


class Plan:
    """What `--dry-run --json` says, for a selection that defaults to the pipeline."""

    def __init__(self, project, *selection, **options):
        self.result = project.run(*(selection or ["--pipeline"]), "--dry-run", "--json", **options).expect(0)
        notebooks = self.result.json["notebooks"]
        self.order = [notebook["name"] for notebook in notebooks]
        self.needs = {notebook["name"]: notebook.get("needs", []) for notebook in notebooks}
        self.barriers = {notebook["name"]: notebook["barrier"] for notebook in notebooks if "barrier" in notebook}
        self.left_out = {entry["name"]: entry["reason"] for entry in self.result.json.get("left_out", [])}
        self.upstream = {}
        for name, needs in self.needs.items():  # a need that comes later is a KeyError
            self.upstream[name] = set(needs).union(*(self.upstream[need] for need in needs))


def publish(project, notebooks):
    for name, code in notebooks.items():
        project.publish(name, code=code)


def job(*reads, to=None):
    """Python that reads some tables and writes one."""
    lines = [f"df = spark.table({table!r})" for table in reads] or ["df = spark.range(1)"]
    return "\n".join(lines + ([f"df.write.saveAsTable({to!r})"] if to else [])) + "\n"


def cells(*texts):
    """Joins cells of a Python notebook; one that starts with % is a magic."""
    marked = ["".join(f"# MAGIC {line}\n" for line in text.splitlines()) if text[0] == "%" else text for text in texts]
    return "\n# COMMAND ----------\n\n".join(marked)


def paste(project, result, key):
    """Adds to the overlay the setting that an error offered."""
    lines = result.err.splitlines()
    start = lines.index(f"  {key}:")
    end = next((i for i in range(start + 1, len(lines)) if not lines[i].startswith("    - ")), len(lines))
    overlay = project.root / "overlays/dev.yaml"
    overlay.write_text(overlay.read_text() + "\n".join(lines[start:end]) + "\n")
