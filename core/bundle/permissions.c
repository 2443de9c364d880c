#include "bundle/permissions.h"

#include "base/text.h"
#include "bundle/config/types.h"
#include "bundle/references/resolver.h"

static const char *const principals[] = {"user_name", "group_name", "service_principal_name"};
static const char *const levels[] = {"CAN_VIEW", "CAN_MANAGE_RUN", "CAN_MANAGE", "IS_OWNER"}; // lowest first

static size_t rank(const char *level)
{
    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++)
        if (streq(levels[i], level))
            return i;
    return 0;
}

// The member that says whom the permission is for, or NULL.
static const cJSON *principal_of(const cJSON *permission)
{
    for (size_t i = 0; i < G_N_ELEMENTS(principals); i++)
        if (json_text(permission, principals[i]))
            return json_get(permission, principals[i]);
    return NULL;
}

static cJSON *find_permission(const cJSON *permissions, const cJSON *principal)
{
    cJSON *permission;
    cJSON_ArrayForEach (permission, permissions)
        if (json_is(permission, principal->string, json_text(principal, NULL)))
            return permission;
    return NULL;
}

static void grant(cJSON *permissions, const cJSON *principal, const char *level)
{
    cJSON *permission = find_permission(permissions, principal);
    if (permission && rank(json_text(permission, "level")) >= rank(level))
        return;
    if (!permission) {
        permission = json_append_object(permissions);
        json_set_text(permission, principal->string, json_text(principal, NULL));
    }
    json_set_text(permission, "level", level);
}

// Those who are in `except`, which may be NULL, are passed over.
static void grant_all(cJSON *permissions, const cJSON *declared, const cJSON *except)
{
    const cJSON *entry;
    cJSON_ArrayForEach (entry, declared) {
        const cJSON *principal = principal_of(entry);
        const char *level = json_text_or(entry, "level", json_text(entry, "permission_level"));
        if (principal && level && !find_permission(except, principal))
            grant(permissions, principal, streq(level, "CAN_RUN") ? "CAN_MANAGE_RUN" : level);
    }
}

bool permissions_gather(DeclaredJob *job, GError **error)
{
    const YamlNode *section = resolver_section(job->resolver, "permissions", NODE_LIST, error);
    if (!section)
        return false;
    g_autoptr(cJSON) of_bundle = typed_json(section, true, error);
    if (!of_bundle)
        return false;
    g_autoptr(cJSON) of_job = cJSON_DetachItemFromObjectCaseSensitive(job->settings, "permissions");
    g_autoptr(cJSON) of_job_file = cJSON_DetachItemFromObjectCaseSensitive(job->settings, "access_control_list");
    job->permissions = cJSON_CreateArray();
    grant_all(job->permissions, of_job, NULL);
    grant_all(job->permissions, of_job_file, NULL);
    grant_all(job->permissions, of_bundle, of_job);
    return true;
}
