#include "run/earlier/recall.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "bundle/open.h"
#include "history/salted.h"
#include "run/command.h"

#define REPEAT_IT "Repeat its command, and add --resume."

static void read_words(const cJSON *command, const char *key, GPtrArray *words)
{
    const cJSON *word;
    cJSON_ArrayForEach (word, json_get(command, key))
        if (cJSON_IsString(word))
            g_ptr_array_add(words, word->valuestring);
}

static void read_selection(const cJSON *command, Selection *selection)
{
    selection->job = json_text(command, "job");
    selection->pipeline = json_true(command, "pipeline");
    read_words(command, "layers", selection->layers);
    read_words(command, "notebooks", selection->notebooks);
    read_words(command, "select", selection->select);
    read_words(command, "exclude", selection->exclude);
}

static void read_flags(const cJSON *command, RunOptions *options)
{
    RunSettings *overrides = &options->overrides;
    if (!overrides->compute.cluster && !overrides->compute.serverless) {
        overrides->compute.cluster = g_strdup(json_text(command, "cluster"));
        overrides->compute.serverless = json_true(command, "serverless");
    }
    if (overrides->timeout < 0 && json_get(command, "timeout"))
        overrides->timeout = CLAMP(json_int(command, "timeout"), 0, LAST_MOMENT);
    if (overrides->retries < 0 && json_get(command, "retries"))
        overrides->retries = (int)CLAMP(json_int(command, "retries"), 0, G_MAXINT);
    if (!options->jobs)
        options->jobs = (int)CLAMP(json_int(command, "jobs"), 0, G_MAXINT);
    options->keep_going |= json_true(command, "keep_going");
    options->single_run |= json_true(command, "single_run") && !options->separate_runs;
    options->separate_runs |= json_true(command, "separate_runs");
    options->no_start |= json_true(command, "no_start") && !options->yes;
}

static bool has_selection(const Invocation *invocation, const Settings *settings, const cJSON *command)
{
    g_autoptr(GPtrArray) notebooks = g_ptr_array_new(), layers = g_ptr_array_new(), none = g_ptr_array_new();
    Selection selection = {.notebooks = notebooks, .layers = layers, .select = none, .exclude = none};
    read_selection(command, &selection);
    g_autofree char *digest = command_selection_digest(&selection, settings, invocation->host);
    return streq(digest, invocation->selection);
}

// A journal of format 1 has only the selection's digest, its scope and its plan. The scope spells out a simple
// selection, and any other stands for the notebooks that were planned. NULL if there is neither.
static cJSON *reconstruct_command(const Invocation *invocation, const Settings *settings)
{
    g_auto(GStrv) words = g_strsplit(invocation->scope, ",", -1);
    const char *const kinds[] = {"pipeline", "layers", "notebooks"};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autoptr(cJSON) command = cJSON_CreateObject();
        json_set(command, kinds[i],
                 i == 0 ? cJSON_CreateTrue()
                        : cJSON_CreateStringArray((const char *const *)words, (int)g_strv_length(words)));
        if (has_selection(invocation, settings, command))
            return g_steal_pointer(&command);
    }
    if (!invocation_has_plan(invocation))
        return NULL;
    cJSON *command = cJSON_CreateObject();
    cJSON *notebooks = json_set(command, "notebooks", cJSON_CreateArray());
    FOR_EACH (const Step, step, invocation->plan->steps)
        json_append_text(notebooks, step->id);
    return command;
}

static const char *why_unknown(const cJSON *recorded)
{
    return cJSON_IsNull(recorded) ? "held a credential, so it was not recorded"
                                  : "was given on another machine, and the workspace keeps only its hash";
}

cJSON *command_variables(const Invocation *invocation, const cJSON *given, GError **error)
{
    g_autoptr(cJSON) variables = cJSON_CreateObject();
    json_merge(variables, json_get(invocation->command, "variables"));
    const cJSON *variable;
    cJSON_ArrayForEach (variable, given) {
        const cJSON *recorded = cJSON_GetObjectItemCaseSensitive(variables, variable->string);
        if (!value_matches(recorded, variable->valuestring))
            return fail_null(error, ERROR_USAGE, "invocation %s did not have this --var %s. " KEEPS_PARAMETERS,
                             invocation->id, variable->string);
    }
    json_merge(variables, given);
    cJSON_ArrayForEach (variable, variables)
        if (!cJSON_IsString(variable))
            return fail_null(error, ERROR_USAGE, "--var %s %s. Give it again.", variable->string,
                             why_unknown(variable));
    return g_steal_pointer(&variables);
}

static Bundle *open_files(const Invocation *invocation, const char *root, const cJSON *variables, Settings **settings,
                          GError **error)
{
    const char *job = json_text(invocation->command, "job");
    if (!job) {
        *settings = settings_load(root, invocation->env, error);
        return NULL;
    }
    g_autofree char *file = names_job_file(job) ? g_canonicalize_filename(job, root) : NULL;
    g_autofree char *folder = g_canonicalize_filename(json_text_or(invocation->command, "bundle", "."), root);
    // A job file has a target of any name, which need not be an environment.
    const char *target = file && streq(invocation->env, IMPLICIT_TARGET) ? NULL : invocation->env;
    return bundle_open(&(BundleRequest){file ? root : folder, target, file, variables, root}, settings, error);
}

