#include "scan/values/variables.h"

void variables_start(ScanWalk *walk)
{
    walk_start(walk);
    walk->unknown = value_new(walk, VALUE_UNKNOWN, NULL);
    walk->none = value_new(walk, VALUE_CONSTANT, "None");
    walk->empty = value_collection(walk, VALUE_DICT, true);
    walk->session = scope_new(walk, NULL);
    walk->frame.scope = scope_new(walk, NULL);
}

PythonScope *scope_new(ScanWalk *walk, PythonScope *outer)
{
    PythonScope *scope = pool_take(&walk->pool, sizeof(PythonScope));
    *scope = (PythonScope){.outer = outer, .born = walk->steps, .owner = walk->owner};
    scope->variables = walk_table(walk);
    return scope;
}

PythonScope *scope_globals(PythonScope *scope)
{
    while (scope->outer)
        scope = scope->outer;
    return scope;
}

Variable *scope_variable(ScanWalk *walk, PythonScope *scope, const char *name, ScanValue *initial)
{
    Variable *variable = g_hash_table_lookup(scope->variables, name);
    if (!variable) {
        variable = pool_take(&walk->pool, sizeof(Variable));
        *variable = (Variable){initial, scope};
        g_hash_table_insert(scope->variables, (char *)name, variable);
    }
    return variable;
}

ScanValue *scope_find(const PythonScope *scope, const char *name)
{
    for (; scope; scope = scope->outer) {
        const Variable *variable = g_hash_table_lookup(scope->variables, name);
        if (variable && variable->value)
            return variable->value;
    }
    return NULL;
}

void variable_set(ScanWalk *walk, Variable *variable, ScanValue *value)
{
    Assignment assignment = {variable, variable->value};
    g_array_append_val(walk->assignments, assignment);
    variable->value = value;
}

ScanValue *session_get(ScanWalk *walk, const char *kind, const char *name)
{
    g_autofree char *key = g_strconcat(kind, " ", name, NULL);
    return scope_find(walk->session, key);
}

void session_set(ScanWalk *walk, const char *kind, const char *name, ScanValue *value)
{
    variable_set(walk, scope_variable(walk, walk->session, walk_join(walk, kind, " ", name), walk->unknown), value);
}

Mark variables_mark(const ScanWalk *walk)
{
    return (Mark){walk->assignments->len, walk->steps};
}

// A copy of the assignments since the mark, to variables that can still be read: all, or each variable's first.
static GArray *assignments_since(ScanWalk *walk, Mark since, bool only_first)
{
    GArray *found = g_array_new(false, false, sizeof(Assignment));
    walk->stamp++;
    for (guint i = since.assignments; i < walk->assignments->len && walk_spend(walk, 1); i++) {
        Assignment assignment = g_array_index(walk->assignments, Assignment, i);
        Variable *variable = assignment.variable;
        if ((variable->scope->finished && !variable->scope->captured) || (only_first && variable->stamp == walk->stamp))
            continue;
        variable->stamp = walk->stamp;
        g_array_append_val(found, assignment);
    }
    return found;
}

// A value that only widens needs no entry in the log, which is there to recall what was overwritten.
static void admit(ScanWalk *walk, Variable *variable, ScanValue *value)
{
    variable->value = value_either(walk, value, variable->value);
}

void variables_blur(ScanWalk *walk, Mark since)
{
    if (since.assignments == walk->assignments->len)
        return;
    g_autoptr(GArray) all = assignments_since(walk, since, false);
    for (guint i = 0; i < all->len; i++)
        admit(walk, g_array_index(all, Assignment, i).variable, g_array_index(all, Assignment, i).before);
}

void variables_keep(ScanWalk *walk, Mark since)
{
    guint kept = since.assignments;
    for (guint i = kept; i < walk->assignments->len; i++) {
        Assignment assignment = g_array_index(walk->assignments, Assignment, i);
        if (assignment.variable->scope->born < since.steps)
            g_array_index(walk->assignments, Assignment, kept++) = assignment;
    }
    g_array_set_size(walk->assignments, kept);
    walk->first_callback = MIN(walk->first_callback, since.assignments);
}

bool variables_widen(ScanWalk *walk, Mark since, bool give_up)
{
    bool gained = false;
    variables_blur(walk, since);
    g_autoptr(GArray) first = assignments_since(walk, since, true);
    for (guint i = 0; i < first->len; i++) {
        Assignment assignment = g_array_index(first, Assignment, i);
        Variable *variable = assignment.variable;
        if (variable->scope->born >= since.steps ||
            value_either(walk, assignment.before, variable->value) == assignment.before)
            continue;
        gained |= !give_up || assignment.before != walk->unknown;
        if (give_up) {
            value_lose(walk, variable->value);
            variable->value = walk->unknown;
        }
    }
    return gained;
}

// The entries that this adds hold the first branch's last values, so after the second branch each variable's first
// entry since then tells its value at the end of the first.
Mark variables_rewind(ScanWalk *walk, Mark since)
{
    Mark rewound = variables_mark(walk);
    g_autoptr(GArray) first = assignments_since(walk, since, true);
    for (guint i = 0; i < first->len; i++)
        variable_set(walk, g_array_index(first, Assignment, i).variable, g_array_index(first, Assignment, i).before);
    return rewound;
}

void variables_merge(ScanWalk *walk, Mark rewound, bool first_ends, bool second_ends)
{
    if (!first_ends)
        return;
    g_autoptr(GArray) first = assignments_since(walk, rewound, true);
    for (guint i = 0; i < first->len; i++) {
        Assignment assignment = g_array_index(first, Assignment, i);
        if (second_ends)
            admit(walk, assignment.variable, assignment.before);
        else
            variable_set(walk, assignment.variable, assignment.before);
    }
}
