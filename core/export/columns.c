#include "export/columns.h"

#include "base/each.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

#define LARGEST_EXACT_DOUBLE ((gint64)1 << 53)
// Delta refuses all of these but the dot in a column's name, and a dot would have to be quoted in every query.
#define NOT_IN_NAMES " ,;{}()=."
// A number is a time if it lies in this range, as seconds or as milliseconds since 1970: the years 2001 to 2286.
#define EARLIEST_SECONDS 1e9
#define LATEST_SECONDS 1e10

// The kinds of value that a column has held.
enum { BOOLEAN = 1, INTEGER = 2, LONG_INTEGER = 4, FRACTION = 8, TEXT = 16 };

typedef struct {
    char *name;
    int kinds;
    bool named_as_time;
    bool has_time, has_no_time; // a value that reads as a time, and one that does not
} ExportColumn;

struct Columns {
    GPtrArray *in_order;
    GHashTable *by_key;
    GHashTable *folded_names; // Spark ignores case
};

static void column_free(ExportColumn *column)
{
    g_free(column->name);
    g_free(column);
}

Columns *columns_new(void)
{
    Columns *columns = g_new(Columns, 1);
    columns->in_order = g_ptr_array_new_with_free_func((GDestroyNotify)column_free);
    columns->by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    columns->folded_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return columns;
}

void columns_free(Columns *columns)
{
    g_ptr_array_unref(columns->in_order);
    g_hash_table_unref(columns->by_key);
    g_hash_table_unref(columns->folded_names);
    g_free(columns);
}

guint columns_count(const Columns *columns)
{
    return columns->in_order->len;
}

// A date with a time of day, in UTC; NULL for any other text. Without a zone it is taken as UTC.
static GDateTime *time_in(const char *text)
{
    if (strlen(text) < strlen("2027-01-02T09:30:00") || text[4] != '-' || text[7] != '-')
        return NULL;
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, utc);
    return time ? g_date_time_to_utc(time) : NULL;
}

// The same for seconds or milliseconds since 1970.
static GDateTime *time_after_epoch(const char *digits)
{
    double number = g_ascii_strtod(digits, NULL);
    bool in_seconds = number < LATEST_SECONDS;
    double micros = number * (double)(in_seconds ? G_TIME_SPAN_SECOND : G_TIME_SPAN_MILLISECOND);
    if (micros < EARLIEST_SECONDS * G_USEC_PER_SEC || micros >= LATEST_SECONDS * G_USEC_PER_SEC)
        return NULL;
    g_autoptr(GDateTime) epoch = g_date_time_new_from_unix_utc(0);
    return g_date_time_add(epoch, (GTimeSpan)(micros + 0.5));
}

static GDateTime *time_of(const ExportColumn *column, const cJSON *value)
{
    if (cJSON_IsString(value))
        return time_in(value->valuestring);
    return cJSON_IsRaw(value) && column->named_as_time ? time_after_epoch(value->valuestring) : NULL;
}

// Databricks gives 0 for a time that has not come yet.
static bool is_blank_time(const ExportColumn *column, const cJSON *value)
{
    return cJSON_IsNull(value) || (column->named_as_time && cJSON_IsRaw(value) && streq(value->valuestring, "0"));
}

