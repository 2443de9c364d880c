#include "scan/values/value.h"

#define MOST_OPTIONS 100
#define LONGEST_TEXT 1000000

ScanValue **value_options(ScanValue **value)
{
    return *value && (*value)->kind == VALUE_EITHER ? (ScanValue **)(*value)->items->pdata : value;
}

bool value_has_option(ScanValue **value, ScanValue **at)
{
    return *value && at < value_options(value) + ((*value)->kind == VALUE_EITHER ? (*value)->items->len : 1);
}

ScanValue *value_new(ScanWalk *walk, ValueKind kind, const char *text)
{
    ScanValue *value = pool_take(&walk->pool, sizeof(ScanValue));
    *value = (ScanValue){.kind = kind, .text = text, .owner = walk->owner, .born = walk->steps++};
    return value;
}

ScanValue *value_text(ScanWalk *walk, const char *text)
{
    return value_new(walk, VALUE_TEXT, text);
}

ScanValue *value_substring(ScanWalk *walk, const char *text, gsize length)
{
    return value_text(walk, walk_text(walk, text, length));
}

ScanValue *value_integer(ScanWalk *walk, gint64 number)
{
    char digits[32];
    int length = g_snprintf(digits, sizeof digits, "%" G_GINT64_FORMAT, number);
    return value_new(walk, VALUE_CONSTANT, walk_text(walk, digits, (gsize)length));
}

ScanValue *value_of_truth(ScanWalk *walk, Truth truth)
{
    return value_new(walk, VALUE_CONSTANT, truth == TRUTH_MAYBE ? ANY_WORD : truth == TRUTH_YES ? "True" : "False");
}

const char *value_known(const ScanValue *value)
{
    bool textual = value && (value->kind == VALUE_TEXT || value->kind == VALUE_PATH);
    return textual && !strpbrk(value->text, HOLES) ? value->text : NULL;
}

bool value_is_integer(const ScanValue *value, gint64 *number)
{
    return value && value->kind == VALUE_CONSTANT &&
           g_ascii_string_to_signed(value->text, 10, G_MININT32, G_MAXINT32, number, NULL);
}

bool value_is_none(const ScanValue *value)
{
    return value->kind == VALUE_CONSTANT && streq(value->text, "None");
}

bool value_has_subquery(const ScanValue *value)
{
    for (const char *at = value->text; value->kind == VALUE_TEXT && (at = strchr(at, '('));) {
        at += 1 + strspn(at + 1, " \t\n");
        if ((g_ascii_strncasecmp(at, "select", strlen("select")) == 0 && !g_ascii_isalnum(at[strlen("select")])) ||
            g_str_has_prefix(at, "TABLE "))
            return true;
    }
    return false;
}

static Truth option_truth(const ScanValue *value)
{
    switch (value->kind) {
    case VALUE_CONSTANT:
        return streq(value->text, ANY_WORD) ? TRUTH_MAYBE : text_in(value->text, "None False 0") ? TRUTH_NO : TRUTH_YES;
    case VALUE_TEXT: // one that starts with a hole may be the join of no items
        return !*value->text ? TRUTH_NO : strchr(HOLES, *value->text) ? TRUTH_MAYBE : TRUTH_YES;
    case VALUE_LIST:
    case VALUE_DICT:
        return !value->exact ? TRUTH_MAYBE : value->items->len ? TRUTH_YES : TRUTH_NO;
    default:
        return TRUTH_MAYBE;
    }
}

Truth value_truth(ScanValue *value)
{
    Truth truth = 0;
    FOR_EACH_OPTION (option, value)
        truth |= option_truth(option);
    return truth;
}

static Truth options_equal(const ScanValue *a, const ScanValue *b)
{
    gint64 x = 0, y = 0;
    if (a->kind == VALUE_UNKNOWN || b->kind == VALUE_UNKNOWN || a->kind == VALUE_NAMED || b->kind == VALUE_NAMED)
        return TRUTH_MAYBE;
    if (a->kind != b->kind)
        return TRUTH_NO;
    bool comparable = a->kind == VALUE_TEXT ? value_known(a) && value_known(b)
                                            : value_is_none(a) || value_is_none(b) ||
                                                  (value_is_integer(a, &x) && value_is_integer(b, &y));
    return !comparable ? TRUTH_MAYBE : streq(a->text, b->text) ? TRUTH_YES : TRUTH_NO;
}

