#include "history/inputs.h"

#include "base/each.h"
#include "base/text.h"

static char *digest_stamps(const Step *step, const Sources *sources)
{
    if (!sources->stamp)
        return NULL;
    g_autoptr(GString) all = g_string_new(NULL);
    FOR_EACH (const char, name, step->code) {
        g_autofree char *stamp = sources->stamp(sources, name);
        g_string_append_printf(all, "%s\n", stamp ? stamp : "");
    }
    return text_digest(all->str);
}

Inputs inputs_of(const Step *step, const Sources *sources)
{
    return (Inputs){
        .parameters = g_strdup(step->parameters_digest),
        .settings = g_strdup(step->settings_digest),
        .source = g_strdup(step->source_digest),
        .launched = g_strdup(step->launched_digest),
        .stamps = digest_stamps(step, sources),
        .files = g_strdup(sources->files),
        .used_files = g_strdup(step->files_digest),
    };
}

Inputs inputs_copy(const Inputs *inputs)
{
    g_autoptr(cJSON) json = inputs_to_json(inputs);
    return inputs_from_json(json);
}

void inputs_clear(Inputs *inputs)
{
    g_free(inputs->parameters);
    g_free(inputs->settings);
    g_free(inputs->source);
    g_free(inputs->launched);
    g_free(inputs->stamps);
    g_free(inputs->files);
    g_free(inputs->used_files);
    *inputs = (Inputs){0};
}

cJSON *inputs_to_json(const Inputs *inputs)
{
    cJSON *json = cJSON_CreateObject();
    json_set_text(json, "parameters", inputs->parameters);
    json_set_text(json, "settings", inputs->settings);
    json_set_text(json, "source", inputs->source);
    json_set_text(json, "launched", inputs->launched);
    json_set_text(json, "stamps", inputs->stamps);
    json_set_text(json, "files", inputs->files);
    json_set_text(json, "used_files", inputs->used_files);
    if (inputs->files_are_inherited)
        json_set_bool(json, "files_are_inherited", true);
    return json;
}

Inputs inputs_from_json(const cJSON *json)
{
    return (Inputs){
        .parameters = g_strdup(json_text(json, "parameters")),
        .settings = g_strdup(json_text(json, "settings")),
        .source = g_strdup(json_text(json, "source")),
        .launched = g_strdup(json_text(json, "launched")),
        .stamps = g_strdup(json_text(json, "stamps")),
        .files = g_strdup(json_text(json, "files")),
        .used_files = g_strdup(json_text(json, "used_files")),
        .files_are_inherited = json_true(json, "files_are_inherited"),
    };
}
