// A notebook's cells, from the source format or from Jupyter's.
#pragma once

#include "notebook/environment.h"

typedef enum { LANGUAGE_PYTHON, LANGUAGE_SQL, LANGUAGE_SCALA, LANGUAGE_R } Language;
typedef enum { FORMAT_FILE, FORMAT_SOURCE, FORMAT_JUPYTER } Format;

// The first line of a source notebook, after the comment mark and a space.
#define NOTEBOOK_HEADER "Databricks notebook source"
// Two kinds of .ipynb keep their whole name in a workspace. The first runs as a notebook, and the second is a query.
#define DESIGNER_ENDING ".designer.ipynb"
#define QUERY_ENDING ".dbquery.ipynb"

typedef struct {
    char *magic; // "python", "sql", "md", "run", "pip", ...: the cell's magic, else the notebook's language
    char *text;  // without the magic, the MAGIC marks and the title; lines end in LF
    int line;    // of the text's first line, in the file; for Jupyter's format, in its export as source
} NotebookCell;

typedef struct {
    Language language;
    GPtrArray *cells;                // NotebookCell
    NotebookEnvironment environment; // its script block is no part of the first cell
    // These two are the same for a file, its Windows copy, and its export from a workspace in either format.
    char *cells_digest;
    char *digest; // of the cells and the environment, apart from its version
} Notebook;

// What a local file is, by its extension and its first line. The start of a file is enough. A byte order mark, line
// ends, blanks in the header and letter case make no difference. *language is set for FORMAT_SOURCE.
Format notebook_format(const char *path, GBytes *content, Language *language);
// The same for a file on this machine. What is no regular file is no notebook.
bool file_is_notebook(const char *path);
// Whether some line is a header, a cell separator or a magic, as in a notebook that has a licence above its header.
bool notebook_has_marks(const char *text);
// The path without its last extension, if that is one that notebooks lose in a workspace.
char *notebook_name(const char *path);
// As the API spells it: "PYTHON".
const char *language_name(Language language);
const char *language_comment_mark(Language language);
// What Databricks keeps in the metadata of a Jupyter notebook, or NULL.
const cJSON *jupyter_databricks_metadata(const cJSON *document);

// Takes either format. R's header is Python's, so R source comes back as Python. Notebooks are reference-counted.
Notebook *notebook_parse(GBytes *content, GError **error);
// The `cells_digest` as older manifests have it, with a script block in the first cell. NULL for no notebook.
char *notebook_digest_with_block(GBytes *content);
Notebook *notebook_ref(Notebook *notebook);
void notebook_unref(Notebook *notebook);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Notebook, notebook_unref)
