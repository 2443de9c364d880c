// Reads the tree's text as what a setting needs, expanding ${VAR}, ${VAR:-default} and $${ on the way.
#pragma once

#include "base/clock.h"
#include "base/json.h"
#include "settings/tree.h"

// The text, expanded and otherwise as typed.
char *node_expand(const YamlNode *node, GError **error);
// Expanded and without spaces around it; *text is NULL if there is no node, or nothing is left.
bool node_text(const YamlNode *node, char **text, GError **error);
// These three leave their result alone where node_text() would give NULL.
bool node_flag(const YamlNode *node, bool *flag, GError **error);
bool node_number(const YamlNode *node, int least, int most, int *number, GError **error);
bool node_duration(const YamlNode *node, Millis *duration, GError **error);
// For passing through to the API: unquoted integers and booleans keep their type, and nulls are left out.
cJSON *node_json(const YamlNode *node, GError **error);
