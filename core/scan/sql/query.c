#include "scan/sql/query.h"

#include "scan/sql/information_schema.h"

#define QUERY_STARTS "select with values from table"
#define ROW_GENERATORS \
    "explode explode_outer posexplode posexplode_outer inline inline_outer json_tuple stack range " \
    "variant_explode variant_explode_outer"
// What follows one of these is a value, so a hole there is taken for one.
#define BEFORE_VALUES "= < > + - / % . limit of interval between then else"
#define CASTS "cast try_cast int bigint double string date timestamp to_date to_timestamp"

typedef enum {
    CLAUSE_OTHER,
    CLAUSE_FROM,
    CLAUSE_WITH,
    CLAUSE_MERGE,
    CLAUSE_VALUES,
    CLAUSE_ROWS,
    CLAUSE_FUNCTION
} Clause;

// A keyword's reader starts after it, and gives the clause that it leads to.
typedef struct {
    const char *words;
    Clause (*read)(Sql *sql, Clause clause);
} Keyword;

static void read_level(Sql *sql, Clause clause, bool at_relation);

// After the opening bracket.
static void read_bracket(Sql *sql, Clause clause, bool at_relation)
{
    if (!walk_descend(sql->walk))
        return;
    guint ctes = sql->ctes->len;
    read_level(sql, clause, at_relation);
    sql_take(sql, ")");
    g_ptr_array_set_size(sql->ctes, (gint)ctes);
    sql->walk->depth--;
}

static GPtrArray *sources(const Sql *sql)
{
    return sql->is_view ? sql->behind : NULL;
}

static void read_table_function(Sql *sql, ScanValue *function)
{
    const char *name = value_spelling(function);
    if (text_in(name, "read_files cloud_files"))
        note_path(sql->walk, sql_string(sql), USE_READ, sources(sql));
    else if (streq(name, "table_changes"))
        note_source(sql->walk, sql_string(sql), sources(sql));
    else if (!text_in(name, ROW_GENERATORS))
        note_barrier(sql->walk, "reads from the SQL function %s", name);
    read_bracket(sql, CLAUSE_OTHER, false);
}

static void read_relation(Sql *sql)
{
    bool is_first = sql_is(sql->at - 1, "from");
    if (sql_is(sql->at, "lateral stream") && !sql_is(sql->at + 1, ". , ) as where join") && sql->at[1].kind != SQL_END)
        sql->at++;
    if (sql_is(sql->at - 1, "(") && sql_is(sql->at, "describe desc") && sql_is(sql->at + 1, "history detail"))
        sql->at += 2;
    if (sql_is(sql->at, QUERY_STARTS) && !sql_is(sql->at + 1, "."))
        return;
    if (sql_take(sql, "(")) {
        read_bracket(sql, CLAUSE_FROM, true);
    } else if (sql->at->kind == SQL_STRING) {
        note_path(sql->walk, sql_string(sql), USE_READ, sources(sql));
    } else {
        ScanValue *name = sql_name(sql);
        sql->walk->steps += sql->ctes->len / 8;
        if (name->kind != VALUE_UNKNOWN && sql_take(sql, "("))
            read_table_function(sql, name);
        else if (is_first && information_schema_read(sql, name, sources(sql)))
            return;
        else if (!value_known(name) || !g_ptr_array_find_with_equal_func(sql->ctes, name->text, g_str_equal, NULL))
            note_source(sql->walk, name, sources(sql));
    }
}

// Its name means the table of that name until its definition has ended.
static Clause read_cte(Sql *sql, Clause clause)
{
    sql_take(sql, "recursive");
    if (sql->at->kind == SQL_END || !sql_is(sql->at + 1, "as ("))
        return clause;
    const char *name = sql->at++->text;
    if (sql_take(sql, "("))
        read_bracket(sql, CLAUSE_OTHER, false);
    sql_take(sql, "as");
    if (!sql_take(sql, "("))
        return clause;
    read_bracket(sql, CLAUSE_OTHER, false);
    g_ptr_array_add(sql->ctes, (char *)name);
    return CLAUSE_WITH;
}

