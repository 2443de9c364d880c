// The serverless environment that a notebook asks for. The source format states it in a comment under the header, from
// "# /// script" to "# ///", and Jupyter's format in its metadata.
#pragma once

#include "base/json.h"

typedef struct {
    char *version;           // "5"; NULL if none is stated. A workspace fills in its default by itself.
    char *base;              // the base environment, a name or a file; NULL for the standard one
    GPtrArray *dependencies; // char *: what pip is to install, such as "requests==2.32" or "-r requirements.txt"
    GPtrArray *others;       // char *: "key = value" for each setting that we don't know
} NotebookEnvironment;

NotebookEnvironment environment_new(void);
void environment_clear(NotebookEnvironment *environment);
// Takes the TOML of a script block, without the comment marks.
void environment_read_block(NotebookEnvironment *environment, const char *toml);
// Takes a Jupyter notebook's `environmentMetadata`, which may be NULL.
void environment_read_metadata(NotebookEnvironment *environment, const cJSON *metadata);
// A line for each thing that it states beyond the version, the same from either format. It is "" for the default.
char *environment_describe(const NotebookEnvironment *environment);