Bundle *command_open_project(const Invocation *invocation, const char *root, const cJSON *variables,
                             Settings **settings, GError **error)
{
    Bundle *bundle = open_files(invocation, root, variables, settings, error);
    if (*settings && json_true(invocation->command, "local"))
        settings_use_local_engine(*settings);
    return bundle;
}

bool command_recall(Invocation *invocation, const Settings *settings, RunOptions *options, GError **error)
{
    // A deploy comes before the first submission.
    if (!invocation->command && invocation->submissions->len == 0 && !options->deploy)
        return fail(error, ERROR_USAGE, "invocation %s did not record whether it was to deploy first. " REPEAT_IT,
                    invocation->id);
    if (!invocation->command)
        invocation->command = reconstruct_command(invocation, settings);
    if (!invocation->command)
        return fail(error, ERROR_USAGE, "invocation %s did not record its selection. " REPEAT_IT, invocation->id);
    read_selection(invocation->command, &options->selection);
    read_flags(invocation->command, options);
    if (!options->profile)
        options->profile = invocation->profile;
    return true;
}

bool command_check_compute(const Invocation *invocation, const RunOptions *options, const cJSON *compute,
                           GError **error)
{
    bool was_chosen = !options->reuse.id || options->overrides.compute.cluster || options->overrides.compute.serverless;
    if (invocation->command || was_chosen || !json_get(invocation->compute, "name") || !json_get(compute, "name"))
        return true;
    if (streq(json_text(invocation->compute, "id"), json_text(compute, "id")))
        return true;
    return fail(error, ERROR_USAGE, "invocation %s ran on %s, and did not record why: the settings say %s. " REPEAT_IT,
                invocation->id, json_text(invocation->compute, "name"), json_text(compute, "name"));
}

bool command_check_outside_values(const Invocation *invocation, const RunOptions *options, GError **error)
{
    g_autofree char *now = bundle_digest_outside_values(options->bundle);
    if (options->reuse.changed || digest_matches(json_text_or(invocation->command, "outside_values", now), now))
        return true;
    return fail(error, ERROR_REFUSED,
                "cannot resume %s as it is: BUNDLE_VAR_* or variable-overrides.json gave its variables other values "
                "than they do now. Set them as they were.\n"
                "  To go on with the new values: databricks-run resume %s --changed",
                invocation->id, invocation->id);
}

bool command_has_changed_flag(const Invocation *invocation, const ReuseOptions *repeated)
{
    return invocation->command ? json_true(invocation->command, "changed") : repeated->changed;
}

const char *command_other_parameter(const Invocation *invocation, const cJSON *given)
{
    const cJSON *parameter;
    cJSON_ArrayForEach (parameter, given) {
        const cJSON *recorded = cJSON_GetObjectItemCaseSensitive(invocation->parameters, parameter->string);
        if (!value_matches(recorded, parameter->valuestring))
            return parameter->string;
    }
    return NULL;
}

void resumed_values_clear(ResumedValues *values)
{
    g_clear_pointer(&values->parameters, cJSON_Delete);
    backfill_clear(&values->backfill);
}

static bool take_backfill(const Invocation *invocation, const Backfill *given, ResumedValues *values, GError **error)
{
    const char *key = json_text(invocation->command, "each");
    const cJSON *recorded = json_get(invocation->command, "values");
    if (given->key) { // a file may have other values by now
        g_autoptr(cJSON) now =
            cJSON_CreateStringArray((const char *const *)given->values->pdata, (int)given->values->len);
        if (!streq(given->key, key) || !cJSON_Compare(now, recorded, true))
            return fail(error, ERROR_USAGE, "invocation %s did not have this --each %s. " KEEPS_PARAMETERS,
                        invocation->id, given->key);
    }
    if (!key || cJSON_GetArraySize(recorded) == 0)
        return true;
    values->backfill = (Backfill){.key = g_strdup(key), .values = g_ptr_array_new_with_free_func(g_free)};
    const cJSON *value;
    cJSON_ArrayForEach (value, recorded)
        g_ptr_array_add(values->backfill.values, g_strdup(json_text_or(value, NULL, "")));
    cJSON_DeleteItemFromObjectCaseSensitive(values->parameters, key);
    return true;
}

bool command_resumed_values(const Invocation *invocation, const RunOptions *options, ResumedValues *values,
                            GError **error)
{
    g_autoptr(cJSON) given = command_given_parameters(options);
    const char *other = command_other_parameter(invocation, given);
    if (other)
        return fail(error, ERROR_USAGE, "invocation %s did not have this --param %s. " KEEPS_PARAMETERS, invocation->id,
                    other);
    values->parameters = cJSON_Duplicate(invocation->parameters, true);
    json_merge(values->parameters, given);
    if (!take_backfill(invocation, &options->backfill, values, error))
        return false;
    const cJSON *parameter;
    cJSON_ArrayForEach (parameter, values->parameters)
        if (!cJSON_IsString(parameter))
            return fail(error, ERROR_USAGE, "--param %s %s. Give it again.", parameter->string, why_unknown(parameter));
    return true;
}
