#include "bundle/config/load.h"

#include "base/each.h"
#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "bundle/config/merge.h"
#include "bundle/local_path.h"
#include "settings/optional.h"

#define LARGEST_FILE (16 * MEGABYTE)
#define MAIN_FILE "databricks.yml"
#define OTHER_MAIN_FILE "databricks.yaml"

char *bundle_find_root(const char *folder)
{
    g_autofree char *root = g_canonicalize_filename(folder ? folder : ".", NULL);
    while (!has_file(root, MAIN_FILE) && !has_file(root, OTHER_MAIN_FILE))
        if (!path_go_up(&root))
            return NULL;
    return g_steal_pointer(&root);
}

Bundle *bundle_new(const char *root, const char *file)
{
    Bundle *bundle = g_new0(Bundle, 1);
    bundle->root = g_canonicalize_filename(root, NULL);
    bundle->files = g_ptr_array_new_with_free_func((GDestroyNotify)tree_free);
    bundle->nodes = tree_new();
    YamlNode top = {.file = tree_keep(bundle->nodes, file), .line = 1, .key = ""};
    bundle->config = node_new(bundle->nodes, NODE_MAP, &top);
    return bundle;
}

void bundle_free(Bundle *bundle)
{
    tree_free(bundle->nodes);
    g_ptr_array_unref(bundle->files);
    g_free(bundle->root);
    g_free(bundle);
}

// libyaml reads nearly all JSON, but not a character that is escaped as a surrogate pair. Printing the JSON again
// spells that out. The lines may move, so this is only the second choice.
static Tree *parse_yaml_or_json(const char *file, GBytes *content, GError **error)
{
    g_autoptr(GError) cause = NULL;
    Tree *tree = tree_parse_last_key_wins(file, content, &cause);
    if (tree)
        return tree;
    g_autoptr(cJSON) json = json_parse_bytes(content);
    if (!json) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    char *text = json_print_pretty(json);
    g_autoptr(GBytes) plain = g_bytes_new_take(text, strlen(text));
    return tree_parse_last_key_wins(file, plain, error);
}

const YamlNode *bundle_read_file(Bundle *bundle, const char *file, GError **error)
{
    g_autofree char *path = g_canonicalize_filename(file, bundle->root);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) content = file_read(path, LARGEST_FILE, &cause);
    if (!content)
        return fail_null(error, ERROR_CONFIG, "%s", cause->message);
    Tree *tree = parse_yaml_or_json(file, content, error);
    if (!tree)
        return NULL;
    g_ptr_array_add(bundle->files, tree);
    const YamlNode *top = tree_root(tree);
    if (!top)
        return node_new(bundle->nodes, NODE_MAP, bundle->config);
    if (top->flaw)
        return fail_null(error, ERROR_CONFIG, "%s", top->flaw);
    if (top->kind != NODE_MAP)
        return node_fail_null(top, error, "this file must hold keys with their values.");
    return top;
}

static bool merge_file(Bundle *bundle, const char *file, GError **error)
{
    const YamlNode *top = bundle_read_file(bundle, file, error);
    if (!top)
        return false;
    merge_members(bundle->nodes, bundle->config, top);
    return true;
}

bool names_job_file(const char *typed)
{
    return text_in(strrchr(typed, '.'), ".json .yml .yaml");
}

static bool include_matches(Bundle *bundle, const YamlNode *entry, GHashTable *seen, GError **error)
{
    if (!entry->text || g_path_is_absolute(entry->text))
        return node_fail(entry, error, "each entry must be a relative path, such as resources/*.yml.");
    g_autofree char *glob = g_canonicalize_filename(entry->text, bundle->root);
    g_autoptr(GPtrArray) matches = path_glob(bundle->root, glob);
    if (!matches->len && !path_is_glob(entry->text))
        return node_fail(entry, error, "there is no file %s.", entry->text);
    FOR_EACH (const char, match, matches) {
        g_autofree char *file = path_relative(bundle->root, match);
        if (!g_hash_table_add(seen, g_strdup(file)))
            continue;
        if (!names_job_file(file))
            return node_fail(entry, error, "%s is neither YAML nor JSON. Files to deploy belong under `sync`.", file);
        if (!merge_file(bundle, file, error))
            return false;
    }
    return true;
}

// Only the main file's `include` counts.
static bool include_files(Bundle *bundle, GError **error)
{
    const YamlNode *entries = node_get(tree_root(bundle->files->pdata[0]), "include");
    if (!entries)
        return true;
    if (entries->kind != NODE_LIST)
        return node_fail(entries, error, "this must be a list of paths.");
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_add(seen, g_strdup(bundle->config->file));
    FOR_EACH (const YamlNode, entry, entries->children)
        if (!node_is_null(entry) && !include_matches(bundle, entry, seen, error))
            return false;
    return true;
}

Bundle *bundle_load(const char *root, GError **error)
{
    bool has_other = has_file(root, OTHER_MAIN_FILE);
    if (has_other && has_file(root, MAIN_FILE))
        return fail_null(error, ERROR_CONFIG, "%s has both " MAIN_FILE " and " OTHER_MAIN_FILE ". Keep only one.",
                         root);
    const char *file = has_other ? OTHER_MAIN_FILE : MAIN_FILE;
    g_autoptr(Bundle) bundle = bundle_new(root, file);
    if (!merge_file(bundle, file, error))
        return NULL;
    if (!include_files(bundle, error))
        return NULL;
    return g_steal_pointer(&bundle);
}

GPtrArray *keys_of(const YamlNode *map)
{
    GPtrArray *keys = g_ptr_array_new();
    if (map && map->kind == NODE_MAP)
        FOR_EACH (const YamlNode, member, map->children)
            g_ptr_array_add(keys, (char *)member->key);
    return keys;
}

GPtrArray *bundle_jobs(const Bundle *bundle)
{
    return keys_of(node_find(bundle->config, "resources.jobs"));
}

const YamlNode *python_setting(const Bundle *bundle, const char *key)
{
    const YamlNode *python = node_get(bundle->config, "python");
    if (!python)
        python = node_find(bundle->config, "experimental.python");
    const YamlNode *functions = node_get(python, key);
    return functions && functions->children && functions->children->len ? functions : NULL;
}
