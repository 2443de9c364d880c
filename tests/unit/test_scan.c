// What the scanner finds in notebooks. The cases are the text files in scan/; their format is described in python.txt.
#include "base/each.h"
#include "base/text.h"
#include "scan/scan.h"

#include <string.h>

#define HEADER "# Databricks notebook source\n"

static Notebook *parse(const char *code)
{
    g_autoptr(GString) text = g_string_new(HEADER);
    g_string_append(text, code);
    g_string_replace(text, "\n---\n", "\n# COMMAND ----------\n", 0);
    g_autoptr(GBytes) content = g_bytes_new(text->str, text->len);
    return notebook_parse(content, NULL);
}

static void append_access(GString *text, const Access *access)
{
    g_string_append(text, access->removes ? "-" : access->empty ? "+" : access->writes ? ">" : "<");
    if (!access->is_path && access->catalog)
        g_string_append_printf(text, "%s.", access->catalog);
    if (!access->is_path && (access->catalog || access->schema || access->vague))
        g_string_append_printf(text, "%s.", access->schema ? access->schema : "?");
    g_string_append_printf(text, "%s%s", access->name, access->partial ? "/?" : "");
    if (access->behind) {
        g_string_append(text, "(");
        FOR_EACH (const Access, hidden, access->behind)
            append_access(text, hidden);
        g_string_append(text, ")");
    }
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static char *sorted_words(const char *text)
{
    g_autofree char *stripped = g_strstrip(g_strdup(text));
    g_auto(GStrv) words = g_strsplit(stripped, " ", -1);
    qsort(words, g_strv_length(words), sizeof *words, compare_strings);
    return g_strjoinv(" ", words);
}

static char *describe(const Scan *scan)
{
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH (const Access, access, scan->accesses)
        append_access(g_string_append(text, " "), access);
    FOR_EACH (const char, folder, scan->folders)
        g_string_append_printf(text, " mkdir:%s", folder);
    FOR_EACH (const SchemaChange, change, scan->schemas) {
        const char *verbs[] = {
            [SCHEMA_CREATE] = "create", [SCHEMA_CREATE_IF_MISSING] = "ensure", [SCHEMA_DROP] = "drop"};
        g_string_append_printf(text, " %s%s:%s.%s", verbs[change->verb], change->placed ? "-placed" : "",
                               change->catalog ? change->catalog : "?",
                               change->is_catalog ? "*"
                               : change->schema   ? change->schema
                                                  : "?");
    }
    FOR_EACH (const Launch, launch, scan->launches)
        g_string_append_printf(text, " launch:%s%s", launch->name ? launch->name : "?",
                               launch->with_arguments ? "(...)" : "");
    FOR_EACH (const TaskValueRead, read, scan->values_read)
        g_string_append_printf(text, " %s:%s.%s", read->caught ? "try-get" : "get",
                               read->task_key ? read->task_key : "?", read->name ? read->name : "?");
    FOR_EACH (const char, name, scan->values_set)
        g_string_append_printf(text, " set:%s", *name ? name : "?");
    if (scan->pipeline_line)
        g_string_append(text, " pipeline");
    return sorted_words(text->str);
}

// A scan, with all that it borrows.
typedef struct {
    GHashTable *notebooks, *files;
    GPtrArray *file_names;
    Scanner *scanner;
    Scan *scan;
} Scanned;

static void scanned_clear(Scanned *scanned)
{
    scan_free(scanned->scan);
    scanner_free(scanned->scanner);
    g_ptr_array_unref(scanned->file_names);
    g_hash_table_unref(scanned->notebooks);
    g_hash_table_unref(scanned->files);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scanned, scanned_clear)

static const char *read_file(void *files, const char *name)
{
    return g_hash_table_lookup(files, name);
}

static Scan *scan_main(const Scanned *scanned)
{
    g_autoptr(GHashTable) parameters = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(parameters, "env", "prod");
    ScanContext context = {"/Shop", scanned->notebooks, parameters};
    return scan_notebook(scanned->scanner, g_hash_table_lookup(scanned->notebooks, "bronze/main"), "bronze/main",
                         &context);
}

// The code is that of bronze/main, and then of others, each after a line "=== name". A name with a dot is a file's.
static Scanned scan_project(const char *code)
{
    Scanned scanned = {g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)notebook_unref),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free), g_ptr_array_new()};
    g_autofree char *all = g_strconcat("bronze/main\n", code, NULL);
    g_auto(GStrv) parts = g_strsplit(all, "\n=== ", -1);
    for (char **part = parts; *part; part++) {
        size_t length = strcspn(*part, "\n");
        char *name = g_strndup(*part, length);
        const char *text = *part + length + ((*part)[length] != '\0');
        if (strchr(name, '.')) {
            g_hash_table_insert(scanned.files, name, g_strdup(text));
            g_ptr_array_add(scanned.file_names, name);
        } else {
            g_hash_table_insert(scanned.notebooks, name, parse(text));
        }
    }
    scanned.scanner = scanner_new(&(ScanProject){"/Shop", scanned.file_names, read_file, scanned.files});
    scanner_trust(scanned.scanner, "trusted");
    scanner_trust(scanned.scanner, "vendor.trusted");
    scanned.scan = scan_main(&scanned);
    return scanned;
}

