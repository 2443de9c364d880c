#include "scan/evaluation/functions.h"

#include "scan/libraries/library.h"
#include "scan/sql/statements.h"
#include "scan/values/variables.h"

static bool has_parameter(const PythonNode *parameters, const char *name)
{
    while (parameters && (parameters->b || !streq(parameters->text, name)))
        parameters = parameters->next;
    return parameters;
}

static ScanValue *remaining_keywords(ScanWalk *walk, const PythonNode *parameters, const ScanValue *keywords)
{
    ScanValue *rest = value_collection(walk, VALUE_DICT, keywords->exact);
    for (guint i = 0; i < keywords->items->len && walk_spend(walk, 1); i++)
        if (!has_parameter(parameters, value_known(keywords->keys->pdata[i])))
            value_put(rest, keywords->keys->pdata[i], keywords->items->pdata[i]);
    return rest;
}

static void bind_parameters(ScanWalk *walk, const ScanValue *function, const PythonCall *call)
{
    int position = 0;
    ScanValue **fallback = (ScanValue **)function->items->pdata;
    for (const PythonNode *parameter = function->node->a; parameter; parameter = parameter->next, fallback++) {
        ScanValue *value = NULL;
        if (!parameter->b) {
            value = call_argument(walk, call, position, parameter->text);
            if (!value || !call->positional->exact || !call->keywords->exact)
                value = value_either(walk, value, *fallback);
            position += position >= 0;
        } else if (parameter->b->text[1]) {
            value = remaining_keywords(walk, function->node->a, call->keywords);
        } else {
            value =
                python_slice(walk, value_elements(walk, call->positional), value_integer(walk, position), NULL, NULL);
            position = -1;
        }
        if (parameter->text)
            scope_variable(walk, walk->frame.scope, parameter->text, value ? value : walk->unknown);
        walk->steps++;
    }
}

static ScanValue *enter(ScanWalk *walk, ScanValue *function, const PythonCall *call)
{
    Frame caller = walk->frame;
    int line = walk->line, helper_line = walk->helper_line;
    Mark start = variables_mark(walk);
    walk->frame = (Frame){scope_new(walk, function->scope), NULL, function->text};
    walk->frame.first_argument = call->positional->exact ? call_argument(walk, call, 0, NULL) : NULL;
    bind_parameters(walk, function, call);
    bool busy = function->busy;
    function->busy = true;
    bool ends = walk->execute(walk, function->node->b);
    function->busy = busy;
    Frame callee = walk->frame;
    callee.scope->finished = true;
    walk->frame = caller;
    walk->line = line;
    walk->helper_line = helper_line;
    if (callee.jumps & JUMP_RETURN)
        variables_blur(walk, start);
    if (callee.yields) { // its body really runs later, at any time and with whatever its arguments are by then
        value_lose(walk, callee.result);
        if (!value_is_forgotten(walk, function))
            value_lose(walk, function);
        return library_keep(walk, call);
    }
    return value_either(walk, callee.result, ends ? walk->none : NULL);
}

// Walks a function as if it were called with unknown arguments by code that is not followed.
static void python_call_back(ScanWalk *walk, ScanValue *function)
{
    PythonCall call = {value_elements(walk, walk->unknown), value_collection(walk, VALUE_DICT, false)};
    value_put(call.keywords, walk->unknown, walk->unknown);
    guint64 settled = walk->settled;
    Mark start = variables_mark(walk);
    walk->settled = walk->steps;
    walk->in_callback++;
    value_lose(walk, enter(walk, function, &call));
    walk->in_callback--;
    walk->settled = settled;
    variables_blur(walk, start);
}

void callbacks_walk_again(ScanWalk *walk, guint first, Mark since)
{
    guint count = walk->callbacks->len;
    if (count == first)
        return;
    variables_blur(walk, since);
    guint64 oldest_changed = walk->oldest_changed, now = walk->steps;
    walk->oldest_changed = now;
    for (guint i = first; i < count && walk_spend(walk, 1); i++)
        python_call_back(walk, walk->callbacks->pdata[i]);
    if (walk->oldest_changed < now)
        note_lost_track(walk, "changes a list or dict from a function whose calls cannot be followed");
    walk->oldest_changed = MIN(walk->oldest_changed, oldest_changed);
}

