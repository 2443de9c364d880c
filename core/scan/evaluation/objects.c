#include "scan/evaluation/objects.h"

#include "scan/evaluation/functions.h"
#include "scan/evaluation/loops.h"
#include "scan/evaluation/modules.h"
#include "scan/libraries/library.h"
#include "scan/values/variables.h"

// Python calls any other method with such a name by itself, as it does __enter__.
#define PLAIN_SPECIAL_NAMES "__init__ __post_init__ __slots__"

static bool is_followed(const ScanWalk *walk, const ScanValue *class)
{
    return class->kind == VALUE_CLASS && class->exact && !value_is_forgotten(walk, class);
}

static ScanValue *base_of(const ScanValue *class)
{
    return scope_find(class->scope, "__base__");
}

// NULL if neither it nor a base has one.
static ScanValue *find_member(const ScanValue *class, const char *name)
{
    for (; class; class = base_of(class))
        if (scope_find(class->scope, name))
            return scope_find(class->scope, name);
    return NULL;
}

// A base's __init_subclass__, or a metaclass, is handed each new class, and may keep it in a registry.
static bool is_handed_over_at_birth(const PythonNode *node, const GPtrArray *bases)
{
    const PythonNode *argument = node->a;
    FOR_EACH_VALUE (base, bases) {
        FOR_EACH_OPTION (option, base)
            if (option->kind == VALUE_CLASS &&
                (argument->kind == NODE_PAIR || scope_find(option->scope, "__init_subclass__")))
                return true;
        argument = argument->next;
    }
    return false;
}

ScanValue *class_define(ScanWalk *walk, const PythonNode *node, const GPtrArray *bases)
{
    ScanValue *class = value_collection(walk, VALUE_CLASS, bases->len <= 1);
    class->node = node;
    class->scope = scope_new(walk, NULL);
    FOR_EACH_VALUE (base, bases) {
        value_put_member(class, base);
        if (is_followed(walk, base))
            scope_variable(walk, class->scope, "__base__", base);
        else if (base->kind != VALUE_NAMED || !text_in(base->text, "object abc.ABC"))
            class->exact = false;
    }
    guint callbacks = walk->callbacks->len;
    PythonScope *body = walk->frame.scope = scope_new(walk, walk->frame.scope);
    walk->execute(walk, node->b);
    walk->frame.scope = body->outer;
    class->exact &= walk->callbacks->len == callbacks; // else a decorator has taken a method out of sight
    GHashTableIter members;
    void *name = NULL, *member = NULL;
    for (g_hash_table_iter_init(&members, body->variables); g_hash_table_iter_next(&members, &name, &member);) {
        bool is_special = g_str_has_prefix(name, "__") && g_str_has_suffix(name, "__");
        class->exact &= !is_special || text_in(name, PLAIN_SPECIAL_NAMES);
        bool is_private = !is_special && g_str_has_prefix(name, "__"); // so it does not override the base's
        class->exact &= !is_private || !find_member(base_of(class), name);
        g_hash_table_add(walk->methods, name);
        g_hash_table_insert(class->scope->variables, name, member);
        value_put_member(class, ((Variable *)member)->value);
        g_hash_table_iter_remove(&members); // methods don't see them
    }
    scope_variable(walk, body, "__class__", class);
    if (is_handed_over_at_birth(node, bases)) {
        scope_variable(walk, class->scope, "__init_subclass__", walk->unknown); // for its own subclasses
        value_lose(walk, class);
    }
    return class;
}

static bool may_have_changed(const ScanWalk *walk, const ScanValue *class)
{
    for (; class; class = base_of(class))
        if (!is_followed(walk, class))
            return true;
    return false;
}

static ScanValue *pair(ScanWalk *walk, ValueKind kind, ScanValue *first, ScanValue *second)
{
    ScanValue *value = value_collection(walk, kind, true);
    value_put(value, NULL, first);
    value_put(value, NULL, second);
    return value;
}

// What a member of the class is when it is asked for through the object or, if that is NULL, through the class.
static ScanValue *bind_member(ScanWalk *walk, ScanValue *member, ScanValue *class, ScanValue *object)
{
    const char *wrapper = member->kind == VALUE_NAMED && member->subject ? member->text : "";
    if (streq(wrapper, "staticmethod()"))
        return member->subject;
    if (streq(wrapper, "classmethod()"))
        return pair(walk, VALUE_METHOD, member->subject, class);
    if (object && streq(wrapper, "property()"))
        return python_call(walk, pair(walk, VALUE_METHOD, member->subject, object),
                           (PythonCall){walk->empty, walk->empty});
    return object && member->kind == VALUE_FUNCTION ? pair(walk, VALUE_METHOD, member, object) : member;
}

