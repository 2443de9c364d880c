#include "settings/backfill_values.h"

#include "base/each.h"
#include "base/error.h"
#include "base/file.h"

#include <string.h>

#define LARGEST_FILE (4 * MEGABYTE)
#define LARGEST_NUMBER (G_MAXINT64 / 4)
#define DATE_PATTERN "^\\d{4}-\\d\\d-\\d\\d$"
#define FORMS "KEY=a,b,c, KEY=1..12, KEY=2027-01-01..2027-01-31 or KEY=@FILE"

void backfill_clear(Backfill *backfill)
{
    g_free(backfill->key);
    g_free(backfill->typed);
    g_clear_pointer(&backfill->values, g_ptr_array_unref);
    *backfill = (Backfill){0};
}

static bool check_count(guint64 count, GError **error)
{
    if (count <= MOST_BACKFILL_VALUES)
        return true;
    return fail(error, ERROR_USAGE, "these are more values than the limit of %d. Split them over several commands.",
                MOST_BACKFILL_VALUES);
}

static bool check_range(gint64 first, gint64 last, const char *from, const char *to, GError **error)
{
    if (first > last)
        return fail(error, ERROR_USAGE, "the range is reversed, and so empty. Write %s..%s, or list the values.", to,
                    from);
    return check_count((guint64)last - (guint64)first + 1, error);
}

static bool parse_date(const char *text, GDate *date, GError **error)
{
    GDateYear year = (GDateYear)g_ascii_strtoll(text, NULL, 10);
    GDateMonth month = (GDateMonth)g_ascii_strtoll(text + strlen("YYYY-"), NULL, 10);
    GDateDay day = (GDateDay)g_ascii_strtoll(text + strlen("YYYY-MM-"), NULL, 10);
    if (!g_date_valid_dmy(day, month, year))
        return fail(error, ERROR_USAGE, "there is no date %s", text);
    g_date_set_dmy(date, day, month, year);
    return true;
}

static bool add_dates(const char *from, const char *to, GPtrArray *values, GError **error)
{
    GDate date = {0}, last = {0};
    if (!parse_date(from, &date, error) || !parse_date(to, &last, error))
        return false;
    if (!check_range(g_date_get_julian(&date), g_date_get_julian(&last), from, to, error))
        return false;
    for (; g_date_compare(&date, &last) <= 0; g_date_add_days(&date, 1))
        g_ptr_array_add(values, g_strdup_printf("%04d-%02d-%02d", g_date_get_year(&date), g_date_get_month(&date),
                                                g_date_get_day(&date)));
    return true;
}

// 20270130..20270202 would count through 20270199, and so would months and hours: 202611..202702 through 202699.
static bool counts_through_wrong_dates(const char *from, const char *to)
{
    static const char *const compact_date = "^(19|20)\\d\\d(0[1-9]|1[0-2])((0[1-9]|[12]\\d|3[01])([01]\\d|2[0-3])?)?$";
    return g_regex_match_simple(compact_date, from, 0, 0) && g_regex_match_simple(compact_date, to, 0, 0) &&
           strncmp(from, to, strlen(from) - strlen("DD")) != 0;
}

static bool add_range(const char *typed, GPtrArray *values, GError **error)
{
    g_auto(GStrv) ends = g_strsplit(typed, "..", 2);
    const char *from = g_strstrip(ends[0]), *to = g_strstrip(ends[1]);
    if (g_regex_match_simple(DATE_PATTERN, from, 0, 0) && g_regex_match_simple(DATE_PATTERN, to, 0, 0))
        return add_dates(from, to, values, error);
    gint64 first, last;
    if (!g_ascii_string_to_signed(from, 10, -LARGEST_NUMBER, LARGEST_NUMBER, &first, NULL) ||
        !g_ascii_string_to_signed(to, 10, -LARGEST_NUMBER, LARGEST_NUMBER, &last, NULL))
        return fail(error, ERROR_USAGE,
                    "a range has two whole numbers or two dates, as in 1..12 or "
                    "2027-01-01..2027-01-31. Other values go in a list: a,b,c.");
    if (counts_through_wrong_dates(from, to))
        return fail(error, ERROR_USAGE,
                    "these look like dates, but would be counted as numbers. Write days as in 2027-01-31, or list "
                    "shorter ranges, as in 202611..202612,202701..202702.");
    if (!check_range(first, last, from, to, error))
        return false;
    int width = *from == '0' ? (int)strlen(from) : 0; // 01..12 keeps its zeros
    for (gint64 number = first; number <= last; number++)
        g_ptr_array_add(values, g_strdup_printf("%0*" G_GINT64_FORMAT, width, number));
    return true;
}

static bool add_list(const char *typed, GPtrArray *values, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(typed, ",", -1);
    for (char **part = parts; *part; part++) {
        if (!*g_strstrip(*part))
            return fail(error, ERROR_USAGE, "one of the values is empty. Remove the extra comma.");
        if (!strstr(*part, ".."))
            g_ptr_array_add(values, g_strdup(*part));
        else if (!add_range(*part, values, error))
            return false;
        if (!check_count(values->len, error))
            return false;
    }
    return true;
}

// A value on each line, as it stands. Empty lines are passed over.
static bool add_file(const char *path, GPtrArray *values, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *text = file_read_text(path, LARGEST_FILE, &cause);
    if (!text)
        return fail(error, ERROR_USAGE, "%s", cause->message);
    g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", -1);
    for (char **line = lines; *line; line++)
        if (*g_strstrip(*line))
            g_ptr_array_add(values, g_strdup(*line));
    if (values->len == 0)
        return fail(error, ERROR_USAGE, "%s has no values. Put one on each line.", path);
    return check_count(values->len, error);
}

static bool read_values(const char *typed, GPtrArray *values, GError **error)
{
    if (!(*typed == '@' ? add_file(typed + 1, values, error) : add_list(typed, values, error)))
        return false;
    if (values->len == 0)
        return fail(error, ERROR_USAGE, "there are no values. It takes " FORMS ".");
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (char, value, values)
        if (!g_hash_table_add(seen, value))
            return fail(error, ERROR_USAGE, "the value '%s' is given twice. Remove one.", value);
    return true;
}

bool backfill_parse(const char *text, Backfill *backfill, GError **error)
{
    const char *equals = strchr(text, '=');
    g_autofree char *key = g_strstrip(g_strndup(text, equals ? (gsize)(equals - text) : 0));
    if (!*key)
        return fail(error, ERROR_USAGE, "--each takes " FORMS ", not '%s'", text);
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
    if (!read_values(equals + 1, values, error)) {
        g_prefix_error(error, "--each %s: ", key);
        return false;
    }
    *backfill = (Backfill){g_steal_pointer(&key), g_strdup(equals + 1), g_steal_pointer(&values)};
    return true;
}
