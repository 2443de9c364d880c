#include "scan/values/unseen.h"

#include "notebook/references.h"

// The names with which Python code asks where it is.
static const char *const asks_for_own_place[] = {"getcwd", "cwd", "abspath", "resolve", "__file__", "notebookPath"};

typedef enum { PLACE_LISTED, PLACE_HIDDEN_FOLDER, PLACE_OUTSIDE } FilePlace;

// A relative path starts at the scanned notebook's folder, also in a %run target.
static FilePlace place_of_file(const ScanWalk *walk, const char *path)
{
    g_autofree char *name = notebook_resolve(walk->context->root, walk->name, path);
    if (*name == '/')
        return PLACE_OUTSIDE;
    g_autofree char *folder = g_path_get_dirname(name);
    bool is_hidden = (*folder == '.' && folder[1]) || strstr(folder, "/.");
    return is_hidden ? PLACE_HIDDEN_FOLDER : PLACE_LISTED;
}

static bool looks_up_own_place(ScanWalk *walk)
{
    const Notebook *notebook = walk->notebook;
    if (walk->frame.helper)
        notebook = g_hash_table_lookup(walk->context->notebooks, walk->frame.helper);
    FOR_EACH (const NotebookCell, cell, notebook->cells)
        if (!walk_spend(walk, 1 + strlen(cell->text) / BYTES_PER_STEP))
            return false;
    for (size_t i = 0; i < G_N_ELEMENTS(asks_for_own_place); i++)
        if (notebook_mentions(notebook, asks_for_own_place[i]))
            return true;
    return false;
}

// Gives what follows the unknown start of a path, or NULL if its start is known.
static const char *after_unknown_start(const char *path)
{
    if (g_str_has_prefix(path, "/Workspace"))
        path += strlen("/Workspace");
    path += strspn(path, "/");
    size_t holes = strspn(path, HOLES);
    return holes > 0 ? path + holes : NULL;
}

// A folder with an unknown start may be anywhere. But notebooks commonly work one out from their own place, as with
// os.path.dirname(os.getcwd()), so in a notebook that looks that up the unknown start is taken for its own folder.
static bool is_listed_folder(ScanWalk *walk, const char *folder)
{
    const char *rest = after_unknown_start(folder);
    if (rest && !looks_up_own_place(walk))
        return false;
    g_autofree char *module =
        rest ? g_build_filename(".", rest, "module.py", NULL) : g_build_filename(folder, "module.py", NULL);
    return place_of_file(walk, module) == PLACE_LISTED;
}

void note_module_folder(ScanWalk *walk, ScanValue *folder)
{
    FOR_EACH_OPTION (option, folder ? folder : walk->unknown) {
        if (walk->scan->has_unseen_code)
            return;
        if (option->kind == VALUE_LIST && walk_descend(walk)) {
            FOR_EACH_VALUE (item, option->items)
                note_module_folder(walk, item);
            walk->depth--;
        } else if (!is_listed_folder(walk, value_spelling(option))) {
            walk->scan->has_unseen_code = true;
        }
    }
}

// Any file in the folder goes into a step, whatever it holds. One outside is data, unless it is Python.
void note_file_read(ScanWalk *walk, const char *path)
{
    bool is_python = g_str_has_suffix(path, ".py");
    bool may_be_hidden = *path == '.' || strstr(path, "/.");
    if (!is_python && (!may_be_hidden || strchr(path, ':') || after_unknown_start(path)))
        return;
    FilePlace place = place_of_file(walk, path);
    if (place == PLACE_HIDDEN_FOLDER || (is_python && place == PLACE_OUTSIDE))
        walk->scan->has_unseen_code = true;
}