// Its `files` must not be looked into.
static Scan *scan_code(const char *code)
{
    g_auto(Scanned) scanned = scan_project(code);
    return scan_main(&scanned);
}

static char *describe_files(const Scan *scan)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GString *text = g_string_new(scan->any_file ? "uses:*" : "");
    FOR_EACH (const GPtrArray, group, scan->files)
        FOR_EACH (char, name, group)
            if (!scan->any_file && g_hash_table_add(seen, name))
                g_string_append_printf(text, " uses:%s", name);
    return g_string_free(text->len ? text : g_string_append(text, "uses:-"), false);
}

static void check_scan(const Scan *scan, const char *code, const char *outcome)
{
    g_auto(GStrv) halves = g_strsplit(outcome, "!", 2);
    g_autofree char *uses = strstr(outcome, "uses:") ? describe_files(scan) : g_strdup("");
    g_autofree char *data = describe(scan), *both = g_strconcat(data, " ", g_strstrip(uses), NULL);
    g_autofree char *found = sorted_words(both), *expected = sorted_words(*halves ? *halves : "");
    const char *reason = *halves && halves[1] ? halves[1] : NULL;
    bool barrier_fits = reason ? scan->barrier && strstr(scan->barrier, reason) : !scan->barrier;
    if (!streq(found, expected) || !barrier_fits) {
        g_printerr("%s\n  expected: %s\n  found:    %s !%s\n\n", code, outcome, found,
                   scan->barrier ? scan->barrier : "");
        g_test_fail();
    }
}

// The second scan gets the modules that the first has shared.
static void check_case(const char *code, const char *outcome)
{
    g_auto(Scanned) scanned = scan_project(code);
    check_scan(scanned.scan, code, outcome);
    g_autoptr(Scan) again = scan_main(&scanned);
    check_scan(again, code, outcome);
}

static void test_cases(const void *file)
{
    g_autofree char *folder = g_path_get_dirname(__FILE__), *path = g_build_filename(folder, "scan", file, NULL);
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    g_auto(GStrv) cases = g_strsplit(g_strchomp(text), "\n\n", -1);
    g_assert_cmpuint(g_strv_length(cases), >, 1);
    for (char **each = cases + 1; *each; each++) {
        char *arrow = g_strrstr(*each, "\n=>");
        g_assert_nonnull(arrow);
        *arrow = '\0';
        check_case(*each, arrow + strlen("\n=>"));
    }
}

static void test_lines(void)
{
    g_autoptr(Scan) scan = scan_code("%run ./helper\n---\n"
                                     "note = '''one\ntwo'''\n(spark\n  .table('a'))\n---\n"
                                     "%sql\nSELECT 1;\nSELECT *\nFROM b\n---\n"
                                     "save('c')\n"
                                     "=== bronze/helper\n\ndef save(name):\n    spark.table(name)\n    exec(name)");
    const int lines[] = {7, 12, 14};
    g_assert_cmpuint(scan->accesses->len, ==, G_N_ELEMENTS(lines));
    for (guint i = 0; i < scan->accesses->len; i++)
        g_assert_cmpint(((Access *)scan->accesses->pdata[i])->line, ==, lines[i]);
    g_assert_cmpint(scan->barrier_line, ==, 14);
    g_assert_cmpstr(scan->barrier, ==, "calls exec, whose effect is not known (in bronze/helper, line 5)");
}

