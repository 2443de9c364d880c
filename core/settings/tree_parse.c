// The part of tree.h that reads YAML, with libyaml's events.
#include "settings/tree.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"

#include <string.h>
#include <yaml.h>

#define SIZE_LIMIT (4 * MEGABYTE)
#define DEPTH_LIMIT 64
#define EXPANDED_LIMIT (16 * MEGABYTE)
#define NODE_OVERHEAD 64 // what a value counts for besides its text

typedef struct {
    Tree *tree;
    GBytes *content;
    yaml_parser_t parser;
    yaml_event_t event;
    GHashTable *anchors; // only of complete nodes, which rules out cycles
    gsize size;          // of everything so far, with aliases written out
    bool last_key_wins;
} YamlReader;

// libyaml locates a bad byte only by its offset.
static int line_at(const char *text, size_t offset)
{
    int line = 1;
    for (size_t i = 0; i < offset; i++)
        if (text[i] == '\n')
            line++;
    return line;
}

static char *line_numbered(const char *text, size_t length, size_t index)
{
    size_t at = 0;
    for (; at < length && index > 0; at++)
        if (text[at] == '\n')
            index--;
    const char *end = memchr(text + at, '\n', length - at);
    return g_strndup(text + at, end ? (size_t)(end - text) - at : length - at);
}

static const char *syntax_hint(const char *line, const char *problem)
{
    if (memchr(line, '\t', strspn(line, " \t")))
        return "Indent with spaces: YAML does not allow a tab there.";
    if (strstr(line, NO_BREAK_SPACE))
        return "The line holds a no-break space. Type an ordinary space instead.";
    if (strstr(problem, "escape") || strstr(problem, "hexdecimal"))
        return "Put text with backslashes in single quotes.";
    if (strstr(line, "${") || strstr(line, "{{"))
        return "Put a value with a placeholder in quotes, as in \"${NAME}\".";
    if (*line == '`')
        return "Remove the ``` lines that were copied with the text.";
    if (strchr(line, '*'))
        return "Put a value that starts with * in quotes.";
    return "Check the indentation and the quotes, and that a space follows each key's colon.";
}

static bool fail_syntax(const YamlReader *reader, GError **error)
{
    const yaml_parser_t *parser = &reader->parser;
    const char *file = reader->tree->file;
    gsize length;
    const char *text = g_bytes_get_data(reader->content, &length);
    if (parser->error == YAML_READER_ERROR)
        return fail(error, ERROR_CONFIG, "%s:%d: this is not UTF-8 text (%s). Save the file with the UTF-8 encoding.",
                    file, line_at(text, MIN(parser->problem_offset, length)), parser->problem);
    // An unclosed quote or a missing colon is only noticed further on.
    bool noticed_late = parser->context && (strstr(parser->context, "simple key") || strstr(parser->context, "quoted"));
    size_t index = noticed_late ? parser->context_mark.line : parser->problem_mark.line;
    g_autofree char *line = line_numbered(text, length, index);
    return fail(error, ERROR_CONFIG, "%s:%zu: this is not valid YAML (%s). %s", file, index + 1, parser->problem,
                syntax_hint(line, parser->problem));
}

static bool advance(YamlReader *reader, GError **error)
{
    yaml_event_delete(&reader->event);
    if (!yaml_parser_parse(&reader->parser, &reader->event))
        return fail_syntax(reader, error);
    return true;
}

static const char *keep(YamlReader *reader, const yaml_char_t *text)
{
    return text ? g_string_chunk_insert(reader->tree->strings, (const char *)text) : NULL;
}

// Keeps the error's message in the node, for the schema to report if the node is a setting of ours. Frees the error.
static void note_flaw(YamlReader *reader, YamlNode *node, GError *flaw)
{
    if (!node->flaw)
        node->flaw = g_string_chunk_insert(reader->tree->strings, flaw->message);
    g_error_free(flaw);
}

static bool check_text(const yaml_event_t *event, const YamlNode *node, GError **error)
{
    if (event->data.scalar.tag && event->data.scalar.tag[0] == '!' && event->data.scalar.length == 0)
        return node_fail(node, error, "YAML takes this for a tag. Put a value that starts with ! in quotes.");
    if (strlen(node->text) == event->data.scalar.length)
        return true;
    return node_fail(node, error, "this holds a NUL character. Put text with backslashes in single quotes.");
}

