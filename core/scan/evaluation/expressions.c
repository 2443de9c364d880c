#include "scan/evaluation/expressions.h"

#include "scan/evaluation/loops.h"
#include "scan/evaluation/modules.h"
#include "scan/evaluation/objects.h"
#include "scan/libraries/library.h"
#include "scan/values/used_files.h"
#include "scan/values/variables.h"

static ScanValue *evaluate_optional(ScanWalk *walk, const PythonNode *node)
{
    return node ? python_evaluate(walk, node) : NULL;
}

static ScanValue *join_pieces(ScanWalk *walk, const PythonNode *pieces)
{
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    for (const PythonNode *piece = pieces; piece; piece = piece->next)
        g_ptr_array_add(values, python_evaluate(walk, piece));
    return value_concatenate_all(walk, values);
}

static void put_element(ScanWalk *walk, ScanValue *collection, const PythonNode *element)
{
    if (element->kind == NODE_STAR) {
        value_put_all(walk, collection, python_evaluate(walk, element->a));
    } else if (element->kind == NODE_PAIR) {
        ScanValue *key = python_evaluate(walk, element->a);
        value_put(collection, key, python_evaluate(walk, element->b));
    } else {
        value_put(collection, walk->unknown, python_evaluate(walk, element));
    }
}

// A set is a list whose order is unknown.
static ScanValue *new_collection(ScanWalk *walk, const PythonNode *display)
{
    return value_collection(walk, display->kind == NODE_DICT ? VALUE_DICT : VALUE_LIST, display->kind != NODE_SET);
}

static ScanValue *build(ScanWalk *walk, const PythonNode *display)
{
    ScanValue *collection = new_collection(walk, display);
    for (const PythonNode *element = display->a; element; element = element->next)
        put_element(walk, collection, element);
    return collection;
}

typedef struct {
    const PythonNode *element, *clause;
    ScanValue *result;
} Comprehension;

static bool visit_clause(ScanWalk *walk, ScanValue *element, const void *data);

static void follow_clauses(ScanWalk *walk, Comprehension state)
{
    for (; state.clause && state.clause->kind != NODE_FOR; state.clause = state.clause->next) {
        Truth truth = value_truth(python_evaluate(walk, state.clause));
        state.result->exact &= truth != TRUTH_MAYBE;
        if (truth == TRUTH_NO)
            return;
    }
    if (!state.clause)
        put_element(walk, state.result, state.element);
    else if (!python_repeat(walk, python_evaluate(walk, state.clause->a->a), visit_clause, &state))
        state.result->exact = false;
}

static bool visit_clause(ScanWalk *walk, ScanValue *element, const void *data)
{
    Comprehension state = *(const Comprehension *)data;
    if (!walk_descend(walk))
        return false;
    python_assign(walk, state.clause->a->b, element);
    state.clause = state.clause->next;
    follow_clauses(walk, state);
    walk->depth--;
    return true;
}

static ScanValue *comprehend(ScanWalk *walk, const PythonNode *node)
{
    ScanValue *result = new_collection(walk, node->a);
    PythonScope *scope = walk->frame.scope = scope_new(walk, walk->frame.scope);
    scope->is_comprehension = true;
    follow_clauses(walk, (Comprehension){node->a->a, node->b, result});
    scope->finished = true;
    walk->frame.scope = scope->outer;
    return result;
}

static void unpack(ScanWalk *walk, const PythonNode *targets, ScanValue *value)
{
    guint count = 0, position = 0;
    bool starred = false;
    for (const PythonNode *target = targets; target; target = target->next, count++)
        starred |= target->kind == NODE_STAR;
    for (const PythonNode *target = targets; target; target = target->next, position++) {
        ScanValue *part = NULL;
        FOR_EACH_OPTION (option, value) {
            ScanValue *list = value_elements(walk, option);
            bool fits = list->exact && list->items->len == count && !starred;
            part = value_either(walk, part, fits ? list->items->pdata[position] : value_any_item(walk, list));
        }
        part = part ? part : walk->unknown;
        if (target->kind == NODE_STAR) {
            ScanValue *rest = value_collection(walk, VALUE_LIST, false);
            value_put(rest, NULL, part);
            part = rest;
        }
        python_assign(walk, target->kind == NODE_STAR ? target->a : target, part);
    }
}

// A name such as `spark` has a value before the notebook gives it one, which a branch that does so must not hide.
Variable *python_variable(ScanWalk *walk, PythonScope *scope, const char *name)
{
    bool given = !scope->outer && text_in(name, "spark dbutils sc sqlContext open");
    return scope_variable(walk, scope, name, given ? library_value(walk, name, NULL) : NULL);
}

