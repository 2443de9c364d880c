#include "engine/workspace/listing.h"

#include "base/each.h"
#include "base/text.h"
#include "plan/select/layers.h"

#include <string.h>

// About as many as are listed at once, beside those that are needed.
#define MOST_SPARE_FOLDERS 16

typedef struct {
    const Sources *sources;
    GPtrArray *words; // char *: how the layers and the rules' patterns start. NULL if every layer is needed.
} Needs;

// A wildcard at the start could stand for any layer.
static void add_pattern(Needs *needs, const char *pattern)
{
    g_autofree char *relative = pattern_relative(pattern, needs->sources->root), *tidy = pattern_tidy(relative);
    g_autofree char *word = path_top(tidy);
    if (strpbrk(word, "*?["))
        g_clear_pointer(&needs->words, g_ptr_array_unref);
    else if (needs->words)
        g_ptr_array_add(needs->words, g_steal_pointer(&word));
}

static void add_patterns(Needs *needs, const GPtrArray *values)
{
    for (guint i = 0; values && i < values->len; i++)
        add_pattern(needs, ((const Value *)values->pdata[i])->text);
}

// The planner checks that each of the rules' patterns matches something, and has to find the same layer for it as in
// the whole folder.
static void add_rules(Needs *needs, const Rules *rules, const Selection *selection)
{
    add_patterns(needs, rules->pipeline_order);
    add_patterns(needs, rules->notebooks);
    if (selection->layers->len > 1 || selection->with_upstream)
        add_patterns(needs, rules->layers);
    if (rules->skip)
        FOR_EACH (const Value, glob, rules->skip)
            if (!strchr(glob->text, '*'))
                add_pattern(needs, glob->text);
    if (!rules->depends_on)
        return;
    FOR_EACH (const Dependency, dependency, rules->depends_on) {
        add_pattern(needs, dependency->glob.text);
        add_patterns(needs, dependency->needs);
    }
}

static bool is_meant(const GPtrArray *words, const char *name)
{
    FOR_EACH (const char, word, words)
        if (g_ascii_strcasecmp(name, word) == 0 || name_holds(name, word))
            return true;
    return false;
}

static bool is_needed(const char *folder, const void *data)
{
    const Needs *needs = data;
    g_autofree char *path = workspace_path(sources_top(needs->sources), folder);
    bool leads_to_layers = streq(path, needs->sources->root) || *workspace_name(path, needs->sources->root) != '/';
    const char *name = workspace_name(needs->sources->root, path);
    if (leads_to_layers || *name == '/')
        return leads_to_layers;
    g_autofree char *layer = path_top(name);
    return !needs->words || is_meant(needs->words, layer);
}

// Whether the planner finds each layer, and the same notebooks in it as it would in the whole folder. One that has
// notebooks both in a folder and beside it depends on which other layers there are.
static bool shows_layers(GHashTable *listing, const Sources *sources, const Selection *selection)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    GHashTableIter each;
    Object *object;
    for (g_hash_table_iter_init(&each, listing); g_hash_table_iter_next(&each, NULL, (void **)&object);)
        if (object->type == OBJECT_NOTEBOOK)
            g_ptr_array_add(names, sources_name_in_plan(sources, object->name));
    g_autoptr(ProjectNames) project = project_names_new(sources->root, names);
    FOR_EACH (const char, typed, selection->layers) {
        g_autoptr(Layer) layer = layer_find(project, typed, NULL);
        if (!layer)
            return false;
        FOR_EACH (const char, name, layer->names)
            if (layer->depth > 0 && !strchr(name, '/'))
                return false;
    }
    return true;
}

GHashTable *listing_for(Api *api, const Sources *sources, const Selection *selection, const Rules *rules,
                        bool wants_whole, bool *is_whole, GError **error)
{
    Needs needs = {sources};
    if (selection->layers->len > 0) {
        needs.words = g_ptr_array_new_with_free_func(g_free);
        FOR_EACH (const char, layer, selection->layers)
            add_pattern(&needs, layer);
        add_rules(&needs, rules, selection);
    }
    g_autoptr(GPtrArray) words = needs.words;
    // One layer alone is planned without a look at the others.
    bool stands_alone = selection->layers->len == 1 && !selection->with_upstream && selection->select->len == 0 &&
                        selection->exclude->len == 0;
    PartialWalk walk = {is_needed, &needs, stands_alone && !wants_whole ? MOST_SPARE_FOLDERS : G_MAXUINT};
    g_autoptr(GHashTable) listing = workspace_walk_partly(api, sources_top(sources), &walk, error);
    if (listing && words && (walk.has_skipped || walk.was_denied) && !shows_layers(listing, sources, selection)) {
        needs.words = NULL;
        walk = (PartialWalk){is_needed, &needs, G_MAXUINT};
        g_hash_table_unref(listing);
        listing = workspace_walk_partly(api, sources_top(sources), &walk, error);
    }
    *is_whole = !walk.has_skipped;
    return g_steal_pointer(&listing);
}

static bool is_never_needed(const char *folder G_GNUC_UNUSED, const void *data G_GNUC_UNUSED)
{
    return false;
}

bool listing_complete(Api *api, const Sources *sources, GHashTable *listing, GError **error)
{
    PartialWalk walk = {is_never_needed, .most_spare = G_MAXUINT};
    g_autoptr(GHashTable) whole = workspace_walk_partly(api, sources_top(sources), &walk, error);
    if (!whole)
        return false;
    GHashTableIter each;
    void *name, *object;
    for (g_hash_table_iter_init(&each, whole); g_hash_table_iter_next(&each, &name, &object);) {
        g_hash_table_iter_steal(&each);
        g_hash_table_replace(listing, name, object);
    }
    return true;
}
