// Plain files that lie among the notebooks and look like steps, but can't run.
#pragma once

#include "plan/select/draft.h"
#include "project/loader.h"

// The plain .py and .sql files below the root, by the names that they would have as notebooks: their names in a deploy.
GHashTable *strays_find(const Sources *sources, const ProjectNames *project);
// The project as if those were notebooks; NULL if there are none.
ProjectNames *strays_with_notebooks(GHashTable *strays, const Sources *sources);
// `with_strays` is the same selection's draft if those were notebooks. Says in `draft` which of them are left out, and
// fails for one that is a notebook but for its header. Without a loader they are not read.
bool strays_check(Draft *draft, const Draft *with_strays, GHashTable *strays, Loader *loader, GError **error);