// The search starts at `start`, which is the class or, for super(), one of its bases.
static ScanValue *member_of(ScanWalk *walk, const ScanValue *start, ScanValue *class, ScanValue *object,
                            const char *name)
{
    ScanValue *result = NULL;
    FOR_EACH_OPTION (member, find_member(start, name))
        result = value_either(walk, result, bind_member(walk, member, class, object));
    return result;
}

// An object's attributes are a dict, so each may be all that it has ever been given.
static ScanValue *object_attribute(ScanWalk *walk, ScanValue *object, const char *name)
{
    ScanValue *class = object->items->pdata[0], *attributes = object->items->pdata[1];
    bool is_field = class->is_dataclass && scope_find(class->scope, walk_join(walk, "field", " ", name)), sure;
    ScanValue *own = value_look_up(walk, attributes, value_text(walk, name), &sure);
    ScanValue *value = value_either(walk, own, is_field ? NULL : member_of(walk, class, class, object, name));
    if (!value)
        return library_attribute(walk, object, name);
    bool is_method = !own && value->kind == VALUE_METHOD;
    return may_have_changed(walk, class) && !is_method ? value_either(walk, value, walk->unknown) : value;
}

// An attribute of what super() gives, which holds the class in which it was called, and the object.
static ScanValue *super_attribute(ScanWalk *walk, ScanValue *view, const char *name)
{
    ScanValue *object = view->items->pdata[1];
    ScanValue *member = member_of(walk, base_of(view->items->pdata[0]), object->items->pdata[0], object, name);
    if (member)
        return member;
    return streq(name, "__init__") ? walk->unknown : library_attribute(walk, object, name);
}

static ScanValue *attribute_of(ScanWalk *walk, ScanValue *owner, const char *name)
{
    if (owner->kind == VALUE_MODULE)
        return module_attribute(walk, owner, name);
    if (owner->kind == VALUE_OBJECT)
        return object_attribute(walk, owner, name);
    if (owner->kind == VALUE_SUPER)
        return super_attribute(walk, owner, name);
    bool is_class = owner->kind == VALUE_CLASS && !may_have_changed(walk, owner);
    ScanValue *member = is_class ? member_of(walk, owner, owner, NULL, name) : NULL;
    return member ? member : library_attribute(walk, owner, name);
}

ScanValue *python_attribute(ScanWalk *walk, ScanValue *owner, const char *name)
{
    ScanValue *result = NULL;
    FOR_EACH_OPTION (option, owner)
        result = value_either(walk, result, attribute_of(walk, option, name));
    return result;
}

static ScanValue *call_method(ScanWalk *walk, const ScanValue *method, PythonCall call)
{
    ScanValue *arguments = value_collection(walk, VALUE_LIST, true);
    value_put(arguments, NULL, method->items->pdata[1]);
    value_put_all(walk, arguments, call.positional);
    call.positional = arguments;
    return python_call(walk, method->items->pdata[0], call);
}

// dataclasses.field() can take a field out of the order, so then any argument may be meant for any field.
static void fill_fields(ScanWalk *walk, const ScanValue *class, ScanValue *attributes, const PythonCall *call)
{
    int position = 0;
    bool is_in_order = true;
    for (const PythonNode *field = class->node->b; field; field = field->next) {
        if (field->kind != NODE_DECLARE)
            continue;
        ScanValue *fallback = scope_find(class->scope, field->text);
        is_in_order &= !fallback || fallback->kind != VALUE_UNKNOWN;
        ScanValue *value = call_argument(walk, call, position++, field->text);
        if (!is_in_order)
            value = value_either(walk, value, value_any_item(walk, call->positional));
        if (!value || !is_in_order || !call->positional->exact || !call->keywords->exact)
            value = value_either(walk, value, fallback);
        value_put(attributes, value_text(walk, field->text), value ? value : walk->unknown);
    }
}

static ScanValue *create_object(ScanWalk *walk, ScanValue *class, PythonCall call)
{
    ScanValue *attributes = value_collection(walk, VALUE_DICT, false);
    ScanValue *object = pair(walk, VALUE_OBJECT, class, attributes);
    ScanValue *initialiser = member_of(walk, class, class, object, "__init__");
    if (class->is_dataclass) {
        fill_fields(walk, class, attributes, &call);
        initialiser = member_of(walk, class, class, object, "__post_init__");
        call = (PythonCall){walk->empty, walk->empty};
    }
    if (initialiser)
        python_call(walk, initialiser, call);
    return object;
}