static bool is_named_as_time(const char *name)
{
    static const char *const endings[] = {"At", "_at", "Till", "Time", "_time", "Timestamp", "timestamp"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (g_str_has_suffix(name, endings[i]))
            return true;
    return streq(name, "time");
}

static int kind_of_number(const char *digits)
{
    gint64 number;
    if (g_ascii_string_to_signed(digits, 10, G_MININT64, G_MAXINT64, &number, NULL))
        return number > LARGEST_EXACT_DOUBLE || number < -LARGEST_EXACT_DOUBLE ? LONG_INTEGER : INTEGER;
    return strpbrk(digits, ".eE") && isfinite(g_ascii_strtod(digits, NULL)) ? FRACTION : TEXT;
}

static int kind_of(const cJSON *value)
{
    if (cJSON_IsNull(value))
        return 0;
    if (cJSON_IsBool(value))
        return BOOLEAN;
    return cJSON_IsRaw(value) ? kind_of_number(value->valuestring) : TEXT;
}

static bool holds_only(const ExportColumn *column, int kinds)
{
    return (column->kinds & ~kinds) == 0;
}

// The narrowest type that loses nothing.
static const char *type_of(const ExportColumn *column)
{
    // A time that no record has yet, such as n8n's waitTill, should not change its type once one has it.
    if (column->kinds == 0)
        return column->named_as_time ? "TIMESTAMP" : "STRING";
    if (column->has_time && !column->has_no_time)
        return "TIMESTAMP";
    if (column->kinds == BOOLEAN)
        return "BOOLEAN";
    if (holds_only(column, INTEGER | LONG_INTEGER))
        return "BIGINT";
    return holds_only(column, INTEGER | FRACTION) ? "DOUBLE" : "STRING";
}

static char *claim_name(Columns *columns, const char *key)
{
    g_autofree char *plain = g_strdup(*key ? key : "_");
    for (char *at = plain; *at; at++)
        if (g_ascii_iscntrl(*at) || strchr(NOT_IN_NAMES, *at))
            *at = '_';
    char *name = g_strdup(plain);
    for (int number = 2; !g_hash_table_add(columns->folded_names, g_utf8_casefold(name, -1)); number++) {
        g_free(name);
        name = g_strdup_printf("%s_%d", plain, number);
    }
    return name;
}

void columns_learn(Columns *columns, const cJSON *record)
{
    const cJSON *value;
    cJSON_ArrayForEach (value, record) {
        ExportColumn *column = g_hash_table_lookup(columns->by_key, value->string);
        if (!column && columns_count(columns) > MOST_COLUMNS)
            continue;
        if (!column) {
            column = g_new0(ExportColumn, 1);
            column->name = claim_name(columns, value->string);
            column->named_as_time = is_named_as_time(column->name);
            g_ptr_array_add(columns->in_order, column);
            g_hash_table_insert(columns->by_key, g_strdup(value->string), column);
        }
        g_autoptr(GDateTime) time = time_of(column, value);
        if (time)
            column->has_time = true;
        else if (!is_blank_time(column, value))
            column->has_no_time = true;
        column->kinds |= kind_of(value);
    }
}

// One spelling, since Spark reads fewer than GLib does. It has microseconds only where they are needed.
static cJSON *timestamp(const ExportColumn *column, const cJSON *value)
{
    g_autoptr(GDateTime) time = time_of(column, value);
    if (!time)
        return cJSON_CreateNull();
    g_autofree char *middle = g_date_time_format(time, "%m-%dT%H:%M:%S");
    int year = g_date_time_get_year(time), micros = g_date_time_get_microsecond(time);
    g_autofree char *full = micros % 1000 ? g_strdup_printf("%04d-%s.%06dZ", year, middle, micros)
                                          : g_strdup_printf("%04d-%s.%03dZ", year, middle, micros / 1000);
    return cJSON_CreateString(full);
}

static cJSON *cell(const ExportColumn *column, const cJSON *value)
{
    const char *type = type_of(column);
    if (cJSON_IsNull(value))
        return cJSON_CreateNull();
    if (streq(type, "TIMESTAMP"))
        return timestamp(column, value);
    if (!streq(type, "STRING") || cJSON_IsString(value))
        return cJSON_Duplicate(value, false);
    g_autofree char *json = json_print(value);
    return cJSON_CreateString(json);
}

cJSON *columns_row(const Columns *columns, const cJSON *record)
{
    cJSON *row = cJSON_CreateObject();
    const cJSON *value;
    cJSON_ArrayForEach (value, record) {
        const ExportColumn *column = g_hash_table_lookup(columns->by_key, value->string);
        cJSON_AddItemToObject(row, column->name, cell(column, value));
    }
    return row;
}

char *columns_schema(const Columns *columns)
{
    GString *schema = g_string_new(NULL);
    FOR_EACH (const ExportColumn, column, columns->in_order) {
        g_autofree char *name = quote_identifier(column->name);
        g_string_append_printf(schema, "%s%s %s", schema->len ? ", " : "", name, type_of(column));
    }
    return g_string_free(schema, false);
}

char *quote_identifier(const char *name)
{
    GString *quoted = g_string_new(name);
    g_string_replace(quoted, "`", "``", 0);
    g_string_prepend_c(quoted, '`');
    g_string_append_c(quoted, '`');
    return g_string_free(quoted, false);
}
