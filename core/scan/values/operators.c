#include "scan/values/operators.h"

#define DIGITS "0123456789"
#define WIDEST_NUMBER 20

static const char *format_option(ScanWalk *walk, const ScanValue *value, const char *format)
{
    gint64 number = 0;
    if (!*format || text_in(format, "!s :s :d"))
        return value_spelling(value);
    if (streq(format, "!r") && value->kind == VALUE_TEXT && !strpbrk(value->text, "'\\\n"))
        return walk_join(walk, "'", value->text, "'");
    if (g_str_has_prefix(format, ":0") && value_is_integer(value, &number) && g_ascii_isdigit(format[2]) &&
        (!format[3] || streq(format + 3, "d"))) {
        char padded[WIDEST_NUMBER];
        return walk_text(walk, padded, (gsize)g_snprintf(padded, sizeof padded, "%0*d", format[2] - '0', (int)number));
    }
    return value->kind == VALUE_CONSTANT ? ANY_WORD : ANY_TEXT;
}

ScanValue *python_format(ScanWalk *walk, ScanValue *value, const char *format)
{
    ScanValue *result = NULL;
    FOR_EACH_OPTION (option, value ? value : walk->unknown)
        result = value_either(walk, result, value_text(walk, format_option(walk, option, format)));
    return result;
}

// layout % arguments
static ScanValue *python_interpolate(ScanWalk *walk, const char *layout, ScanValue *arguments)
{
    g_autoptr(GPtrArray) pieces = g_ptr_array_new();
    for (gint64 position = 0; walk_spend(walk, 1);) {
        size_t length = strcspn(layout, "%");
        g_ptr_array_add(pieces, value_substring(walk, layout, length));
        if (!layout[length])
            return value_concatenate_all(walk, pieces);
        layout += length + 1;
        ScanValue *argument = arguments;
        if (*layout == '%') {
            g_ptr_array_add(pieces, value_substring(walk, layout++, 1));
            continue;
        }
        if (*layout == '(') {
            length = strcspn(++layout, ")");
            argument = python_index(walk, arguments, value_substring(walk, layout, length));
            layout += length + (layout[length] != '\0');
        } else if (arguments->kind == VALUE_LIST) {
            argument = python_index(walk, arguments, value_integer(walk, position++));
        }
        length = strspn(layout, DIGITS "#-+ .");
        if (!g_ascii_isalpha(layout[length]))
            break;
        const char *format = walk_join(walk, *layout == 'r' ? "!" : ":", "", walk_text(walk, layout, length + 1));
        g_ptr_array_add(pieces, python_format(walk, argument, format));
        layout += length + 1;
    }
    return walk->unknown;
}

static const char *join_two(ScanWalk *walk, const char *folder, const char *name)
{
    if (*name == '/' || *name == *ANY_TEXT || !*folder)
        return name;
    return walk_join(walk, folder, g_str_has_suffix(folder, "/") ? "" : "/", name);
}

ScanValue *path_join(ScanWalk *walk, ValueKind kind, ScanValue *folder, ScanValue *name)
{
    ScanValue *result = NULL;
    FOR_EACH_OPTION (x, folder)
        FOR_EACH_OPTION (y, name) {
            if (!walk_spend(walk, 1))
                return walk->unknown;
            char *path = (char *)walk_join(walk, join_two(walk, value_spelling(x), value_spelling(y)), "", "");
            for (size_t end = strlen(path); kind == VALUE_PATH && end > 1 && path[end - 1] == '/';)
                path[--end] = '\0';
            result = value_either(walk, result, value_new(walk, kind, path));
        }
    return result;
}

static Truth contains(ScanWalk *walk, ScanValue *whole, ScanValue *part)
{
    if (whole->kind == VALUE_TEXT && value_known(whole) && value_known(part))
        return strstr(whole->text, part->text) ? TRUTH_YES : TRUTH_NO;
    if (whole->kind != VALUE_LIST && whole->kind != VALUE_DICT)
        return TRUTH_MAYBE;
    Truth truth = TRUTH_NO;
    FOR_EACH_VALUE (element, whole->keys ? whole->keys : whole->items) {
        Truth match = walk_spend(walk, 1) ? value_equals(element, part) : TRUTH_MAYBE;
        if (match == TRUTH_YES && whole->exact)
            return TRUTH_YES;
        truth |= match;
    }
    return truth;
}

static ScanValue *calculate(ScanWalk *walk, const char *symbol, const ScanValue *left, const ScanValue *right)
{
    gint64 x = 0, y = 0;
    if (!value_is_integer(left, &x) || !value_is_integer(right, &y) || !text_in(symbol, "+ - *"))
        return value_new(walk, VALUE_CONSTANT, ANY_WORD);
    return value_integer(walk, *symbol == '+' ? x + y : *symbol == '-' ? x - y : x * y);
}

