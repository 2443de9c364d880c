// Finds a project, and loads its files for one environment.
#pragma once

#include "settings/tree.h"

#define PROJECT_FILE "config/project.yaml"

typedef struct Settings Settings;

// Loads `project`, or if that is NULL the nearest project above the working directory. Outside any project the settings
// are empty. Without `env` only the top-level block applies.
Settings *settings_load(const char *project, const char *env, GError **error);
// The settings outside any project.
Settings *settings_new_empty(void);
void settings_free(Settings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Settings, settings_free)

// The root of the project that `folder` is, or if that is NULL of the nearest one upwards; NULL if there is none.
char *settings_find_root(const char *folder);
// Where there is no project or no environment, a bundle's root and target take their places. The `host` and `profile`
// of the map `workspace` override those of the files. It borrows the target and the map.
void settings_adopt_bundle(Settings *settings, const char *root, const char *target, const YamlNode *workspace);

const char *settings_root(const Settings *settings);         // absolute; NULL outside a project
const char *settings_project_name(const Settings *settings); // else the root's base name; NULL outside a project
const char *settings_env(const Settings *settings);          // as project.yaml spells it; NULL if none was named
GPtrArray *settings_environments(const Settings *settings);  // char *
// Fails, with the fix, unless there is a project and an environment was named.
bool settings_require_env(const Settings *settings, GError **error);
// The file in which to put a setting for this environment, relative to the root; for hints.
const char *settings_overlay_path(const Settings *settings);
