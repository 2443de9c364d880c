#include "bundle/config/merge.h"

#include "base/each.h"

static void note_mismatch(Tree *tree, YamlNode *earlier, const YamlNode *later)
{
    static const char *const kind_names[] = {[NODE_TEXT] = "text", [NODE_LIST] = "a list", [NODE_MAP] = "a map"};
    g_autoptr(GError) flaw = NULL;
    node_fail(later, &flaw, "this is %s, and cannot be merged with %s at %s:%d. Write both the same way.",
              kind_names[later->kind], kind_names[earlier->kind], earlier->file, earlier->line);
    earlier->flaw = tree_keep(tree, flaw->message);
}

void merge_member(Tree *tree, YamlNode *map, const char *key, const YamlNode *value)
{
    YamlNode *earlier = node_edit(map, key);
    if (!value || (earlier && node_is_null(value)))
        return;
    if (earlier && earlier->kind != value->kind)
        note_mismatch(tree, earlier, value);
    else if (!earlier)
        node_put(map, key, node_copy(tree, value));
    else if (value->kind == NODE_TEXT)
        *earlier = *value;
    else if (value->kind == NODE_MAP)
        merge_members(tree, earlier, value);
    else
        FOR_EACH (const YamlNode, item, value->children)
            g_ptr_array_add(earlier->children, node_copy(tree, item));
}

void merge_members(Tree *tree, YamlNode *map, const YamlNode *from)
{
    if (!map->flaw)
        map->flaw = from->flaw;
    FOR_EACH (const YamlNode, member, from->children)
        merge_member(tree, map, member->key, member);
}

void merge_items(Tree *tree, YamlNode *list, const char *key)
{
    if (!list || list->kind != NODE_LIST)
        return;
    g_autoptr(GHashTable) first_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) items = g_steal_pointer(&list->children);
    list->children = g_ptr_array_new();
    FOR_EACH (YamlNode, item, items) {
        const YamlNode *name = node_get(item, key);
        bool is_named = name && name->text;
        YamlNode *first = is_named ? g_hash_table_lookup(first_by_name, name->text) : NULL;
        if (first) {
            merge_members(tree, first, item);
            continue;
        }
        g_ptr_array_add(list->children, item);
        if (is_named)
            g_hash_table_insert(first_by_name, (char *)name->text, item);
    }
}
