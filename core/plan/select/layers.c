#include "plan/select/layers.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"

#include <string.h>

#define MOST_LISTED 30

static Layer *layer_new(const char *name, guint depth)
{
    Layer *layer = g_new0(Layer, 1);
    layer->name = g_strdup(name);
    layer->number = name_number(name);
    layer->stage = name_stage(name);
    layer->depth = depth;
    layer->names = g_ptr_array_new();
    return layer;
}

void layer_free(Layer *layer)
{
    g_free(layer->name);
    g_free(layer->number);
    g_ptr_array_unref(layer->names);
    g_free(layer);
}

GPtrArray *layers_of(const GPtrArray *names)
{
    GPtrArray *layers = g_ptr_array_new_with_free_func((GDestroyNotify)layer_free);
    g_autoptr(GHashTable) folders = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (char, name, names) {
        g_autofree char *top = path_top(name);
        bool folder = !streq(top, name);
        Layer *layer = folder ? g_hash_table_lookup(folders, top) : NULL;
        if (!layer) {
            layer = layer_new(top, folder);
            g_ptr_array_add(layers, layer);
        }
        if (folder)
            g_hash_table_insert(folders, layer->name, layer);
        g_ptr_array_add(layer->names, name);
    }
    return layers;
}

static bool is_set_aside(const Layer *layer)
{
    return layer->depth > 0 && (strchr("_.", *layer->name) || name_is_helper_folder(layer->name, true));
}

// The real layers, by the names that find them.
static GPtrArray *layer_names(const Listing *listing)
{
    static const char *const words[] = {"setup", "raw", "bronze", "silver", "gold", "marts"};
    g_autoptr(GPtrArray) layers = layers_of(listing->names);
    layers_sort(layers);
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (Layer, layer, layers) {
        if (layer->depth > 0 && !is_set_aside(layer))
            g_ptr_array_add(names, g_strdup(layer->name));
        for (guint i = 0; layer->depth == 0 && i < G_N_ELEMENTS(words); i++)
            if (name_holds(layer->name, words[i]) &&
                !g_ptr_array_find_with_equal_func(names, words[i], g_str_equal, NULL))
                g_ptr_array_add(names, g_strdup(words[i]));
    }
    return names;
}

char *layers_describe(const Listing *listing)
{
    if (listing->names->len == 0)
        return g_strdup("There are no notebooks at all: check workspace_path, or upload them with --deploy.");
    g_autoptr(GPtrArray) names = layer_names(listing);
    g_autofree char *joined = text_join(names->len ? names : listing->names, ", ", MOST_LISTED);
    return g_strconcat(names->len ? "The layers are: " : "There are no layers; the notebooks are: ", joined, NULL);
}

static Layer *find_folder(const Listing *listing, const char *path)
{
    g_autoptr(GPtrArray) matches = listing_match(listing, path);
    g_autoptr(Layer) layer = layer_new(path, pattern_depth(path));
    size_t length = strlen(path);
    FOR_EACH (char, name, matches)
        if (g_ascii_strncasecmp(name, path, length) == 0 && name[length] == '/')
            g_ptr_array_add(layer->names, name);
    return layer->names->len ? g_steal_pointer(&layer) : NULL;
}

// Of the top folders and notebooks: the folders that are `word` but for a number, else all that hold it.
static GPtrArray *find_by_word(const GPtrArray *layers, const char *word)
{
    GPtrArray *found = g_ptr_array_new();
    FOR_EACH (Layer, layer, layers)
        if (layer->depth > 0 && g_ascii_strcasecmp(name_without_number(layer->name), word) == 0)
            g_ptr_array_add(found, layer);
    if (found->len > 0)
        return found;
    FOR_EACH (Layer, layer, layers)
        if (!is_set_aside(layer) && !strchr(word, '/') && name_holds(layer->name, word))
            g_ptr_array_add(found, layer);
    return found;
}

