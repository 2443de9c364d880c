// What each kind of SQL statement does. One that is not in the table is a barrier.
#include "scan/sql/statements.h"

#include "scan/sql/query.h"
#include "scan/values/variables.h"

#define SCHEMAS "schema database namespace"

// A statement's reader starts after its first words, and says whether it understood the rest.
typedef struct {
    const char *words;
    bool (*read)(Sql *sql, Use use);
    Use use;
} StatementRule;

static bool read_query(Sql *sql, G_GNUC_UNUSED Use use)
{
    sql->at--;
    sql_read_query(sql);
    return true;
}

static bool skip(G_GNUC_UNUSED Sql *sql, G_GNUC_UNUSED Use use)
{
    return true;
}

static bool refuse(G_GNUC_UNUSED Sql *sql, G_GNUC_UNUSED Use use)
{
    return false;
}

// No query follows, so any part may be unknown.
static bool read_about_table(Sql *sql, Use use)
{
    sql_take(sql, "table");
    if (sql->at->kind == SQL_STRING)
        note_path(sql->walk, sql_string(sql), use, NULL);
    else
        note_table(sql->walk, sql_name(sql), use, NULL);
    return true;
}

// Whether one of the words stands in the rest of the statement, outside brackets.
static bool lies_ahead(const Sql *sql, const char *words)
{
    int depth = 0;
    for (const SqlToken *token = sql->at; token->kind != SQL_END; token++)
        if (!(depth += sql_is(token, "(") - sql_is(token, ")")) && sql_is(token, words))
            return true;
    return false;
}

// The rest of a definition, which tells what stands behind the table or view.
static void read_definition(Sql *sql, ScanValue *name, bool is_view, Use use)
{
    g_autoptr(GPtrArray) behind = g_ptr_array_new_with_free_func(access_free);
    sql->behind = behind;
    sql->is_view = is_view;
    sql_read_query(sql);
    if (sql->in_cell)
        walk_to_line(sql->walk, sql->line);
    note_table(sql->walk, name, use, behind);
}

static bool create_widget(Sql *sql)
{
    if (!sql_take(sql, "text dropdown combobox multiselect") || sql->at->kind == SQL_END)
        return false;
    const SqlToken *token = sql->at++;
    bool quoted = token->kind != SQL_WORD;
    const char *name =
        walk_text(sql->walk, token->source + quoted, strlen(token->text) - (token->kind == SQL_QUOTED ? 2 : 0));
    note_widget(sql->walk, value_text(sql->walk, name), sql_take(sql, "default") ? sql_string(sql) : NULL);
    sql_read_query(sql);
    return true;
}

static bool read_create(Sql *sql, G_GNUC_UNUSED Use use)
{
    ScanWalk *walk = sql->walk;
    bool temporary = false, global = false, wrote_data = walk->scan->writes_data, is_of_pipeline = false;
    while (sql_take(sql, "or replace refresh global temp temporary external streaming live materialized")) {
        temporary |= sql_is(sql->at - 1, "temp temporary");
        global |= sql_is(sql->at - 1, "global");
        is_of_pipeline |= sql_is(sql->at - 1, "refresh live");
    }
    if (is_of_pipeline || sql_is(sql->at, "flow"))
        note_pipeline_definition(walk);
    const SqlToken *kind = sql->at;
    if (!sql_take(sql, "table view function volume catalog widget " SCHEMAS))
        return false;
    if (sql_is(kind, "widget"))
        return create_widget(sql);
    bool if_missing = sql_take_phrase(sql, "if not exists");
    ScanValue *name = sql_name(sql);
    if (sql_is(kind, "catalog " SCHEMAS)) {
        note_schema_change(walk, name, if_missing ? SCHEMA_CREATE_IF_MISSING : SCHEMA_CREATE, sql_is(kind, "catalog"),
                           lies_ahead(sql, "location"));
    } else if (sql_is(kind, "volume")) {
        note_volume(walk, name, if_missing ? USE_MAKE_FOLDER : USE_WRITE);
    } else if (temporary && !global) {
        g_autoptr(GPtrArray) location = g_ptr_array_new_with_free_func(access_free);
        sql->behind = location;
        sql->is_temporary = true;
        sql_read_query(sql);
        if (!sql_is(kind, "function"))
            note_temporary_view(walk, name, true);
    } else {
        if (sql_is(kind, "function")) // its callers are recognised only where they name its schema
            note_barrier(walk, "creates the function %s", value_spelling(name));
        name = global ? value_concatenate(walk, value_text(walk, "global_temp."), name) : name;
        bool empty = sql_is(kind, "table") && !lies_ahead(sql, "as select with clone location options");
        read_definition(sql, name, !sql_is(kind, "table"), empty ? USE_WRITE | USE_EMPTY : USE_WRITE);
    }
    if (is_of_pipeline) // the pipeline is what writes it
        walk->scan->writes_data = wrote_data;
    return true;
}

