// The local sources as they are deployed: excludes, transforms and patches applied.
#pragma once

#include "project/content.h"
#include "settings/settings.h"

typedef struct Assembly Assembly;

// Finds and checks the sources. Contents are read only on demand, so memory does not grow with their size.
Assembly *assembly_new(const Settings *settings, GError **error);
// The same for a workspace, so without what git ignores.
Assembly *assembly_to_deploy(const Settings *settings, GError **error);
// Only those of these notebooks (char *) that have a local file, without a walk through the sources.
Assembly *assembly_of_notebooks(const Settings *settings, const GPtrArray *names, GError **error);
// Exactly these files (char *, relative to `folder`), as they are.
Assembly *assembly_of_files(const char *folder, const GPtrArray *files, GError **error);
// Each reference is given up with assembly_free().
Assembly *assembly_ref(Assembly *assembly);
void assembly_free(Assembly *assembly);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Assembly, assembly_free)

const GPtrArray *assembly_items(const Assembly *assembly); // Item, by name
const Item *assembly_find(const Assembly *assembly, const char *name);
const char *assembly_folder(const Assembly *assembly);          // where the files are
const char *assembly_pipeline_folder(const Assembly *assembly); // NULL if it is not set
// The local file that would be deployed under this name, if it were not ignored; else NULL.
char *assembly_ignored_source(const Assembly *assembly, const char *name, bool is_notebook);
// The item's name below `pipeline_folder`; NULL if it lies outside.
const char *assembly_name_in_pipeline(const Assembly *assembly, const Item *item);
GBytes *assembly_content(const Assembly *assembly, const Item *item, GError **error);
// The same content, given to `sink` piece by piece: a plain file is never in memory as a whole.
bool assembly_stream(const Assembly *assembly, const Item *item, Sink sink, void *data, GError **error);
// Whether a transform puts a secret into that content.
bool assembly_inserts_secret(const Assembly *assembly, const Item *item);
