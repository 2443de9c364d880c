// Variables, and the history of their assignments, from which branches and loops are merged.
#pragma once

#include "notebook/scan/value.h"

struct Scope {
    GHashTable *variables; // name to Variable
    Scope *outer;
    guint64 born;
    bool captured, finished; // a finished scope that no function has captured can no longer be read
    bool is_comprehension;
};

typedef struct {
    Value *value; // NULL while it is unbound
    Scope *scope;
    guint stamp;
} Variable;

// An entry of Walk.history.
typedef struct {
    Variable *variable;
    Value *before;
} Assignment;

// A moment of the walk.
typedef struct {
    guint assignments;
    guint64 steps;
} Mark;

Scope *scope_new(Walk *walk, Scope *outer);
// The variable of this very scope, made with the value `initial` if it is new.
Variable *scope_variable(Walk *walk, Scope *scope, const char *name, Value *initial);
// The value in this scope or an outer one; NULL if there is none.
Value *scope_find(const Scope *scope, const char *name);
void variable_set(Walk *walk, Variable *variable, Value *value);

// The session's state is kept in variables too, named by a kind and a name, such as "widget" and "catalog".
Value *session_get(Walk *walk, const char *kind, const char *name);
// A path that has not set it sees an unknown value.
void session_set(Walk *walk, const char *kind, const char *name, Value *value);

Mark history_mark(const Walk *walk);
// From now on, each variable may have any value that it has had since the mark. This is the state after code that can
// be left at any point.
void history_blur(Walk *walk, Mark since);
// Blurs, and says whether a variable gained a value. With `give_up` it becomes unknown, so that it gains no more.
bool history_widen(Walk *walk, Mark since, bool give_up);
// Puts the variables back as they were at the mark, to walk a second branch. The result is for history_merge().
Mark history_rewind(Walk *walk, Mark since);
// After the second branch: keeps the state at the end of each branch that gets there.
void history_merge(Walk *walk, Mark rewound, bool first_ends, bool second_ends);
