#include "init_discovery.h"

#include "base/each.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "notebook/notebook.h"
#include "plan/select/words.h"
#include "project/content.h"
#include "project/ignored.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

// All that is not hidden, as relative paths (char *).
typedef struct {
    const char *root;
    GPtrArray *notebooks, *files, *links;
} Contents;

static void walk(Contents *contents, const char *folder, Discovery *found)
{
    g_autofree char *folder_path = g_build_filename(contents->root, folder, NULL);
    g_autoptr(GDir) listing = g_dir_open(folder_path, 0, NULL);
    if (!listing)
        return;
    for (const char *name = g_dir_read_name(listing); name; name = g_dir_read_name(listing)) {
        g_autofree char *relative = g_build_filename(folder, name, NULL);
        g_autofree char *path = g_build_filename(contents->root, relative, NULL), *bare = notebook_name(name);
        if (*name == '.' || streq(name, "__pycache__") || !g_utf8_validate(name, -1, NULL))
            continue;
        bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
        bool is_code = !streq(bare, name) && g_file_test(path, G_FILE_TEST_IS_REGULAR);
        if (g_file_test(path, G_FILE_TEST_IS_SYMLINK)) {
            g_ptr_array_add(contents->links, g_steal_pointer(&relative));
        } else if (is_folder && (streq(name, "site-packages") || folder_holds_packages(path))) {
            g_ptr_array_add(found->tools, g_steal_pointer(&relative));
        } else if (is_folder) {
            walk(contents, relative, found);
        } else if (is_code && file_is_notebook(path)) {
            g_ptr_array_add(contents->notebooks, g_steal_pointer(&relative));
        } else {
            if (is_code)
                text_assign(&found->script, relative);
            g_ptr_array_add(contents->files, g_steal_pointer(&relative));
        }
    }
}

static bool is_under(const char *path, const char *folder)
{
    return streq(folder, ".") || path_below(folder, path);
}

static guint count_under(const GPtrArray *notebooks, const char *folder)
{
    guint count = 0;
    FOR_EACH (const char, notebook, notebooks)
        count += is_under(notebook, folder);
    return count;
}

static bool is_layer(const char *folder)
{
    g_autofree char *name = g_path_get_basename(folder);
    return stage_is_medallion(name_stage(name));
}

// A folder of a conventional name if it holds most of them; else the deepest that holds them all, short of a layer.
static char *choose_folder(const GPtrArray *notebooks)
{
    static const char *const conventional[] = {"src/notebooks", "notebooks"};
    for (size_t i = 0; i < G_N_ELEMENTS(conventional); i++)
        if (2 * count_under(notebooks, conventional[i]) > notebooks->len)
            return g_strdup(conventional[i]);
    char *folder = g_path_get_dirname(notebooks->pdata[0]);
    while (count_under(notebooks, folder) < notebooks->len || is_layer(folder))
        path_go_up(&folder);
    return folder;
}

// What nearly every repository has at its top, for people to read.
static bool is_front_matter(const char *file)
{
    g_autofree char *name = g_ascii_strdown(file, (gssize)strcspn(file, "."));
    return text_in(name, "readme license licence notice changelog contributing") && !g_str_has_suffix(file, ".py");
}

// A notebook can compute a path, so no reading of its code could rule a file out.
static bool has_files_outside(const Contents *contents, const char *folder)
{
    FOR_EACH (const char, file, contents->files)
        if (!is_under(file, folder) && !is_front_matter(file))
            return true;
    return count_under(contents->notebooks, folder) < contents->notebooks->len;
}

static bool leads_to_visible_file(const char *root, const char *link)
{
    g_autofree char *path = g_build_filename(root, link, NULL);
    char real_root[PATH_MAX], real[PATH_MAX];
    if (!realpath(root, real_root) || !realpath(path, real) || !is_under(real, real_root))
        return false;
    return !strstr(real + strlen(real_root), "/.") && g_file_test(real, G_FILE_TEST_IS_REGULAR);
}

static void discard(void *data G_GNUC_UNUSED, const char *piece G_GNUC_UNUSED, gsize length G_GNUC_UNUSED)
{
}

// `taken` holds the names of the notebooks before it.
static bool can_be_deployed(const char *root, const char *notebook, GHashTable *taken)
{
    g_autofree char *path = g_build_filename(root, notebook, NULL), *name = notebook_name(path);
    Item item = {.path = path};
    if (!content_identify(&item, NULL) || !content_stream(&item, NULL, discard, NULL, NULL))
        return false;
    return !g_file_test(name, G_FILE_TEST_EXISTS) && g_hash_table_add(taken, g_steal_pointer(&name));
}

// A stray file far from the pipeline must not keep that from being deployed.
static void find_unfit(const Contents *contents, Discovery *found)
{
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH (const char, notebook, contents->notebooks)
        if (!is_under(notebook, found->folder) && !can_be_deployed(contents->root, notebook, taken))
            g_ptr_array_add(found->unfit, g_strdup(notebook));
    FOR_EACH (const char, link, contents->links)
        if (!is_under(link, found->folder) && !leads_to_visible_file(contents->root, link))
            g_ptr_array_add(found->unfit, g_strdup(link));
}

// The notebooks (borrowed) that show where the pipeline is: a copy in an ignored build/ does not. All of them if git
// cannot tell, or ignores them all.
static GPtrArray *not_ignored(const char *root, const GPtrArray *notebooks)
{
    char real[PATH_MAX];
    g_autoptr(Ignorer) ignorer = ignorer_new(root, realpath(root, real) ? real : root);
    ignorer_notice_gitignore(ignorer);
    g_autoptr(GHashTable) ignored = ignorer_match(ignorer, notebooks, NULL);
    bool takes_all = !ignored || g_hash_table_size(ignored) == notebooks->len;
    GPtrArray *kept = g_ptr_array_new();
    FOR_EACH (char, notebook, notebooks)
        if (takes_all || !g_hash_table_contains(ignored, notebook))
            g_ptr_array_add(kept, notebook);
    return kept;
}

Discovery discover_notebooks(const char *root)
{
    Discovery found = {.tools = g_ptr_array_new_with_free_func(g_free),
                       .unfit = g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GPtrArray) notebooks = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) links = g_ptr_array_new_with_free_func(g_free);
    Contents contents = {root, notebooks, files, links};
    walk(&contents, "", &found);
    if (notebooks->len == 0)
        return found;
    g_ptr_array_sort(notebooks, text_compare_elements);
    g_autoptr(GPtrArray) kept = not_ignored(root, notebooks);
    found.folder = choose_folder(kept);
    found.notebooks = count_under(kept, found.folder);
    found.needs_rest = has_files_outside(&contents, found.folder);
    if (found.needs_rest)
        find_unfit(&contents, &found);
    return found;
}

void discovery_clear(Discovery *found)
{
    g_free(found->folder);
    g_free(found->script);
    g_ptr_array_unref(found->tools);
    g_ptr_array_unref(found->unfit);
}
