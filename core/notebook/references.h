// The names that a notebook refers to, found without scanning it.
#pragma once

#include "notebook/notebook.h"

// Stands for the root of sources that are in no workspace.
#define UNNAMED_ROOT "/(root)"

// The path, without "/Workspace", that `target` means in the notebook `from`.
char *notebook_absolute_path(const char *root, const char *from, const char *target);
// The name of the notebook that `target` ("../setup", "/Workspace/Shared/x") means in the notebook `from`.
// Names are those of Sources. `root` may be NULL.
char *notebook_resolve(const char *root, const char *from, const char *target);
// The name that a %run cell's text means. *rest, if asked for, is what follows it: `$name="value"` arguments.
char *notebook_run_target(const char *root, const char *from, const char *text, const char **rest);
// Hand-written notebooks have lines such as "# MAGIC %run ./load" in the middle of Python, where a workspace may or may
// not obey them. Gives what follows the percent sign of the next such line in a cell's text, or NULL.
const char *notebook_stray_magic(const char *text);
// The names (char *) that the notebook's %run cells and stray lines mean, in order.
GPtrArray *notebook_run_targets(const Notebook *notebook, const char *name, const char *root);
// Whether one of the notebook's %run cells passes widget values.
bool notebook_runs_with_arguments(const Notebook *notebook);
// Whether a list of what to install, in any form, may name a file or a folder, and not only packages of an index.
bool may_install_files(const char *text);
// Whether `word` stands anywhere in the notebook's code as a whole word.
bool notebook_mentions(const Notebook *notebook, const char *word);