static bool read_drop(Sql *sql, Use use)
{
    sql_take(sql, "materialized");
    const SqlToken *kind = sql->at;
    if (!sql_take(sql, "table view volume catalog " SCHEMAS))
        return false;
    sql_take_phrase(sql, "if exists");
    if (sql_is(kind, "table view"))
        note_table(sql->walk, sql_name(sql), use | USE_DROP, NULL);
    else if (sql_is(kind, "volume"))
        note_volume(sql->walk, sql_name(sql), use);
    else
        note_schema_change(sql->walk, sql_name(sql), SCHEMA_DROP, sql_is(kind, "catalog"), false);
    return true;
}

// A new name without a schema stays in that of the old one, whichever is current.
static bool read_alter(Sql *sql, Use use)
{
    bool is_view = sql_is(sql->at - 1, "view");
    sql_take_phrase(sql, "if exists");
    ScanValue *name = sql_name(sql);
    if (sql_take_phrase(sql, "rename to")) {
        ScanValue *anywhere = value_text(sql->walk, ANY_TEXT ".");
        note_table(sql->walk, value_concatenate(sql->walk, anywhere, sql_name(sql)), use, NULL);
    }
    sql->holes_allowed = sql_is(sql->at, "add alter change drop rename set unset cluster");
    read_definition(sql, name, is_view, use);
    return true;
}

static bool read_column_comment(Sql *sql, Use use)
{
    FOR_EACH_OPTION (option, sql_name(sql)) {
        const char *name = value_spelling(option), *dot = strrchr(name, '.');
        note_table(sql->walk, dot ? value_substring(sql->walk, name, (gsize)(dot - name)) : NULL, use, NULL);
    }
    return true;
}

static bool read_about_schema(Sql *sql, G_GNUC_UNUSED Use use)
{
    bool is_catalog = sql_is(sql->at - 1, "catalog");
    sql_take(sql, "extended");
    note_schema_use(sql->walk, sql_name(sql), is_catalog);
    return true;
}

static bool read_describe(Sql *sql, Use use)
{
    if (sql_take(sql, "catalog " SCHEMAS))
        return read_about_schema(sql, use);
    if (sql_is(sql->at, "query select with function volume external storage connection share"))
        return false;
    sql_take(sql, "table");
    sql_take(sql, "extended formatted history detail");
    return read_about_table(sql, use);
}

static bool read_show(Sql *sql, Use use)
{
    if (sql_take_phrase(sql, "create table") || sql_take(sql, "tblproperties partitions"))
        return read_about_table(sql, use);
    if (sql_take(sql, "columns"))
        return sql_take(sql, "in from") && read_about_table(sql, use) && sql->at->kind == SQL_END;
    bool of_catalog = sql_is(sql->at, "schemas databases");
    sql->lists = sql_take(sql, "tables views volumes schemas databases catalogs functions");
    if (sql->lists && sql_take(sql, "in from"))
        note_schema_use(sql->walk, sql_name(sql), of_catalog);
    return sql->lists;
}

static bool read_use(Sql *sql, G_GNUC_UNUSED Use use)
{
    bool is_catalog = sql_is(sql->at - 1, "catalog") ||
                      (sql_is(sql->at, "hive_metastore spark_catalog") && sql->at[1].kind == SQL_END);
    note_current_schema(sql->walk, sql->at->kind == SQL_STRING ? sql_string(sql) : sql_name(sql), is_catalog);
    return true;
}