static bool is_collection(const ScanValue *value)
{
    return value->kind == VALUE_LIST || value->kind == VALUE_DICT;
}

// Sums, unions, differences and repetitions hold nothing but the items of their operands.
static ScanValue *combine(ScanWalk *walk, const char *symbol, ScanValue *left, ScanValue *right)
{
    ScanValue *result = value_collection(walk, is_collection(left) ? left->kind : right->kind, *symbol == '+');
    if (left->kind != VALUE_CONSTANT)
        value_put_all(walk, result, left);
    if (right->kind != VALUE_CONSTANT)
        value_put_all(walk, result, right);
    return result;
}

static ScanValue *operate(ScanWalk *walk, const char *symbol, ScanValue *left, ScanValue *right)
{
    if (streq(symbol, "in"))
        return value_of_truth(walk, contains(walk, right, left));
    if (streq(symbol, "==") || (streq(symbol, "is") && value_is_none(right))) {
        bool columns = left->kind == VALUE_UNKNOWN || right->kind == VALUE_UNKNOWN; // compare into a new column
        return columns ? walk->unknown : value_of_truth(walk, value_equals(left, right));
    }
    if (streq(symbol, "%") && left->kind == VALUE_TEXT)
        return python_interpolate(walk, left->text, right);
    if (streq(symbol, "+") && (left->kind == VALUE_TEXT || right->kind == VALUE_TEXT))
        return value_concatenate(walk, left, right);
    if (streq(symbol, "/") && (left->kind == VALUE_PATH || right->kind == VALUE_PATH))
        return path_join(walk, VALUE_PATH, left, right);
    if (left->kind == VALUE_CONSTANT && right->kind == VALUE_CONSTANT)
        return calculate(walk, symbol, left, right);
    if (text_in(symbol, "+ - * | & ^") && (is_collection(left) || is_collection(right)))
        return combine(walk, symbol, left, right);
    return walk->unknown;
}

ScanValue *python_operate(ScanWalk *walk, const char *symbol, ScanValue *left, ScanValue *right)
{
    ScanValue *result = NULL;
    FOR_EACH_OPTION (x, left)
        FOR_EACH_OPTION (y, right)
            result = walk_spend(walk, 1) ? value_either(walk, result, operate(walk, symbol, x, y)) : walk->unknown;
    return result;
}

static ScanValue *index_option(ScanWalk *walk, ScanValue *collection, ScanValue *key)
{
    bool sure = false;
    gint64 position = 0;
    if (collection->kind == VALUE_DICT)
        return value_look_up(walk, collection, key, &sure);
    if (collection->kind != VALUE_LIST) {
        value_lose(walk, collection);
        value_lend(walk, key);
        return value_is_none(collection) ? NULL : walk->unknown;
    }
    if (!collection->exact || !value_is_integer(key, &position))
        return value_any_item(walk, collection);
    position += position < 0 ? collection->items->len : 0;
    return position >= 0 && position < collection->items->len ? collection->items->pdata[position] : NULL;
}

ScanValue *python_index(ScanWalk *walk, ScanValue *collection, ScanValue *key)
{
    ScanValue *result = NULL;
    FOR_EACH_OPTION (option, collection)
        result = value_either(walk, result, index_option(walk, option, key));
    return result;
}

// Leaves *position as it is for a bound that is left out.
static bool resolve_bound(const ScanValue *bound, gint64 length, gint64 *position)
{
    if (bound && !value_is_integer(bound, position))
        return false;
    *position = CLAMP(*position < 0 ? *position + length : *position, 0, length);
    return true;
}

static ScanValue *slice_option(ScanWalk *walk, ScanValue *sequence, ScanValue *start, ScanValue *stop, ScanValue *step)
{
    bool is_text = sequence->kind == VALUE_TEXT && value_known(sequence) && g_str_is_ascii(sequence->text);
    if (!is_text && sequence->kind != VALUE_LIST) {
        value_lose(walk, sequence);
        return walk->unknown;
    }
    gint64 length = is_text ? (gint64)strlen(sequence->text) : sequence->items->len, from = 0, to = length;
    bool exact = !step && resolve_bound(start, length, &from) && resolve_bound(stop, length, &to);
    if (is_text)
        return exact ? value_substring(walk, sequence->text + from, (gsize)MAX(to - from, 0)) : walk->unknown;
    ScanValue *part = value_collection(walk, VALUE_LIST, exact && sequence->exact);
    for (gint64 i = 0; i < length && walk_spend(walk, 1); i++)
        if (!part->exact || (i >= from && i < to))
            value_put(part, NULL, sequence->items->pdata[i]);
    return part;
}

ScanValue *python_slice(ScanWalk *walk, ScanValue *sequence, ScanValue *start, ScanValue *stop, ScanValue *step)
{
    ScanValue *result = NULL;
    FOR_EACH_OPTION (option, sequence)
        result = value_either(walk, result, slice_option(walk, option, start, stop, step));
    return result;
}
