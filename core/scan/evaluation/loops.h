// Walks what is repeated: loops and comprehensions.
#pragma once

#include "scan/values/value.h"

// Calls `visit` for each element as a `for` would, or until nothing new comes of it if their number is unknown.
// `visit` says whether its end is reached. The result is whether each element was visited exactly once.
typedef bool Visit(ScanWalk *walk, ScanValue *element, const void *data);
bool python_repeat(ScanWalk *walk, ScanValue *iterable, Visit *visit, const void *data);
