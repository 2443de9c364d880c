// Gives a bundle's values the types that the Jobs API needs. For core/bundle only.
#pragma once

#include "base/json.h"
#include "settings/tree.h"

// An unquoted number or boolean as the Databricks CLI spells it: "1.10" is "1.1", and "True" is "true". NULL if the
// text stays as it is.
char *scalar_as_text(const char *typed);
// Whether it is "true", "yes" or the like. It may be NULL.
bool node_is_true(const YamlNode *node);
bool node_check_kind(const YamlNode *node, YamlKind kind, GError **error);
// A resolved node as JSON. A field's name decides its type, and most are strings. Nulls and empty optional fields are
// left out. With `keep_references`, a number or boolean that is still a ${...} is given as that text.
cJSON *typed_json(const YamlNode *node, bool keep_references, GError **error);
