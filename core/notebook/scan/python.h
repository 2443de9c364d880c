// Walks through Python.
#pragma once

#include "notebook/scan/value.h"

// A call's arguments: a list, and a dict by keyword.
typedef struct {
    Value *positional, *keywords;
    Value *subject;            // of a method
    const struct Known *known; // of a library's function
    const char *name;
} Call;

// False if the end of the statements is never reached.
bool python_execute(Walk *walk, const Node *statements);
void python_assign(Walk *walk, const Node *target, Value *value);
// Calls `visit` for each element as a `for` would, or until nothing new comes of it if their number is unknown.
// `visit` says whether its end is reached. The result is whether each element was visited exactly once.
typedef bool Visit(Walk *walk, Value *element, const void *data);
bool python_repeat(Walk *walk, Value *iterable, Visit *visit, const void *data);
#define HARMLESS_MAGICS "pip restart_python load_ext reload_ext autoreload matplotlib config"
// A magic within a cell, such as "%pip install x".
void python_magic(Walk *walk, const char *line);

Value *python_evaluate(Walk *walk, const Node *expression);
Value *python_operate(Walk *walk, const char *symbol, Value *left, Value *right);
Value *python_index(Walk *walk, Value *collection, Value *key);
// The bounds are NULL where they are left out.
Value *python_slice(Walk *walk, Value *sequence, Value *start, Value *stop, Value *step);
// As in an f-string, where `format` is "", "!r" or ":02d".
Value *python_format(Walk *walk, Value *value, const char *format);
// layout % arguments
Value *python_interpolate(Walk *walk, const char *layout, Value *arguments);

Value *python_call(Walk *walk, Value *callee, Call call);
// The argument at this position (-1 for none) or with one of these space-separated keywords; else NULL.
Value *call_argument(Walk *walk, const Call *call, int position, const char *keywords);
// Lends the arguments. A callee that is not known by name might use or return `spark` and its like, so those are lost.
void call_lend(Walk *walk, const Call *call, bool blindly);
// Walks a function as if it were called with unknown arguments by code that is not followed.
void python_call_back(Walk *walk, Value *function);
