// `catalog`: what Unity Catalog holds.
#include "api/catalog.h"
#include "services/service.h"

static char *type_of(const cJSON *object)
{
    if (json_get(object, "volume_type"))
        return g_strconcat(json_text_or(object, "volume_type", ""), " VOLUME", NULL);
    return g_strdup(json_text_or(object, "table_type", json_text_or(object, "catalog_type", "")));
}

static const TableColumn columns[] = {
    {"NAME", "name"}, {"TYPE", NULL, type_of}, {"OWNER", "owner"}, {"COMMENT", "comment"}, {0}};

static bool list(Cli *cli, GError **error)
{
    static const char *const kinds_by_depth[][3] = {{"catalogs"}, {"schemas"}, {"tables", "volumes"}};
    g_autoptr(GString) name = g_string_new(cli_operand(cli, 0));
    g_string_replace(name, "`", "", 0); // as SQL quotes a name
    g_auto(GStrv) parts = g_strsplit(name->str, ".", -1);
    guint depth = g_strv_length(parts);
    if (depth > 2 || g_strv_contains((const char *const *)parts, ""))
        return fail(error, ERROR_USAGE, "give CATALOG or CATALOG.SCHEMA, not '%s'", name->str);
    if (!cli_api(cli, error))
        return false;
    g_autoptr(cJSON) items = cJSON_CreateArray();
    for (const char *const *kind = kinds_by_depth[depth]; *kind; kind++) {
        g_autoptr(Pager) pager = catalog_list(cli->api, *kind, parts[0], depth == 2 ? parts[1] : NULL);
        if (!gather_list(pager, items, error))
            return false;
    }
    show_items(columns, items);
    return true;
}

static const Command verbs[] = {
    {"list",
     "list the catalogs, a catalog's schemas, or a schema's tables and volumes",
     "[CATALOG[.SCHEMA]]",
     {list_options},
     .run = list},
    {0},
};

const Command catalog_command = {
    "catalog",
    "list catalogs, schemas, tables and volumes",
    .examples = "databricks-run catalog list shop.gold\n",
    .verbs = verbs,
};
