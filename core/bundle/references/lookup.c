#include "bundle/references/lookup.h"

#include "api/kinds.h"
#include "base/each.h"
#include "base/error.h"
#include "base/text.h"

typedef struct {
    const char *key;
    const char *list, *array, *name, *id; // as in KindFacts; all NULL for a `kind`
    Kind kind;
} LookupSource;

static const LookupSource sources[] = {
    {"cluster", .kind = KIND_CLUSTER},
    {"job", .kind = KIND_JOB},
    {"pipeline", .kind = KIND_PIPELINE},
    {"warehouse", .kind = KIND_WAREHOUSE},
    {"alert", "/api/2.0/sql/alerts", "results", "display_name", "id"},
    {"cluster_policy", "/api/2.0/policies/clusters/list", "policies", "name", "policy_id"},
    {"dashboard", "/api/2.0/preview/sql/dashboards", "results", "name", "id"},
    {"instance_pool", "/api/2.0/instance-pools/list", "instance_pools", "instance_pool_name", "instance_pool_id"},
    {"metastore", "/api/2.1/unity-catalog/metastores?max_results=0", "metastores", "name", "metastore_id"},
    {"notification_destination", "/api/2.0/notification-destinations", "results", "display_name", "id"},
    {"query", "/api/2.0/sql/queries", "results", "display_name", "id"},
    {"service_principal", "/api/2.0/preview/scim/v2/ServicePrincipals", "Resources", "displayName", "applicationId"},
};

static const LookupSource *find_source(const char *key)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        if (streq(sources[i].key, key))
            return &sources[i];
    return NULL;
}

// Two of the listings have no page tokens, so the server is asked to narrow them down.
static Pager *start_listing(Api *api, const LookupSource *source, const char *name)
{
    if (!source->list)
        return kind_list(api, source->kind, name);
    g_autoptr(GString) url = g_string_new(source->list);
    if (streq(source->key, "service_principal")) {
        g_autofree char *filter = g_strdup_printf("displayName eq '%s'", name);
        url_add(url, "filter", filter);
    } else if (streq(source->key, "dashboard")) {
        url_add(url, "q", name);
        url_add(url, "page_size", "250");
    }
    return pager_new(api, url->str, source->array, NULL);
}

static const YamlNode *find_id(Resolver *resolver, const LookupSource *source, const char *name, const YamlNode *at,
                               GError **error)
{
    g_autoptr(Pager) pager = start_listing(resolver->api, source, name);
    g_autoptr(cJSON) objects = pager_all(pager, error);
    if (!objects) {
        g_prefix_error(error, "%s:%d: looking up the %s '%s': ", at->file, at->line, source->key, name);
        return NULL;
    }
    const char *name_member = source->list ? source->name : kinds[source->kind].name;
    const char *id_member = source->list ? source->id : kinds[source->kind].id;
    const char *id = NULL;
    const cJSON *object;
    cJSON_ArrayForEach (object, objects) {
        if (!json_is(object, name_member, name))
            continue;
        if (id)
            return node_fail_null(at, error, "several in the workspace are named '%s'. Give the id with --var.", name);
        id = json_text(object, id_member);
    }
    if (!id)
        return node_fail_null(at, error, "none in the workspace is named '%s'. Correct it, or give an id with --var.",
                              name);
    return node_new_text(resolver->nodes, id, at);
}

const YamlNode *lookup_id(Resolver *resolver, const YamlNode *lookup, GError **error)
{
    if (lookup->kind != NODE_MAP || lookup->children->len != 1)
        return node_fail_null(lookup, error, "this must name one object, as in `lookup: {warehouse: NAME}`.");
    const YamlNode *wanted = lookup->children->pdata[0];
    const LookupSource *source = find_source(wanted->key);
    if (!source)
        return node_fail_null(wanted, error, "this kind of lookup is not supported. Give the id with --var.");
    const char *name;
    if (!resolver_text(resolver, wanted, &name, error))
        return NULL;
    if (!name)
        return node_fail_null(wanted, error, "the name to look up is empty.");
    return find_id(resolver, source, name, wanted, error);
}
