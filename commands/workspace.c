// `workspace`: the workspace's folders.
#include "api/workspace.h"
#include "api/identity.h"
#include "services/service.h"

static struct {
    Millis modified_after;
} args;

static const TableColumn columns[] = {
    {"TYPE", "object_type"}, {"LANGUAGE", "language"}, {"MODIFIED", "modified_at", column_time}, {"PATH", "path"}, {0},
};

static char *choose_folder(Cli *cli, GError **error)
{
    const char *typed = cli_operand(cli, 0);
    if (typed && *typed == '/')
        return g_strdup(typed);
    if (!typed && !settings_env(cli->settings))
        return g_strdup("/");
    g_autofree char *root = find_workspace_path(cli->api, cli->settings, error);
    if (!root)
        error_append(error, "Or give an absolute path, such as /Shared.");
    return root ? workspace_path(root, typed ? typed : "") : NULL;
}

static bool list(Cli *cli, GError **error)
{
    if (!cli_api(cli, error))
        return false;
    g_autofree char *folder = choose_folder(cli, error);
    g_autoptr(cJSON) objects = folder ? workspace_list(cli->api, folder, args.modified_after, error) : NULL;
    if (!objects)
        return false;
    cJSON *extra = cJSON_GetArrayItem(objects, (int)service_args.limit);
    while (extra) {
        cJSON *next = extra->next;
        cJSON_Delete(cJSON_DetachItemViaPointer(objects, extra));
        extra = next;
    }
    show_items(columns, objects);
    return true;
}

static const Option options[] = {
    {"modified-after", 0, "TIME", "leave out notebooks and files that are older: 2027-01-31, or an age such as 2h",
     .time = &args.modified_after},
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