static bool read_variable(Sql *sql, G_GNUC_UNUSED Use use)
{
    while (sql_take(sql, "or replace variable var"))
        continue;
    if (sql->at->kind != SQL_WORD || sql_is(sql->at + 1, ". ,"))
        return false;
    const char *name = sql->at++->text;
    sql_take(sql, "string");
    const SqlToken *rest = sql->at;
    ScanValue *value = sql_take(sql, "= default") ? sql_string(sql) : sql->walk->unknown;
    if (sql_is(sql->at, ","))
        return false;
    session_set(sql->walk, "variable", name, sql->at->kind == SQL_END ? value : sql->walk->unknown);
    sql->at = rest;
    sql_read_query(sql);
    return true;
}

void sql_set(ScanWalk *walk, const char *key, ScanValue *value)
{
    session_set(walk, "setting", key, value);
    if (strpbrk(key, HOLES))
        note_lost_track(walk, "changes a setting whose name is not known before it runs");
    if (g_str_has_prefix(key, "spark.") && strstr(key, "atalog"))
        note_current_schema(walk, walk->unknown, true);
    if (streq(key, "spark.sql.streaming.checkpointLocation"))
        note_path(walk, value, USE_WRITE, NULL);
}

// The value is the rest of the statement as it is written, quotes and all.
static bool read_set(Sql *sql, Use use)
{
    if (session_get(sql->walk, "variable", sql->at->text))
        return read_variable(sql, use);
    const char *start = sql->at->source, *equals = NULL;
    for (; sql->at->kind != SQL_END; sql->at++)
        equals = !equals && sql_is(sql->at, "=") ? sql->at->source : equals;
    if (!equals)
        return true;
    char *key = (char *)walk_text(sql->walk, start, (gsize)(equals - start));
    char *value = (char *)walk_text(sql->walk, equals + 1, (gsize)(sql->at->source - equals - 1));
    sql_set(sql->walk, g_strstrip(key), value_text(sql->walk, g_strstrip(value)));
    return true;
}

// What it is about must exist first.
static bool read_grant(Sql *sql, Use use)
{
    while (sql->at->kind != SQL_END && !sql_take(sql, "on"))
        sql->at++;
    if (sql_take(sql, "catalog " SCHEMAS))
        return read_about_schema(sql, use);
    sql_take(sql, "view");
    return read_about_table(sql, use) && sql_is(sql->at, "to");
}

static bool read_cache(Sql *sql, Use use)
{
    sql_take(sql, "lazy");
    return sql_is(sql->at, "table") && read_about_table(sql, use) && sql->at->kind == SQL_END;
}

static bool read_flow(Sql *sql, G_GNUC_UNUSED Use use)
{
    note_pipeline_definition(sql->walk);
    return false;
}

// The first row that fits counts.
static const StatementRule statements[] = {
    {"select", read_query},
    {"with", read_query},
    {"insert", read_query},
    {"merge", read_query},
    {"update", read_query},
    {"delete", read_query},
    {"copy", read_query},
    {"values", read_query},
    {"from", read_query},
    {"table", read_query},
    {"create", read_create},
    {"apply changes", read_flow},
    {"drop", read_drop, USE_REMOVE},
    {"alter table", read_alter, USE_WRITE},
    {"alter view", read_alter, USE_WRITE},
    {"truncate", read_about_table, USE_REMOVE},
    {"optimize", read_about_table, USE_WRITE},
    {"vacuum", read_about_table, USE_WRITE},
    {"reorg", read_about_table, USE_WRITE},
    {"restore", read_about_table, USE_WRITE},
    {"analyze table", read_about_table, USE_WRITE},
    {"msck repair", read_about_table, USE_WRITE},
    {"repair", read_about_table, USE_WRITE},
    {"convert to delta", read_about_table, USE_WRITE},
    {"refresh table", read_about_table, USE_READ},
    {"comment on table", read_about_table, USE_WRITE},
    {"comment on view", read_about_table, USE_WRITE},
    {"comment on column", read_column_comment, USE_WRITE},
    {"comment on schema", read_about_schema},
    {"comment on database", read_about_schema},
    {"comment on catalog", read_about_schema},
    {"describe", read_describe, USE_READ},
    {"desc", read_describe, USE_READ},
    {"show", read_show, USE_READ},
    {"cache", read_cache, USE_READ},
    {"grant", read_grant, USE_READ},
    {"uncache", skip},
    {"clear cache", skip},
    {"remove widget", skip},
    {"use catalog", read_use},
    {"set catalog", read_use},
    {"use schema", read_use},
    {"use database", read_use},
    {"use namespace", read_use},
    {"use", read_use},
    {"declare", read_variable},
    {"set variable", read_variable},
    {"set var", read_variable},
    {"set tag", refuse},
    {"set", read_set},
};