// In a flat project, gold/ may hold only some of the gold notebooks, with 03_gold beside 02_silver.
static void add_loose_notebooks(Layer *folder, const GPtrArray *layers, const char *word)
{
    g_autoptr(GPtrArray) loose = g_ptr_array_new();
    bool flat = false;
    FOR_EACH (const Layer, layer, layers) {
        if (layer->depth == 0 && name_holds(layer->name, word))
            g_ptr_array_add(loose, layer->names->pdata[0]);
        else if (stage_is_medal(layer->stage) && layer->stage != folder->stage && layer->depth > 0)
            return;
        else
            flat = flat || (stage_is_medal(layer->stage) && layer->depth == 0);
    }
    for (guint i = 0; flat && i < loose->len; i++)
        g_ptr_array_insert(folder->names, (int)i, loose->pdata[i]);
}

Layer *layer_find(const Listing *listing, const char *typed, GError **error)
{
    g_autofree char *relative = pattern_relative(typed, listing->root);
    g_autofree char *path = pattern_tidy(relative);
    Layer *exact = find_folder(listing, path);
    g_autoptr(GPtrArray) all = layers_of(listing->names);
    if (exact) {
        add_loose_notebooks(exact, all, path);
        return exact;
    }
    g_autoptr(GPtrArray) found = find_by_word(all, path);
    if (found->len == 0) {
        g_autoptr(GPtrArray) names = layer_names(listing);
        g_autofree char *suggestion = text_suggestion(path, names);
        g_autofree char *real = layers_describe(listing);
        return fail_null(error, ERROR_USAGE, "there is no layer '%s' with notebooks in it.%s\n%s", typed, suggestion,
                         real);
    }
    g_autoptr(Layer) layer = layer_new(((Layer *)found->pdata[0])->name, 0);
    const Layer *folder = NULL;
    FOR_EACH (Layer, part, found) {
        if (folder && part->depth > 0)
            return fail_null(error, ERROR_USAGE, "the layer '%s' could be '%s' or '%s'; give the folder's whole name",
                             typed, folder->name, part->name);
        folder = part->depth > 0 ? part : folder;
        g_ptr_array_extend(layer->names, part->names, NULL, NULL);
    }
    text_assign(&layer->name, folder ? folder->name : path);
    layer->stage = name_stage(layer->name);
    layer->depth = folder != NULL;
    return g_steal_pointer(&layer);
}

GPtrArray *layer_or_matches(const Listing *listing, const char *pattern)
{
    g_autoptr(GPtrArray) names = listing_match(listing, pattern);
    g_autoptr(Layer) layer = names->len ? NULL : layer_find(listing, pattern, NULL);
    return g_ptr_array_ref(layer ? layer->names : names);
}

void layers_explain_no_match(const Listing *listing, const char *origin, const char *pattern, GError **error)
{
    g_autoptr(GPtrArray) known = layer_names(listing);
    g_autofree char *suggestion = text_suggestion(pattern, text_closest(pattern, known) ? known : listing->names);
    g_autofree char *layers = layers_describe(listing);
    g_set_error(error, ERROR_DOMAIN, ERROR_USAGE, "%s: '%s' matches no notebook; correct or remove it.%s\n%s", origin,
                pattern, suggestion, layers);
}

// "01" and "1" are the same number, which natural order would still tell apart.
static const char *without_padding(const char *number)
{
    while (*number == '0' && g_ascii_isdigit(number[1]))
        number++;
    return number;
}

// Among equal numbers, a name without a layer word goes in the middle.
static int rank(const Layer *layer)
{
    return (int)(layer->stage ? layer->stage : STAGE_TRANSFORM);
}

static int compare_layers(const void *first, const void *second)
{
    const Layer *a = *(Layer *const *)first, *b = *(Layer *const *)second;
    int order =
        a->number && b->number ? text_compare_naturally(without_padding(a->number), without_padding(b->number)) : 0;
    return order ? order : rank(a) - rank(b);
}

bool layers_tie(const Layer *a, const Layer *b)
{
    return !a->number && !b->number && a->stage == b->stage;
}

// What is numbered zero comes first, whatever it is called.
static Stage stage_of_numbered(const Layer *layer)
{
    return layer->stage || *without_padding(layer->number) != '0' ? layer->stage : STAGE_SETUP;
}

// How many of the numbered layers go before an unnumbered one of this stage; -1 if their words don't tell.
static int position_among(const GPtrArray *numbered, Stage stage)
{
    guint before = 0;
    for (guint i = 0; i < numbered->len; i++) {
        Stage other = stage_of_numbered(numbered->pdata[i]);
        if (other > stage)
            break;
        if (other)
            before = i + 1;
    }
    bool certain = before == numbered->len || stage_is_setup(stage) || stage_of_numbered(numbered->pdata[before]);
    return certain ? (int)before : -1;
}

