// What each kind of ${...} stands for: a variable, a deployed resource, a built-in value or a part of the
// configuration. For core/bundle only.
#pragma once

#include "bundle/references/resolver.h"

// `api` may be NULL.
Resolver *references_resolver(const Bundle *bundle, Api *api);