static bool read_statement(Sql *sql)
{
    if (sql_take(sql, "("))
        return read_query(sql, 0);
    for (gsize i = 0; i < G_N_ELEMENTS(statements); i++)
        if (sql_take_phrase(sql, statements[i].words))
            return statements[i].read(sql, statements[i].use);
    return false;
}

static bool scan_options(ScanWalk *walk, ScanValue *text, Sql sql, bool (*scan)(Sql sql, const char *text))
{
    FOR_EACH_OPTION (option, text) {
        Mark start = variables_mark(walk);
        if (!value_is_none(option))
            sql.lists |= scan(sql, value_spelling(option));
        if (option != text)
            variables_blur(walk, start);
    }
    return sql.lists;
}

static bool scan_filled(Sql whole, const char *text)
{
    ScanWalk *walk = whole.walk;
    g_autoptr(GArray) tokens = sql_split(walk, text, whole.line);
    for (guint i = 1; i < tokens->len; i++) {
        const SqlToken *first = &g_array_index(tokens, SqlToken, i);
        if (first[-1].kind != SQL_END || first->kind == SQL_END)
            continue;
        g_autoptr(GPtrArray) ctes = g_ptr_array_new();
        Sql sql = {walk, first, whole.arguments, ctes, .line = first->line, .in_cell = whole.in_cell};
        if (sql.in_cell)
            walk_to_line(walk, first->line);
        if (!read_statement(&sql))
            note_barrier(walk, "has SQL that is not understood: %.40s", first->source);
        whole.lists |= sql.lists;
    }
    return whole.lists;
}

// A statement may set what the next one substitutes, so placeholders are filled in one statement at a time.
static bool scan_unfilled(Sql sql, const char *text)
{
    if (!strchr(text, '$'))
        return scan_filled(sql, text);
    g_autoptr(GArray) tokens = sql_split(sql.walk, text, sql.line);
    for (guint start = 1, i = 1; i < tokens->len; i++) {
        const SqlToken *first = &g_array_index(tokens, SqlToken, start), *token = &g_array_index(tokens, SqlToken, i);
        if (token->kind != SQL_END)
            continue;
        const char *statement = walk_text(sql.walk, first->source, (gsize)(token->source - first->source));
        sql.line = first->line;
        sql.lists = scan_options(sql.walk, sql_substitute(sql.walk, statement), sql, scan_filled);
        start = i + 1;
    }
    return sql.lists;
}

bool sql_scan(ScanWalk *walk, ScanValue *text, int line, ScanValue *arguments)
{
    return scan_options(walk, text, (Sql){walk, .arguments = arguments, .line = line, .in_cell = line}, scan_unfilled);
}

// A whole statement does nothing until it is run, which is seen.
void sql_scan_condition(ScanWalk *walk, ScanValue *text)
{
    const char *start = text->text + strspn(text->text, " \t\n");
    g_autofree char *word = g_ascii_strdown(start, (gssize)strcspn(start, " \t\n"));
    if (!text_in(word, "select with insert merge update delete create --"))
        sql_scan(walk, value_concatenate(walk, value_text(walk, "select "), text), 0, NULL);
}
