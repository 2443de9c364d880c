#include "scan/sql/information_schema.h"

#include "scan/values/names.h"

// The views in which each row is about the table in its table_name.
#define VIEWS_OF_TABLES "columns column_tags tables table_tags table_constraints table_privileges views"
#define AFTER_CONDITION ") order group having limit union except intersect"

// Moves past "column =" or "column IN (", with any alias before it, if that is next.
static bool take_comparison(Sql *sql, const char *column)
{
    const SqlToken *at = sql->at + (sql->at->kind == SQL_WORD && sql_is(sql->at + 1, ".") ? 2 : 0);
    if (!sql_is(at, column))
        return false;
    bool is_list = sql_is(at + 1, "in") && sql_is(at + 2, "(");
    if (!is_list && !sql_is(at + 1, "="))
        return false;
    sql->at = at + 2 + is_list;
    return true;
}

static bool ends_condition(const SqlToken *token)
{
    return token->kind == SQL_END || sql_is(token, AFTER_CONDITION);
}

// The strings to which one part of a condition limits the column; NULL if it does not.
static ScanValue *allowed_values(Sql sql, const char *column)
{
    if (!take_comparison(&sql, column))
        return NULL;
    bool is_list = sql_is(sql.at - 1, "(");
    ScanValue *values = NULL;
    do
        values = value_either(sql.walk, values, sql_string(&sql));
    while (is_list && sql_take(&sql, ","));
    if (is_list && !sql_take(&sql, ")"))
        return NULL;
    return ends_condition(sql.at) || sql_is(sql.at, "and") ? values : NULL;
}

// The same for a whole condition, which must be parts that are joined by AND.
static ScanValue *find_limit(Sql sql, const char *column)
{
    ScanValue *values = NULL;
    for (int depth = 0; sql.at->kind != SQL_END && (depth > 0 || !ends_condition(sql.at)); sql.at++) {
        if (!walk_spend(sql.walk, 1) || (depth == 0 && sql_is(sql.at, "or case between")))
            return NULL;
        if (depth == 0 && !values && sql_is(sql.at - 1, "where and"))
            values = allowed_values(sql, column);
        depth += sql_is(sql.at, "(") - sql_is(sql.at, ")");
    }
    return values;
}

bool information_schema_read(const Sql *sql, const ScanValue *relation, GPtrArray *found)
{
    ScanWalk *walk = sql->walk;
    DottedName view = name_split(walk, value_spelling(relation));
    if (!view.parts[0] || !streq(view.parts[1], "information_schema") || !text_in(view.parts[0], VIEWS_OF_TABLES))
        return false;
    Sql ahead = *sql;
    sql_take(&ahead, "as");
    if (ahead.at->kind == SQL_WORD && !sql_is(ahead.at, "where"))
        ahead.at++;
    ScanValue *tables = sql_take(&ahead, "where") ? find_limit(ahead, "table_name") : NULL;
    if (!tables)
        return false;
    ScanValue *schemas = find_limit(ahead, "table_schema"), *dot = value_text(walk, ".");
    ScanValue *name = value_text(walk, view.parts[2] && !streq(view.parts[2], "system") ? view.parts[2] : ANY_TEXT);
    name = value_concatenate(walk, value_concatenate(walk, name, dot), schemas ? schemas : walk->unknown);
    note_source(walk, value_concatenate(walk, value_concatenate(walk, name, dot), tables), found);
    return true;
}
