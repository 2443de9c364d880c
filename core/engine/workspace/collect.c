#include "engine/workspace/collect.h"

#include "api/runs.h"
#include "api/trace.h"
#include "api/workspace.h"
#include "base/each.h"
#include "base/text.h"

// Verifying takes a request for each notebook. A step with more is reused only while none of them is saved again.
#define MOST_VERIFIED 20

struct Collector {
    Api *api;
    Observation *seen;
    const Step *step;
    const Sources *sources;
    Call *output;
    GPtrArray *statuses; // Call, for each of the step's notebooks; empty if they are not verified
};

static bool has_all_stamps(const Step *step, const Sources *sources)
{
    FOR_EACH (const char, name, step->code) {
        g_autofree char *stamp = sources->stamp(sources, name);
        if (!stamp)
            return false;
    }
    return true;
}

Collector *collector_new(Api *api, Observation *seen, gint64 task_run_id, const Step *step, const Sources *sources)
{
    Collector *collector = g_new(Collector, 1);
    *collector = (Collector){api, seen, step, sources, run_start_output(api, task_run_id)};
    collector->statuses = g_ptr_array_new_with_free_func((GDestroyNotify)call_free);
    seen->output_is_coming = true;
    if (!sources || !sources->stamp || seen->outcome.status != STATUS_SUCCEEDED || !step->source_digest)
        return collector;
    if (step->code->len > MOST_VERIFIED || !has_all_stamps(step, sources))
        return collector;
    FOR_EACH (const char, name, step->code) {
        g_autofree char *path = workspace_path(sources->root, name);
        g_ptr_array_add(collector->statuses, workspace_start_status(api, path));
    }
    return collector;
}

void collector_free(Collector *collector)
{
    call_free(collector->output);
    g_ptr_array_unref(collector->statuses);
    g_free(collector);
}

static void warn_of_missing_output(const Collector *collector, const cJSON *reply, const GError *cause)
{
    const Step *step = collector->step;
    User *user = collector->api->user;
    bool has_failed = collector->seen->outcome.status == STATUS_FAILED;
    // Only a notebook has a result, and the server may refuse the question for a task of another type.
    bool has_notebook = !step->declaration || step->declaration->widgets;
    if (cause && (has_failed || has_notebook))
        user_tell(user, TONE_WARNING, "%s: its %s missing, because the workspace did not give its output: %s", step->id,
                  has_failed ? "error and trace are" : "result is", cause->message);
    if (json_true(reply, "notebook_output.truncated"))
        user_tell(user, TONE_WARNING, "%s: its result is too large, and the workspace has truncated it", step->id);
}

static void take_output(Collector *collector)
{
    Output *output = &collector->seen->output;
    g_autoptr(GError) cause = NULL;
    g_autoptr(cJSON) reply = call_json(collector->output, &cause);
    warn_of_missing_output(collector, reply, cause);
    text_assign(&output->result, json_text(reply, "notebook_output.result"));
    if (collector->seen->outcome.status != STATUS_FAILED || !json_text_or(reply, "error", NULL))
        return;
    g_free(output->error);
    output->error = trace_as_plain_text(json_text(reply, "error"));
    output->trace = trace_as_plain_text(json_text_or(reply, "error_trace", ""));
    const char *hint = run_hint(NULL, output->error);
    if (hint)
        text_assign(&output->hint, hint);
}

// If no notebook has been saved since the plan read it, then what ran is what was read.
static bool code_is_untouched(const Collector *collector)
{
    for (guint i = 0; i < collector->statuses->len; i++) {
        const char *name = collector->step->code->pdata[i];
        g_autoptr(cJSON) status = call_json(collector->statuses->pdata[i], NULL);
        Object *object = object_new(name, status);
        g_autofree char *stamp_now = object_stamp(object);
        object_free(object);
        g_autofree char *stamp_before = collector->sources->stamp(collector->sources, name);
        if (!streq(stamp_now, stamp_before))
            return false;
    }
    return collector->statuses->len > 0;
}

bool collector_advance(Collector *collector)
{
    if (!call_done(collector->output))
        return false;
    FOR_EACH (const Call, status, collector->statuses)
        if (!call_done(status))
            return false;
    take_output(collector);
    collector->seen->outcome.code_verified = code_is_untouched(collector);
    collector->seen->output_is_coming = false;
    return true;
}
