// Variables that name an object in the workspace, and stand for its id. For core/bundle only.
#pragma once

#include "bundle/references/resolver.h"

// `lookup` is a map such as {warehouse: NAME}. Exactly one object must have that name.
const YamlNode *lookup_id(Resolver *resolver, const YamlNode *lookup, GError **error);
