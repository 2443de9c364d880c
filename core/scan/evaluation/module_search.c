#include "scan/evaluation/module_search.h"

// A folder of the notebook's name space, such as "." for its own. One without modules is as good as none.
static const char *folder_at(ScanWalk *walk, const char *notebook)
{
    g_autofree char *name = project_name(walk->scanner->index, walk->context, notebook, ".");
    return project_has_module(walk->scanner->index, name) ? walk_text(walk, name, strlen(name)) : FOLDER_ELSEWHERE;
}

static const char *own_folder(ScanWalk *walk)
{
    if (!walk->own_folder)
        walk->own_folder = folder_at(walk, walk->name);
    return walk->own_folder;
}

static bool was_added(const ScanWalk *walk, const char *folder)
{
    return g_ptr_array_find_with_equal_func(walk->module_folders, folder, g_str_equal, NULL);
}

// Whether it may be one that was added without being known in full. The top may have any name.
static bool may_have_been_added(const ScanWalk *walk, const char *folder)
{
    const char *slash = strrchr(folder, '/'), *last = slash ? slash + 1 : folder;
    FOR_EACH (const char, added, walk->module_folders)
        if (*added == *ANY_TEXT && (!added[1] || !*folder || streq(added + 1, last)))
            return true;
    return false;
}

// A folder without __init__.py is only imported if no place has a module of its name.
static bool is_regular(const ProjectIndex *index, const char *folder, const char *name)
{
    g_autofree char *module = project_join(folder, name);
    return project_module_file(index, module) != NULL;
}

// What was added to sys.path may come after the top of a Git folder, whereas the notebook's own folder comes first.
static bool surely_comes_first(ScanWalk *walk, const char *near, const char *far, const char *name)
{
    const ProjectIndex *index = walk->scanner->index;
    if (is_regular(index, near, name) != is_regular(index, far, name))
        return is_regular(index, near, name);
    return streq(near, own_folder(walk));
}

// Python looks beside the notebook and in what was added to sys.path, in an order that we don't follow. Then it looks
// at the top of a Git folder, and with the local engine also at the root of the layers.
ModuleSearch module_search(ScanWalk *walk, const char *path, bool is_library)
{
    const ProjectIndex *index = walk->scanner->index;
    const char *first = walk_text(walk, path, strcspn(path, "/"));
    const GPtrArray *folders = project_folders_with(index, first);
    if (!folders || !walk_spend(walk, (guint64)folders->len * (1 + walk->module_folders->len)))
        return (ModuleSearch){0};
    const char *root = folder_at(walk, "notebook"), *near = NULL, *far = NULL;
    guint near_count = 0, far_count = 0;
    bool may_hide_library = false;
    FOR_EACH (const char, folder, folders) {
        g_autofree char *module = project_join(folder, path);
        if (!project_has_module(index, module) || (is_library && !is_regular(index, folder, first)))
            continue;
        bool is_certain = streq(folder, own_folder(walk)) || was_added(walk, folder);
        bool is_unlikely = is_library && project_module_file(index, folder); // as shop/logging.py in a package is
        if (is_certain || (!is_unlikely && may_have_been_added(walk, folder))) {
            near = folder;
            near_count++;
        } else if (!*folder || streq(folder, root)) {
            far = folder;
            far_count++;
        } else {
            may_hide_library |= may_have_been_added(walk, folder);
        }
    }
    if (near_count + far_count == 0)
        return (ModuleSearch){.is_doubtful = may_hide_library};
    if (was_added(walk, FOLDER_ELSEWHERE) || (near ? near_count : far_count) > 1 ||
        (near && far && !surely_comes_first(walk, near, far, first)))
        return (ModuleSearch){.is_doubtful = true};
    return (ModuleSearch){near ? near : far};
}

const char *module_search_key(ScanWalk *walk)
{
    const char *key = own_folder(walk);
    FOR_EACH (const char, folder, walk->module_folders)
        key = walk_join(walk, key, "\n", folder);
    return key;
}
