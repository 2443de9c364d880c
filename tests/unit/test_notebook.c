// Notebooks are recognised and split into the same cells, however they were saved.
#include "base/each.h"
#include "notebook/notebook.h"
#include "notebook/references.h"

#include <string.h>

#define HEADER "# Databricks notebook source\n"
#define NEXT "\n# COMMAND ----------\n\n"
#define SOURCE \
    HEADER "# MAGIC %md\n# MAGIC # Orders\n# MAGIC\n# MAGIC Daily.\n" NEXT "# DBTITLE 1,Load\nx = 1\n\ny = 2\n" NEXT \
           "# MAGIC %run ../setup $a=\"1\"\n" NEXT NEXT "# MAGIC %sql\n# MAGIC SELECT :day\n"
#define JUPYTER \
    "{\"cells\": [{\"cell_type\": \"markdown\", \"source\": [\"# Orders\\n\", \"\\n\", \"Daily.\"]}," \
    "{\"cell_type\": \"code\", \"source\": \"x = 1\\r\\n\\r\\ny = 2\"}," \
    "{\"cell_type\": \"code\", \"source\": [\"%run ../setup $a=\\\"1\\\"\"]}," \
    "{\"cell_type\": \"code\", \"source\": []}, {\"cell_type\": \"code\", \"source\": [\"%%sql\\n\", \"SELECT " \
    ":day\"]}]}"

static Notebook *parse(const char *text, GError **error)
{
    g_autoptr(GBytes) content = g_bytes_new(text, strlen(text));
    return notebook_parse(content, error);
}

static void test_cells(void)
{
    g_autoptr(Notebook) notebook = parse(SOURCE, NULL);
    g_autoptr(GString) cells = g_string_new(NULL);
    FOR_EACH (const NotebookCell, cell, notebook->cells)
        g_string_append_printf(cells, "%d %s: %s", cell->line, cell->magic, cell->text);
    g_assert_cmpstr(
        cells->str, ==,
        "3 md: # Orders\n\nDaily.\n10 python: x = 1\n\ny = 2\n16 run: ../setup $a=\"1\"\n24 sql: SELECT :day\n");
}

static void test_digest_depends_on_the_cells_alone(void)
{
    g_autoptr(GString) windows = g_string_new("\xEF\xBB\xBF " SOURCE "\n\n");
    g_string_replace(windows, "\n", "\r\n", 0);
    g_autoptr(Notebook) plain = parse(SOURCE, NULL);
    g_autoptr(Notebook) copy = parse(windows->str, NULL);
    g_autoptr(Notebook) jupyter = parse(JUPYTER, NULL);
    g_autoptr(Notebook) edited = parse(SOURCE "# MAGIC , 1\n", NULL);
    g_assert_cmpstr(copy->digest, ==, plain->digest);
    g_assert_cmpstr(jupyter->digest, ==, plain->digest);
    g_assert_cmpstr(edited->digest, !=, plain->digest);
}

#define BLOCK(settings) "# /// script\n# [tool.databricks.environment]\n" settings "# ///\n"
#define FIVE "# environment_version = \"5\"\n"

static void test_script_block_is_no_part_of_the_first_cell(void)
{
    g_autoptr(Notebook) plain = parse(HEADER "# DBTITLE 1,Set up\n# MAGIC %run ./setup\n", NULL);
    g_autoptr(Notebook) exported = parse(HEADER BLOCK(FIVE) "# DBTITLE 1,Set up\n# MAGIC %run ./setup\n", NULL);
    g_autoptr(Notebook) sql = parse("-- Databricks notebook source\r\n-- /// script\r\n-- environment_version = '2'\r\n"
                                    "-- ///\r\n-- MAGIC %md\r\n",
                                    NULL);
    const NotebookCell *first = exported->cells->pdata[0];
    g_assert_cmpstr(first->magic, ==, "run");
    g_assert_cmpint(first->line, ==, 7);
    g_assert_cmpstr(exported->environment.version, ==, "5");
    g_assert_cmpstr(exported->digest, ==, plain->digest);
    g_assert_cmpstr(sql->environment.version, ==, "2");
    g_assert_cmpstr(((NotebookCell *)sql->cells->pdata[0])->magic, ==, "md");
}

static void test_script_block_without_an_end_is_a_comment(void)
{
    g_autoptr(Notebook) notebook = parse(HEADER "# /// script\n" FIVE "x = 1\n# ///\n", NULL);
    g_assert_null(notebook->environment.version);
    g_assert_cmpstr(((NotebookCell *)notebook->cells->pdata[0])->text, ==, "# /// script\n" FIVE "x = 1\n# ///\n");
}

static void test_environment_is_the_same_in_either_format(void)
{
    g_autoptr(Notebook) plain = parse(HEADER "x = 1", NULL);
    g_autoptr(Notebook) source =
        parse(HEADER BLOCK("# base_environment = \"ml\"\n" FIVE "# dependencies = [\n"
                           "#   \"a[b]>=1 \", # why\n#   'c; os_name == \"posix\"',\n# ]\n") "x = 1",
              NULL);
    g_autoptr(Notebook) jupyter =
        parse("{\"cells\": [{\"cell_type\": \"code\", \"source\": \"x = 1\"}], \"metadata\": {"
              "\"application/vnd.databricks.v1+notebook\": {\"environmentMetadata\": {\"base_environment\": \"ml\", "
              "\"dependencies\": [\"a[b]>=1\", \"c; os_name == \\\"posix\\\"\"], \"client\": \"1\"}}}}",
              NULL);
    g_autofree char *described = environment_describe(&source->environment);
    g_assert_cmpstr(described, ==,
                    "base_environment = ml\ndependency = a[b]>=1\ndependency = c; os_name == \"posix\"\n");
    g_assert_cmpstr(jupyter->environment.version, ==, "1");
    g_assert_cmpstr(jupyter->digest, ==, source->digest);
    g_assert_cmpstr(source->digest, !=, plain->digest);
    g_assert_cmpstr(source->cells_digest, ==, plain->digest);
}