static void read_text(YamlReader *reader, YamlNode *node)
{
    const yaml_event_t *event = &reader->event;
    node->text = keep(reader, event->data.scalar.value);
    node->quoted = event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE ||
                   streq((const char *)event->data.scalar.tag, YAML_STR_TAG);
    reader->size += event->data.scalar.length;
    GError *flaw = NULL;
    if (!check_text(event, node, &flaw))
        note_flaw(reader, node, flaw);
}

static bool read_alias(YamlReader *reader, YamlNode *node, GError **error)
{
    const YamlNode *target = g_hash_table_lookup(reader->anchors, reader->event.data.alias.anchor);
    if (!target)
        return node_fail(node, error, "no anchor above has this name. Put a value that starts with * in quotes.");
    node->kind = target->kind;
    node->text = target->text;
    node->quoted = target->quoted;
    node->flaw = target->flaw;
    node->height = target->height;
    node->children = target->children ? g_ptr_array_ref(target->children) : NULL;
    node->by_key = target->by_key ? g_hash_table_ref(target->by_key) : NULL;
    reader->size += target->size;
    return true;
}

static YamlNode *read_node(YamlReader *reader, const char *key, int depth, GError **error);

static bool read_list(YamlReader *reader, YamlNode *list, int depth, GError **error)
{
    list->kind = NODE_LIST;
    list->children = g_ptr_array_new();
    while (advance(reader, error)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        YamlNode *item = read_node(reader, list->key, depth + 1, error);
        if (!item)
            return false;
        node_adopt(list, item);
    }
    return false;
}

// A map's own keys win over merged ones. Of two merged maps the earlier wins, unless the last key is to.
static bool merge(const YamlReader *reader, YamlNode *map, const YamlNode *source, GError **error)
{
    if (source->kind == NODE_TEXT)
        return node_fail(source, error, "only maps can be merged. Write `<<: *name`, where &name marks a map.");
    if (!map->flaw)
        map->flaw = source->flaw;
    guint count = source->children->len;
    bool goes_backwards = source->kind == NODE_LIST && reader->last_key_wins;
    for (guint i = 0; i < count; i++) {
        YamlNode *child = source->children->pdata[goes_backwards ? count - 1 - i : i];
        if (source->kind == NODE_LIST && !merge(reader, map, child, error))
            return false;
        if (source->kind == NODE_MAP && !g_hash_table_contains(map->by_key, child->key))
            node_adopt(map, child);
    }
    return true;
}

static bool check_key(const YamlNode *map, const YamlNode *key, GError **error)
{
    if (key->kind != NODE_TEXT)
        return node_fail(key, error, "a key must be text. Put a value with a placeholder such as {{ x }} in quotes.");
    if (key->flaw)
        return fail(error, ERROR_CONFIG, "%s", key->flaw);
    if (g_str_has_prefix(key->text, NO_BREAK_SPACE))
        return node_fail(key, error, "this line is indented with no-break spaces. Type ordinary spaces instead.");
    const YamlNode *earlier = g_hash_table_lookup(map->by_key, key->text);
    if (!earlier)
        return true;
    return node_fail(key, error, "the key '%s' is already on line %d. Keep only one.", key->text, earlier->line);
}

// Leaves out the members whose key came again.
static void drop_replaced(YamlNode *map)
{
    guint kept = 0;
    FOR_EACH (YamlNode, member, map->children)
        if (g_hash_table_lookup(map->by_key, member->key) == member)
            map->children->pdata[kept++] = member;
    g_ptr_array_set_size(map->children, (int)kept);
}

static void add_merge_source(YamlReader *reader, YamlNode *map, GPtrArray *sources, YamlNode *source)
{
    if (reader->last_key_wins && sources->len > 0) {
        GError *flaw = NULL;
        node_fail(source, &flaw, "this map has a `<<` already. Write one, as in `<<: [*a, *b]`.");
        note_flaw(reader, map, flaw);
    }
    g_ptr_array_add(sources, source);
}

static bool read_map(YamlReader *reader, YamlNode *map, int depth, GError **error)
{
    map->kind = NODE_MAP;
    map->children = g_ptr_array_new();
    map->by_key = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    YamlNode merged = {.kind = NODE_LIST, .children = sources};
    while (advance(reader, error)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT) {
            drop_replaced(map);
            return merge(reader, map, &merged, error);
        }
        const YamlNode *key = read_node(reader, map->key, depth + 1, error);
        if (!key || !advance(reader, error))
            return false;
        YamlNode *value = read_node(reader, key->text ? key->text : map->key, depth + 1, error);
        if (!value)
            return false;
        value->line = key->line;
        GError *flaw = NULL;
        if (reader->last_key_wins && key->text)
            g_hash_table_remove(map->by_key, key->text);
        if (!check_key(map, key, &flaw))
            note_flaw(reader, map, flaw);
        else if (streq(key->text, "<<") && !key->quoted)
            add_merge_source(reader, map, sources, value);
        else
            node_adopt(map, value);
    }
    return false;
}

