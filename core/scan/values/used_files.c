#include "scan/values/used_files.h"

#include "notebook/references.h"
#include "scan/values/names.h"

// The top folders in which only data lies.
#define DATA_FOLDERS "Volumes dbfs mnt FileStore databricks-datasets"

// The names with which Python code asks where it is.
static const char *const asks_for_own_place[] = {"getcwd", "cwd", "abspath", "resolve", "__file__", "notebookPath"};

typedef enum { PLACE_LISTED, PLACE_HIDDEN_FOLDER, PLACE_OUTSIDE } FilePlace;

// A relative path starts at the scanned notebook's folder, also in a %run target or a module.
static char *name_of(const ScanWalk *walk, const char *path)
{
    return project_name(walk->scanner->index, walk->context, walk->name, path);
}

static FilePlace place_of_file(const ScanWalk *walk, const char *path)
{
    g_autofree char *name = name_of(walk, path);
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
    if (!notebook) // a module, whose own place is known
        return false;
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
// the context's notebookPath(), so in a notebook that looks that up the unknown start is taken for its own folder.
static bool is_listed_folder(ScanWalk *walk, const char *folder)
{
    const char *rest = after_unknown_start(folder);
    if (rest && !looks_up_own_place(walk))
        return false;
    g_autofree char *module =
        rest ? g_build_filename(".", rest, "module.py", NULL) : g_build_filename(folder, "module.py", NULL);
    return place_of_file(walk, module) == PLACE_LISTED;
}

// As ScanWalk.module_folders spells it.
static char *spell_module_folder(ScanWalk *walk, const char *folder)
{
    if (!is_listed_folder(walk, folder))
        return g_strdup(FOLDER_ELSEWHERE);
    if (!strpbrk(folder, HOLES))
        return name_of(walk, folder);
    g_autofree char *last = g_path_get_basename(folder);
    return g_strconcat(ANY_TEXT, strpbrk(last, HOLES) || *last == '.' ? "" : last, NULL);
}

void note_module_folder(ScanWalk *walk, ScanValue *folder)
{
    FOR_EACH_OPTION (option, folder ? folder : walk->unknown) {
        if (option->kind == VALUE_LIST && walk_descend(walk)) {
            FOR_EACH_VALUE (item, option->items)
                note_module_folder(walk, item);
            walk->depth--;
            continue;
        }
        g_autofree char *name = spell_module_folder(walk, value_spelling(option));
        walk->scan->has_unseen_code |= streq(name, FOLDER_ELSEWHERE);
        if (walk_spend(walk, walk->module_folders->len) &&
            !g_ptr_array_find_with_equal_func(walk->module_folders, name, g_str_equal, NULL))
            g_ptr_array_add(walk->module_folders, (char *)walk_text(walk, name, strlen(name)));
    }
}

void note_files(ScanWalk *walk, const GPtrArray *group)
{
    if (g_hash_table_add(walk->seen, (void *)group))
        g_ptr_array_add(walk->scan->files, (void *)group);
}

void note_file(ScanWalk *walk, const char *file)
{
    GPtrArray *group = g_hash_table_lookup(walk->scanner->lone_files, file);
    if (!group) {
        group = g_ptr_array_new();
        g_ptr_array_add(group, (char *)file);
        g_hash_table_insert(walk->scanner->lone_files, (char *)file, group);
    }
    note_files(walk, group);
}

// Any file in the folder goes into a step, whatever it holds. One outside is data, unless it is Python.
static void check_for_unseen_code(ScanWalk *walk, const char *path)
{
    bool is_python = g_str_has_suffix(path, ".py");
    bool may_be_hidden = *path == '.' || strstr(path, "/.");
    if (!is_python && (!may_be_hidden || strchr(path, ':') || after_unknown_start(path)))
        return;
    FilePlace place = place_of_file(walk, path);
    if (place == PLACE_HIDDEN_FOLDER || (is_python && place == PLACE_OUTSIDE))
        walk->scan->has_unseen_code = true;
}

// Any other place outside the project may be above it, or another way to it.
static void use_file_at(ScanWalk *walk, const char *path)
{
    const ProjectIndex *index = walk->scanner->index;
    g_autofree char *name = name_of(walk, path);
    if (*name == '/') {
        name[1 + strcspn(name + 1, "/")] = '\0';
        walk->scan->any_file |= !text_in(name + 1, DATA_FOLDERS);
    } else if (project_file(index, name)) {
        note_file(walk, project_file(index, name));
    } else if (!project_is_listed(index) || project_has_folder(index, name) || strpbrk(name, WILDCARDS)) {
        walk->scan->any_file = true;
    }
}

void note_file_read(ScanWalk *walk, const char *path)
{
    check_for_unseen_code(walk, path);
    if (g_str_has_prefix(path, "file:"))
        path += strlen("file:");
    else if (g_str_has_prefix(path, "dbfs:/Workspace/") || g_str_has_prefix(path, "/dbfs/Workspace/"))
        path = strstr(path, "/Workspace/");
    else if (path[strcspn(path, ":/")] == ':') // in DBFS or a cloud's storage
        return;
    use_file_at(walk, path);
    if (*path == '/')
        return;
    g_autofree char *from_root = notebook_absolute_path(walk->context->root, "notebook", path);
    if (place_of_file(walk, from_root) != PLACE_OUTSIDE) // the local engine also looks there
        use_file_at(walk, from_root);
}

void note_installation(ScanWalk *walk, const char *text)
{
    walk->scan->any_file |= may_install_files(text);
}

void note_magic(ScanWalk *walk, const char *name, const char *text)
{
    if (text_in(name, "pip environment"))
        note_installation(walk, text);
    if (text_in(name, "load_ext reload_ext")) // an extension is a module
        walk->scan->any_file |= !g_str_has_prefix(text + strspn(text, " \t"), "autoreload");
}