static void test_roles(void)
{
#define STEP \
    "\n=== bronze/a\ndef save():\n    spark.range(1).write.saveAsTable('b')\nspark.sql('INSERT INTO a VALUES (1)')"
    const struct {
        const char *code;
        bool writes_data, acts, only_runs;
    } cases[] = {
        {"def save():\n    spark.range(1).write.saveAsTable('a')", false, false, false},
        {"spark.table('a').show()", false, false, false},
        {"spark.sql('DROP TABLE a')", false, true, false},
        {"spark.sql('CREATE SCHEMA IF NOT EXISTS s')", false, true, false},
        {"%run ./a\n---\nprint('done')" STEP, false, false, true},
        {"%run ./a\n---\nsave()" STEP, true, true, false},
        {"%run ./a\n---\nimport mine" STEP, false, false, false},
        {"%run ./a\n---\nload('a')\n=== bronze/a\nfrom mine import *", false, false, false},
        {"spark.range(1).write.saveAsTable(dbutils.widgets.get('t'))", true, true, false},
        {"%run ./a\n---\nspark.table('a')" STEP, false, false, false},
        {"%run ./a\n---\n%run ./a\n---\n%run ./a\n---\nspark.table('a')" STEP, false, false, true},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Scan) scan = scan_code(cases[i].code);
        g_test_message("%s", cases[i].code);
        g_assert_cmpint(scan->writes_data, ==, cases[i].writes_data);
        g_assert_cmpint(scan->acts, ==, cases[i].acts);
        g_assert_cmpint(scan->only_runs, ==, cases[i].only_runs);
    }
}

static void test_widgets(void)
{
    g_autoptr(Scan) scan =
        scan_code("dbutils.widgets.text('a', '')\ndbutils.widgets.get('b')\ndbutils.widgets.get('a')\n---\n"
                  "%sql CREATE WIDGET TEXT Cc DEFAULT ''; SELECT '${d}', j:field FROM t WHERE x = :Ee");
    g_autofree char *names = text_join(scan->widgets, " ", G_MAXUINT);
    g_assert_cmpstr(names, ==, "a b Cc d Ee");
    g_assert_false(scan->any_widget);
    g_autoptr(Scan) all = scan_code("dbutils.widgets.getAll()");
    g_assert_true(all->any_widget);
}

// Each is an opening, a part that is repeated, and a closing.
static void test_limits_are_barriers(void)
{
    const char *cases[][3] = {
        {"x = ", "(", "1"},
        {"x = 1", "+1", ""},
        {"x = ", "not ", "1"},
        {"x = ", "f'{", "1"},
        {"x = [0 ", "for a in [1, 2] ", "]"},
        {"if a: pass\n", "elif a: pass\n", ""},
        {"", "@a\n", "def f(): pass"},
        {"x = 'ab'\n", "x = x + x\n", "spark.table(x)"},
        {"x = [1]\n", "x = x + x\n", ""},
        {"%sql SELECT * FROM ", "(", "a"},
        {"%sql SELECT * FROM IDENTIFIER(", "concat(", "'a'"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) code = g_string_new(cases[i][0]);
        for (int copies = 0; copies < 5000; copies++)
            g_string_append(code, cases[i][1]);
        g_autoptr(Scan) scan = scan_code(g_string_append(code, cases[i][2])->str);
        g_test_message("%s", cases[i][1]);
        g_assert_nonnull(scan->barrier);
    }
}

static void test_long_notebooks_are_within_the_limits(void)
{
    g_autoptr(GString) code = g_string_new("%sql\nINSERT INTO a VALUES (0, '')");
    for (int i = 0; i < 20000; i++)
        g_string_append_printf(code, ", (%d, '${env}')", i);
    g_string_append(code, "\n---\ndf = (spark.table('b')");
    for (int i = 0; i < 300; i++)
        g_string_append_printf(code, ".withColumn('c%d', 1)\n", i);
    g_string_append(code, ")\nfor name in [");
    for (int i = 0; i < 2000; i++)
        g_string_append_printf(code, "'t%d', ", i);
    g_string_append(code, "]:\n    try:\n        target = f'gold.{name}'\n        df.write.saveAsTable(target)\n"
                          "    except Exception:\n        continue\n");
    g_autoptr(Scan) scan = scan_code(code->str);
    g_assert_cmpstr(scan->barrier, ==, NULL);
    g_assert_cmpuint(scan->accesses->len, ==, 2002);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/scan/python", "python.txt", test_cases);
    g_test_add_data_func("/scan/libraries", "libraries.txt", test_cases);
    g_test_add_data_func("/scan/sql", "sql.txt", test_cases);
    g_test_add_data_func("/scan/modules", "modules.txt", test_cases);
    g_test_add_data_func("/scan/objects", "objects.txt", test_cases);
    g_test_add_func("/scan/lines", test_lines);
    g_test_add_func("/scan/roles", test_roles);
    g_test_add_func("/scan/widgets", test_widgets);
    g_test_add_func("/scan/limits", test_limits_are_barriers);
    g_test_add_func("/scan/long-notebooks", test_long_notebooks_are_within_the_limits);
    return g_test_run();
}