static bool read_content(YamlReader *reader, YamlNode *node, int depth, const char **anchor, GError **error)
{
    const yaml_event_t *event = &reader->event;
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        *anchor = keep(reader, event->data.scalar.anchor);
        read_text(reader, node);
        return true;
    case YAML_SEQUENCE_START_EVENT:
        *anchor = keep(reader, event->data.sequence_start.anchor);
        return read_list(reader, node, depth, error);
    case YAML_MAPPING_START_EVENT:
        *anchor = keep(reader, event->data.mapping_start.anchor);
        return read_map(reader, node, depth, error);
    default:
        return read_alias(reader, node, error);
    }
}

static bool within_limits(const YamlReader *reader, const YamlNode *node, int depth, GError **error)
{
    if (depth + node->height > DEPTH_LIMIT)
        return node_fail(node, error, "this nests deeper than the limit of %d levels. Flatten it.", DEPTH_LIMIT);
    if (reader->size > EXPANDED_LIMIT)
        return node_fail(node, error, "with aliases written out, the file passes the limit of %zu MB. Use fewer.",
                         EXPANDED_LIMIT / MEGABYTE);
    return true;
}

// Reads the node that starts at the current event.
static YamlNode *read_node(YamlReader *reader, const char *key, int depth, GError **error)
{
    YamlNode *node = g_new(YamlNode, 1);
    *node = (YamlNode){.file = reader->tree->file, .line = (int)reader->event.start_mark.line + 1, .key = key};
    g_ptr_array_add(reader->tree->nodes, node);
    gsize before = reader->size;
    reader->size += NODE_OVERHEAD;
    const char *anchor = NULL;
    // Checked again afterwards, when it is known what an alias stands for.
    if (!within_limits(reader, node, depth, error) || !read_content(reader, node, depth, &anchor, error) ||
        !within_limits(reader, node, depth, error))
        return NULL;
    node->size = reader->size - before;
    if (anchor)
        g_hash_table_insert(reader->anchors, (char *)anchor, node);
    return node;
}

static bool read_documents(YamlReader *reader, GError **error)
{
    while (advance(reader, error)) {
        if (reader->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        if (!advance(reader, error))
            return false;
        const YamlNode *root = read_node(reader, "", 0, error);
        if (!root)
            return false;
        if (node_is_null(root))
            continue;
        if (reader->tree->root)
            return node_fail(root, error, "a second YAML document starts here. Remove the --- above it.");
        reader->tree->root = root;
    }
    return false;
}

static Tree *parse(const char *file, GBytes *content, bool last_key_wins, GError **error)
{
    g_autoptr(Tree) tree = tree_new();
    tree->file = g_string_chunk_insert(tree->strings, file);
    if (g_bytes_get_size(content) == 0)
        return g_steal_pointer(&tree);
    g_autoptr(GHashTable) anchors = g_hash_table_new(g_str_hash, g_str_equal);
    YamlReader reader = {.tree = tree, .content = content, .anchors = anchors, .last_key_wins = last_key_wins};
    yaml_parser_initialize(&reader.parser);
    yaml_parser_set_input_string(&reader.parser, g_bytes_get_data(content, NULL), g_bytes_get_size(content));
    bool ok = read_documents(&reader, error);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return ok ? g_steal_pointer(&tree) : NULL;
}

Tree *tree_parse(const char *file, GBytes *content, GError **error)
{
    return parse(file, content, false, error);
}

Tree *tree_parse_last_key_wins(const char *file, GBytes *content, GError **error)
{
    return parse(file, content, true, error);
}

Tree *tree_read(const char *folder, const char *file, GError **error)
{
    g_autofree char *path = g_canonicalize_filename(file, folder);
    g_autoptr(GBytes) content = file_read(path, SIZE_LIMIT, error);
    if (content)
        return tree_parse(file, content, error);
    if (error)
        (*error)->code = ERROR_CONFIG;
    return NULL;
}
