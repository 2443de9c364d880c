// The project's plain files: where a path or an import leads among them.
#pragma once

#include "scan/values/result.h"

// Files and folders are named as in ScanProject. The top folder is "".
typedef struct ProjectIndex ProjectIndex;
ProjectIndex *project_index_new(const ScanProject *project);
void project_index_free(ProjectIndex *index);

// The workspace path of a file or folder.
char *project_path(const ProjectIndex *index, const char *name);
// The name for a path that the notebook uses; an absolute path if it lies outside the project.
char *project_name(const ProjectIndex *index, const ScanContext *context, const char *notebook, const char *path);
bool project_is_listed(const ProjectIndex *index);
// The index's own copy of the name, if there is such a file; else NULL.
const char *project_file(const ProjectIndex *index, const char *name);
bool project_has_folder(const ProjectIndex *index, const char *name);

// A module is named like its file without ".py", or like its folder if it is a package.
bool project_has_module(const ProjectIndex *index, const char *module);
// Its file, which is __init__.py for a package; NULL for a package without one.
const char *project_module_file(const ProjectIndex *index, const char *module);
// The folders (char *) that hold a module of this name, such as "utils"; NULL if there are none.
const GPtrArray *project_folders_with(const ProjectIndex *index, const char *name);
// Joins two names, of which either may be "".
char *project_join(const char *folder, const char *name);