// Where there is nothing to put in order, beyond setup going first, the rest is one layer. A stray "report" or
// "clean" in the names of a flat project does not count as an order.
static void merge_if_orderless(GPtrArray *layers)
{
    guint count = 0, folders = 0, staged = 0;
    bool clear = false;
    FOR_EACH (Layer, layer, layers) {
        if (stage_is_setup(layer->stage))
            continue;
        count++;
        folders += layer->depth > 0;
        staged += layer->stage != STAGE_UNKNOWN;
        clear = clear || layer->number || stage_is_medal(layer->stage) || layer->stage == STAGE_RAW;
    }
    if (staged == count || (count > 1 && (clear || folders > 0)))
        return;
    FOR_EACH (Layer, layer, layers)
        if (!stage_is_setup(layer->stage))
            layer->stage = STAGE_TRANSFORM;
}

// Beside bronze, silver and gold, it is 99_cleanup that has no place, and not those three.
static void drop_stray_numbers(GPtrArray *layers)
{
    guint numbered = 0, worded = 0;
    FOR_EACH (const Layer, layer, layers) {
        numbered += layer->number != NULL;
        worded += !layer->number && layer->stage && !stage_is_setup(layer->stage);
    }
    FOR_EACH (Layer, layer, layers)
        if (worded > numbered && layer->number && !stage_of_numbered(layer))
            g_clear_pointer(&layer->number, g_free);
}

void layers_sort(GPtrArray *layers)
{
    merge_if_orderless(layers);
    drop_stray_numbers(layers);
    g_autoptr(GPtrArray) numbered = g_ptr_array_new();
    g_autoptr(GPtrArray) worded = g_ptr_array_new();
    FOR_EACH (Layer, layer, layers)
        g_ptr_array_add(layer->number ? numbered : worded, layer);
    g_ptr_array_sort(numbered, compare_layers);
    g_ptr_array_sort(worded, compare_layers);

    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    g_autoptr(GPtrArray) unplaced = g_ptr_array_new();
    int taken = 0;
    FOR_EACH (Layer, layer, worded) {
        int position = layer->stage ? position_among(numbered, layer->stage) : -1;
        layer->unplaced = position < 0;
        while (taken < position)
            g_ptr_array_add(sorted, numbered->pdata[taken++]);
        g_ptr_array_add(layer->unplaced ? unplaced : sorted, layer);
    }
    while (taken < (int)numbered->len)
        g_ptr_array_add(sorted, numbered->pdata[taken++]);
    for (guint i = layers->len; i-- > 0;) {
        GPtrArray *kind = ((Layer *)layers->pdata[i])->unplaced ? unplaced : sorted;
        layers->pdata[i] = g_ptr_array_steal_index(kind, kind->len - 1);
    }
}

// The first medal along a path, unless a number inside the layer has decided by then. The other words count only for
// the subfolders of a folder that has none itself, as in etl/raw.
static Stage inner_stage(const char *name)
{
    g_auto(GStrv) parts = g_strsplit(name, "/", -1);
    for (guint i = 0; parts[i]; i++) {
        Stage stage = name_stage(parts[i]);
        if (name_is_numbered(parts[i]) && (i > 0 || stage_is_medal(stage)))
            break;
        if (stage_is_medal(stage) || (stage && i > 0 && parts[i + 1] && !path_stage(name)))
            return stage;
    }
    return STAGE_UNKNOWN;
}

void names_sort_stages(GPtrArray *names)
{
    g_autofree Stage *stages = g_new(Stage, names->len);
    for (guint i = 0; i < names->len; i++)
        stages[i] = inner_stage(names->pdata[i]);
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (Stage stage = STAGE_SETUP; stage <= STAGE_REPORTS; stage++)
        for (guint i = 0; i < names->len; i++)
            if (stages[i] == stage)
                g_ptr_array_add(sorted, names->pdata[i]);
    for (guint i = 0, next = 0; i < names->len; i++)
        if (stages[i])
            names->pdata[i] = sorted->pdata[next++];
}
