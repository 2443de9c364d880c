// Replaces ${...} in a bundle's values. Each reference is worked out when it is first met, so what a job doesn't use
// needs no network and can't fail. For core/bundle only.
#pragma once

#include "bundle/bundle.h"

typedef struct Resolver Resolver;
// Gives the value of a reference such as "var.catalog", for which it may use the resolver in turn.
typedef const YamlNode *(*WorkOut)(Resolver *resolver, const char *reference, const YamlNode *at, GError **error);

struct Resolver {
    const Bundle *bundle;
    Api *api;    // may be NULL
    Tree *nodes; // owns every result
    WorkOut work_out;
    GRegex *syntax;
    GHashTable *known;      // YamlNode by reference
    GPtrArray *in_progress; // the references (char *) that are being worked out, outermost first
    gsize size;             // of all that was substituted
    cJSON *deployed;        // what `bundle deploy` made, once read; see state.c
};

// For references_resolver().
Resolver *resolver_new(const Bundle *bundle, Api *api, WorkOut work_out);
void resolver_free(Resolver *resolver);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Resolver, resolver_free)

// Substitutes throughout a copy, in place. Numbers and booleans become the text that the Databricks CLI makes of them.
bool resolver_substitute(Resolver *resolver, YamlNode *copy, GError **error);
// Copies the node, and substitutes.
YamlNode *resolver_copy(Resolver *resolver, const YamlNode *node, GError **error);
// The same for a value that must be text. *text is NULL if `node` is, or if the text is empty.
bool resolver_text(Resolver *resolver, const YamlNode *node, const char **text, GError **error);
// resolver_text() for a path in the configuration, such as "bundle.mode".
bool resolver_setting(Resolver *resolver, const char *path, const char **text, GError **error);
// The same for a list or a map. The result is empty if there is none.
YamlNode *resolver_section(Resolver *resolver, const char *path, YamlKind kind, GError **error);
// The text of a reference such as "workspace.file_path". `at` is the value that needs it, for messages.
const char *resolver_reference(Resolver *resolver, const char *reference, const YamlNode *at, GError **error);
// "${REFERENCE}": the value of what only a workspace could resolve, if there is none.
const YamlNode *resolver_as_written(Resolver *resolver, const char *reference, const YamlNode *at);
