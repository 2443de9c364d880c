// What stays on this machine unless `include` asks for it: all that git ignores, and what hardly anyone would commit,
// such as private keys and installed packages. Nothing that git tracks is ignored.
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Ignorer Ignorer;

// For the files below `folder`, which is a real path. Outside a repository the .gitignore files count all the same,
// from the project's root down.
Ignorer *ignorer_new(const char *project, const char *folder);
void ignorer_free(Ignorer *ignorer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ignorer, ignorer_free)

// Outside a repository, git is not needed until the caller comes upon a .gitignore.
void ignorer_notice_gitignore(Ignorer *ignorer);
// A folder with a .git of its own, such as a submodule. Its rules count too, and so does what it tracks.
void ignorer_notice_checkout(Ignorer *ignorer, const char *name);
// The set of those `names` (char *, relative to the folder) that are ignored.
GHashTable *ignorer_match(Ignorer *ignorer, const GPtrArray *names, GError **error);

// Whether it is a virtual environment, also one of conda, or a node_modules.
bool folder_holds_packages(const char *path);
