// Variables, and the log of their assignments, from which branches and loops are merged.
#pragma once

#include "scan/values/value.h"

struct PythonScope {
    GHashTable *variables; // name to Variable
    PythonScope *outer;
    guint64 born;
    bool captured, finished; // a finished scope that no function has captured can no longer be read
    bool is_comprehension;
    const ScanModule *owner; // as for a value
    // These two are for the globals of a module or the notebook.
    const ScanModule *module; // NULL for the notebook
    bool imported_all;        // after `from pyspark... import *`
};

struct Variable {
    ScanValue *value; // NULL while it is unbound
    PythonScope *scope;
    guint stamp;
};

// A moment of the walk.
typedef struct {
    guint assignments;
    guint64 steps;
} Mark;

// Completes a walk whose first members and budget are set.
void variables_start(ScanWalk *walk);

PythonScope *scope_new(ScanWalk *walk, PythonScope *outer);
// The outermost scope around it.
PythonScope *scope_globals(PythonScope *scope);
// The variable of this very scope, made with the value `initial` if it is new.
Variable *scope_variable(ScanWalk *walk, PythonScope *scope, const char *name, ScanValue *initial);
// The value in this scope or an outer one; NULL if there is none.
ScanValue *scope_find(const PythonScope *scope, const char *name);
void variable_set(ScanWalk *walk, Variable *variable, ScanValue *value);

// The session's state is kept in variables too, named by a kind and a name, such as "widget" and "catalog".
ScanValue *session_get(ScanWalk *walk, const char *kind, const char *name);
// A path that has not set it sees an unknown value.
void session_set(ScanWalk *walk, const char *kind, const char *name, ScanValue *value);

Mark variables_mark(const ScanWalk *walk);
// From now on, each variable may have any value that it has had since the mark. This is the state after code that can
// be left at any point.
void variables_blur(ScanWalk *walk, Mark since);
// What has been assigned to the variables of scopes that are newer than the mark is never rewound or blurred.
void variables_keep(ScanWalk *walk, Mark since);
// Blurs, and says whether a variable gained a value. With `give_up` it becomes unknown, so that it gains no more.
bool variables_widen(ScanWalk *walk, Mark since, bool give_up);
// Puts the variables back as they were at the mark, to walk a second branch. The result is for variables_merge().
Mark variables_rewind(ScanWalk *walk, Mark since);
// After the second branch: keeps the state at the end of each branch that gets there.
void variables_merge(ScanWalk *walk, Mark rewound, bool first_ends, bool second_ends);
