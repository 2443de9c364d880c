#include "settings/tree.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"

static void node_free(YamlNode *node)
{
    g_clear_pointer(&node->children, g_ptr_array_unref);
    g_clear_pointer(&node->by_key, g_hash_table_unref);
    g_free(node);
}

void node_adopt(YamlNode *parent, YamlNode *child)
{
    g_ptr_array_add(parent->children, child);
    if (parent->by_key)
        g_hash_table_insert(parent->by_key, (char *)child->key, child);
    parent->height = MAX(parent->height, child->height + 1);
}

Tree *tree_new(void)
{
    Tree *tree = g_new0(Tree, 1);
    tree->nodes = g_ptr_array_new_with_free_func((GDestroyNotify)node_free);
    tree->strings = g_string_chunk_new(4096);
    return tree;
}

void tree_free(Tree *tree)
{
    g_ptr_array_unref(tree->nodes);
    g_string_chunk_free(tree->strings);
    g_free(tree);
}

const YamlNode *tree_root(const Tree *tree)
{
    return tree ? tree->root : NULL;
}

bool node_is_null(const YamlNode *node)
{
    if (!node)
        return true;
    if (!node->text || node->quoted)
        return false;
    return !*node->text || text_in(node->text, "~ null Null NULL");
}

const YamlNode *node_get(const YamlNode *map, const char *key)
{
    const YamlNode *member = map && map->by_key ? g_hash_table_lookup(map->by_key, key) : NULL;
    return node_is_null(member) ? NULL : member;
}

const YamlNode *node_find(const YamlNode *map, const char *path)
{
    g_auto(GStrv) keys = g_strsplit(path, ".", -1);
    for (char **key = keys; *key; key++)
        map = node_get(map, *key);
    return map;
}

char *node_origin(const YamlNode *node)
{
    return g_strdup_printf("%s:%d", node->file, node->line);
}

bool node_fail(const YamlNode *node, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return fail(error, ERROR_CONFIG, "%s:%d: %s%s%s", node->file, node->line, node->key, *node->key ? ": " : "",
                message);
}

const char *tree_keep(Tree *tree, const char *text)
{
    return g_string_chunk_insert(tree->strings, text);
}

YamlNode *node_new(Tree *tree, YamlKind kind, const YamlNode *at)
{
    YamlNode *node = g_new(YamlNode, 1);
    *node = (YamlNode){.kind = kind, .file = at->file, .line = at->line, .key = at->key};
    if (kind != NODE_TEXT)
        node->children = g_ptr_array_new();
    if (kind == NODE_MAP)
        node->by_key = g_hash_table_new(g_str_hash, g_str_equal);
    g_ptr_array_add(tree->nodes, node);
    return node;
}

YamlNode *node_new_text(Tree *tree, const char *text, const YamlNode *at)
{
    YamlNode *node = node_new(tree, NODE_TEXT, at);
    node->text = tree_keep(tree, text);
    node->quoted = true;
    return node;
}

YamlNode *node_copy(Tree *tree, const YamlNode *node)
{
    YamlNode *copy = node_new(tree, node->kind, node);
    copy->text = node->text;
    copy->quoted = node->quoted;
    copy->flaw = node->flaw;
    if (node->children)
        FOR_EACH (const YamlNode, child, node->children)
            node_adopt(copy, node_copy(tree, child));
    return copy;
}

YamlNode *node_edit(YamlNode *map, const char *key)
{
    return (YamlNode *)node_get(map, key);
}

void node_put(YamlNode *map, const char *key, YamlNode *value)
{
    node_remove(map, key);
    value->key = key;
    node_adopt(map, value);
}

void node_remove(YamlNode *map, const char *key)
{
    YamlNode *member = map && map->by_key ? g_hash_table_lookup(map->by_key, key) : NULL;
    if (!member)
        return;
    g_hash_table_remove(map->by_key, key);
    g_ptr_array_remove(map->children, member);
}
