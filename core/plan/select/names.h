// The notebooks of a project, in natural order and indexed, so that a pattern is not tried on all of them.
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *root;  // as in Sources
    GPtrArray *names;  // char *: those under the root, in natural order
    GHashTable *under; // a multimap from a name or folder, in lower case, to the names at or below it
} ProjectNames;

// It borrows both, and passes over the names that are absolute.
ProjectNames *project_names_new(const char *root, const GPtrArray *names);
void project_names_free(ProjectNames *project);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProjectNames, project_names_free)

// The names (borrowed, in natural order) that a notebook, folder or glob stands for.
GPtrArray *project_names_match(const ProjectNames *project, const char *pattern);

// The pattern with forward slashes, and none at either end.
char *pattern_tidy(const char *pattern);
// An absolute path or glob inside `root` (which may be NULL), without the root. Any other pattern stays as it is.
char *pattern_relative(const char *pattern, const char *root);
// How many leading parts of a pattern are free of wildcards.
guint pattern_depth(const char *pattern);
// Whether a pattern spells out this very notebook, rather than a folder or glob that covers it.
bool pattern_names(const char *pattern, const char *name);
