// What Python's functions and methods make of lists, sets and dicts.
#include "scan/libraries/library.h"

#define LONGEST_RANGE 64

static ScanValue *first_or_empty(ScanWalk *walk, const PythonCall *call)
{
    ScanValue *first = call_first(walk, call);
    return first ? first : walk->empty;
}

static ScanValue *pair(ScanWalk *walk, ScanValue *first, ScanValue *second)
{
    ScanValue *list = value_collection(walk, VALUE_LIST, true);
    value_put(list, NULL, first);
    value_put(list, NULL, second);
    return list;
}

static ScanValue *copy(ScanWalk *walk, const PythonCall *call)
{
    ScanValue *result = value_collection(walk, call->subject ? call->subject->kind : VALUE_LIST, true);
    value_put_all(walk, result, call->subject ? call->subject : first_or_empty(walk, call));
    return result;
}

static ScanValue *reorder(ScanWalk *walk, const PythonCall *call)
{
    ScanValue *result = copy(walk, call);
    result->exact = false;
    value_lend(walk, call->keywords);
    return result;
}

static ScanValue *make_dict(ScanWalk *walk, const PythonCall *call)
{
    ScanValue *dict = value_collection(walk, VALUE_DICT, true), *source = first_or_empty(walk, call);
    if (source->kind == VALUE_LIST) {
        dict->exact = source->exact;
        FOR_EACH_VALUE (entry, source->items) {
            ScanValue *key = python_index(walk, entry, value_integer(walk, 0));
            ScanValue *item = python_index(walk, entry, value_integer(walk, 1));
            if (key && item)
                value_put(dict, key, item);
        }
    } else {
        value_put_all(walk, dict, source);
    }
    if (call->keywords != walk->empty)
        value_put_all(walk, dict, call->keywords);
    return dict;
}

static ScanValue *range(ScanWalk *walk, const PythonCall *call)
{
    ScanValue *second = call_argument(walk, call, 1, NULL);
    gint64 from = 0, to = 0;
    bool exact = value_is_integer(second ? second : call_first(walk, call), &to) &&
                 (!second || value_is_integer(call_first(walk, call), &from)) && !call_argument(walk, call, 2, NULL) &&
                 to - from <= LONGEST_RANGE;
    ScanValue *list = value_collection(walk, VALUE_LIST, exact);
    for (gint64 i = from; exact && i < to; i++)
        value_put(list, NULL, value_integer(walk, i));
    if (!exact)
        value_put(list, NULL, library_number(walk, call));
    return list;
}

static ScanValue *enumerate(ScanWalk *walk, const PythonCall *call)
{
    ScanValue *source = value_elements(walk, first_or_empty(walk, call)),
              *start = call_argument(walk, call, 1, "start");
    ScanValue *list = value_collection(walk, VALUE_LIST, source->exact);
    gint64 number = 0;
    bool counted = source->exact && (!start || value_is_integer(start, &number));
    FOR_EACH_VALUE (item, source->items)
        value_put(list, NULL, pair(walk, counted ? value_integer(walk, number++) : library_number(walk, call), item));
    return list;
}

static ScanValue *zip(ScanWalk *walk, const PythonCall *call)
{
    if (!call->positional->exact || !call->positional->items->len)
        return library_keep(walk, call);
    ScanValue *list = value_collection(walk, VALUE_LIST, true);
    GPtrArray *columns = walk_array(walk);
    guint rows = G_MAXUINT;
    FOR_EACH_VALUE (argument, call->positional->items) {
        ScanValue *column = value_elements(walk, argument);
        g_ptr_array_add(columns, column);
        list->exact &= column->exact;
        rows = MIN(rows, column->items->len);
    }
    for (guint i = 0; i < (list->exact ? rows : MIN(rows, 1)) && walk_spend(walk, columns->len); i++) {
        ScanValue *row = value_collection(walk, VALUE_LIST, true);
        FOR_EACH_VALUE (column, columns)
            value_put(row, NULL, list->exact && column->exact ? column->items->pdata[i] : value_any_item(walk, column));
        value_put(list, NULL, row);
    }
    return list;
}

