"""What the workspace makes of imported bytes, and how it converts notebooks on export."""

import json
import posixpath
import re

from .protocol import ApiError, Violation

COMMENT = {"PYTHON": "#", "SQL": "--", "SCALA": "//", "R": "#"}
EXTENSION = {"PYTHON": "py", "SQL": "sql", "SCALA": "scala", "R": "r"}
# Files that an AUTO import turns into objects of other types. They keep their whole name.
DOCUMENTS = {
    ".lvdash.json": "DASHBOARD",
    ".dbalert.json": "ALERT",
    ".dbquery.ipynb": "QUERY",
    ".designer.ipynb": "DESIGNER_FILE",
}
DATABRICKS = "application/vnd.databricks.v1+notebook"


def header(language):
    return f"{COMMENT[language]} Databricks notebook source".encode()


def has_header(content, language):
    return content.partition(b"\n")[0].removesuffix(b"\r") == header(language)


def with_header(content, language):
    return content if has_header(content, language) else header(language) + b"\n" + content


def jupyter_language(content):
    """None unless this is a valid .ipynb."""
    try:
        document = json.loads(content.decode())
        if document["nbformat"] < 4 or not isinstance(document["cells"], list):
            return None
        language = document["metadata"].get(DATABRICKS, {}).get("language", "python")
    except (ValueError, KeyError, TypeError):
        return None
    return language.upper()


def document_type(fields):
    """The type that an import gives if that is neither a notebook nor a plain file, else None."""
    found = [kind for ending, kind in DOCUMENTS.items() if fields["path"].endswith(ending)]
    return found[0] if found and fields.get("format") == "AUTO" else None


def as_stored(kind, content):
    """Such an object is parsed, and comes back printed anew. A dashboard's pages also gain a type."""
    try:
        document = json.loads(content)
    except ValueError:
        raise ApiError(400, "INVALID_PARAMETER_VALUE", f"The file is not a valid {kind.lower()}.") from None
    for page in document.get("pages", []):
        page.setdefault("pageType", "PAGE_TYPE_CANVAS")
    return json.dumps(document, indent=2, sort_keys=True).encode()


def with_environment(content, language, environment):
    """A source notebook with this environment stated under its first line, unless it states one."""
    first, _, rest = content.partition(b"\n")
    if not environment or b" /// script" in rest.partition(b"\n")[0]:
        return content
    settings = [f"{key} = {json.dumps(value)}" for key, value in environment.items() if value]
    lines = ["/// script", "[tool.databricks.environment]", *settings, "///"]
    return first + b"\n" + "".join(f"{COMMENT[language]} {line}\n" for line in lines).encode() + rest


def with_default_environment(content, language, version):
    """An export in either format, which states this version of the environment if it stated none."""
    default = {"base_environment": "", "environment_version": version}
    if not content.lstrip().startswith(b"{"):
        return with_environment(content, language, default)
    document = json.loads(content)
    ours = document["metadata"].setdefault(DATABRICKS, {})
    ours["environmentMetadata"] = {**default, **(ours.get("environmentMetadata") or {})}
    return json.dumps(document, indent=1).encode()


def classify(fields, content):
    """Where an import lands, its language (None for a plain file) and whether it is kept as Jupyter."""
    path, chosen = fields["path"], fields.get("format", "SOURCE")
    stem, extension = posixpath.splitext(path)
    if chosen == "SOURCE":
        if "language" not in fields:
            raise Violation("The zip file may not be valid. A SOURCE import of one notebook needs a language.")
        return path, fields["language"], False
    if chosen == "JUPYTER":
        if language := jupyter_language(content):
            return path, language, True
        raise ApiError(400, "INVALID_PARAMETER_VALUE", "The file is not a valid Jupyter notebook.")
    if chosen == "AUTO":
        if extension.lower() == ".ipynb" and (language := jupyter_language(content)):
            return stem, language, True
        for language, known in EXTENSION.items():
            if extension.lower() == f".{known}" and has_header(content, language):
                return stem, language, False
    return path, None, False


def export(notebook, chosen):
    """The notebook's bytes in that format, and their file type."""
    if notebook.jupyter and chosen != "SOURCE":
        return notebook.content, "ipynb"
    if chosen == "JUPYTER":
        return to_jupyter(notebook.content, notebook.language), "ipynb"
    content = to_source(notebook.content, notebook.language) if notebook.jupyter else notebook.content
    return content, EXTENSION[notebook.language]


def to_source(content, language):
    mark, cells, document = COMMENT[language], [], json.loads(content)
    for cell in document["cells"]:
        text = "%md\n" * (cell["cell_type"] == "markdown") + "".join(cell["source"])
        cells.append(re.sub(r"(?m)^", f"{mark} MAGIC ", text) if text.startswith("%") else text)
    source = header(language) + b"\n" + f"\n\n{mark} COMMAND ----------\n\n".join(cells).encode()
    return with_environment(source, language, document["metadata"].get(DATABRICKS, {}).get("environmentMetadata"))


def to_jupyter(content, language):
    mark = COMMENT[language]
    texts = content.removeprefix(header(language)).decode().split(f"{mark} COMMAND ----------")
    sources = [re.sub(rf"(?m)^{mark} MAGIC ?", "", text.strip()).splitlines(keepends=True) for text in texts]
    cells = [{"cell_type": "code", "metadata": {}, "outputs": [], "source": source} for source in sources]
    metadata = {DATABRICKS: {"language": language.lower()}}
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 0}).encode()