// Whether the target is `sys.path`, or an item or a slice of it.
static bool is_module_path(const PythonNode *target, const ScanValue *owner)
{
    if (owner->kind != VALUE_NAMED)
        return false;
    if (target->kind == NODE_INDEX)
        return streq(owner->text, "sys.path");
    return streq(owner->text, "sys") && streq(target->text, "path");
}

static void set_global(ScanWalk *walk, PythonScope *globals, const char *name, ScanValue *value, bool is_certain)
{
    if (!walk_may_change(walk, globals->owner))
        return;
    if (walk->in_callback)
        note_lost_track(walk, "changes %s from a function whose calls cannot be followed", name);
    Variable *variable = python_variable(walk, globals, name);
    variable_set(walk, variable, is_certain ? value : value_either(walk, value, variable->value));
}

void python_store(ScanWalk *walk, const PythonNode *target, ScanValue *value)
{
    ScanValue *owner = python_evaluate(walk, target->a);
    ScanValue *key = target->kind == NODE_INDEX ? python_evaluate(walk, target->b) : NULL;
    if (value && is_module_path(target, owner))
        note_module_folder(walk, value);
    FOR_EACH_OPTION (option, owner) {
        if (owner->kind == VALUE_NAMED && streq(option->text, "globals()") && key && value_known(key) && value) {
            set_global(walk, scope_globals(walk->frame.scope), key->text, value, true);
        } else if (!key && value && option->kind == VALUE_MODULE) {
            set_global(walk, option->scope, target->text, value, option == owner);
        } else if (!key && value && option->kind == VALUE_OBJECT) {
            value_change(walk, option->items->pdata[1], value_text(walk, target->text), value);
        } else if (key && target->b->kind != NODE_SLICE && (option->kind == VALUE_LIST || option->kind == VALUE_DICT)) {
            value_change(walk, option, key, value);
        } else {
            value_lose(walk, option);
            value_lose(walk, value);
        }
    }
}

void python_assign(ScanWalk *walk, const PythonNode *target, ScanValue *value)
{
    if (!walk_descend(walk))
        return;
    if (target->kind == NODE_NAME)
        variable_set(walk, python_variable(walk, walk->frame.scope, target->text), value);
    else if (target->kind == NODE_LIST)
        unpack(walk, target->a, value);
    else if (target->kind == NODE_INDEX || target->kind == NODE_ATTRIBUTE)
        python_store(walk, target, value);
    else
        note_lost_track(walk, "has Python that is not understood");
    walk->depth--;
}

// Even within a comprehension, := assigns outside it.
static ScanValue *assign(ScanWalk *walk, const PythonNode *node)
{
    ScanValue *value = python_evaluate(walk, node->a);
    PythonScope *scope = walk->frame.scope;
    Mark start = variables_mark(walk);
    while (walk->frame.scope->is_comprehension)
        walk->frame.scope = walk->frame.scope->outer;
    for (const PythonNode *target = node->b; target; target = target->next)
        python_assign(walk, target, value);
    if (scope->is_comprehension)
        variables_blur(walk, start);
    walk->frame.scope = scope;
    return value;
}

// Evaluates what may be skipped.
static ScanValue *evaluate_perhaps(ScanWalk *walk, const PythonNode *node)
{
    Mark start = variables_mark(walk);
    ScanValue *value = python_evaluate(walk, node);
    variables_blur(walk, start);
    return value;
}

static ScanValue *choose(ScanWalk *walk, const PythonNode *node)
{
    Truth truth = value_truth(python_evaluate(walk, node->a));
    ScanValue *first = truth & TRUTH_YES ? evaluate_perhaps(walk, node->b) : NULL;
    return value_either(walk, first, truth & TRUTH_NO ? evaluate_perhaps(walk, node->c) : NULL);
}

static ScanValue *operate(ScanWalk *walk, const PythonNode *node)
{
    ScanValue *left = python_evaluate(walk, node->a), *result = NULL;
    Truth decisive = streq(node->text, "or") ? TRUTH_YES : streq(node->text, "and") ? TRUTH_NO : 0;
    if (!decisive)
        return python_operate(walk, node->text, left, python_evaluate(walk, node->b));
    FOR_EACH_OPTION (option, left)
        if (value_truth(option) & decisive)
            result = value_either(walk, result, option);
    return value_truth(left) == decisive ? result : value_either(walk, result, evaluate_perhaps(walk, node->b));
}

static ScanValue *negate(ScanWalk *walk, ScanValue *value)
{
    Truth truth = value_truth(value);
    return value_of_truth(walk, truth == TRUTH_MAYBE ? truth : truth ^ TRUTH_MAYBE);
}

