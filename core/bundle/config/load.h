// Reads the files of a bundle. For core/bundle only.
#pragma once

#include "bundle/bundle.h"

// A bundle with an empty configuration. `file` is where messages place what has no line of its own.
Bundle *bundle_new(const char *root, const char *file);
// The map that a YAML or JSON file holds, which the bundle keeps. `file` is relative to the root.
const YamlNode *bundle_read_file(Bundle *bundle, const char *file, GError **error);
// The keys (char *, borrowed) of a map; none if it is NULL, or no map.
GPtrArray *keys_of(const YamlNode *map);
// The bundle's Python code under "resources" or "mutators"; NULL if it has none.
const YamlNode *python_setting(const Bundle *bundle, const char *key);
