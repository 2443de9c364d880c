// `workspace`: the workspace's folders.
#include "api/workspace.h"
#include "base/text.h"
#include "cli/service.h"

static const Column columns[] = {
    {"TYPE", "object_type"}, {"LANGUAGE", "language"}, {"MODIFIED", "modified_at", column_time}, {"PATH", "path"}, {0},
};

static char *choose_folder(Cli *cli, GError **error)
{
    const char *typed = cli_operand(cli, 0);
    if (typed && *typed == '/')
        return g_strdup(typed);
    if (!typed && !settings_env(cli->settings))
        return g_strdup("/");
    g_autofree char *root = settings_workspace_path(cli->settings, error);
    if (!root)
        error_append(error, "Or give an absolute path, such as /Shared.");
    return root ? workspace_path(root, typed ? typed : "") : NULL;
}

static int by_path(const void *a, const void *b)
{
    return text_compare_naturally(json_text_or(*(cJSON *const *)a, "path", ""),
                                  json_text_or(*(cJSON *const *)b, "path", ""));
}

static bool list(Cli *cli, GError **error)
{
    Millis after = 0;
    gint64 limit = G_MAXINT;
    if (!cli_time(cli, "modified-after", &after, error) || !cli_number(cli, "limit", 1, G_MAXINT, &limit, error) ||
        !cli_api(cli, error))
        return false;
    g_autofree char *folder = choose_folder(cli, error);
    if (!folder)
        return false;
    g_autoptr(GString) url = g_string_new("/api/2.0/workspace/list");
    url_add(url, "path", folder);
    if (after)
        url_add_int(url, "notebooks_modified_after", after);
    g_autoptr(cJSON) listing = api_get(cli->api, url->str, error);
    if (!listing)
        return false;
    // The server gives no order, and filters only notebooks.
    g_autoptr(GPtrArray) objects = g_ptr_array_new();
    cJSON *object;
    cJSON_ArrayForEach (object, json_get(listing, "objects"))
        if (!json_int(object, "modified_at") || json_int(object, "modified_at") > after)
            g_ptr_array_add(objects, object);
    g_ptr_array_sort(objects, by_path);
    g_autoptr(cJSON) shown = cJSON_CreateArray();
    for (guint i = 0; i < MIN(objects->len, limit); i++)
        cJSON_AddItemReferenceToArray(shown, objects->pdata[i]);
    show_items(cli, columns, shown);
    return true;
}

static const Option options[] = {
    {"modified-after", 0, "TIME", "leave out notebooks and files that are older: 2027-01-31, or an age such as 2h"},
    {0},
};

static const Command verbs[] = {
    {"list",
     "list a folder (default: the environment's workspace_path, else /)",
     "[PATH]",
     {options, list_options},
     .run = list},
    {0},
};

const Command workspace_command = {
    "workspace",
    "list the workspace's notebooks and folders",
    .examples = "databricks-run workspace list --env dev bronze --modified-after 2h\n",
    .verbs = verbs,
};
