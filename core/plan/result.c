#include "plan/result.h"

#include "base/each.h"
#include "base/text.h"
#include "notebook/references.h"
#include "plan/candidate.h"

#define SETTINGS_THAT_INSTALL "libraries dependencies base_environment init_scripts PYTHONPATH"

typedef struct {
    Plan *plan;
    const Graph *graph;
    Step **steps; // by node of the graph; NULL until it has been added
} StepBuilder;

static void add_step_needs(const StepBuilder *builder, guint node, Step *step)
{
    FOR_EACH_EDGE_INTO (edge, builder->graph, node)
        g_ptr_array_add(step->needs, builder->steps[edge->before]);
    builder->steps[node] = step;
}

// The first join that a node needs and that has not been added, or the node itself if there is none.
static guint missing_join(const StepBuilder *builder, guint node)
{
    FOR_EACH_EDGE_INTO (edge, builder->graph, node)
        if (!builder->steps[edge->before])
            return edge->before;
    return node;
}

// A join is added just before the first candidate that needs it, and after any join that it needs in turn.
static void add_needed_joins(const StepBuilder *builder, guint candidate)
{
    g_autoptr(GArray) path = g_array_new(false, false, sizeof(guint));
    g_array_append_val(path, candidate);
    while (true) {
        guint node = g_array_index(path, guint, path->len - 1);
        guint missing = missing_join(builder, node);
        if (missing != node) {
            g_array_append_val(path, missing);
            continue;
        }
        if (node == candidate)
            return;
        Step *join = plan_add(builder->plan, NULL, false);
        add_step_needs(builder, node, join);
        g_array_set_size(path, path->len - 1);
    }
}

// Adds a notebook and those that it includes to the step's code, unless they are in `seen`.
static void add_code(Step *step, const Loader *loader, const char *notebook, GHashTable *seen)
{
    g_autoptr(GPtrArray) names = loader_included(loader, notebook);
    g_ptr_array_insert(names, 0, (char *)notebook);
    FOR_EACH (char, name, names)
        if (g_hash_table_add(seen, name))
            g_ptr_array_add(step->code, g_strdup(name));
}

void step_describe_code(Step *step, const Scan *scan, const CodeReader *reader)
{
    const Loader *loader = reader->loader;
    const Launches *launches = reader->launches;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    add_code(step, loader, step->notebook, seen);
    step->first_launched = step->code->len;
    if (!scan)
        return;
    g_autoptr(GPtrArray) launched = launches_names(launches, scan);
    FOR_EACH (const char, name, launched)
        add_code(step, loader, name, seen);
    step->source_digest = loader_digest(loader, step->notebook);
    LaunchSummary summary = launches_summarise(launches, scan);
    step->launched_digest = summary.digest;
    step->files_digest = file_summary_digest(&summary.files);
    step->files_saved_at = summary.files.saved_at;
    step->may_launch_others = summary.may_launch_others;
    step->has_unseen_code = scan->has_unseen_code || summary.has_unseen_code || summary.may_launch_others;
}

void step_mind_installed_files(Step *step, const cJSON *settings)
{
    const cJSON *member;
    cJSON_ArrayForEach (member, settings) {
        if (!member->string || !text_in(member->string, SETTINGS_THAT_INSTALL)) {
            step_mind_installed_files(step, member);
            continue;
        }
        g_autofree char *text = json_print(member);
        if (may_install_files(text))
            g_clear_pointer(&step->files_digest, g_free);
    }
}

static bool read_launched(Launches *launches, const GPtrArray *candidates, GError **error)
{
    g_autoptr(GPtrArray) scans = g_ptr_array_new();
    FOR_EACH (const Candidate, candidate, candidates)
        if (candidate->scan)
            g_ptr_array_add(scans, (Scan *)candidate->scan);
    return launches_read(launches, scans, error);
}

bool result_add_steps(Plan *plan, const GPtrArray *candidates, const Graph *graph, Loader *loader, GError **error)
{
    g_autoptr(Launches) launches = launches_new(loader);
    if (!read_launched(launches, candidates, error))
        return false;
    g_autofree Step **steps = g_new0(Step *, graph->nodes);
    StepBuilder builder = {plan, graph, steps};
    FOR_EACH (Candidate, candidate, candidates) {
        add_needed_joins(&builder, candidate->position);
        Step *step = plan_add(plan, candidate->id, candidate->selected);
        candidate->step = step;
        step->notebook = g_strdup(candidate->notebook);
        step->barrier = g_strdup(candidate->barrier);
        add_step_needs(&builder, candidate->position, step);
        step_describe_code(step, candidate->scan, &(CodeReader){loader, launches});
    }
    return true;
}
