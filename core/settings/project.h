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

// Lets the `host` and `profile` of a map, which is borrowed, override those of the files. NULL ends that.
void settings_override_workspace(Settings *settings, const YamlNode *workspace);

const char *settings_root(const Settings *settings);         // absolute; NULL outside a project
const char *settings_project_name(const Settings *settings); // else the root's base name; NULL outside a project
const char *settings_env(const Settings *settings);          // as project.yaml spells it; NULL if none was named
GPtrArray *settings_environments(const Settings *settings);  // char *
// Fails, with the fix, unless there is a project and an environment was named.
bool settings_require_env(const Settings *settings, GError **error);
// The file in which to put a setting for this environment, relative to the root; for hints.
const char *settings_overlay_path(const Settings *settings);
