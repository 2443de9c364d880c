// Walks Python's statements.
#pragma once

#include "scan/values/value.h"

// Completes a walk whose first members and budget are set.
void python_start(ScanWalk *walk);
// False if the end of the statements is never reached.
bool python_execute(ScanWalk *walk, const PythonNode *statements);

#define HARMLESS_MAGICS "pip restart_python load_ext reload_ext autoreload matplotlib config"
// A magic within a cell, such as "%pip install x".
void python_magic(ScanWalk *walk, const char *line);
