#include "engine/local/snapshot.h"

#include "base/each.h"
#include "base/text.h"
#include "embedded/runner.h"
#include "engine/local/folder.h"
#include "notebook/references.h"

#include <string.h>

// A younger snapshot may belong to a command that is about to lock it.
#define SETTLED_SECONDS 60

static bool write_json(const Snapshot *snapshot, const char *name, const cJSON *value, GError **error)
{
    g_autofree char *text = json_print(value);
    return folder_write(snapshot->folder, name, text, error);
}

static void describe_cell(cJSON *entry, const NotebookCell *cell, const Item *item, const char *root)
{
    // The text alone does not tell R from Python.
    bool in_r = item->language == LANGUAGE_R && streq(cell->magic, "python");
    json_set_text(entry, "magic", in_r ? "r" : cell->magic);
    json_set_text(entry, "text", cell->text);
    if (streq(cell->magic, "run")) {
        const char *arguments;
        g_autofree char *target = notebook_run_target(root, item->name, cell->text, &arguments);
        json_set_text(entry, "target", target);
        json_set_text(entry, "arguments", arguments);
    }
}

static cJSON *describe_cells(const Notebook *notebook, const Item *item, const char *origin, const char *root)
{
    cJSON *cells = cJSON_CreateArray();
    int number = 0;
    FOR_EACH (const NotebookCell, cell, notebook->cells) {
        cJSON *entry = json_append_object(cells);
        describe_cell(entry, cell, item, root);
        // Nobody finds a line of a Jupyter notebook by its place in the JSON.
        bool by_cell = item->format == FORMAT_JUPYTER;
        g_autofree char *file = by_cell ? g_strdup_printf("%s, cell %d", origin, ++number) : g_strdup(origin);
        json_set_text(entry, "file", file);
        json_set_int(entry, "line", by_cell ? 1 : cell->line);
    }
    return cells;
}

// A notebook that can't be read fails only the runs that reach it.
static cJSON *describe_notebook(const Assembly *assembly, const Item *item, const char *origin, const char *root)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) content = assembly_content(assembly, item, &cause);
    g_autoptr(Notebook) notebook = content ? notebook_parse(content, &cause) : NULL;
    if (notebook)
        return describe_cells(notebook, item, origin, root);
    g_prefix_error(&cause, "%s: ", origin);
    return cJSON_CreateString(cause->message);
}

static bool write_file(const Snapshot *snapshot, const Assembly *assembly, const Item *item, GError **error)
{
    g_autofree char *name = g_strconcat("files/", item->name, NULL);
    g_autoptr(FILE) file = folder_create(snapshot->folder, name, error);
    return file && assembly_stream(assembly, item, sink_to_file, file, error) &&
           folder_flush(snapshot->folder, name, file, error);
}

static bool write_sources(const Snapshot *snapshot, const char *project, const Assembly *assembly, const char *root,
                          GError **error)
{
    g_autofree char *prefix = g_strconcat(project, "/", NULL);
    g_autoptr(cJSON) origins = cJSON_CreateObject();
    FOR_EACH (const Item, item, assembly_items(assembly)) {
        const char *origin = item->path + (g_str_has_prefix(item->path, prefix) ? strlen(prefix) : 0);
        if (item->format == FORMAT_FILE) {
            cJSON_AddStringToObject(origins, item->name, origin);
            if (!write_file(snapshot, assembly, item, error))
                return false;
        } else {
            g_autofree char *name = g_strconcat("notebooks/", item->name, ".json", NULL);
            g_autoptr(cJSON) notebook = describe_notebook(assembly, item, origin, root);
            if (!write_json(snapshot, name, notebook, error))
                return false;
        }
    }
    return write_json(snapshot, "origins.json", origins, error);
}

bool snapshot_write_runner(const char *folder, GError **error)
{
    for (size_t i = 0; runner_files[i].path; i++)
        if (!folder_write(folder, runner_files[i].path, runner_files[i].content, error))
            return false;
    return true;
}

Snapshot *snapshot_new(const char *project, const Assembly *assembly, const char *root, GError **error)
{
    g_autofree char *snapshots = state_folder(project, "local/snapshots", error);
    if (!snapshots)
        return NULL;
    g_autoptr(GPtrArray) earlier = folder_list(snapshots);
    FOR_EACH (const Subfolder, subfolder, earlier)
        if (subfolder->age > SETTLED_SECONDS)
            folder_discard(subfolder->path);

    g_autofree char *name = g_uuid_string_random();
    g_autoptr(Snapshot) snapshot = g_new0(Snapshot, 1);
    snapshot->folder = g_build_filename(snapshots, name, NULL);
    snapshot->lock = folder_lock(snapshot->folder, error);
    if (snapshot->lock < 0 || !snapshot_write_runner(snapshot->folder, error) ||
        (assembly && !write_sources(snapshot, project, assembly, root, error)))
        return NULL;
    return g_steal_pointer(&snapshot);
}

void snapshot_free(Snapshot *snapshot)
{
    fd_close(&snapshot->lock);
    folder_discard(snapshot->folder);
    g_free(snapshot->folder);
    g_free(snapshot);
}
