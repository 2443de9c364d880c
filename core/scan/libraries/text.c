// What Python's formatting and string methods make of texts.
#include "scan/libraries/library.h"

#define BLANKS " \t\n\r\f\v"

// A field of str.format, such as "0", "table!r" or ":02d".
static ScanValue *format_field(ScanWalk *walk, const PythonCall *call, const char *field, int *position)
{
    size_t length = strcspn(field, "!:");
    const char *name = walk_text(walk, field, length);
    gint64 number = *position;
    ScanValue *argument = NULL;
    if (!length || g_ascii_string_to_signed(name, 10, 0, G_MAXINT16, &number, NULL))
        argument = call_argument(walk, call, (int)number, NULL);
    else
        argument = call_argument(walk, call, -1, name);
    *position += !length;
    return python_format(walk, argument, field + length);
}

static ScanValue *format(ScanWalk *walk, const PythonCall *call)
{
    g_autoptr(GPtrArray) pieces = g_ptr_array_new();
    int position = 0;
    for (const char *at = call->subject->text; walk_spend(walk, 1);) {
        size_t length = strcspn(at, "{}");
        bool doubled = at[length] && at[length] == at[length + 1];
        g_ptr_array_add(pieces, value_substring(walk, at, length + doubled));
        at += length;
        if (!*at)
            return value_concatenate_all(walk, pieces);
        length = doubled ? 0 : strcspn(at + 1, "{}");
        if (!doubled && at[length + 1] != '}')
            break;
        if (!doubled)
            g_ptr_array_add(pieces, format_field(walk, call, walk_text(walk, at + 1, length), &position));
        at += length + 2;
    }
    return walk->unknown;
}

// Where the items' order and number are unknown, each appears once between holes: enough for SQL, and for no name.
static ScanValue *join_list(ScanWalk *walk, const ScanValue *list, ScanValue *separator)
{
    g_autoptr(GPtrArray) pieces = g_ptr_array_new();
    if (!list->exact)
        g_ptr_array_add(pieces, value_text(walk, ANY_WORD));
    FOR_EACH_VALUE (item, list->items) {
        if (pieces->len)
            g_ptr_array_add(pieces, separator);
        g_ptr_array_add(pieces, item);
    }
    if (!list->exact) {
        g_ptr_array_add(pieces, separator);
        g_ptr_array_add(pieces, pieces->pdata[0]);
    }
    return value_concatenate_all(walk, pieces);
}

static ScanValue *join(ScanWalk *walk, const PythonCall *call)
{
    ScanValue *items = call_first(walk, call);
    return items ? join_list(walk, value_elements(walk, items), call->subject) : NULL;
}

static const char *method(const PythonCall *call)
{
    return strrchr(call->name, '.') + 1;
}

static ScanValue *change_case(ScanWalk *walk, const PythonCall *call)
{
    const char *text = call->subject->text;
    g_autofree char *changed = streq(method(call), "upper") ? g_ascii_strup(text, -1) : g_ascii_strdown(text, -1);
    return g_str_is_ascii(text) ? value_substring(walk, changed, strlen(changed)) : NULL;
}

static ScanValue *strip(ScanWalk *walk, const PythonCall *call)
{
    ScanValue *given = call_first(walk, call);
    const char *set = given ? value_known(given) : BLANKS, *start = call->subject->text, *end = start + strlen(start);
    if (!set || !g_str_is_ascii(set))
        return NULL;
    if (*method(call) != 'r')
        start += strspn(start, set);
    while (*method(call) != 'l' && end > start && strchr(set, end[-1]))
        end--;
    return value_substring(walk, start, (gsize)(end - start));
}

static ScanValue *split_text(ScanWalk *walk, const char *text, const char *separator, gint64 most)
{
    ScanValue *list = value_collection(walk, VALUE_LIST, true);
    for (const char *end; most-- != 0 && (end = strstr(text, separator)) && walk_spend(walk, 1);
         text = end + strlen(separator))
        value_put(list, NULL, value_substring(walk, text, (gsize)(end - text)));
    value_put(list, NULL, value_text(walk, text));
    return list;
}

static ScanValue *split(ScanWalk *walk, const PythonCall *call)
{
    const char *separator = value_known(call_first(walk, call));
    ScanValue *limit = call_argument(walk, call, 1, "maxsplit");
    gint64 most = -1;
    if (!value_known(call->subject) || !separator || !*separator || (limit && !value_is_integer(limit, &most)))
        return NULL;
    return split_text(walk, call->subject->text, separator, most);
}

// A longer match may reach into a hole, so that is followed only for placeholders such as "{table}".
static ScanValue *replace(ScanWalk *walk, const PythonCall *call)
{
    const char *old = value_known(call_first(walk, call));
    ScanValue *new = call_argument(walk, call, 1, NULL);
    if (!old || !*old || !new || call_argument(walk, call, 2, "count"))
        return NULL;
    if (!value_known(call->subject) && old[1] && !strchr("{$<", *old))
        return NULL;
    return join_list(walk, split_text(walk, call->subject->text, old, -1), new);
}

static ScanValue *affix(ScanWalk *walk, const PythonCall *call)
{
    const char *text = value_known(call->subject), *part = value_known(call_first(walk, call));
    if (!text || !part || call_argument(walk, call, 1, NULL))
        return NULL;
    bool front = text_in(method(call), "startswith removeprefix");
    bool found = front ? g_str_has_prefix(text, part) : g_str_has_suffix(text, part);
    if (g_str_has_suffix(method(call), "with"))
        return value_of_truth(walk, found ? TRUTH_YES : TRUTH_NO);
    size_t cut = found ? strlen(part) : 0;
    return value_substring(walk, text + (front ? cut : 0), strlen(text) - cut);
}

static ScanValue *to_text(ScanWalk *walk, const PythonCall *call)
{
    return python_format(walk, call_first(walk, call), "");
}

static ScanValue *to_integer(ScanWalk *walk, const PythonCall *call)
{
    ScanValue *given = call_first(walk, call);
    gint64 number = 0;
    if (given && call->positional->items->len == 1 &&
        g_ascii_string_to_signed(value_spelling(given), 10, G_MININT32, G_MAXINT32, &number, NULL))
        return value_integer(walk, number);
    return library_number(walk, call);
}

static ScanValue *some_word(ScanWalk *walk, G_GNUC_UNUSED const PythonCall *call)
{
    return value_text(walk, ANY_WORD);
}

const LibraryRow text_calls[] = {
    {"str()", "*"},
    {"str()", "format", format, .flags = KNOWN_PURE},
    {"str()", "join", join, .flags = KNOWN_PURE},
    {"str()", "lower upper casefold", change_case, .flags = KNOWN_PURE},
    {"str()", "strip lstrip rstrip", strip, .flags = KNOWN_PURE},
    {"str()", "split", split, "sep", .flags = KNOWN_PURE},
    {"str()", "replace", replace, .flags = KNOWN_PURE},
    {"str()", "startswith endswith removeprefix removesuffix", affix, .flags = KNOWN_PURE},
    {NULL, "str", to_text, .flags = KNOWN_PURE},
    {"textwrap", "dedent", to_text, .flags = KNOWN_PURE},
    {"os", "fspath", to_text, .flags = KNOWN_PURE},
    {"any()", "strftime isoformat", some_word, .flags = KNOWN_PURE},
    {NULL, "int", to_integer, .flags = KNOWN_PURE},
    {0},
};
