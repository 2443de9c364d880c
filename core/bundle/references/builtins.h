// The values of ${bundle.*} and ${workspace.*} that are not simply what the files say. For core/bundle only.
#pragma once

#include "bundle/references/resolver.h"

bool is_builtin(const Bundle *bundle, const char *reference);
// The root, file and artifact paths are ours. The state and resource paths are those of `bundle deploy`.
const YamlNode *builtin_value(Resolver *resolver, const char *reference, const YamlNode *at, GError **error);
