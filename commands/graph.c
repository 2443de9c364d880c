// graph: prints the plan as a diagram.
#include "base/each.h"
#include "base/text.h"
#include "cli/selection.h"
#include "history/describe.h"
#include "report/document.h"
#include "run/planning.h"

static struct {
    const char *format;
} args;

// How a diagram language spells each part. Notebooks go by number, so that a name is only ever a label.
typedef struct {
    const char *name, *head, *tail;
    void (*escape)(GString *out, const char *text);
    const char *plain[2], *barrier[2]; // before and after a label
    const char *arrow;
} Dialect;

// Labels are read as Markdown and HTML, so punctuation is written by its code unless it merely joins two words.
static void escape_mermaid(GString *out, const char *text)
{
    for (const char *at = text; *at; at++) {
        bool joins = at > text && g_ascii_isalnum(at[-1]) && g_ascii_isalnum(at[1]);
        if (!g_ascii_ispunct(*at) || *at == '/' || (joins && (*at == '_' || *at == '-' || *at == '.')))
            g_string_append_c(out, *at);
        else
            g_string_append_printf(out, "#%d;", *at);
    }
}

static void escape_dot(GString *out, const char *text)
{
    for (const char *at = text; *at; at++) {
        if (*at == '"' || *at == '\\')
            g_string_append_c(out, '\\');
        g_string_append_c(out, *at);
        if (*at == '&')
            g_string_append(out, "amp;");
    }
}

static const Dialect dialects[] = {
    {"mermaid", "flowchart LR\n", "", escape_mermaid, {"[\"", "\"]"}, {"{{\"", "\"}}"}, "-->"},
    {"dot",
     "digraph plan {\n    rankdir=LR\n    node [shape=box]\n",
     "}\n",
     escape_dot,
     {" [label=\"", "\"]"},
     {" [label=\"", "\", shape=hexagon]"},
     "->"},
};

// It is printed step by step, since the arrows can be millions.
static void print_diagram(const Dialect *dialect, const GPtrArray *steps)
{
    g_autoptr(GString) out = g_string_new(dialect->head);
    FOR_EACH (const Step, step, steps) {
        const char *const *shape = step->barrier ? dialect->barrier : dialect->plain;
        g_autofree char *label = text_one_line(step->id, G_MAXINT);
        g_string_append_printf(out, "    n%u%s", step->index + 1, shape[0]);
        dialect->escape(out, label);
        g_string_append_printf(out, "%s\n", shape[1]);
    }
    FOR_EACH (const Step, step, steps) {
        g_autoptr(GPtrArray) needs = step_selected_needs(step);
        FOR_EACH (const Step, need, needs)
            g_string_append_printf(out, "    n%u %s n%u\n", need->index + 1, dialect->arrow, step->index + 1);
        print_data(out->str, out->len);
        g_string_truncate(out, 0);
    }
    g_string_append(out, dialect->tail);
    print_data(out->str, out->len);
}

static const Dialect *find_dialect(const char *name, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(dialects); i++)
        if (!name || g_ascii_strcasecmp(name, dialects[i].name) == 0)
            return &dialects[i];
    return fail_null(error, ERROR_USAGE, "--format takes mermaid or dot, not '%s'", name);
}

static bool make_plan(Cli *cli, Invocation *invocation, GError **error)
{
    g_auto(RunOptions) for_job = {0};
    cli_run_options(cli->operands, &for_job);
    bool no_selection = for_job.selection.notebooks->len == 0 && for_job.selection.layers->len == 0;
    if (!cli_choose_project(cli, no_selection, &for_job, error))
        return false;
    if (for_job.bundle)
        return plan_declared_job(&(Context){cli_loop(cli), cli->user, cli->settings}, &for_job, NULL, invocation,
                                 error);
    g_auto(RunOptions) for_folder = {0};
    g_autoptr(Engine) engine = cli_plan(cli, &for_folder, invocation, error);
    return engine != NULL;
}

static bool run_graph(Cli *cli, GError **error)
{
    const Dialect *dialect = find_dialect(args.format, error);
    g_autoptr(Invocation) invocation = invocation_new();
    if (!dialect || !make_plan(cli, invocation, error))
        return false;
    if (common_args.json) {
        invocation->status = STATUS_PLANNED;
        g_autoptr(cJSON) head = invocation_describe_head(invocation);
        cJSON_DeleteItemFromObject(head, "started_at");
        cJSON_DeleteItemFromObject(head, "duration_ms");
        print_invocation_document(head, invocation);
        return true;
    }
    FOR_EACH (const char, note, invocation->plan->notes)
        user_tell(cli->user, TONE_NOTE, "%s", note);
    print_diagram(dialect, invocation->plan->steps);
    return true;
}

static const Option graph_options[] = {
    {"format", 0, "FORMAT", "mermaid (the default) or dot", .text = &args.format},
    {0},
};

const Command graph_command = {
    .name = "graph",
    .summary = "print which notebook needs which, as Mermaid or DOT",
    .operands = "[NOTEBOOK...]",
    .options = {graph_options, selection_options, job_options},
    .examples = "# the whole pipeline; a hexagon is a notebook that could not be analysed\n"
                "databricks-run graph --env dev\n"
                "# all that one notebook needs, as a picture\n"
                "databricks-run graph --env dev --select +gold/revenue --format dot | dot -Tsvg > plan.svg",
    .run = run_graph,
};
