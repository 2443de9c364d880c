#include "deploy/in_use.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "deploy/leases/lock.h"

// The wait may last as long as a pipeline, and each look is several requests.
#define LOOK_EVERY (2 * SECOND)

// The name of something that the deploy would replace or remove, and that the claim's steps may use; else NULL.
static const char *find_used(const Claim *claim, const Comparison *comparison)
{
    const cJSON *uses = json_get(claim->content, "uses"), *name;
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    cJSON_ArrayForEach (name, json_get(uses, "names"))
        g_hash_table_add(names, (char *)json_text_or(name, NULL, ""));
    FOR_EACH (const DeployEntry, entry, comparison->entries) {
        if (entry->action != ACTION_UPLOAD && entry->action != ACTION_REMOVE)
            continue;
        const char *kind = entry->live.type == OBJECT_NOTEBOOK ? "any_notebook" : "any_file";
        if (g_hash_table_contains(names, entry->name) || (entry_has_content(entry) && json_true(uses, kind)))
            return entry->name;
    }
    return NULL;
}

bool in_use_find(Claims *claims, const Comparison *comparison, const char *own_id, char **user, GError **error)
{
    *user = NULL;
    if (!claims_list(claims, NULL, error))
        return false;
    for (guint i = claims->all->len; i-- > 0;)
        if (streq(((const Claim *)claims->all->pdata[i])->id, own_id))
            g_ptr_array_remove_index(claims->all, i);
    if (!claims_read(claims, error))
        return false;
    bool has_removed_one = false;
    FOR_EACH (const Claim, claim, claims->all) {
        const char *name = find_used(claim, comparison);
        bool is_live = name != NULL;
        if (is_live && claim_is_unattended(claim) && !claims_remove_if_idle(claims, claim, &is_live, error))
            return false;
        if (is_live) {
            g_autofree char *who = claim_describe(claim);
            *user = g_strdup_printf("%s, which may yet use %s", who, name);
            return true;
        }
        has_removed_one |= name && claim->state == CLAIM_EXPIRED;
    }
    // Its command may have come back just before that, with a new claim.
    return !has_removed_one || in_use_find(claims, comparison, own_id, user, error);
}

bool in_use_wait(Claims *claims, const Comparison *comparison, const char *own_id, Millis deadline, GError **error)
{
    for (;;) {
        g_autofree char *user = NULL;
        if (!loop_sleep(claims->api->loop, LOOK_EVERY, error) || !in_use_find(claims, comparison, own_id, &user, error))
            return false;
        if (!user)
            return true;
        if (clock_now() > deadline)
            return fail(error, ERROR_REFUSED,
                        "nothing was deployed: it has waited %d minutes for %s. Try again when that is done, or stop "
                        "it with `databricks-run cancel --env ENV ID`.",
                        (int)(LONGEST_LOCK_WAIT / MINUTE), user);
    }
}
