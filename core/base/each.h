// A typed loop over a GPtrArray.
#pragma once

#include <glib.h>
#include <stdbool.h>

// FOR_EACH(Step, step, plan->steps) { ... }. The body must not add to the array or remove from it.
// NOLINTBEGIN(bugprone-macro-parentheses): a type name cannot stand in parentheses
#define FOR_EACH(Type, item, array) \
    for (Type **item##_at = (Type **)(array)->pdata, *item = NULL; \
         item##_at && item##_at < (Type **)(array)->pdata + (array)->len && (item = *item##_at, true); item##_at++)
// NOLINTEND(bugprone-macro-parentheses)