Truth value_equals(ScanValue *a, ScanValue *b)
{
    Truth truth = 0;
    FOR_EACH_OPTION (x, a)
        FOR_EACH_OPTION (y, b)
            truth |= options_equal(x, y);
    return truth;
}

static bool is_plain(const ScanValue *option)
{
    return option->kind <= VALUE_PATH;
}

// Whether an unknown value may stand for it without anything being overlooked.
static bool may_vanish(const ScanValue *option)
{
    return is_plain(option) && !value_has_subquery(option);
}

static bool covers(ScanValue *value, const ScanValue *other)
{
    FOR_EACH_OPTION (option, value) {
        if (option == other || (option->kind == VALUE_UNKNOWN && may_vanish(other)))
            return true;
        if (option->kind == other->kind && (is_plain(other) || other->kind == VALUE_NAMED) &&
            (option->subject == other->subject || (other->subject && covers(option->subject, other->subject))) &&
            streq(option->text, other->text))
            return true;
    }
    return false;
}

ScanValue *value_either(ScanWalk *walk, ScanValue *a, ScanValue *b)
{
    if (!a || !b || a == b)
        return a ? a : b;
    GPtrArray *options = NULL;
    FOR_EACH_OPTION (option, b) {
        walk->steps += a->kind == VALUE_EITHER ? a->items->len / 8 : 0;
        if (covers(a, option))
            continue;
        options = options ? options : walk_array(walk);
        g_ptr_array_add(options, option);
    }
    if (!options)
        return a;
    FOR_EACH_OPTION (option, a)
        if (option->kind == VALUE_UNKNOWN || !covers(b, walk->unknown) || !may_vanish(option))
            g_ptr_array_add(options, option);
    if (options->len == 1)
        return options->pdata[0];

    ScanValue *either = value_new(walk, VALUE_EITHER, NULL);
    either->items = options;
    if (options->len <= MOST_OPTIONS)
        return either;
    value_lose(walk, either);
    return walk->unknown;
}

const char *value_spelling(const ScanValue *option)
{
    return option->kind != VALUE_UNKNOWN && is_plain(option) ? option->text : ANY_TEXT;
}

ScanValue *value_concatenate(ScanWalk *walk, ScanValue *a, ScanValue *b)
{
    ScanValue *result = NULL;
    FOR_EACH_OPTION (x, a)
        FOR_EACH_OPTION (y, b) {
            if (result == walk->unknown || !walk_spend(walk, 1))
                return walk->unknown;
            const char *text = walk_join(walk, value_spelling(x), "", value_spelling(y));
            result = strlen(text) > LONGEST_TEXT ? walk->unknown : value_either(walk, result, value_text(walk, text));
        }
    return result;
}

// Pieces that can be only one thing are gathered first, so that many of them cost no more than their length.
ScanValue *value_concatenate_all(ScanWalk *walk, const GPtrArray *pieces)
{
    g_autoptr(GString) run = g_string_new(NULL);
    ScanValue *result = NULL;
    FOR_EACH_VALUE (piece, pieces) {
        if (run->len > LONGEST_TEXT || !walk_spend(walk, 1))
            return walk->unknown;
        if (piece->kind != VALUE_EITHER) {
            g_string_append(run, value_spelling(piece));
            continue;
        }
        ScanValue *more = value_concatenate(walk, value_substring(walk, run->str, run->len), piece);
        result = result ? value_concatenate(walk, result, more) : more;
        g_string_truncate(run, 0);
    }
    ScanValue *rest = value_substring(walk, run->str, run->len);
    return result ? value_concatenate(walk, result, rest) : rest;
}

bool value_is_forgotten(const ScanWalk *walk, const ScanValue *value)
{
    return value->forgotten || g_hash_table_contains(walk->seen, value);
}

void value_lend(ScanWalk *walk, ScanValue *value)
{
    walk->hand_over(walk, value, false);
}

void value_lose(ScanWalk *walk, ScanValue *value)
{
    walk->hand_over(walk, value, true);
}
