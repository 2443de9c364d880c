// A YAML file as a tree of text, in which every value knows where it was written.
#pragma once

#include "base/file.h"

#define NO_BREAK_SPACE "\u00A0" // what copying from a web page leaves behind

typedef enum { NODE_TEXT, NODE_LIST, NODE_MAP } YamlKind;

typedef struct {
    YamlKind kind;
    const char *file;
    int line;
    const char *key;     // an item of a list has the list's key; the root has ""
    const char *text;    // as typed; NULL for a list or a map
    bool quoted;         // so never a number, a boolean or null
    GPtrArray *children; // YamlNode, in the file's order; NULL for text
    GHashTable *by_key;  // a map's children
    const char *flaw;    // why it can't be a setting, as a whole message; in other tools' sections that is no error
    gsize size;          // what it would take up with its aliases written out
    int height;          // how deep it would then nest
} YamlNode;

typedef struct {
    GPtrArray *nodes; // owns them, since aliases share their children
    GStringChunk *strings;
    const char *file;
    const YamlNode *root;
} Tree;

// `file` is the name for messages, which never quote a value: it could be a secret.
Tree *tree_parse(const char *file, GBytes *content, GError **error);
// The same, as the Databricks CLI reads it. A repeated key is no flaw, and its last value counts. So does that of the
// last map in `<<: [*a, *b]`, unlike in YAML's own rule. A second `<<` in one map is a flaw.
Tree *tree_parse_last_key_wins(const char *file, GBytes *content, GError **error);
// `file` is relative to `folder`, unless it is absolute.
Tree *tree_read(const char *folder, const char *file, GError **error);
void tree_free(Tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tree, tree_free)
// NULL for an empty file, and for no tree.
const YamlNode *tree_root(const Tree *tree);

// Whether it is NULL, or was left empty, or says `~` or `null`.
bool node_is_null(const YamlNode *node);
// A map's member; NULL if that is null, or if `map` is no map.
const YamlNode *node_get(const YamlNode *map, const char *key);
// node_get() for each key of a path such as "bundle.git.branch".
const YamlNode *node_find(const YamlNode *map, const char *path);
// "overlays/dev.yaml:4".
char *node_origin(const YamlNode *node);
// Sets the ERROR_CONFIG "FILE:LINE: KEY: message". Always false.
bool node_fail(const YamlNode *node, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);
// The same for a function that returns a pointer.
#define node_fail_null(node, error, ...) (node_fail((node), (error), __VA_ARGS__), NULL)

// Parsed nodes never change, since aliases share them. To edit one, copy it into a tree that starts empty. A new node
// borrows its file's name, its key and a copied text, so the tree that those came from must live as long.
Tree *tree_new(void);
// A copy of the text, which lives as long as the tree.
const char *tree_keep(Tree *tree, const char *text);
// Both take their file, line and key from `at`.
YamlNode *node_new(Tree *tree, YamlKind kind, const YamlNode *at);
YamlNode *node_new_text(Tree *tree, const char *text, const YamlNode *at);
// With everything within it.
YamlNode *node_copy(Tree *tree, const YamlNode *node);
// node_get() on a copy.
YamlNode *node_edit(YamlNode *map, const char *key);
// Adds a child to a list, or to a map that lacks its key.
void node_adopt(YamlNode *parent, YamlNode *child);
// Adds or replaces a member. The key is borrowed.
void node_put(YamlNode *map, const char *key, YamlNode *value);
// Does nothing unless `map` is a map with that key.
void node_remove(YamlNode *map, const char *key);
