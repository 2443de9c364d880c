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
            layer = layer_new(top, folder ? 1 : 0);
            g_ptr_array_add(layers, layer);
        }
        if (folder)
            g_hash_table_insert(folders, layer->name, layer);
        g_ptr_array_add(layer->names, name);
    }
    return layers;
}

static bool is_folder(const Layer *layer)
{
    return layer->depth > 0;
}

// Whether it is a folder that the pipeline leaves out.
static bool is_set_aside(const Layer *layer)
{
    return is_folder(layer) && (strchr("_.", *layer->name) || name_is_helper_folder(layer->name, true));
}

// In a flat project, a word in the notebooks' names makes a layer.
static void add_layer_words(GPtrArray *names, const char *notebook)
{
    static const char *const words[] = {"setup", "raw", "bronze", "silver", "gold", "marts"};
    for (guint i = 0; i < G_N_ELEMENTS(words); i++)
        if (name_holds(notebook, words[i]) && !g_ptr_array_find_with_equal_func(names, words[i], g_str_equal, NULL))
            g_ptr_array_add(names, g_strdup(words[i]));
}

// The names that --layer could be given, in running order.
static GPtrArray *layer_names(const ProjectNames *project)
{
    g_autoptr(GPtrArray) layers = layers_of(project->names);
    layers_sort(layers);
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const Layer, layer, layers) {
        if (!is_folder(layer))
            add_layer_words(names, layer->name);
        else if (!is_set_aside(layer))
            g_ptr_array_add(names, g_strdup(layer->name));
    }
    return names;
}

char *layers_describe(const ProjectNames *project)
{
    if (project->names->len == 0)
        return g_strdup("There are no notebooks at all: check workspace_path, or upload them with --deploy.");
    g_autoptr(GPtrArray) names = layer_names(project);
    g_autofree char *joined = text_join(names->len ? names : project->names, ", ", MOST_LISTED);
    return g_strconcat(names->len ? "The layers are: " : "There are no layers; the notebooks are: ", joined, NULL);
}

static Layer *find_folder(const ProjectNames *project, const char *path)
{
    g_autoptr(GPtrArray) matches = project_names_match(project, path);
    g_autoptr(Layer) layer = layer_new(path, pattern_depth(path));
    size_t length = strlen(path);
    FOR_EACH (char, name, matches)
        if (g_ascii_strncasecmp(name, path, length) == 0 && name[length] == '/')
            g_ptr_array_add(layer->names, name);
    return layer->names->len ? g_steal_pointer(&layer) : NULL;
}

// The top folders that are called `word` apart from a number. If there are none, all layers whose names hold it.
static GPtrArray *find_by_word(const GPtrArray *layers, const char *word)
{
    GPtrArray *found = g_ptr_array_new();
    FOR_EACH (Layer, layer, layers)
        if (is_folder(layer) && g_ascii_strcasecmp(name_without_number(layer->name), word) == 0)
            g_ptr_array_add(found, layer);
    if (found->len > 0)
        return found;
    FOR_EACH (Layer, layer, layers)
        if (!is_set_aside(layer) && !strchr(word, '/') && name_holds(layer->name, word))
            g_ptr_array_add(found, layer);
    return found;
}

// In a flat project, gold/ may hold only some of the gold notebooks, with 03_gold at the top beside 02_silver. This
// puts such notebooks at the start of the folder's layer. A project with a folder for bronze or silver too is not flat.
static void add_loose_notebooks(Layer *folder, const GPtrArray *layers, const char *word)
{
    g_autoptr(GPtrArray) loose = g_ptr_array_new();
    bool flat = false;
    FOR_EACH (const Layer, layer, layers) {
        bool medallion = stage_is_medallion(layer->stage);
        if (is_folder(layer)) {
            if (medallion && layer->stage != folder->stage)
                return;
        } else if (name_holds(layer->name, word)) {
            g_ptr_array_add(loose, layer->names->pdata[0]);
        } else if (medallion) {
            flat = true;
        }
    }
    if (!flat)
        return;
    for (guint i = 0; i < loose->len; i++)
        g_ptr_array_insert(folder->names, (int)i, loose->pdata[i]);
}

