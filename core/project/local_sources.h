// The local sources as something to plan from.
#pragma once

#include "project/assemble.h"
#include "project/sources.h"

// Parses those of the names that are its notebooks into `found`, as Sources do. They are named as in `sources`.
bool assembly_read(const Assembly *assembly, const Sources *sources, const GPtrArray *names, GHashTable *found,
                   GError **error);
// The same for its plain files, as Sources.read_files does.
bool assembly_read_files(const Assembly *assembly, const GPtrArray *names, GHashTable *found, GError **error);
// The assembly to plan from, which must outlive the result. `top` is the workspace folder that it is deployed to, and
// may be NULL. So may `uncounted`, a set of the local paths of plain files that are no part of Sources.files.
Sources *assembly_sources(Assembly *assembly, const char *top, GHashTable *uncounted, GError **error);
