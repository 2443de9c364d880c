"""What the workspace makes of imported bytes, and how it converts notebooks on export."""

import json
import posixpath
import re

from .protocol import ApiError, Violation

COMMENT = {"PYTHON": "#", "SQL": "--", "SCALA": "//", "R": "#"}
EXTENSION = {"PYTHON": "py", "SQL": "sql", "SCALA": "scala", "R": "r"}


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
        language = document["metadata"].get("application/vnd.databricks.v1+notebook", {}).get("language", "python")
    except (ValueError, KeyError, TypeError):
        return None
    return language.upper()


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
    mark, cells = COMMENT[language], []
    for cell in json.loads(content)["cells"]:
        text = "%md\n" * (cell["cell_type"] == "markdown") + "".join(cell["source"])
        cells.append(re.sub(r"(?m)^", f"{mark} MAGIC ", text) if text.startswith("%") else text)
    return header(language) + b"\n" + f"\n\n{mark} COMMAND ----------\n\n".join(cells).encode()


def to_jupyter(content, language):
    mark = COMMENT[language]
    texts = content.removeprefix(header(language)).decode().split(f"{mark} COMMAND ----------")
    sources = [re.sub(rf"(?m)^{mark} MAGIC ?", "", text.strip()).splitlines(keepends=True) for text in texts]
    cells = [{"cell_type": "code", "metadata": {}, "outputs": [], "source": source} for source in sources]
    metadata = {"application/vnd.databricks.v1+notebook": {"language": language.lower()}}
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 0}).encode()
