// What Python's operators and formatting make of values.
#pragma once

#include "scan/values/value.h"

ScanValue *python_operate(ScanWalk *walk, const char *symbol, ScanValue *left, ScanValue *right);
ScanValue *python_index(ScanWalk *walk, ScanValue *collection, ScanValue *key);
// The bounds are NULL where they are left out.
ScanValue *python_slice(ScanWalk *walk, ScanValue *sequence, ScanValue *start, ScanValue *stop, ScanValue *step);
// As in an f-string, where `format` is "", "!r" or ":02d".
ScanValue *python_format(ScanWalk *walk, ScanValue *value, const char *format);
// As os.path.join, giving texts or paths.
ScanValue *path_join(ScanWalk *walk, ValueKind kind, ScanValue *folder, ScanValue *name);
