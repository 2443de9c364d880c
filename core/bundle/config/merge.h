// Merges configuration as the Databricks CLI does: maps by key, lists by appending, and text by replacing.
#pragma once

#include "settings/tree.h"

// Merges a copy of `value`, which may be NULL, into the member `key` of `map`. Values of different kinds leave a flaw
// there, which is an error only for a job that uses the member.
void merge_member(Tree *tree, YamlNode *map, const char *key, const YamlNode *value);
// The same for each member of `from`.
void merge_members(Tree *tree, YamlNode *map, const YamlNode *from);
// Merges the items of a list that agree in their member `key`. `list` may be NULL.
void merge_items(Tree *tree, YamlNode *list, const char *key);