static Clause read_from(Sql *sql, Clause clause)
{
    const SqlToken *before = sql->at - 2;
    if (clause == CLAUSE_FUNCTION || (sql_is(before, "distinct") && sql_is(before - 1, "is not")))
        return clause;
    if (sql_is(before, "delete"))
        note_table(sql->walk, sql_name(sql), USE_REMOVE, NULL);
    else
        read_relation(sql);
    return CLAUSE_FROM;
}

// A column may be called "table" too.
static Clause read_table(Sql *sql, Clause clause)
{
    if (sql->at->kind == SQL_QUOTED || sql_is(sql->at, "(") ||
        (sql->at->kind == SQL_WORD && !sql_is(sql->at, "from as")))
        read_relation(sql);
    return clause;
}

static Clause read_target(Sql *sql, Clause clause)
{
    if (!sql_is(sql->at - 2, "insert merge copy evolution"))
        return clause;
    bool merges = sql_is(sql->at - 2, "merge evolution");
    if (!sql_take_phrase(sql, "local directory") && sql_is(sql->at - 1, "overwrite"))
        sql_take(sql, "directory");
    sql_take(sql, "table");
    if (sql->at->kind == SQL_STRING || sql_is(sql->at - 1, "directory"))
        note_path(sql->walk, sql_string(sql), USE_WRITE, NULL);
    else
        note_table(sql->walk, sql_name(sql), merges ? USE_READ | USE_WRITE : USE_WRITE, NULL);
    return merges ? CLAUSE_MERGE : CLAUSE_OTHER;
}

static Clause read_update(Sql *sql, Clause clause)
{
    if (sql->at[-2].kind == SQL_END || clause == CLAUSE_WITH)
        note_table(sql->walk, sql_name(sql), USE_READ | USE_WRITE, NULL);
    return clause == CLAUSE_WITH ? CLAUSE_OTHER : clause;
}

// A join's columns, a table's format, or the source of a MERGE.
static Clause read_using(Sql *sql, Clause clause)
{
    if (clause == CLAUSE_MERGE)
        read_relation(sql);
    else if (sql->behind && !sql->is_view)
        note_format(sql->walk, sql_name(sql));
    return clause == CLAUSE_MERGE ? CLAUSE_OTHER : clause;
}

static Clause read_location(Sql *sql, Clause clause)
{
    if (!sql->behind || sql->is_view)
        return clause;
    sql_take(sql, "=");
    if (sql->at->kind == SQL_STRING || sql_is(sql->at, ":") || strpbrk(sql->at->text, HOLES))
        note_path(sql->walk, sql_string(sql), sql->is_temporary ? USE_READ : USE_WRITE, sql->behind);
    return clause;
}

static Clause read_written_option(Sql *sql, Clause clause)
{
    if (sql_take(sql, "= =>") || sql->at->kind == SQL_STRING)
        note_path(sql->walk, sql_string(sql), USE_WRITE, NULL);
    return clause;
}

// The name of an option may stand in quotes or backticks.
static void read_quoted_option(Sql *sql, Clause clause)
{
    g_autofree char *name = g_strstrip(g_strdelimit(g_ascii_strdown(sql->at[-1].text, -1), "`", ' '));
    if (streq(name, "path"))
        read_location(sql, clause);
    else if (text_in(name, WRITTEN_OPTIONS))
        read_written_option(sql, clause);
}

// Another table that a new one is modelled on.
static Clause read_model(Sql *sql, Clause clause)
{
    if (sql->behind && !sql->is_view && (sql->at->kind == SQL_WORD || sql->at->kind == SQL_QUOTED))
        note_source(sql->walk, sql_name(sql), NULL);
    return clause;
}

// Within FROM, the rows have brackets and a table may follow them.
static Clause read_values(G_GNUC_UNUSED Sql *sql, Clause clause)
{
    return clause == CLAUSE_FROM ? CLAUSE_ROWS : CLAUSE_VALUES;
}

// A table that is being defined has no further clauses once its query starts.
static Clause read_select(Sql *sql, G_GNUC_UNUSED Clause clause)
{
    sql->behind = sources(sql);
    sql->holes_allowed = false;
    return CLAUSE_OTHER;
}

static Clause end_clause(G_GNUC_UNUSED Sql *sql, G_GNUC_UNUSED Clause clause)
{
    return CLAUSE_OTHER;
}