static void test_a_long_key_is_not_repeated_for_each_value(void)
{
    g_autofree char *key = g_strnfill(10000, 'k');
    g_autofree char *text = g_strdup_printf(HEADER BLOCK("# %s = [1, 2, 3]\n"), key);
    g_autoptr(Notebook) notebook = parse(text, NULL);
    g_assert_cmpuint(notebook->environment.others->len, ==, 3);
    g_autofree char *described = environment_describe(&notebook->environment);
    g_assert_cmpuint(strlen(described), <, strlen(key));
}

static void test_language(void)
{
    const char *texts[] = {
        "-- Databricks notebook source\nSELECT 1",
        "{\"metadata\": {\"application/vnd.databricks.v1+notebook\": {\"language\": \"sql\"}, \"language_info\": "
        "{\"name\": \"python\"}}, \"cells\": [{\"cell_type\": \"code\", \"source\": \"SELECT 1\"}]}",
    };
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(Notebook) notebook = parse(texts[i], NULL);
        g_assert_cmpstr(language_name(notebook->language), ==, "SQL");
        g_assert_cmpstr(((NotebookCell *)notebook->cells->pdata[0])->magic, ==, "sql");
    }
}

static void test_format_and_name(void)
{
    const struct {
        const char *path, *content;
        Format format;
        const char *name;
    } cases[] = {
        {"a.py", HEADER, FORMAT_SOURCE, "a"},
        {"01. a (old).PY", "\xEF\xBB\xBF # Databricks notebook source \r\n", FORMAT_SOURCE, "01. a (old)"},
        {"a.scala", "// Databricks notebook source", FORMAT_SOURCE, "a"},
        {"a.py.ipynb", "{", FORMAT_JUPYTER, "a.py"},
        {"a.py", "import os\n" HEADER, FORMAT_FILE, "a"},
        {"a.sql", HEADER, FORMAT_FILE, "a"},
        {"v1.2/a.txt", HEADER, FORMAT_FILE, "v1.2/a.txt"},
        {"a.py", "", FORMAT_FILE, "a"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GBytes) content = g_bytes_new(cases[i].content, strlen(cases[i].content));
        g_autofree char *name = notebook_name(cases[i].path);
        Language language = LANGUAGE_PYTHON;
        g_assert_cmpint(notebook_format(cases[i].path, content, &language), ==, cases[i].format);
        g_assert_cmpstr(name, ==, cases[i].name);
    }
}

static void test_refusals_name_the_cause(void)
{
    const char *cases[][2] = {{"print(1)", "first line"},
                              {"", "first line"},
                              {"{\"cells\": [", "damaged"},
                              {"{\"worksheets\": []}", "no list"}};
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(parse(cases[i][0], &error));
        g_assert_nonnull(strstr(error->message, cases[i][1]));
    }
}

static void test_utf16_is_refused_by_name(void)
{
    gsize size = 0;
    char *wide = g_convert(SOURCE, -1, "UTF-16", "UTF-8", NULL, &size, NULL);
    g_autoptr(GBytes) content = g_bytes_new_take(wide, size);
    g_autoptr(GError) error = NULL;
    Language language = LANGUAGE_PYTHON;
    g_assert_cmpint(notebook_format("a.py", content, &language), ==, FORMAT_SOURCE);
    g_assert_null(notebook_parse(content, &error));
    g_assert_nonnull(strstr(error->message, "UTF-16"));
}

static void test_run_targets(void)
{
    const char *cases[][3] = {
        {"/Shop", "./x", "bronze/x"},
        {"/Shop", "\"../my includes/x\" $a=\"1\"", "my includes/x"},
        {"/Shop", "\n  x\n", "bronze/x"},
        {"/Workspace/Shop/", "/Shop/x", "x"},
        {"/Shop", "/Workspace/Shop/x", "x"},
        {"/Shop", "../../Shopping/x", "/Shopping/x"},
        {NULL, "../x", "x"},
        {NULL, "/x", "/x"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *target = notebook_run_target(cases[i][0], "bronze/load", cases[i][1], NULL);
        g_assert_cmpstr(target, ==, cases[i][2]);
    }
}

static void test_mentions_are_whole_words_in_code(void)
{
    g_autoptr(Notebook) notebook = parse(SOURCE, NULL);
    g_assert_true(notebook_mentions(notebook, "day"));
    g_assert_false(notebook_mentions(notebook, "da"));
    g_assert_false(notebook_mentions(notebook, "Orders"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/notebook/cells", test_cells);
    g_test_add_func("/notebook/digest", test_digest_depends_on_the_cells_alone);
    g_test_add_func("/notebook/script-block", test_script_block_is_no_part_of_the_first_cell);
    g_test_add_func("/notebook/script-block-without-end", test_script_block_without_an_end_is_a_comment);
    g_test_add_func("/notebook/environment", test_environment_is_the_same_in_either_format);
    g_test_add_func("/notebook/long-key", test_a_long_key_is_not_repeated_for_each_value);
    g_test_add_func("/notebook/language", test_language);
    g_test_add_func("/notebook/format-and-name", test_format_and_name);
    g_test_add_func("/notebook/refusals", test_refusals_name_the_cause);
    g_test_add_func("/notebook/utf-16", test_utf16_is_refused_by_name);
    g_test_add_func("/notebook/run-targets", test_run_targets);
    g_test_add_func("/notebook/mentions", test_mentions_are_whole_words_in_code);
    return g_test_run();
}
