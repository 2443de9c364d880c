// Imports, and the walk through the project's own modules.
#pragma once

#include "scan/values/value.h"

// What a NODE_MODULE stands for.
ScanValue *module_import(ScanWalk *walk, const PythonNode *node);
// For a VALUE_MODULE: one of its variables or submodules, and `from module import *`.
ScanValue *module_attribute(ScanWalk *walk, ScanValue *module, const char *name);
void module_import_all(ScanWalk *walk, ScanValue *module);
// What a name means that the code has not bound. In an __init__.py it may be a module of the package.
ScanValue *module_unbound_name(ScanWalk *walk, const char *name);
// importlib.reload(), which runs it again on what other modules hold by now.
void module_reload(ScanWalk *walk, ScanValue *module);

// For Scanner.trials.
void module_trial_free(void *trial);
