// Reads ~/.databrickscfg. Its errors give a line's number but never the line, which could hold a secret.
#pragma once

#include <glib.h>

typedef struct {
    char *name;
    int line;
    GHashTable *values; // by lower-case key; none is empty
} Profile;

// The sections (Profile), in the file's order. `file` is the name for messages.
GPtrArray *profiles_parse(const char *file, const char *text, GError **error);
// A missing file has none.
GPtrArray *profiles_read(const char *path, GError **error);
// $DATABRICKS_CONFIG_FILE, else ~/.databrickscfg.
char *profiles_path(void);
// NULL if there is none of that name.
const Profile *profiles_find(const GPtrArray *profiles, const char *name);
// The one that `default_profile` names, else [DEFAULT], else NULL.
const Profile *profiles_default(const GPtrArray *profiles);