static bool has_dataclass_base(const ScanValue *class)
{
    for (class = base_of(class); class; class = base_of(class))
        if (class->is_dataclass)
            return true;
    return false;
}

// Those fields are passed to __post_init__.
static bool has_init_variables(const ScanValue *class)
{
    const ScanValue *method = find_member(class, "__post_init__");
    return method && method->kind == VALUE_FUNCTION && method->node->a && method->node->a->next;
}

// Only a dataclass that stands alone is followed, with the arguments that its fields give it.
static ScanValue *make_dataclass(ScanWalk *walk, const PythonCall *call)
{
    ScanValue *class = call_argument(walk, call, 0, NULL);
    if (!class)
        return library_value(walk, "dataclasses.dataclass", NULL); // it was given options
    if (!is_followed(walk, class) || base_of(class) || find_member(class, "__init__") || has_init_variables(class) ||
        !walk_may_change(walk, class->owner))
        return library_keep(walk, call);
    class->is_dataclass = true;
    for (const PythonNode *field = class->node->b; field; field = field->next)
        if (field->kind == NODE_DECLARE)
            scope_variable(walk, class->scope, walk_join(walk, "field", " ", field->text), walk->unknown);
    return class;
}

static ScanValue *call_super(ScanWalk *walk, const PythonCall *call)
{
    ScanValue *class = scope_find(walk->frame.scope, "__class__"), *self = walk->frame.first_argument;
    ScanValue *given = call_argument(walk, call, 0, NULL);
    if (class && self && self->kind == VALUE_OBJECT && (!given || given == class))
        return pair(walk, VALUE_SUPER, class, self);
    value_lose(walk, class);
    value_lose(walk, self);
    return library_keep(walk, call);
}

static bool visit_transform(ScanWalk *walk, ScanValue *rows, const void *data)
{
    const PythonCall *call = data;
    ScanValue *arguments = value_collection(walk, VALUE_LIST, true);
    value_put(arguments, NULL, rows);
    for (guint i = 1; i < call->positional->items->len; i++)
        value_put(arguments, NULL, call->positional->items->pdata[i]);
    value_lose(walk, python_call(walk, call->positional->items->pdata[0], (PythonCall){arguments, call->keywords}));
    return true;
}

// df.transform(function, ...) calls the function there and then: once in Spark, and for each column in pandas.
static bool follow_transform(ScanWalk *walk, const PythonCall *call)
{
    const ScanValue *function = call->positional->exact ? call_argument(walk, call, 0, NULL) : NULL;
    if (!function || (function->kind != VALUE_FUNCTION && function->kind != VALUE_METHOD))
        return false;
    python_repeat(walk, walk->unknown, visit_transform, call);
    return true;
}

static ScanValue *call_option(ScanWalk *walk, ScanValue *callee, PythonCall call)
{
    if (callee->kind == VALUE_METHOD)
        return call_method(walk, callee, call);
    if (callee->kind == VALUE_CLASS && !may_have_changed(walk, callee) && !has_dataclass_base(callee))
        return create_object(walk, callee, call);
    if (callee->kind == VALUE_NAMED && streq(callee->text, "dataclasses.dataclass"))
        return make_dataclass(walk, &call);
    if (callee->kind == VALUE_NAMED && streq(callee->text, "super"))
        return call_super(walk, &call);
    if (callee->kind == VALUE_NAMED && streq(callee->text, "importlib.reload"))
        FOR_EACH_OPTION (module, call_argument(walk, &call, 0, "module"))
            if (module->kind == VALUE_MODULE)
                module_reload(walk, module);
    if (callee->kind == VALUE_NAMED && streq(callee->text, ".transform") && follow_transform(walk, &call))
        return walk->unknown;
    return function_call(walk, callee, call);
}

ScanValue *python_call(ScanWalk *walk, ScanValue *callee, PythonCall call)
{
    if (!walk_descend(walk))
        return walk->unknown;
    ScanValue *result = NULL;
    FOR_EACH_OPTION (option, callee) {
        Mark start = variables_mark(walk);
        result = value_either(walk, result, walk_spend(walk, 1) ? call_option(walk, option, call) : NULL);
        if (option != callee)
            variables_blur(walk, start);
    }
    walk->depth--;
    return result;
}
