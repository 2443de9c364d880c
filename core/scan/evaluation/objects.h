// The project's own classes and their objects.
//
// A class is followed if it has at most one base, which is followed too, and nothing runs its methods but plain calls.
// Any other class is lost when it is used: its methods count as called with unknown arguments.
#pragma once

#include "scan/values/call.h"

// A NODE_CLASS, whose bases (ScanValue) have been evaluated.
ScanValue *class_define(ScanWalk *walk, const PythonNode *node, const GPtrArray *bases);
// The value of an attribute, of any owner.
ScanValue *python_attribute(ScanWalk *walk, ScanValue *owner, const char *name);
// Calls anything. A class gives a new object.
ScanValue *python_call(ScanWalk *walk, ScanValue *callee, PythonCall call);
