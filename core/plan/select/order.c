// Which notebooks a layer or the pipeline holds, and their order.
#include "base/each.h"
#include "base/text.h"
#include "plan/select/draft.h"
#include "plan/select/layers.h"

// By notebook name: the first Value of `skip` that covers it.
static GHashTable *find_skipped(const Listing *listing, const Rules *rules)
{
    GHashTable *skipped = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = rules->skip ? rules->skip->len : 0; i-- > 0;) {
        Value *glob = rules->skip->pdata[i];
        g_autoptr(GPtrArray) names = layer_or_matches(listing, glob->text);
        FOR_EACH (char, name, names)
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

static bool is_step(const char *name, guint depth, GHashTable *skipped)
{
    g_autofree char *reason = reason_to_leave_out(name, depth, skipped);
    return !reason;
}

// Lists those of `names` that did not get into the lineup; `otherwise` is the reason if no rule gives one.
static void leave_out_rest(Lineup *lineup, const GPtrArray *names, guint depth, GHashTable *skipped,
                           const char *otherwise)
{
    FOR_EACH (const char, name, names) {
        if (g_hash_table_contains(lineup->by_name, name))
            continue;
        g_autofree char *reason = reason_to_leave_out(name, depth, skipped);
        lineup_leave_out(lineup, name, reason ? reason : otherwise);
    }
}

static void add_layer(Lineup *lineup, const Layer *layer, GHashTable *skipped)
{
    names_sort_stages(layer->names);
    FOR_EACH (const char, name, layer->names)
        if (is_step(name, layer->depth, skipped))
            lineup_add(lineup, name)->unplaced = layer->unplaced;
}

// An entry of pipeline_order or layers: a notebook, a folder, a glob, or a layer as --layer finds it.
static bool add_listed(Lineup *lineup, const Value *listed, const char *key, const Listing *listing,
                       GHashTable *skipped, GError **error)
{
    g_autoptr(GPtrArray) names = listing_match(listing, listed->text);
    g_autoptr(Layer) layer = NULL;
    if (names->len == 0 || (streq(key, "layers") && pattern_names(listed->text, names->pdata[0])))
        layer = layer_find(listing, listed->text, NULL);
    if (names->len == 0 && !layer) {
        g_autofree char *origin = g_strconcat(listed->origin, ": ", key, NULL);
        layers_explain_no_match(listing, origin, listed->text, error);
        return false;
    }
    lineup->groups++;
    if (layer) {
        add_layer(lineup, layer, skipped);
        return true;
    }
    names_sort_stages(names);
    guint depth = pattern_depth(listed->text);
    FOR_EACH (const char, name, names)
        if (is_step(name, depth, skipped))
            lineup_add(lineup, name)->named |= pattern_names(listed->text, name);
    return true;
}

static Lineup *lineup_of_list(const GPtrArray *list, const char *key, const Listing *listing, GHashTable *skipped,
                              GError **error)
{
    g_autoptr(Lineup) lineup = lineup_new();
    FOR_EACH (const Value, listed, list)
        if (!add_listed(lineup, listed, key, listing, skipped, error))
            return NULL;
    g_autofree char *omitted = g_strconcat("not in ", key, NULL);
    leave_out_rest(lineup, listing->names, 0, skipped, omitted);
    return g_steal_pointer(&lineup);
}

Lineup *lineup_of_pipeline(const Listing *listing, const Rules *rules, GError **error)
{
    g_autoptr(GHashTable) skipped = find_skipped(listing, rules);
    if (rules->pipeline_order)
        return lineup_of_list(rules->pipeline_order, "pipeline_order", listing, skipped, error);
    if (rules->layers)
        return lineup_of_list(rules->layers, "layers", listing, skipped, error);
    g_autoptr(GPtrArray) steps = g_ptr_array_new();
    FOR_EACH (char, name, listing->names)
        if (is_step(name, 0, skipped))
            g_ptr_array_add(steps, name);
    g_autoptr(GPtrArray) layers = layers_of(steps);
    layers_sort(layers);
    Lineup *lineup = lineup_new();
    const Layer *previous = NULL;
    FOR_EACH (const Layer, layer, layers) {
        lineup->groups += !previous || (!layer->unplaced && !layers_tie(previous, layer));
        previous = layer->unplaced && previous ? previous : layer;
        add_layer(lineup, layer, skipped);
    }
    leave_out_rest(lineup, listing->names, 0, skipped, NULL);
    return lineup;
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

// By layer: the last entry that `listed` has for it.
static GHashTable *last_entries(const Lineup *listed, GHashTable *layer_of)
{
    GHashTable *last = g_hash_table_new(NULL, NULL);
    FOR_EACH (Entry, entry, listed->entries)
        if (g_hash_table_contains(layer_of, entry->name))
            g_hash_table_insert(last, g_hash_table_lookup(layer_of, entry->name), entry);
    return last;
}

// Adds the layers (or `only` one) as `listed` orders them. What it omits of a layer follows the last that it lists.
static void add_as_listed(Lineup *lineup, const Lineup *listed, GHashTable *layer_of, const Layer *only,
                          GHashTable *skipped)
{
    g_autoptr(GHashTable) last = last_entries(listed, layer_of);
    guint group = 0;
    FOR_EACH (const Entry, entry, listed->entries) {
        const Layer *layer = g_hash_table_lookup(layer_of, entry->name);
        if (!layer || (only && layer != only))
            continue;
        lineup->groups += entry->group != group;
        group = entry->group;
        lineup_add(lineup, entry->name)->named = entry->named;
        if (entry == g_hash_table_lookup(last, layer)) {
            lineup->groups++;
            add_layer(lineup, layer, skipped);
        }
    }
}

static GPtrArray *find_layers(const GPtrArray *typed, const Listing *listing, GError **error)
{
    g_autoptr(GPtrArray) layers = g_ptr_array_new_with_free_func((GDestroyNotify)layer_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const char, name, typed) {
        g_autoptr(Layer) layer = layer_find(listing, name, error);
        if (!layer)
            return NULL;
        if (g_hash_table_contains(seen, layer->name))
            continue;
        g_hash_table_add(seen, layer->name);
        g_ptr_array_add(layers, g_steal_pointer(&layer));
    }
    layers_sort(layers);
    FOR_EACH (Layer, layer, layers)
        layer->unplaced = false; // it stays where it was typed
    return g_steal_pointer(&layers);
}

Lineup *lineup_of_layers(const GPtrArray *typed, const Listing *listing, const Rules *rules, GError **error)
{
    g_autoptr(GPtrArray) layers = find_layers(typed, listing, error);
    if (!layers)
        return NULL;
    bool ordered = rules->pipeline_order || (rules->layers && layers->len > 1);
    g_autoptr(Lineup) listed = ordered ? lineup_of_pipeline(listing, rules, error) : lineup_new();
    if (!listed)
        return NULL;
    g_autoptr(GHashTable) skipped = find_skipped(listing, rules);
    g_autoptr(GHashTable) layer_of = index_layers(layers);
    g_autoptr(GHashTable) last = last_entries(listed, layer_of);
    Lineup *lineup = lineup_new();
    if (g_hash_table_size(last) == layers->len)
        add_as_listed(lineup, listed, layer_of, NULL, skipped);
    FOR_EACH (const Layer, layer, layers) {
        add_as_listed(lineup, listed, layer_of, layer, skipped);
        lineup->groups++;
        add_layer(lineup, layer, skipped);
    }
    FOR_EACH (const Layer, layer, layers)
        leave_out_rest(lineup, layer->names, layer->depth, skipped, NULL);
    return lineup;
}
