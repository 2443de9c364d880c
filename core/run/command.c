#include "run/command.h"

#include "base/each.h"
#include "base/path.h"
#include "base/text.h"
#include "bundle/open.h"
#include "settings/known_secrets.h"

#define MOST_IN_SCOPE 5

// The keys are numbers, and never change: journals store the digest.
static void add_words(cJSON *parts, int list, const GPtrArray *words)
{
    FOR_EACH (const char, word, words) {
        g_autofree char *key = g_strdup_printf("%d:%s", list, word);
        cJSON_AddStringToObject(parts, key, "");
    }
}

char *command_selection_digest(const Selection *selection, const Settings *settings, const char *host)
{
    g_autofree char *root = settings_workspace_path(settings, NULL, NULL);
    g_autofree char *pipeline_folder = NULL;
    settings_pipeline_folder(settings, &pipeline_folder, NULL);
    g_autoptr(cJSON) parts = cJSON_CreateObject();
    cJSON_AddStringToObject(parts, "0", settings_env(settings) ? settings_env(settings) : "");
    cJSON_AddStringToObject(parts, "1", host);
    cJSON_AddStringToObject(parts, "2", root ? root : "");
    if (pipeline_folder)
        cJSON_AddStringToObject(parts, "pipeline_folder", pipeline_folder);
    add_words(parts, 0, selection->layers);
    add_words(parts, 1, selection->notebooks);
    add_words(parts, 2, selection->select);
    add_words(parts, 3, selection->exclude);
    if (selection->job) {
        g_autofree char *variables = parameters_digest(selection->variables);
        cJSON_AddStringToObject(parts, "job", selection->job);
        cJSON_AddStringToObject(parts, "variables", secrets_public_digest(variables));
    }
    return parameters_digest(parts);
}

static void write_words(cJSON *command, const char *key, const GPtrArray *words)
{
    if (words->len > 0)
        json_set(command, key, cJSON_CreateStringArray((const char *const *)words->pdata, (int)words->len));
}

static void write_flag(cJSON *command, const char *key, bool is_set)
{
    if (is_set)
        json_set_bool(command, key, true);
}

// The values, with null for each that holds a credential.
static cJSON *without_secrets(const cJSON *values, const GPtrArray *secrets)
{
    cJSON *recorded = cJSON_CreateObject();
    const cJSON *value;
    cJSON_ArrayForEach (value, values) {
        if (secrets_is_secret_parameter(secrets, value->string, value->valuestring))
            cJSON_AddNullToObject(recorded, value->string);
        else
            cJSON_AddStringToObject(recorded, value->string, value->valuestring);
    }
    return recorded;
}

cJSON *command_describe(const RunOptions *options, const Settings *settings)
{
    cJSON *command = cJSON_CreateObject();
    json_set_text(command, "job", options->selection.job);
    if (options->bundle) {
        g_autofree char *folder = path_relative(settings_root(settings), options->bundle->root);
        json_set_text(command, "bundle", folder);
        g_autofree char *outside_values = bundle_digest_outside_values(options->bundle);
        json_set_text(command, "outside_values", outside_values);
    }
    if (options->selection.variables) {
        g_autoptr(GPtrArray) secrets = secrets_known(settings, options->profile);
        json_set(command, "variables", without_secrets(options->selection.variables, secrets));
    }
    write_flag(command, "pipeline", options->selection.pipeline);
    write_words(command, "layers", options->selection.layers);
    write_words(command, "notebooks", options->selection.notebooks);
    write_words(command, "select", options->selection.select);
    write_words(command, "exclude", options->selection.exclude);

    if (options->backfill.key) {
        json_set_text(command, "each", options->backfill.key);
        write_words(command, "values", options->backfill.values);
    }

    json_set_text(command, "cluster", options->overrides.compute.cluster);
    write_flag(command, "serverless", options->overrides.compute.serverless);
    if (options->overrides.timeout >= 0)
        json_set_int(command, "timeout", options->overrides.timeout);
    if (options->overrides.retries >= 0)
        json_set_int(command, "retries", options->overrides.retries);
    if (options->jobs)
        json_set_int(command, "jobs", options->jobs);
    write_flag(command, "local", settings_moved_here(settings));
    write_flag(command, "changed", options->reuse.changed);
    write_flag(command, "keep_going", options->keep_going);
    write_flag(command, "single_run", options->single_run || options->no_wait);
    write_flag(command, "separate_runs", options->separate_runs);
    write_flag(command, "no_start", options->no_start);
    return command;
}

cJSON *command_given_parameters(const RunOptions *options)
{
    cJSON *given = cJSON_CreateObject();
    json_merge(given, options->overrides.parameters);
    if (options->backfill.key)
        cJSON_AddStringToObject(given, options->backfill.key, options->backfill.typed);
    return given;
}

// NULL if they can't be worked out; planning then reports why.
static char *digest_configured_parameters(const Settings *settings, const cJSON *given)
{
    g_autoptr(cJSON) parameters = settings_parameters(settings, given, NULL);
    const cJSON *parameter;
    cJSON_ArrayForEach (parameter, given)
        cJSON_DeleteItemFromObjectCaseSensitive(parameters, parameter->string);
    return parameters ? parameters_digest(parameters) : NULL;
}

void command_record(Invocation *invocation, const RunOptions *options, const Settings *settings, const char *host,
                    const GPtrArray *secrets)
{
    const Selection *selection = &options->selection;
    const GPtrArray *named = selection->layers->len > 0 ? selection->layers : selection->notebooks;
    invocation->scope = named->len > 0 ? text_join(named, ",", MOST_IN_SCOPE) : g_strdup("pipeline");
    if (selection->job)
        text_assign(&invocation->scope, selection->job);
    invocation->profile = g_strdup(options->profile);
    invocation->host = g_strdup(host);
    invocation->selection = command_selection_digest(selection, settings, host);

    g_autoptr(cJSON) given = command_given_parameters(options);
    invocation->parameters = without_secrets(given, secrets);
    invocation->configured = digest_configured_parameters(settings, given);
}
