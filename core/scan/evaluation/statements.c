#include "scan/evaluation/statements.h"

#include "scan/evaluation/expressions.h"
#include "scan/evaluation/functions.h"
#include "scan/evaluation/loops.h"
#include "scan/evaluation/modules.h"
#include "scan/libraries/library.h"
#include "scan/values/used_files.h"
#include "scan/values/variables.h"

static void erase(ScanWalk *walk, const PythonNode *target)
{
    if (target->kind == NODE_LIST) {
        for (const PythonNode *each = target->a; each; each = each->next)
            erase(walk, each);
    } else if (target->kind == NODE_INDEX || target->kind == NODE_ATTRIBUTE) {
        python_store(walk, target, NULL);
    } else if (target->kind == NODE_NAME && g_hash_table_contains(walk->scanner->library, target->text)) {
        python_assign(walk, target, library_value(walk, target->text, NULL));
    }
}

// Lists and dicts change in place, for all who hold them.
static void update(ScanWalk *walk, const PythonNode *operation)
{
    ScanValue *left = python_evaluate(walk, operation->a), *right = python_evaluate(walk, operation->b), *result = NULL;
    FOR_EACH_OPTION (option, left) {
        if (option->kind == VALUE_NAMED && streq(option->text, "sys.path")) // under whatever name
            note_module_folder(walk, right);
        bool in_place = option->kind == VALUE_LIST || option->kind == VALUE_DICT;
        if (in_place)
            value_extend(walk, option, right);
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
        scope = scope ? scope : scope_globals(walk->frame.scope);
        if (!walk_may_change(walk, scope->owner))
            return;
        Variable *variable = python_variable(walk, scope, name->text);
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

static void import_all(ScanWalk *walk, ScanValue *module)
{
    if (module->kind == VALUE_MODULE)
        module_import_all(walk, module);
    else
        library_import_all(walk, module);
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
        import_all(walk, python_evaluate(walk, statement->a));
        break;
    case NODE_DECLARE:
        return python_execute(walk, statement->a);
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
    note_magic(walk, name + 1, line + strlen(name));
    if (!text_in(name + 1, *name == '%' ? HARMLESS_MAGICS : "pip"))
        note_barrier(walk, *name == '!' ? "runs the shell command %s" : "uses %s", name);
}

void python_start(ScanWalk *walk)
{
    variables_start(walk);
    walk->hand_over = python_hand_over;
    walk->execute = python_execute;
}