static const Keyword keywords[] = {
    {"from join", read_from},
    {"table", read_table},
    {"with", read_cte},
    {"into overwrite", read_target},
    {"update", read_update},
    {"using", read_using},
    {"location path", read_location},
    {WRITTEN_OPTIONS, read_written_option},
    {"clone like references", read_model},
    {"values", read_values},
    {"select", read_select},
    {"where by set union except intersect", end_clause}, // not "order" or "window", which may be names
};

GHashTable *sql_keywords(void)
{
    GHashTable *table = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(keywords); i++) {
        g_auto(GStrv) words = g_strsplit(keywords[i].words, " ", -1);
        for (char **word = words; *word; word++)
            g_hash_table_insert(table, g_strdup(*word), (Keyword *)&keywords[i]);
    }
    return table;
}

// A function in a schema is read like a view, since it may stand for a query.
static void read_dotted_name(Sql *sql)
{
    const SqlToken *start = sql->at - 1, *last = start;
    while (sql_is(last + 1, ".") && (last[2].kind == SQL_WORD || last[2].kind == SQL_QUOTED))
        last += 2;
    sql->at = last + 1;
    if (last > start && sql_is(sql->at, "(")) {
        sql->at = start;
        note_source(sql->walk, sql_name(sql), sources(sql));
    }
}

// "BETWEEN :first" names a parameter, and "payload:first" a field of a JSON column.
static bool is_marker(const SqlToken *word)
{
    return sql_is(word - 1, ":") && (word[-2].kind != SQL_WORD || g_ascii_isspace(word[-1].source[-1]));
}

static Clause read_word(Sql *sql, Clause clause)
{
    const SqlToken *word = sql->at - 1;
    if (strchr(word->text, *ANY_TEXT) && word->kind == SQL_WORD && clause != CLAUSE_VALUES && !sql->holes_allowed &&
        !sql_is(word - 1, BEFORE_VALUES) && !(sql_is(word - 1, "(") && sql_is(word - 2, CASTS)))
        note_barrier(sql->walk, "has SQL with a part that is not known before it runs, after '%s'", word[-1].text);
    if (sql_is(sql->at, ".")) {
        read_dotted_name(sql);
        return clause;
    }
    if (is_marker(word) && !sql->arguments)
        read_widget(sql->walk, walk_text(sql->walk, word->source, strlen(word->text)));
    if (sql_is(word, "getargument") && sql_is(word + 1, "(") && word[2].kind == SQL_STRING)
        read_widget(sql->walk, word[2].text);
    const Keyword *keyword = g_hash_table_lookup(sql->walk->scanner->keywords, word->text);
    return keyword && !sql_is(word - 1, ". :") ? keyword->read(sql, clause) : clause;
}

static void read_level(Sql *sql, Clause clause, bool at_relation)
{
    if (at_relation)
        read_relation(sql);
    while (sql->at->kind != SQL_END && !sql_is(sql->at, ")")) {
        const SqlToken *token = sql->at++;
        if (sql->in_cell)
            walk_to_line(sql->walk, token->line);
        if ((token->kind == SQL_STRING || token->kind == SQL_QUOTED) && sql_is(token - 1, "( ,") &&
            !sql_is(sql->at, ". ,"))
            read_quoted_option(sql, clause);
        else if (token->kind == SQL_WORD || token->kind == SQL_QUOTED)
            clause = read_word(sql, clause);
        else if (sql_is(token, "(") && sql_is(token - 1, "extract trim substring substr overlay position"))
            read_bracket(sql, CLAUSE_FUNCTION, false);
        else if (sql_is(token, "("))
            read_bracket(sql, clause == CLAUSE_VALUES ? clause : CLAUSE_OTHER, false);
        else if (sql_is(token, ",") &&
                 (clause == CLAUSE_FROM ||
                  (clause == CLAUSE_ROWS && sql->at->kind != SQL_STRING && !sql_is(sql->at, "("))))
            read_relation(sql);
        else if (sql_is(token, ",") && clause == CLAUSE_WITH)
            read_cte(sql, clause);
    }
}

void sql_read_query(Sql *sql)
{
    do
        read_level(sql, CLAUSE_OTHER, false);
    while (sql_take(sql, ")"));
}