// One layer of all the `parts` that a word finds. It is an error if more than one of them is a folder.
static Layer *merge_parts(const GPtrArray *parts, const char *word, const char *typed, GError **error)
{
    const Layer *folder = NULL;
    FOR_EACH (const Layer, part, parts) {
        if (!is_folder(part))
            continue;
        if (folder)
            return fail_null(error, ERROR_USAGE, "the layer '%s' could be '%s' or '%s'; give the folder's whole name",
                             typed, folder->name, part->name);
        folder = part;
    }
    Layer *layer = folder ? layer_new(folder->name, 1) : layer_new(word, 0);
    const Layer *first = parts->pdata[0];
    text_assign(&layer->number, first->number);
    FOR_EACH (const Layer, part, parts)
        g_ptr_array_extend(layer->names, part->names, NULL, NULL);
    return layer;
}

Layer *layer_find(const ProjectNames *project, const char *typed, GError **error)
{
    g_autofree char *relative = pattern_relative(typed, project->root);
    g_autofree char *path = pattern_tidy(relative);
    Layer *exact = find_folder(project, path);
    g_autoptr(GPtrArray) all = layers_of(project->names);
    if (exact) {
        add_loose_notebooks(exact, all, path);
        return exact;
    }
    g_autoptr(GPtrArray) found = find_by_word(all, path);
    if (found->len == 0) {
        g_autoptr(GPtrArray) names = layer_names(project);
        g_autofree char *suggestion = text_suggestion(path, names);
        g_autofree char *real = layers_describe(project);
        return fail_null(error, ERROR_USAGE, "there is no layer '%s' with notebooks in it.%s\n%s", typed, suggestion,
                         real);
    }
    return merge_parts(found, path, typed, error);
}

GPtrArray *layer_or_matches(const ProjectNames *project, const char *pattern)
{
    g_autoptr(GPtrArray) names = project_names_match(project, pattern);
    if (names->len > 0)
        return g_steal_pointer(&names);
    g_autoptr(Layer) layer = layer_find(project, pattern, NULL);
    return g_ptr_array_ref(layer ? layer->names : names);
}

void layers_explain_no_match(const ProjectNames *project, const char *origin, const char *pattern, GError **error)
{
    g_autoptr(GPtrArray) known = layer_names(project);
    g_autofree char *suggestion = text_suggestion(pattern, text_closest(pattern, known) ? known : project->names);
    g_autofree char *layers = layers_describe(project);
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
    if (a->number && b->number) {
        int order = text_compare_naturally(without_padding(a->number), without_padding(b->number));
        if (order != 0)
            return order;
    }
    return rank(a) - rank(b);
}

bool layers_tie(const Layer *a, const Layer *b)
{
    return !a->number && !b->number && a->stage == b->stage;
}

// A layer that is numbered zero and has no layer word counts as setup.
static PipelineStage stage_of_numbered(const Layer *layer)
{
    if (layer->stage == STAGE_UNKNOWN && *without_padding(layer->number) == '0')
        return STAGE_SETUP;
    return layer->stage;
}

// Finds how many of the numbered layers go before an unnumbered one of this stage. False if their words don't tell.
static bool count_before(const GPtrArray *numbered, PipelineStage stage, guint *before)
{
    if (stage == STAGE_UNKNOWN)
        return false;
    *before = 0;
    for (guint i = 0; i < numbered->len; i++) {
        PipelineStage other = stage_of_numbered(numbered->pdata[i]);
        if (other > stage)
            break;
        if (other != STAGE_UNKNOWN)
            *before = i + 1;
    }
    if (*before == numbered->len || stage_is_setup(stage))
        return true;
    // If the next numbered layer has no layer word, this one might just as well belong after it.
    return stage_of_numbered(numbered->pdata[*before]) != STAGE_UNKNOWN;
}

// Whether the names mean to put the layers after setup in some order. In a flat project, a word such as "report" or
// "clean" in only some of the names does not.
static bool names_suggest_order(const GPtrArray *layers)
{
    guint count = 0, with_stage = 0;
    bool has_clear_sign = false;
    FOR_EACH (const Layer, layer, layers) {
        if (stage_is_setup(layer->stage))
            continue;
        count++;
        if (layer->stage != STAGE_UNKNOWN)
            with_stage++;
        bool has_clear_word = stage_is_medallion(layer->stage) || layer->stage == STAGE_RAW;
        has_clear_sign |= has_clear_word || layer->number || is_folder(layer);
    }
    return with_stage == count || (count > 1 && has_clear_sign);
}

