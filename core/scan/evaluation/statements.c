// Walks Python's statements.
#include "scan/libraries/library.h"
#include "scan/values/findings.h"
#include "scan/values/unseen.h"
#include "scan/values/variables.h"

#define MOST_ROUNDS 12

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
static Variable *variable_in(ScanWalk *walk, PythonScope *scope, const char *name)
{
    bool given = scope == walk->globals && text_in(name, "spark dbutils sc sqlContext open");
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

// Stores into an item or an attribute; a NULL value deletes it.
static void store(ScanWalk *walk, const PythonNode *target, ScanValue *value)
{
    ScanValue *owner = python_evaluate(walk, target->a);
    ScanValue *key = target->kind == NODE_INDEX ? python_evaluate(walk, target->b) : NULL;
    if (value && is_module_path(target, owner))
        note_module_folder(walk, value);
    FOR_EACH_OPTION (option, owner) {
        if (owner->kind == VALUE_NAMED && streq(option->text, "globals()") && key && value_known(key) && value) {
            variable_set(walk, variable_in(walk, walk->globals, key->text), value);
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
        variable_set(walk, variable_in(walk, walk->frame.scope, target->text), value);
    else if (target->kind == NODE_LIST)
        unpack(walk, target->a, value);
    else if (target->kind == NODE_INDEX || target->kind == NODE_ATTRIBUTE)
        store(walk, target, value);
    else
        note_lost_track(walk, "has Python that is not understood");
    walk->depth--;
}

static void erase(ScanWalk *walk, const PythonNode *target)
{
    if (target->kind == NODE_LIST) {
        for (const PythonNode *each = target->a; each; each = each->next)
            erase(walk, each);
    } else if (target->kind == NODE_INDEX || target->kind == NODE_ATTRIBUTE) {
        store(walk, target, NULL);
    } else if (target->kind == NODE_NAME && g_hash_table_contains(walk->scanner->library, target->text)) {
        python_assign(walk, target, library_value(walk, target->text, NULL));
    }
}

// Lists and dicts change in place, for all who hold them.
static void update(ScanWalk *walk, const PythonNode *operation)
{
    ScanValue *left = python_evaluate(walk, operation->a), *right = python_evaluate(walk, operation->b), *result = NULL;
    FOR_EACH_OPTION (option, left) {
        bool in_place = option->kind == VALUE_LIST || option->kind == VALUE_DICT;
        if (in_place)
            collection_extend(walk, option, right);
        result = value_either(walk, result, in_place ? option : python_operate(walk, operation->text, option, right));
    }
    python_assign(walk, operation->a, result);
}

static void share(ScanWalk *walk, const PythonNode *statement)
{
    if (walk->in_callback)
        note_lost_track(walk, "changes %s from a function whose calls cannot be followed", statement->a->text);
    for (const PythonNode *name = statement->a; name; name = name->next) {
        PythonScope *scope = streq(statement->text, "nonlocal") ? walk->frame.scope->outer : NULL;
        while (scope && !g_hash_table_contains(scope->variables, name->text))
            scope = scope->outer;
        Variable *variable = variable_in(walk, scope ? scope : walk->globals, name->text);
        g_hash_table_insert(walk->frame.scope->variables, (char *)name->text, variable);
    }
}

static bool jump(ScanWalk *walk, const PythonNode *statement)
{
    ScanValue *value = walk->none;
    for (const PythonNode *operand = statement->a; operand; operand = operand->next)
        value = python_evaluate(walk, operand);
    if (streq(statement->text, "return")) {
        walk->frame.result = value_either(walk, walk->frame.result, value);
        walk->frame.jumps |= JUMP_RETURN;
    } else if (!streq(statement->text, "raise")) {
        walk->frame.jumps |= streq(statement->text, "break") ? JUMP_BREAK : JUMP_CONTINUE;
    }
    return false;
}

static bool branch(ScanWalk *walk, const PythonNode *statement)
{
    Truth truth = value_truth(python_evaluate(walk, statement->a));
    if (truth != TRUTH_MAYBE)
        return python_execute(walk, truth == TRUTH_YES ? statement->b : statement->c);
    Mark start = variables_mark(walk);
    bool first_ends = python_execute(walk, statement->b);
    Mark rewound = variables_rewind(walk, start);
    bool second_ends = python_execute(walk, statement->c);
    variables_merge(walk, rewound, first_ends, second_ends);
    return first_ends || second_ends;
}

static bool is_value_error_or_wider(const PythonNode *type)
{
    return type->kind == NODE_NAME && text_in(type->text, "ValueError Exception BaseException");
}

static bool handles_value_error(const PythonNode *handler)
{
    const PythonNode *type = handler->b;
    if (!type)
        return true;
    if (type->kind != NODE_LIST)
        return is_value_error_or_wider(type);
    for (const PythonNode *each = type->a; each; each = each->next)
        if (is_value_error_or_wider(each))
            return true;
    return false;
}

static bool always_raises(const PythonNode *statements)
{
    for (const PythonNode *statement = statements; statement; statement = statement->next) {
        if (statement->kind == NODE_JUMP)
            return streq(statement->text, "raise");
        if (statement->kind == NODE_BLOCK && always_raises(statement->a))
            return true;
    }
    return false;
}

// A ValueError is what reading a task value raises if its task is not in the run.
static bool catches_value_error(const PythonNode *handlers)
{
    for (const PythonNode *handler = handlers; handler; handler = handler->next)
        if (handles_value_error(handler))
            return !always_raises(handler->a);
    return false;
}

static bool attempt(ScanWalk *walk, const PythonNode *statement)
{
    Mark start = variables_mark(walk);
    const PythonNode *body = statement->a, *otherwise = body->next;
    bool catches = catches_value_error(statement->b);
    walk->catching += catches;
    bool ends = python_execute(walk, body->a);
    walk->catching -= catches;
    if (ends)
        ends = python_execute(walk, otherwise);
    variables_blur(walk, start);
    for (const PythonNode *handler = statement->b; handler; handler = handler->next) {
        start = variables_mark(walk);
        ends |= python_execute(walk, handler->a);
        variables_blur(walk, start);
    }
    return python_execute(walk, statement->c) && ends;
}

// Any context but a file may swallow an exception.
static void enter_context(ScanWalk *walk, const PythonNode *statement)
{
    bool only_files = true;
    for (const PythonNode *item = statement->a; item; item = item->next) {
        ScanValue *context = python_evaluate(walk, item);
        only_files &= context->kind == VALUE_NAMED && streq(context->text, "open()");
    }
    Mark start = variables_mark(walk);
    python_execute(walk, statement->b);
    if (!only_files)
        variables_blur(walk, start);
}

// Walks each element once. False if that is not all that can happen, because the list changed meanwhile.
static bool unroll(ScanWalk *walk, ScanValue *list, Visit *visit, const void *data)
{
    FOR_EACH_VALUE (element, list->items) {
        Mark start = variables_mark(walk);
        bool ends = visit(walk, element, data);
        if (walk->frame.jumps & JUMP_CONTINUE)
            variables_blur(walk, start);
        else if (!ends)
            break;
    }
    return list->exact;
}

// The first round lets variables and lists gain values; what still gains in a later one becomes unknown.
static void settle(ScanWalk *walk, ScanValue *list, Visit *visit, const void *data)
{
    guint64 settled = walk->settled;
    bool gained = true;
    for (int round = 0; gained && walk_spend(walk, 1); round++) {
        if (round == MOST_ROUNDS) {
            note_lost_track(walk, "has a loop that cannot be followed");
            break;
        }
        Mark start = variables_mark(walk);
        guint64 oldest_changed = walk->oldest_changed;
        walk->oldest_changed = G_MAXUINT64;
        walk->settled = round ? start.steps : settled;
        FOR_EACH_VALUE (element, list->items) {
            Mark before = variables_mark(walk);
            visit(walk, element, data);
            variables_blur(walk, before);
        }
        gained = variables_widen(walk, start, round > 0) || walk->oldest_changed < start.steps;
        walk->oldest_changed = MIN(walk->oldest_changed, oldest_changed);
    }
    walk->settled = settled;
}

bool python_repeat(ScanWalk *walk, ScanValue *iterable, Visit *visit, const void *data)
{
    ScanValue *list = value_elements(walk, iterable);
    Jump outer = walk->frame.jumps;
    Mark start = variables_mark(walk);
    walk->frame.jumps = 0;
    bool exact = list->exact && unroll(walk, list, visit, data);
    if (!exact || walk->frame.jumps & JUMP_BREAK)
        variables_blur(walk, start);
    if (!exact)
        settle(walk, list, visit, data);
    walk->frame.jumps = outer | (walk->frame.jumps & JUMP_RETURN);
    return exact;
}

static bool visit_body(ScanWalk *walk, ScanValue *element, const void *data)
{
    const PythonNode *loop = data;
    if (loop->kind == NODE_FOR)
        python_assign(walk, loop->a->b, element);
    else if (value_truth(python_evaluate(walk, loop->a)) == TRUTH_NO)
        return false;
    return python_execute(walk, loop->b);
}

static void loop(ScanWalk *walk, const PythonNode *statement)
{
    ScanValue *iterable = statement->kind == NODE_FOR ? python_evaluate(walk, statement->a->a) : walk->unknown;
    python_repeat(walk, iterable, visit_body, statement);
    Mark start = variables_mark(walk);
    python_execute(walk, statement->c);
    variables_blur(walk, start);
}

static bool execute(ScanWalk *walk, const PythonNode *statement)
{
    switch (statement->kind) {
    case NODE_BLOCK:
        return python_execute(walk, statement->a);
    case NODE_IF:
        return branch(walk, statement);
    case NODE_TRY:
        return attempt(walk, statement);
    case NODE_JUMP:
        return jump(walk, statement);
    case NODE_FOR:
    case NODE_WHILE:
        loop(walk, statement);
        break;
    case NODE_WITH:
        enter_context(walk, statement);
        break;
    case NODE_UPDATE:
        update(walk, statement->a);
        break;
    case NODE_DELETE:
        erase(walk, statement->a);
        break;
    case NODE_SHARE:
        share(walk, statement);
        break;
    case NODE_IMPORT_ALL:
        library_import_all(walk, python_evaluate(walk, statement->a));
        break;
    case NODE_MAGIC:
        python_magic(walk, statement->text);
        break;
    default:
        python_evaluate(walk, statement);
    }
    return true;
}

bool python_execute(ScanWalk *walk, const PythonNode *statements)
{
    if (!walk_descend(walk))
        return true;
    bool ends = true;
    for (const PythonNode *statement = statements; statement && ends; statement = statement->next) {
        walk_to_line(walk, statement->line);
        ends = execute(walk, statement);
    }
    walk->depth--;
    return ends;
}

void python_magic(ScanWalk *walk, const char *line)
{
    const char *name = walk_text(walk, line, strcspn(line, " \t\r"));
    if (!text_in(name + 1, *name == '%' ? HARMLESS_MAGICS : "pip"))
        note_barrier(walk, *name == '!' ? "runs the shell command %s" : "uses %s", name);
}
