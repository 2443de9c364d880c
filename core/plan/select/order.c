// Which notebooks a layer or the pipeline holds, and their order.
#include "base/each.h"
#include "base/text.h"
#include "plan/select/draft.h"
#include "plan/select/layers.h"

// By notebook name: the first Value of `skip` that covers it.
static GHashTable *find_skipped(const ProjectNames *project, const Rules *rules)
{
    GHashTable *skipped = g_hash_table_new(g_str_hash, g_str_equal);
    if (!rules->skip)
        return skipped;
    FOR_EACH (Value, glob, rules->skip) {
        g_autoptr(GPtrArray) names = layer_or_matches(project, glob->text);
        FOR_EACH (char, name, names)
            if (!g_hash_table_contains(skipped, name))
                g_hash_table_insert(skipped, name, glob);
    }
    return skipped;
}

// Why a notebook stays out, or NULL. The first `depth` parts of its path were asked for by name.
static char *reason_to_leave_out(const char *name, guint depth, GHashTable *skipped)
{
    const Value *glob = g_hash_table_lookup(skipped, name);
    if (glob)
        return g_strdup_printf("matches '%s' in skip (%s)", glob->text, glob->origin);
    g_auto(GStrv) parts = g_strsplit(name, "/", -1);
    for (guint i = depth; i + 1 < g_strv_length(parts); i++) {
        if (*parts[i] == '_' || *parts[i] == '.')
            return g_strdup_printf("the folder '%s' starts with '%c'", parts[i], *parts[i]);
        if (name_is_helper_folder(parts[i], i == 0))
            return g_strdup_printf("'%s' is a helper folder", parts[i]);
    }
    return NULL;
}

static bool is_kept(const char *name, guint depth, GHashTable *skipped)
{
    g_autofree char *reason = reason_to_leave_out(name, depth, skipped);
    return !reason;
}

// Lists those of `names` that did not get into the draft; `otherwise` is the reason if no rule gives one.
static void leave_out_rest(Draft *draft, const GPtrArray *names, guint depth, GHashTable *skipped,
                           const char *otherwise)
{
    FOR_EACH (const char, name, names) {
        if (draft_find(draft, name))
            continue;
        g_autofree char *reason = reason_to_leave_out(name, depth, skipped);
        draft_leave_out(draft, name, reason ? reason : otherwise);
    }
}

static void add_layer(Draft *draft, const Layer *layer, GHashTable *skipped)
{
    names_sort_stages(layer->names);
    FOR_EACH (const char, name, layer->names)
        if (is_kept(name, layer->depth, skipped))
            draft_add(draft, name)->order_unknown = layer->order_unknown;
}

// An entry of pipeline_order or layers: a notebook, a folder, a glob, or a layer as --layer finds it.
static bool add_listed(Draft *draft, const Value *listed, const char *key, const ProjectNames *project,
                       GHashTable *skipped, GError **error)
{
    g_autoptr(GPtrArray) names = project_names_match(project, listed->text);
    g_autoptr(Layer) layer = NULL;
    // In `layers`, "bronze" means the whole layer even if there is a notebook of that very name.
    if (names->len == 0 || (streq(key, "layers") && pattern_names(listed->text, names->pdata[0])))
        layer = layer_find(project, listed->text, NULL);
    if (names->len == 0 && !layer) {
        g_autofree char *origin = g_strconcat(listed->origin, ": ", key, NULL);
        layers_explain_no_match(project, origin, listed->text, error);
        return false;
    }
    draft_begin_group(draft);
    if (layer) {
        add_layer(draft, layer, skipped);
        return true;
    }
    names_sort_stages(names);
    guint depth = pattern_depth(listed->text);
    FOR_EACH (const char, name, names) {
        if (!is_kept(name, depth, skipped))
            continue;
        Candidate *candidate = draft_add(draft, name);
        candidate->named |= pattern_names(listed->text, name);
    }
    return true;
}

static Draft *draft_of_list(const GPtrArray *list, const char *key, const ProjectNames *project, GHashTable *skipped,
                            GError **error)
{
    g_autoptr(Draft) draft = draft_new();
    FOR_EACH (const Value, listed, list)
        if (!add_listed(draft, listed, key, project, skipped, error))
            return NULL;
    g_autofree char *omitted = g_strconcat("not in ", key, NULL);
    leave_out_rest(draft, project->names, 0, skipped, omitted);
    return g_steal_pointer(&draft);
}

// The pipeline in the order that the numbers and words of its layers give.
static Draft *draft_by_names(const ProjectNames *project, GHashTable *skipped)
{
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    FOR_EACH (char, name, project->names)
        if (is_kept(name, 0, skipped))
            g_ptr_array_add(kept, name);
    g_autoptr(GPtrArray) layers = layers_of(kept);
    layers_sort(layers);
    Draft *draft = draft_new();
    const Layer *previous = NULL;
    FOR_EACH (const Layer, layer, layers) {
        // A layer whose order is unknown stays in the group before it.
        if (!previous || !layer->order_unknown) {
            if (!previous || !layers_tie(previous, layer))
                draft_begin_group(draft);
            previous = layer;
        }
        add_layer(draft, layer, skipped);
    }
    leave_out_rest(draft, project->names, 0, skipped, NULL);
    return draft;
}