// All that is not setup gets one stage, so that only the alphabet orders it.
static void level_stages(GPtrArray *layers)
{
    FOR_EACH (Layer, layer, layers)
        if (!stage_is_setup(layer->stage))
            layer->stage = STAGE_TRANSFORM;
}

// If most layers are ordered by words, a number alone orders nothing. So with bronze, silver, gold and 99_cleanup, it
// is the order of 99_cleanup that is unknown, and not that of the other three.
static void drop_stray_numbers(GPtrArray *layers)
{
    guint numbered = 0, worded = 0;
    FOR_EACH (const Layer, layer, layers) {
        if (layer->number)
            numbered++;
        else if (layer->stage != STAGE_UNKNOWN && !stage_is_setup(layer->stage))
            worded++;
    }
    if (worded <= numbered)
        return;
    FOR_EACH (Layer, layer, layers)
        if (layer->number && stage_of_numbered(layer) == STAGE_UNKNOWN)
            g_clear_pointer(&layer->number, g_free);
}

void layers_sort(GPtrArray *layers)
{
    if (!names_suggest_order(layers))
        level_stages(layers);
    drop_stray_numbers(layers);
    g_autoptr(GPtrArray) numbered = g_ptr_array_new();
    g_autoptr(GPtrArray) worded = g_ptr_array_new();
    FOR_EACH (Layer, layer, layers)
        g_ptr_array_add(layer->number ? numbered : worded, layer);
    g_ptr_array_sort(numbered, compare_layers);
    g_ptr_array_sort(worded, compare_layers);

    g_autoptr(GPtrArray) known = g_ptr_array_new();
    g_autoptr(GPtrArray) unknown = g_ptr_array_new();
    guint taken = 0;
    FOR_EACH (Layer, layer, worded) {
        guint before = 0;
        bool is_doubtful = layer->stage == STAGE_LANDING && layers->len > 1 && name_generates_results(layer->name);
        layer->order_unknown = is_doubtful || !count_before(numbered, layer->stage, &before);
        if (layer->order_unknown) {
            g_ptr_array_add(unknown, layer);
            continue;
        }
        for (; taken < before; taken++)
            g_ptr_array_add(known, numbered->pdata[taken]);
        g_ptr_array_add(known, layer);
    }
    for (; taken < numbered->len; taken++)
        g_ptr_array_add(known, numbered->pdata[taken]);

    guint next_known = 0, next_unknown = 0;
    for (guint i = 0; i < layers->len; i++) {
        const Layer *replaced = layers->pdata[i];
        if (replaced->order_unknown)
            layers->pdata[i] = unknown->pdata[next_unknown++];
        else
            layers->pdata[i] = known->pdata[next_known++];
    }
}

// The stage that orders a notebook within its layer: the first bronze, silver or gold along its path, unless a number
// has decided by then. Other layer words count only for a subfolder of a folder that has none, as in etl/raw.
static PipelineStage inner_stage(const char *name)
{
    g_auto(GStrv) parts = g_strsplit(name, "/", -1);
    for (guint i = 0; parts[i]; i++) {
        PipelineStage stage = name_stage(parts[i]);
        bool medallion = stage_is_medallion(stage);
        if (name_is_numbered(parts[i]) && (i > 0 || medallion))
            break;
        if (medallion)
            return stage;
        bool is_subfolder = i > 0 && parts[i + 1];
        if (is_subfolder && stage != STAGE_UNKNOWN && path_stage(name) == STAGE_UNKNOWN)
            return stage;
    }
    return STAGE_UNKNOWN;
}

void names_sort_stages(GPtrArray *names)
{
    g_autofree PipelineStage *stages = g_new(PipelineStage, names->len);
    for (guint i = 0; i < names->len; i++)
        stages[i] = inner_stage(names->pdata[i]);
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (PipelineStage stage = STAGE_SETUP; stage <= STAGE_REPORTS; stage++)
        for (guint i = 0; i < names->len; i++)
            if (stages[i] == stage)
                g_ptr_array_add(sorted, names->pdata[i]);
    // The names without a stage stay where they are.
    for (guint i = 0, next = 0; i < names->len; i++)
        if (stages[i] != STAGE_UNKNOWN)
            names->pdata[i] = sorted->pdata[next++];
}
