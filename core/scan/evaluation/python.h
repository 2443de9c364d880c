// Walks through Python.
#pragma once

#include "scan/values/value.h"

// A call's arguments: a list, and a dict by keyword.
typedef struct {
    ScanValue *positional, *keywords;
    ScanValue *subject;             // of a method
    const struct LibraryRow *known; // of a library's function
    const char *name;
} PythonCall;

// False if the end of the statements is never reached.
bool python_execute(ScanWalk *walk, const PythonNode *statements);
void python_assign(ScanWalk *walk, const PythonNode *target, ScanValue *value);
// Calls `visit` for each element as a `for` would, or until nothing new comes of it if their number is unknown.
// `visit` says whether its end is reached. The result is whether each element was visited exactly once.
typedef bool Visit(ScanWalk *walk, ScanValue *element, const void *data);
bool python_repeat(ScanWalk *walk, ScanValue *iterable, Visit *visit, const void *data);
#define HARMLESS_MAGICS "pip restart_python load_ext reload_ext autoreload matplotlib config"
// A magic within a cell, such as "%pip install x".
void python_magic(ScanWalk *walk, const char *line);

ScanValue *python_evaluate(ScanWalk *walk, const PythonNode *expression);
ScanValue *python_operate(ScanWalk *walk, const char *symbol, ScanValue *left, ScanValue *right);
ScanValue *python_index(ScanWalk *walk, ScanValue *collection, ScanValue *key);
// The bounds are NULL where they are left out.
ScanValue *python_slice(ScanWalk *walk, ScanValue *sequence, ScanValue *start, ScanValue *stop, ScanValue *step);
// As in an f-string, where `format` is "", "!r" or ":02d".
ScanValue *python_format(ScanWalk *walk, ScanValue *value, const char *format);
// layout % arguments
ScanValue *python_interpolate(ScanWalk *walk, const char *layout, ScanValue *arguments);

ScanValue *python_call(ScanWalk *walk, ScanValue *callee, PythonCall call);
// The argument at this position (-1 for none) or with one of these space-separated keywords; else NULL.
ScanValue *call_argument(ScanWalk *walk, const PythonCall *call, int position, const char *keywords);
// Lends the arguments. A callee that is not known by name might use or return `spark` and its like, so those are lost.
void call_lend(ScanWalk *walk, const PythonCall *call, bool blindly);
// Walks a function as if it were called with unknown arguments by code that is not followed.
void python_call_back(ScanWalk *walk, ScanValue *function);