ScanValue *function_call(ScanWalk *walk, ScanValue *callee, PythonCall call)
{
    if (callee->kind == VALUE_NAMED)
        return library_call(walk, callee, call);
    if (callee->kind == VALUE_FUNCTION && !callee->busy)
        return enter(walk, callee, &call);
    if (callee->kind == VALUE_TEXT)
        note_barrier(walk, "calls a name that may hold a string");
    if (callee->kind >= VALUE_FUNCTION) { // such as recursion, or an object of a class that is not followed
        value_lose(walk, callee);
        return library_keep(walk, &call);
    }
    call_lend(walk, &call, true);
    return walk->unknown;
}

static void hand_over_all(ScanWalk *walk, const GPtrArray *values, bool for_good)
{
    FOR_EACH_VALUE (value, values)
        python_hand_over(walk, value, for_good);
}

static void forget(ScanWalk *walk, ScanValue *collection)
{
    if (!walk_may_change(walk, collection->owner))
        return;
    GPtrArray *items = collection->items, *keys = collection->keys;
    ScanValue *anything = value_collection(walk, collection->kind, false);
    value_put(anything, walk->unknown, walk->unknown);
    walk->oldest_changed = MIN(walk->oldest_changed, collection->born);
    collection->forgotten = true;
    collection->exact = false;
    collection->items = anything->items;
    collection->keys = anything->keys;
    hand_over_all(walk, keys, true);
    hand_over_all(walk, items, true);
}

static void hand_over_function(ScanWalk *walk, ScanValue *function)
{
    if (!walk->callbacks->len)
        walk->first_callback = walk->assignments->len;
    if (g_hash_table_add(walk->seen, function))
        g_ptr_array_add(walk->callbacks, function);
    else if (function->busy)
        return;
    python_call_back(walk, function);
}

// A notebook keeps it to itself that a shared class is lost. Another module could not tell its own importers.
static void hand_over_class(ScanWalk *walk, ScanValue *class)
{
    if (value_is_forgotten(walk, class) || (walk->owner && !walk_may_change(walk, class->owner)))
        return;
    if (class->owner == walk->owner)
        class->forgotten = true;
    else
        g_hash_table_add(walk->seen, class);
    hand_over_all(walk, class->items, true);
}

// Whoever has a module may call or change all that is in it.
static void hand_over_module(ScanWalk *walk, const ScanValue *module)
{
    note_lost_track(walk, "uses the module %s in a way that cannot be followed", module->text);
}

void python_hand_over(ScanWalk *walk, ScanValue *value, bool for_good)
{
    walk->steps++;
    if (!value || (value->kind <= VALUE_PATH && !value_has_subquery(value)) || value == walk->empty ||
        !walk_descend(walk))
        return;
    if (value->kind == VALUE_TEXT) {
        sql_scan_condition(walk, value);
    } else if (value->kind == VALUE_NAMED) {
        if (streq(value->text, "dbutils.notebook.run"))
            note_launch(walk, NULL, false);
        if (!library_may_go(value, for_good))
            note_barrier(walk, "uses %s in a way that cannot be followed", value->text);
        python_hand_over(walk, value->subject, for_good);
    } else if (value->kind == VALUE_FUNCTION) {
        hand_over_function(walk, value);
    } else if (value->kind == VALUE_EITHER) {
        hand_over_all(walk, value->items, for_good);
    } else if (value->kind == VALUE_CLASS) {
        hand_over_class(walk, value);
    } else if (value->kind == VALUE_MODULE) {
        hand_over_module(walk, value);
    } else if (value->kind > VALUE_CLASS) { // an object, alone or with a function or a class
        hand_over_all(walk, value->items, true);
    } else if (for_good) {
        if (!value->forgotten)
            forget(walk, value);
    } else if (!value->busy) {
        value->busy = true;
        hand_over_all(walk, value->keys, false);
        hand_over_all(walk, value->items, false);
        value->busy = false;
    }
    walk->depth--;
}
