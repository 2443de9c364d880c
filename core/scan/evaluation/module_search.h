// Where Python would find a module among the project's files.
#pragma once

#include "scan/values/walk.h"

typedef struct {
    const char *folder; // the one on sys.path that has it; NULL if the project has none, or if we can't tell
    bool is_doubtful;   // the project has such a module, but Python may well take another
} ModuleSearch;

// `path` is as "pkg/io" for pkg.io. A module with the name of a library is only found where it certainly hides that.
ModuleSearch module_search(ScanWalk *walk, const char *path, bool is_library);
// A text that is the same for two walks only if every search gives the same in both.
const char *module_search_key(ScanWalk *walk);
