#include "run/local_stage.h"

#include "base/each.h"
#include "embedded/runner.h"
#include "run/local_folder.h"

#include <string.h>

// A younger stage may belong to a command that is about to lock it.
#define SETTLED_SECONDS 60

static bool write_json(const Stage *stage, const char *name, const cJSON *value, GError **error)
{
    g_autofree char *text = json_print(value);
    return folder_write(stage->folder, name, text, strlen(text), error);
}

// A notebook that can't be read fails only the runs that reach it.
static bool write_notebook(const Stage *stage, const Assembly *assembly, const Item *item, const char *origin,
                           GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) content = assembly_content(assembly, item, &cause);
    g_autoptr(Notebook) notebook = content ? notebook_parse(content, &cause) : NULL;
    g_autoptr(cJSON) document = cJSON_CreateObject();
    json_set_text(document, "file", origin);
    if (notebook) {
        cJSON *cells = json_set(document, "cells", cJSON_CreateArray());
        FOR_EACH (const Cell, cell, notebook->cells) {
            cJSON *entry = json_append_object(cells);
            json_set_text(entry, "magic", cell->magic);
            json_set_text(entry, "text", cell->text);
            json_set_int(entry, "line", cell->line);
        }
    } else {
        json_set_text(document, "error", cause->message);
    }
    g_autofree char *name = g_strconcat("notebooks/", item->name, ".json", NULL);
    return write_json(stage, name, document, error);
}

static bool write_file(const Stage *stage, const Assembly *assembly, const Item *item, GError **error)
{
    g_autoptr(GBytes) content = assembly_content(assembly, item, error);
    g_autofree char *name = g_strconcat("files/", item->name, NULL);
    return content &&
           folder_write(stage->folder, name, g_bytes_get_data(content, NULL), g_bytes_get_size(content), error);
}

static bool write_sources(const Stage *stage, const char *project, const Assembly *assembly, GError **error)
{
    g_autofree char *prefix = g_strconcat(project, "/", NULL);
    g_autoptr(cJSON) origins = cJSON_CreateObject();
    FOR_EACH (const Item, item, assembly_items(assembly)) {
        const char *origin = item->path + (g_str_has_prefix(item->path, prefix) ? strlen(prefix) : 0);
        bool plain = item->format == FORMAT_FILE;
        if (plain)
            cJSON_AddStringToObject(origins, item->name, origin);
        if (!(plain ? write_file(stage, assembly, item, error) : write_notebook(stage, assembly, item, origin, error)))
            return false;
    }
    return write_json(stage, "origins.json", origins, error);
}

static bool write_runner(const Stage *stage, GError **error)
{
    for (size_t i = 0; runner_files[i].path; i++) {
        const char *content = runner_files[i].content;
        if (!folder_write(stage->folder, runner_files[i].path, content, strlen(content), error))
            return false;
    }
    return true;
}

Stage *stage_new(const char *project, const Assembly *assembly, GError **error)
{
    g_autofree char *stages = state_folder(project, "local/stages", error);
    if (!stages)
        return NULL;
    g_autoptr(GPtrArray) earlier = folder_list(stages);
    FOR_EACH (const Subfolder, subfolder, earlier)
        if (subfolder->age > SETTLED_SECONDS)
            folder_discard(subfolder->path);

    g_autofree char *name = g_uuid_string_random();
    g_autoptr(Stage) stage = g_new0(Stage, 1);
    stage->folder = g_build_filename(stages, name, NULL);
    stage->lock = folder_lock(stage->folder, error);
    if (stage->lock < 0 || !write_runner(stage, error) || !write_sources(stage, project, assembly, error))
        return NULL;
    return g_steal_pointer(&stage);
}

void stage_free(Stage *stage)
{
    fd_close(&stage->lock);
    folder_discard(stage->folder);
    g_free(stage->folder);
    g_free(stage);
}
