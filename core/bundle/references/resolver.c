#include "bundle/references/resolver.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "bundle/config/types.h"

// Only these first words make a reference. Any other ${...} is meant for a shell or for SQL, and stays.
#define NAME "\\p{L}(?:[-_]*+[\\p{L}\\p{N}])*+"
#define REFERENCE "\\$\\{((?:var|variables|bundle|workspace|resources|artifacts)(?:\\." NAME "(?:\\[[0-9]+\\])*+)++)\\}"

// A few variables that each use the last one twice could fill any memory.
#define SIZE_LIMIT (64 * MEGABYTE)
#define DEPTH_LIMIT 64

Resolver *resolver_new(const Bundle *bundle, Api *api, WorkOut work_out)
{
    Resolver *resolver = g_new0(Resolver, 1);
    resolver->bundle = bundle;
    resolver->api = api;
    resolver->work_out = work_out;
    resolver->nodes = tree_new();
    resolver->syntax = g_regex_new(REFERENCE, 0, 0, NULL);
    resolver->known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    resolver->in_progress = g_ptr_array_new();
    return resolver;
}

void resolver_free(Resolver *resolver)
{
    tree_free(resolver->nodes);
    g_regex_unref(resolver->syntax);
    g_hash_table_unref(resolver->known);
    g_ptr_array_unref(resolver->in_progress);
    cJSON_Delete(resolver->deployed);
    g_free(resolver);
}

const YamlNode *resolver_as_written(Resolver *resolver, const char *reference, const YamlNode *at)
{
    g_autofree char *text = g_strdup_printf("${%s}", reference);
    return node_new_text(resolver->nodes, text, at);
}

static bool check_no_cycle(const Resolver *resolver, const char *reference, const YamlNode *at, GError **error)
{
    if (g_ptr_array_find_with_equal_func(resolver->in_progress, reference, g_str_equal, NULL)) {
        g_autofree char *chain = text_join(resolver->in_progress, " -> ", DEPTH_LIMIT);
        return node_fail(at, error, "these references form a cycle: %s -> %s.", chain, reference);
    }
    if (resolver->in_progress->len >= DEPTH_LIMIT)
        return node_fail(at, error, "${%s} ends a chain of more than %d references.", reference, DEPTH_LIMIT);
    return true;
}

// Counts a value that is about to be used. False once the values are too large, or if this one is too deep.
static bool count_size(Resolver *resolver, const YamlNode *node, int depth)
{
    resolver->size += sizeof *node + (node->text ? strlen(node->text) : 0);
    if (depth > DEPTH_LIMIT || resolver->size > SIZE_LIMIT)
        return false;
    if (node->children)
        FOR_EACH (const YamlNode, child, node->children)
            if (!count_size(resolver, child, depth + 1))
                return false;
    return true;
}

static const YamlNode *value_of(Resolver *resolver, const char *reference, const YamlNode *at, GError **error)
{
    const YamlNode *value = g_hash_table_lookup(resolver->known, reference);
    if (!value) {
        if (!check_no_cycle(resolver, reference, at, error))
            return NULL;
        g_ptr_array_add(resolver->in_progress, (char *)reference);
        value = resolver->work_out(resolver, reference, at, error);
        g_ptr_array_remove_index(resolver->in_progress, resolver->in_progress->len - 1);
        if (!value)
            return NULL;
        g_hash_table_insert(resolver->known, g_strdup(reference), (YamlNode *)value);
    }
    if (!count_size(resolver, value, 0))
        return node_fail_null(at, error, "with ${%s} written out, the job passes the limit of %zu MB or %d levels.",
                              reference, SIZE_LIMIT / MEGABYTE, DEPTH_LIMIT);
    return value;
}

const char *resolver_reference(Resolver *resolver, const char *reference, const YamlNode *at, GError **error)
{
    const YamlNode *value = value_of(resolver, reference, at, error);
    if (value && !value->text)
        return node_fail_null(at, error, "${%s} is a list or a map, so it cannot be part of a text.", reference);
    return value ? value->text : NULL;
}

