// The arguments of a call.
#pragma once

#include "scan/values/value.h"

// A call's arguments: a list, and a dict by keyword.
typedef struct {
    ScanValue *positional, *keywords;
    ScanValue *subject;             // of a method
    const struct LibraryRow *known; // of a library's function
    const char *name;
} PythonCall;

// The argument at this position (-1 for none) or with one of these space-separated keywords; else NULL.
ScanValue *call_argument(ScanWalk *walk, const PythonCall *call, int position, const char *keywords);
// Lends the arguments. A callee that is not known by name might use or return `spark` and its like, so those are lost.
void call_lend(ScanWalk *walk, const PythonCall *call, bool blindly);