static ScanValue *view(ScanWalk *walk, const PythonCall *call)
{
    const ScanValue *dict = call->subject;
    ScanValue *list = value_collection(walk, VALUE_LIST, dict->exact);
    bool keys = g_str_has_suffix(call->name, "keys"), values = g_str_has_suffix(call->name, "values");
    for (guint i = 0; i < dict->items->len && walk_spend(walk, 1); i++) {
        ScanValue *key = dict->keys->pdata[i], *item = dict->items->pdata[i];
        value_put(list, NULL, keys ? key : values ? item : pair(walk, key, item));
    }
    return list;
}

// Also pop and setdefault, which change the dict.
static ScanValue *get(ScanWalk *walk, const PythonCall *call)
{
    ScanValue *key = first_or_empty(walk, call), *fallback = call_argument(walk, call, 1, NULL);
    bool sure = false;
    fallback = fallback ? fallback : walk->none;
    ScanValue *found = value_look_up(walk, call->subject, key, &sure);
    if (!g_str_has_suffix(call->name, "get"))
        value_change(walk, call->subject, key, g_str_has_suffix(call->name, "pop") ? NULL : fallback);
    return sure ? found : value_either(walk, found, fallback);
}

static ScanValue *extend(ScanWalk *walk, const PythonCall *call)
{
    FOR_EACH_VALUE (more, call->positional->items)
        value_extend(walk, call->subject, call->positional->exact ? more : walk->unknown);
    if (call->keywords != walk->empty)
        value_extend(walk, call->subject, call->keywords);
    return walk->none;
}

static ScanValue *add(ScanWalk *walk, const PythonCall *call)
{
    value_change(walk, call->subject, NULL, call_argument(walk, call, g_str_has_suffix(call->name, "insert"), NULL));
    return walk->none;
}

static ScanValue *take(ScanWalk *walk, const PythonCall *call)
{
    value_lend(walk, call->keywords);
    value_change(walk, call->subject, NULL, NULL);
    return g_str_has_suffix(call->name, "pop") ? value_any_item(walk, call->subject) : walk->none;
}

static ScanValue *combine_sets(ScanWalk *walk, const PythonCall *call)
{
    ScanValue *result = reorder(walk, call);
    FOR_EACH_VALUE (other, call->positional->items)
        value_put_all(walk, result, other);
    return result;
}

const LibraryRow collection_calls[] = {
    {NULL, "list tuple", copy, .flags = KNOWN_HOLDS},
    {NULL, "set frozenset sorted reversed", reorder, .flags = KNOWN_HOLDS},
    {NULL, "dict", make_dict, .flags = KNOWN_HOLDS},
    {NULL, "range", range, .flags = KNOWN_HOLDS},
    {NULL, "enumerate", enumerate, "iterable", .flags = KNOWN_HOLDS},
    {NULL, "zip", zip, .flags = KNOWN_HOLDS},
    {"list() dict()", "copy", copy, .flags = KNOWN_HOLDS},
    {"list()", "tolist to_list", copy, .flags = KNOWN_HOLDS}, // the columns of a pandas DataFrame count as a list
    {"list()", "str values", .flags = KNOWN_PROPERTY},
    {"list() dict()", "extend update", extend, .flags = KNOWN_HOLDS},
    {"list() dict()", "clear", take, .flags = KNOWN_HOLDS},
    {"list()", "append add insert", add, .flags = KNOWN_HOLDS},
    {"list()", "pop remove discard sort reverse", take, .flags = KNOWN_HOLDS},
    {"list()", "union intersection difference symmetric_difference", combine_sets, .flags = KNOWN_HOLDS},
    {"list()", "index count issubset issuperset isdisjoint", library_number, .flags = KNOWN_PURE},
    {"dict()", "keys values items", view, .flags = KNOWN_HOLDS},
    {"dict()", "get pop setdefault", get, .flags = KNOWN_HOLDS},
    {0},
};
