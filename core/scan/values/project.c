#include "scan/values/project.h"

#include "base/each.h"
#include "base/path.h"
#include "base/text.h"
#include "notebook/references.h"

#include <string.h>

struct ProjectIndex {
    char *top; // without "/Workspace"
    bool is_listed;
    GHashTable *files, *folders, *modules; // sets of names
    GHashTable *folders_with;              // by a module's last name: a GPtrArray of folders
};

static GHashTable *set_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

// Also adds the packages above it.
static void add_module(ProjectIndex *index, const char *module)
{
    if (!*module || g_hash_table_contains(index->modules, module))
        return;
    g_hash_table_add(index->modules, g_strdup(module));
    const char *slash = strrchr(module, '/'), *name = slash ? slash + 1 : module;
    char *folder = g_strndup(module, slash ? (gsize)(slash - module) : 0);
    GPtrArray *folders = g_hash_table_lookup(index->folders_with, name);
    if (!folders) {
        folders = g_ptr_array_new_with_free_func(g_free);
        g_hash_table_insert(index->folders_with, g_strdup(name), folders);
    }
    g_ptr_array_add(folders, folder);
    add_module(index, folder);
}

static void add_file(ProjectIndex *index, const char *name)
{
    g_hash_table_add(index->files, g_strdup(name));
    g_hash_table_add(index->folders, g_strdup(""));
    for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/'))
        g_hash_table_add(index->folders, g_strndup(name, (gsize)(slash - name)));
    if (g_str_has_suffix(name, ".py")) {
        g_autofree char *module = g_strndup(name, strlen(name) - strlen(".py"));
        add_module(index, module);
    }
}

ProjectIndex *project_index_new(const ScanProject *project)
{
    ProjectIndex *index = g_new(ProjectIndex, 1);
    *index = (ProjectIndex){
        .top = g_canonicalize_filename(workspace_plain_path(project->top ? project->top : UNNAMED_ROOT), "/"),
        .is_listed = project->files != NULL,
        .files = set_new(),
        .folders = set_new(),
        .modules = set_new(),
        .folders_with = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref),
    };
    if (project->files)
        FOR_EACH (const char, name, project->files)
            add_file(index, name);
    return index;
}

void project_index_free(ProjectIndex *index)
{
    g_free(index->top);
    g_hash_table_unref(index->files);
    g_hash_table_unref(index->folders);
    g_hash_table_unref(index->modules);
    g_hash_table_unref(index->folders_with);
    g_free(index);
}

char *project_path(const ProjectIndex *index, const char *name)
{
    return g_build_filename("/Workspace", index->top, name, NULL);
}

char *project_name(const ProjectIndex *index, const ScanContext *context, const char *notebook, const char *path)
{
    g_autofree char *absolute = notebook_absolute_path(context->root, notebook, path);
    size_t length = streq(index->top, "/") ? 0 : strlen(index->top);
    if (strncmp(absolute, index->top, length) != 0 || (absolute[length] && absolute[length] != '/'))
        return g_steal_pointer(&absolute);
    const char *name = absolute + length + (absolute[length] == '/');
    // Sources that are in no workspace may have "/" for their top, which does not make every path theirs.
    g_autofree char *first = g_strndup(name, strcspn(name, "/"));
    if (length == 0 && *path == '/' && !project_has_folder(index, first) && !project_file(index, first))
        return g_steal_pointer(&absolute);
    return g_strdup(name);
}

bool project_is_listed(const ProjectIndex *index)
{
    return index->is_listed;
}

const char *project_file(const ProjectIndex *index, const char *name)
{
    return g_hash_table_lookup(index->files, name);
}

bool project_has_folder(const ProjectIndex *index, const char *name)
{
    return g_hash_table_contains(index->folders, name);
}

bool project_has_module(const ProjectIndex *index, const char *module)
{
    return !*module || g_hash_table_contains(index->modules, module);
}

const char *project_module_file(const ProjectIndex *index, const char *module)
{
    g_autofree char *package = project_join(module, "__init__.py");
    g_autofree char *plain = g_strconcat(module, ".py", NULL);
    const char *file = project_file(index, package);
    return file ? file : project_file(index, plain);
}

const GPtrArray *project_folders_with(const ProjectIndex *index, const char *name)
{
    return g_hash_table_lookup(index->folders_with, name);
}

char *project_join(const char *folder, const char *name)
{
    return g_strconcat(folder, *folder && *name ? "/" : "", name, NULL);
}
