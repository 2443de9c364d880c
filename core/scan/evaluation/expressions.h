// Walks Python's expressions, of which an assignment is one.
#pragma once

#include "scan/values/value.h"

ScanValue *python_evaluate(ScanWalk *walk, const PythonNode *expression);
void python_assign(ScanWalk *walk, const PythonNode *target, ScanValue *value);
// Stores into an item or an attribute; a NULL value deletes it.
void python_store(ScanWalk *walk, const PythonNode *target, ScanValue *value);
// The variable of this very scope, to be assigned to.
Variable *python_variable(ScanWalk *walk, PythonScope *scope, const char *name);
