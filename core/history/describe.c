#include "history/describe.h"

#include "base/each.h"
#include "base/text.h"
#include "settings/secrets.h"

#define LONGEST_SHOWN_VALUE 60

const char *invocation_step_noun(const Invocation *invocation)
{
    return json_get(invocation->command, "bundle") ? "task" : "notebook";
}

char *invocation_summary(const Invocation *invocation)
{
    guint all = invocation->attempts->len;
    guint succeeded = invocation_count(invocation, status_is_success);
    guint failed = invocation_count(invocation, status_is_failure);
    guint open = invocation_count(invocation, status_is_open);
    GString *summary = g_string_new(NULL);
    g_string_printf(summary, "%s: %u %s%s (%u ok, ", invocation->scope, all, invocation_step_noun(invocation),
                    plural(all), succeeded);
    if (invocation->status == STATUS_SUBMITTED)
        g_string_append_printf(summary, "%u fail, %u submitted)", failed, open);
    else
        g_string_append_printf(summary, "%u fail)", failed + open);
    return g_string_free(summary, false);
}

cJSON *invocation_shown_parameters(const Invocation *invocation, const GPtrArray *secrets)
{
    cJSON *shown = cJSON_CreateObject();
    const cJSON *parameter;
    cJSON_ArrayForEach (parameter, invocation->parameters) {
        const char *recorded = cJSON_IsString(parameter) ? parameter->valuestring : SECRET_HIDDEN;
        g_autofree char *value = secrets_hide_parameter(secrets, parameter->string, recorded);
        cJSON_AddStringToObject(shown, parameter->string, value);
    }
    return shown;
}

char *invocation_parameters_line(const Invocation *invocation, const GPtrArray *secrets)
{
    g_autoptr(cJSON) shown = invocation_shown_parameters(invocation, secrets);
    GString *line = g_string_new(NULL);
    const cJSON *parameter;
    cJSON_ArrayForEach (parameter, shown) {
        g_autofree char *value = text_one_line(parameter->valuestring, LONGEST_SHOWN_VALUE);
        g_string_append_printf(line, "%s%s=%s", line->len ? " " : "", parameter->string, value);
    }
    return g_string_free(line, false);
}

cJSON *attempt_describe(const Attempt *attempt)
{
    const Step *step = attempt->step;
    Status status = attempt->outcome.status;
    cJSON *notebook = cJSON_CreateObject();
    json_set_text(notebook, "name", step->id);
    json_set_text(notebook, "path", step->path);
    json_set_text(notebook, "status", status_name(status));
    cJSON *ids = json_set(notebook, "needs", cJSON_CreateArray());
    g_autoptr(GPtrArray) needs = step_selected_needs(step);
    FOR_EACH (const Step, need, needs)
        json_append_text(ids, need->id);
    if (status == STATUS_PLANNED)
        json_set_text(notebook, "barrier", step->barrier);
    if (attempt->run_id)
        json_set_int(notebook, "run_id", attempt->run_id);
    json_set_text(notebook, "url", attempt->url);
    if (attempt->number)
        json_set_int(notebook, "attempts", attempt->number);
    if (attempt->outcome.started_at && !status_is_open(status))
        json_set_int(notebook, "duration_ms", attempt->outcome.duration);
    task_run_describe_times(&attempt->outcome.task, notebook);
    json_set_text(notebook, "result", attempt->output.result);
    json_set_text(notebook, "error", attempt->output.error);
    json_set_text(notebook, "trace", attempt->output.trace);
    json_drop_empty(notebook);
    return notebook;
}

cJSON *invocation_describe_head(const Invocation *invocation)
{
    cJSON *document = cJSON_CreateObject();
    g_autofree char *started_at = format_time(invocation->started_at, true);
    json_set_text(document, "id", invocation->id);
    json_set_text(document, "env", invocation->env);
    json_set_text(document, "status", status_name(invocation->status));
    if (json_get(invocation->compute, "id")) {
        json_set_text(document, "cluster.id", json_text(invocation->compute, "id"));
        json_set_text(document, "cluster.name", json_text(invocation->compute, "name"));
    }
    json_set_text(document, "started_at", started_at);
    json_set_int(document, "duration_ms", invocation->duration);
    json_set_text(document, "error", invocation->error);

    cJSON *left_out = json_set(document, "left_out", cJSON_CreateArray());
    FOR_EACH (const LeftOut, item, invocation->plan->left_out) {
        cJSON *entry = json_append_object(left_out);
        json_set_text(entry, "name", item->name);
        json_set_text(entry, "reason", item->reason);
    }
    cJSON *notes = json_set(document, "notes", cJSON_CreateArray());
    FOR_EACH (const char, note, invocation->plan->notes)
        json_append_text(notes, note);
    FOR_EACH (const char, remark, invocation->plan->remarks)
        json_append_text(notes, remark);
    json_set_copy(document, "sent_as", invocation->sent_as);
    json_set_copy(document, "deploy", invocation->deploy);
    json_set_copy(document, "deployed", invocation->deployed);
    json_drop_empty(document);
    return document;
}

cJSON *invocation_describe(const Invocation *invocation)
{
    cJSON *document = invocation_describe_head(invocation);
    if (!invocation_has_plan(invocation))
        return document;
    cJSON *notebooks = json_set(document, "notebooks", cJSON_CreateArray());
    FOR_EACH (const Attempt, attempt, invocation->attempts)
        cJSON_AddItemToArray(notebooks, attempt_describe(attempt));
    return document;
}
