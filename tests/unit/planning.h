// A project in memory to plan from. Only its overlay is on disk, since that is where settings come from.
#pragma once

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "plan/plan.h"

#include <glib/gstdio.h>
#include <string.h>

// Pieces of Python notebooks.
#define READ(table) "spark.table('" table "')\n"
#define WRITE(table) "spark.range(1).write.saveAsTable('" table "')\n"
#define LOAD(path) "spark.read.parquet('" path "')\n"
#define SAVE(path) "spark.range(1).write.parquet('" path "')\n"
#define SQL(statement) "spark.sql(\"" statement "\")\n"
#define NEXT_CELL "\n\n# COMMAND ----------\n\n"
#define RUN(target) "# MAGIC %run " target NEXT_CELL
#define LAUNCH(target) "dbutils.notebook.run('" target "', 0)\n"
#define OPAQUE "import ours\n"

typedef struct {
    Sources sources;
    GHashTable *texts; // by name
    GHashTable *files; // the plain ones, by name
    guint files_read;
    guint batches;     // how often it was read
    const char *fails; // a notebook whose reading fails
    ErrorCode failure;
} Project;

static inline bool project_read(Sources *sources, const GPtrArray *names, GHashTable *found, GError **error)
{
    Project *project = (Project *)sources;
    project->batches++;
    FOR_EACH (const char, name, names) {
        if (streq(name, project->fails))
            return fail(error, project->failure, "cannot read %s", name);
        const char *text = g_hash_table_lookup(project->texts, name);
        g_autoptr(GBytes) content = text ? g_bytes_new(text, strlen(text)) : NULL;
        if (content)
            g_hash_table_insert(found, g_strdup(name), notebook_parse(content, NULL));
    }
    return true;
}

static inline bool project_read_files(Sources *sources, const GPtrArray *names, GHashTable *found,
                                      G_GNUC_UNUSED GError **error)
{
    Project *project = (Project *)sources;
    project->files_read += names->len;
    FOR_EACH (const char, name, names) {
        const char *text = g_hash_table_lookup(project->files, name);
        g_hash_table_insert(found, g_strdup(name), g_bytes_new(text, strlen(text)));
    }
    return true;
}

static inline Project *project_new(void)
{
    Project *project = g_new0(Project, 1);
    project->sources = (Sources){"/Shared/shop", g_ptr_array_new_with_free_func(g_free), NULL, project_read};
    project->texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    project->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    project->sources.plain_files = g_ptr_array_new_with_free_func(g_free);
    project->sources.read_files = project_read_files;
    return project;
}

static inline void project_free(Project *project)
{
    g_ptr_array_unref(project->sources.names);
    g_hash_table_unref(project->texts);
    g_hash_table_unref(project->files);
    g_ptr_array_unref(project->sources.plain_files);
    g_free(project);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Project, project_free)

// `comment` is "#" for Python and "--" for SQL.
static inline void project_put(Project *project, const char *name, const char *comment, const char *code)
{
    char *text = g_strconcat(comment, " Databricks notebook source\n", code, "\n", NULL);
    if (g_hash_table_insert(project->texts, g_strdup(name), text))
        g_ptr_array_add(project->sources.names, g_strdup(name));
}

static inline void project_put_file(Project *project, const char *name, const char *text)
{
    if (g_hash_table_insert(project->files, g_strdup(name), g_strdup(text)))
        g_ptr_array_add(project->sources.plain_files, g_strdup(name));
}

static inline Settings *settings_of(const char *databricks)
{
    g_autofree char *root = g_dir_make_tmp("plan-XXXXXX", NULL);
    g_autofree char *folder = g_build_filename(root, "config", NULL);
    g_autofree char *path = g_build_filename(folder, "project.yaml", NULL);
    g_autofree char *text = g_strdup_printf("environments: {dev: {platforms: {databricks: {%s}}}}\n", databricks);
    g_assert_cmpint(g_mkdir(folder, 0700), ==, 0);
    g_assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    g_autoptr(GError) error = NULL;
    Settings *settings = settings_load(root, "dev", &error);
    g_assert_no_error(error);
    g_assert_cmpint(g_remove(path) + g_rmdir(folder) + g_rmdir(root), ==, 0);
    return settings;
}

// `command` is words: "layer=bronze", "select=x+", "exclude=x", "upstream" or a notebook; none means the pipeline.
static inline Plan *project_plan(Project *project, const char *databricks, const char *command, GError **error)
{
    g_autoptr(GPtrArray) notebooks = g_ptr_array_new(), layers = g_ptr_array_new();
    g_autoptr(GPtrArray) select = g_ptr_array_new(), exclude = g_ptr_array_new();
    Selection selection = {notebooks, layers, false, select, exclude, text_in("upstream", command)};
    g_auto(GStrv) words = g_strsplit(command, " ", -1);
    for (char **word = words; *word; word++) {
        char *value = strchr(*word, '=');
        if (value)
            g_ptr_array_add(**word == 'l' ? layers : **word == 's' ? select : exclude, value + 1);
        else if (!streq(*word, "upstream"))
            g_ptr_array_add(notebooks, *word);
    }
    g_autoptr(Settings) settings = settings_of(databricks);
    return plan_make(&selection, settings, &(RunSettings){.timeout = -1, .retries = -1}, &project->sources, error);
}