// The node keeps its own place, so a path in a variable is relative to the file that uses it.
static bool replace_whole(Resolver *resolver, YamlNode *node, const char *reference, GError **error)
{
    const YamlNode *value = value_of(resolver, reference, node, error);
    if (!value)
        return false;
    YamlNode *copy = node_copy(resolver->nodes, value);
    node->kind = copy->kind;
    node->text = copy->text;
    node->quoted = copy->quoted;
    node->children = g_steal_pointer(&copy->children);
    node->by_key = g_steal_pointer(&copy->by_key);
    return true;
}

// The workspace's paths start with /Workspace by themselves, but older bundles write it before them.
static void drop_workspace_prefix(GString *text, const char *reference)
{
    if (!g_str_has_prefix(reference, "workspace.") || !g_str_has_suffix(reference, "_path"))
        return;
    if (g_str_has_suffix(text->str, "/Workspace/"))
        g_string_truncate(text, text->len - strlen("/Workspace/"));
    else if (g_str_has_suffix(text->str, "/Workspace"))
        g_string_truncate(text, text->len - strlen("/Workspace"));
}

// Finds the next "${REFERENCE}" from *start on, and gives what is between the braces; NULL if there is none. The
// pattern sees one candidate at a time, because each match checks the encoding of all the text that it is given.
static char *find_reference(const Resolver *resolver, const char **start)
{
    for (*start = strchr(*start, '$'); *start; *start = strchr(*start + 1, '$')) {
        size_t length = strcspn(*start + 1, "$}");
        if ((*start)[1 + length] != '}')
            continue;
        g_autofree char *candidate = g_strndup(*start, length + strlen("$}"));
        g_autoptr(GMatchInfo) match = NULL;
        if (g_regex_match(resolver->syntax, candidate, 0, &match))
            return g_match_info_fetch(match, 1);
    }
    return NULL;
}

static bool substitute_text(Resolver *resolver, YamlNode *node, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const char *rest = node->text;
    for (;;) {
        const char *start = rest;
        g_autofree char *reference = find_reference(resolver, &start);
        if (!reference)
            break;
        const char *end = start + strlen(reference) + strlen("${}");
        if (start == node->text && !*end)
            return replace_whole(resolver, node, reference, error);
        const char *value = resolver_reference(resolver, reference, node, error);
        if (!value)
            return false;
        g_string_append_len(text, rest, start - rest);
        drop_workspace_prefix(text, reference);
        g_string_append(text, value);
        rest = end;
    }
    g_string_append(text, rest);
    node->text = tree_keep(resolver->nodes, text->str);
    node->quoted = true;
    return true;
}

bool resolver_substitute(Resolver *resolver, YamlNode *copy, GError **error)
{
    if (copy->flaw)
        return fail(error, ERROR_CONFIG, "%s", copy->flaw);
    if (copy->children) {
        FOR_EACH (YamlNode, child, copy->children)
            if (!resolver_substitute(resolver, child, error))
                return false;
        return true;
    }
    if (strstr(copy->text, "${"))
        return substitute_text(resolver, copy, error);
    g_autofree char *plain = copy->quoted ? NULL : scalar_as_text(copy->text);
    if (plain)
        copy->text = tree_keep(resolver->nodes, plain);
    return true;
}

YamlNode *resolver_copy(Resolver *resolver, const YamlNode *node, GError **error)
{
    YamlNode *copy = node_copy(resolver->nodes, node);
    return resolver_substitute(resolver, copy, error) ? copy : NULL;
}

bool resolver_text(Resolver *resolver, const YamlNode *node, const char **text, GError **error)
{
    *text = NULL;
    if (!node)
        return true;
    const YamlNode *copy = resolver_copy(resolver, node, error);
    if (!copy || !node_check_kind(copy, NODE_TEXT, error))
        return false;
    if (*copy->text)
        *text = copy->text;
    return true;
}

bool resolver_setting(Resolver *resolver, const char *path, const char **text, GError **error)
{
    return resolver_text(resolver, node_find(resolver->bundle->config, path), text, error);
}

YamlNode *resolver_section(Resolver *resolver, const char *path, YamlKind kind, GError **error)
{
    const YamlNode *node = node_find(resolver->bundle->config, path);
    if (!node)
        return node_new(resolver->nodes, kind, resolver->bundle->config);
    YamlNode *copy = resolver_copy(resolver, node, error);
    if (!copy || !node_check_kind(copy, kind, error))
        return NULL;
    return copy;
}