Draft *draft_of_pipeline(const ProjectNames *project, const Rules *rules, GError **error)
{
    g_autoptr(GHashTable) skipped = find_skipped(project, rules);
    if (rules->pipeline_order)
        return draft_of_list(rules->pipeline_order, "pipeline_order", project, skipped, error);
    if (rules->layers)
        return draft_of_list(rules->layers, "layers", project, skipped, error);
    return draft_by_names(project, skipped);
}

void draft_settle_order(const Draft *draft, GPtrArray *steps)
{
    g_autoptr(GPtrArray) names = g_ptr_array_sized_new(steps->len);
    bool any_unknown = false;
    FOR_EACH (const Candidate, step, steps) {
        g_ptr_array_add(names, step->notebook);
        any_unknown |= step->order_unknown;
    }
    if (!any_unknown)
        return;
    g_autoptr(ProjectNames) only_steps = project_names_new(NULL, names);
    g_autoptr(GHashTable) none_skipped = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(Draft) again = draft_by_names(only_steps, none_skipped);
    g_ptr_array_set_size(steps, 0);
    FOR_EACH (const Candidate, ordered, again->candidates) {
        Candidate *step = draft_find(draft, ordered->notebook);
        step->group = ordered->group;
        step->order_unknown = ordered->order_unknown;
        g_ptr_array_add(steps, step);
    }
}

// By notebook name: the first of `layers` that holds it.
static GHashTable *index_layers(const GPtrArray *layers)
{
    GHashTable *layer_of = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (Layer, layer, layers)
        FOR_EACH (char, name, layer->names)
            if (!g_hash_table_contains(layer_of, name))
                g_hash_table_insert(layer_of, name, layer);
    return layer_of;
}

// By layer: the last Candidate of `listed` that is in it.
static GHashTable *last_listed(const Draft *listed, GHashTable *layer_of)
{
    GHashTable *last = g_hash_table_new(NULL, NULL);
    FOR_EACH (Candidate, candidate, listed->candidates) {
        Layer *layer = g_hash_table_lookup(layer_of, candidate->notebook);
        if (layer)
            g_hash_table_insert(last, layer, candidate);
    }
    return last;
}

// Adds the notebooks of the layers, or of `only` one, in the order that the settings list them. The notebooks of a
// layer that are not listed come after the last one that is.
static void add_as_listed(Draft *draft, const Draft *listed, GHashTable *layer_of, const Layer *only,
                          GHashTable *skipped)
{
    g_autoptr(GHashTable) last = last_listed(listed, layer_of);
    guint group = 0;
    FOR_EACH (const Candidate, candidate, listed->candidates) {
        const Layer *layer = g_hash_table_lookup(layer_of, candidate->notebook);
        if (!layer || (only && layer != only))
            continue;
        if (candidate->group != group)
            draft_begin_group(draft);
        group = candidate->group;
        draft_add(draft, candidate->notebook)->named = candidate->named;
        if (candidate == g_hash_table_lookup(last, layer)) {
            draft_begin_group(draft);
            add_layer(draft, layer, skipped);
        }
    }
}

static GPtrArray *find_layers(const GPtrArray *typed, const ProjectNames *project, GError **error)
{
    g_autoptr(GPtrArray) layers = g_ptr_array_new_with_free_func((GDestroyNotify)layer_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const char, name, typed) {
        g_autoptr(Layer) layer = layer_find(project, name, error);
        if (!layer)
            return NULL;
        if (g_hash_table_contains(seen, layer->name))
            continue;
        g_hash_table_add(seen, layer->name);
        g_ptr_array_add(layers, g_steal_pointer(&layer));
    }
    layers_sort(layers);
    FOR_EACH (Layer, layer, layers)
        layer->order_unknown = false; // it stays where it was typed
    return g_steal_pointer(&layers);
}

Draft *draft_of_layers(const GPtrArray *typed, const ProjectNames *project, const Rules *rules, GError **error)
{
    g_autoptr(GPtrArray) layers = find_layers(typed, project, error);
    if (!layers)
        return NULL;
    bool settings_give_order = rules->pipeline_order || (rules->layers && layers->len > 1);
    g_autoptr(Draft) listed = settings_give_order ? draft_of_pipeline(project, rules, error) : draft_new();
    if (!listed)
        return NULL;
    g_autoptr(GHashTable) skipped = find_skipped(project, rules);
    g_autoptr(GHashTable) layer_of = index_layers(layers);
    g_autoptr(GHashTable) last = last_listed(listed, layer_of);
    Draft *draft = draft_new();
    // If the settings list something of every layer, they may interleave the layers.
    if (g_hash_table_size(last) == layers->len)
        add_as_listed(draft, listed, layer_of, NULL, skipped);
    FOR_EACH (const Layer, layer, layers) {
        add_as_listed(draft, listed, layer_of, layer, skipped);
        draft_begin_group(draft);
        add_layer(draft, layer, skipped);
    }
    FOR_EACH (const Layer, layer, layers)
        leave_out_rest(draft, layer->names, layer->depth, skipped, NULL);
    return draft;
}
