// Finds out how the workspace folder differs from the sources. It writes nothing.
#pragma once

#include "deploy/entry.h"

typedef struct {
    Api *api;
    const Settings *settings;
    char *root; // the workspace folder
    Assembly *assembly;
    GPtrArray *entries;  // Entry, sorted by name
    GHashTable *by_name; // the same
    GHashTable *folders; // the names of those that the sources need
    GHashTable *objects; // Object, by name: what is in the folders that matter
    Manifest *manifest;  // as it was read; empty if it is missing or damaged
    bool damaged;
} Survey;

// Reads the sources.
Survey *survey_new(Api *api, const Settings *settings, GError **error);
void survey_free(Survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_free)

// Reads the workspace. Contents that an earlier survey read are not read again.
bool survey_take(Survey *survey, GError **error);
// Whether the manifest is that of another project or environment. Its records then count for nothing.
bool survey_has_other_owner(const Survey *survey);
bool survey_has_folder(const Survey *survey, const char *name);
// Whether the sources have a notebook or file where a folder above this name is.
bool survey_is_displaced(const Survey *survey, const char *name);
// Whether the object has to go before the sources can take its place, since an upload cannot change its type.
bool survey_is_in_the_way(const Survey *survey, const Object *object);