static ScanValue *subscript(ScanWalk *walk, const PythonNode *node)
{
    ScanValue *owner = python_evaluate(walk, node->a);
    if (node->b->kind != NODE_SLICE)
        return python_index(walk, owner, python_evaluate(walk, node->b));
    ScanValue *start = evaluate_optional(walk, node->b->a), *stop = evaluate_optional(walk, node->b->b);
    return python_slice(walk, owner, start, stop, evaluate_optional(walk, node->b->c));
}

// No callee keeps the list of its arguments, only what is in it, so that need not outlast the call.
static ScanValue *call(ScanWalk *walk, const PythonNode *node)
{
    ScanValue *callee = python_evaluate(walk, node->a);
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    ScanValue positional = {.kind = VALUE_LIST, .exact = true, .born = walk->steps, .items = items};
    PythonCall arguments = {&positional, walk->empty};
    for (const PythonNode *argument = node->b; argument; argument = argument->next) {
        bool keyword = argument->kind == NODE_PAIR || (argument->kind == NODE_STAR && argument->text[1]);
        if (keyword && arguments.keywords == walk->empty)
            arguments.keywords = value_collection(walk, VALUE_DICT, true);
        put_element(walk, keyword ? arguments.keywords : arguments.positional, argument);
    }
    walk_to_line(walk, node->line);
    // An unknown method is a library's, but an unknown function may be one of the notebook's own.
    FOR_EACH_OPTION (option, callee)
        if (option->kind == VALUE_UNKNOWN && node->a->kind != NODE_ATTRIBUTE)
            library_keep(walk, &arguments);
    return python_call(walk, callee, arguments);
}

static ScanValue *define_function(ScanWalk *walk, const PythonNode *node)
{
    ScanValue *function = value_new(walk, VALUE_FUNCTION, walk->frame.helper);
    walk->functions++;
    function->node = node;
    function->scope = walk->frame.scope;
    for (PythonScope *scope = function->scope; scope && !scope->captured; scope = scope->outer)
        scope->captured = true;
    function->items = walk_array(walk);
    for (const PythonNode *parameter = node->a; parameter; parameter = parameter->next)
        g_ptr_array_add(function->items, evaluate_optional(walk, parameter->a));
    return function;
}

static ScanValue *define_class(ScanWalk *walk, const PythonNode *node)
{
    GPtrArray *bases = walk_array(walk);
    for (const PythonNode *base = node->a; base; base = base->next)
        g_ptr_array_add(bases, python_evaluate(walk, base->kind == NODE_PAIR ? base->b : base));
    return class_define(walk, node, bases);
}

static ScanValue *evaluate(ScanWalk *walk, const PythonNode *node)
{
    switch (node->kind) {
    case NODE_NAME: {
        ScanValue *value = scope_find(walk->frame.scope, node->text);
        return value ? value : module_unbound_name(walk, node->text);
    }
    case NODE_CONSTANT:
        return value_new(walk, VALUE_CONSTANT, node->text);
    case NODE_TEXT:
        return value_text(walk, node->text);
    case NODE_JOIN:
        return join_pieces(walk, node->a);
    case NODE_FIELD:
        return python_format(walk, python_evaluate(walk, node->a), node->text);
    case NODE_LIST:
    case NODE_SET:
    case NODE_DICT:
        return build(walk, node);
    case NODE_COMPREHENSION:
        return comprehend(walk, node);
    case NODE_ATTRIBUTE:
        return python_attribute(walk, python_evaluate(walk, node->a), node->text);
    case NODE_MODULE:
        return module_import(walk, node);
    case NODE_INDEX:
        return subscript(walk, node);
    case NODE_CALL:
        return call(walk, node);
    case NODE_OPERATOR:
        return operate(walk, node);
    case NODE_NOT:
        return negate(walk, python_evaluate(walk, node->a));
    case NODE_CHOICE:
        return choose(walk, node);
    case NODE_ASSIGN:
        return assign(walk, node);
    case NODE_FUNCTION:
        return define_function(walk, node);
    case NODE_CLASS:
        return define_class(walk, node);
    case NODE_YIELD:
        walk->frame.yields = true;
        value_lose(walk, evaluate_optional(walk, node->a));
        return walk->unknown;
    default: // such as a slice among several
        value_lose(walk, evaluate_optional(walk, node->a));
        value_lose(walk, evaluate_optional(walk, node->b));
        value_lose(walk, evaluate_optional(walk, node->c));
        return walk->unknown;
    }
}

ScanValue *python_evaluate(ScanWalk *walk, const PythonNode *expression)
{
    if (!walk_descend(walk))
        return walk->unknown;
    ScanValue *value = evaluate(walk, expression);
    walk->depth--;
    if (value && value->kind == VALUE_TEXT) // for whoever goes on to search or compare it
        walk->steps += strlen(value->text) / BYTES_PER_STEP;
    return value ? value : walk->unknown;
}
