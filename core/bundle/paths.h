// Points a job's relative paths at the files as they will be in our folder. For this folder only.
#pragma once

#include "bundle/job.h"

// Rewrites the paths in `settings`, which is resolved, and fills in job->tasks. Each library that is a file of the
// checkout is added to `libraries`, as a YamlNode whose text is its absolute path or glob.
bool paths_translate(DeclaredJob *job, YamlNode *settings, GPtrArray *libraries, GError **error);

// Whether a `whl` or `jar`, or a dependency of an environment, names files on this machine.
bool library_is_local(const char *library);
// "dist/a.whl[extra]" without its "[extra]".
char *library_without_extras(const char *library);
// The path in a dependency such as `-r "/a b/requirements.txt"`, without its quotes.
char *pip_option_path(const char *dependency);
