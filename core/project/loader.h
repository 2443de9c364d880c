// Reads notebooks from their Sources and scans them. Each is read once, and in as few batches as possible.
#pragma once

#include "base/json.h"
#include "project/plain_files.h"
#include "scan/scan.h"

// It owns the notebooks, names and scans that it hands out.
typedef struct Loader Loader;

// It borrows the sources.
Loader *loader_new(Sources *sources);
// As scanner_trust().
void loader_trust(Loader *loader, const char *package);
void loader_free(Loader *loader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Loader, loader_free)

// What reads the modules for it.
PlainFiles *loader_files(const Loader *loader);
// Reads notebooks (char *) and, with one batch for each level, what they %run. One that does not exist is no error.
bool loader_read(Loader *loader, const GPtrArray *names, GError **error);
// NULL if it does not exist or has not been read.
const Notebook *loader_notebook(const Loader *loader, const char *name);
// The names (char *, borrowed) that a notebook includes with %run, at any depth, whether they exist or not.
// If reading failed, they are those that it got to know of.
GPtrArray *loader_included(const Loader *loader, const char *name);
// Of a notebook and as much of what it includes as was read; NULL if it was not read itself. Journals store it, so the
// way in which it is computed must not change.
char *loader_digest(const Loader *loader, const char *name);

// The scans are NULL if the notebook does not exist, or if reading failed before it got to all that it includes.

// What a notebook does when it is run with these parameters, an object of strings that may be NULL.
const Scan *loader_scan(Loader *loader, const char *name, const cJSON *parameters);
// What it may do when dbutils.notebook.run starts it, whatever arguments it is passed.
const Scan *loader_scan_launched(Loader *loader, const char *name);
