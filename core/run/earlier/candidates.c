#include "run/earlier/candidates.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "history/describe.h"
#include "history/salted.h"
#include "run/earlier/recall.h"

#define MOST_SHOWN 10

char *candidates_describe(const GPtrArray *invocations, const char *command, const GPtrArray *secrets)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const Invocation, invocation, invocations) {
        g_autofree char *parameters = invocation_parameters_line(invocation, secrets);
        g_ptr_array_add(lines, g_strdup_printf("  databricks-run %s %s  # %s: %s%s%s", command, invocation->id,
                                               invocation->env ? invocation->env : "no environment", invocation->scope,
                                               *parameters ? ", " : "", parameters));
    }
    return text_join(lines, "\n", MOST_SHOWN);
}

// The history is searched from the newest invocation back.
typedef struct {
    const History *history;
    const ResumeQuery *query;
    GHashTable *seen;      // a key for each selection and set of parameters; only its latest invocation counts
    GPtrArray *unfinished; // Invocation: of the environment and the selection, whatever their parameters
    GPtrArray *fitting;    // those of them that have the parameters too
    char *latest_success;  // the id of the latest one that fits, if that has succeeded
} Search;

static void search_clear(Search *search)
{
    g_hash_table_unref(search->seen);
    g_ptr_array_unref(search->fitting);
    g_ptr_array_unref(search->unfinished);
    g_free(search->latest_success);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

static bool is_of_interest(const ResumeQuery *query, const Invocation *invocation)
{
    if (!invocation->id) // it was killed before its first line
        return false;
    if (query->env && !streq(query->env, invocation->env))
        return false;
    return !query->selection || digest_matches(invocation->selection, query->selection);
}

static bool has_same_parameters(const ResumeQuery *query, const Invocation *invocation)
{
    if (query->configured && invocation->configured && !digest_matches(invocation->configured, query->configured))
        return false;
    return !command_other_parameter(invocation, query->parameters);
}

// Its selection and the parameters of its command. They are salted, and so the same whether the journal is our own or
// came from the workspace.
static char *describe_work(const Invocation *invocation, const char *salt)
{
    g_autoptr(cJSON) values = cJSON_Duplicate(invocation->parameters, true);
    salt_values(salt, values);
    for (cJSON *value = values->child, *next; value; value = next) {
        next = value->next;
        g_autofree char *key = g_strdup(value->string);
        cJSON_ReplaceItemInObjectCaseSensitive(values, key, cJSON_CreateString(json_text_or(value, "hash", "")));
    }
    g_autofree char *parameters = parameters_digest(values), *selection = salted_digest(salt, invocation->selection);
    return g_strconcat(selection, parameters, NULL);
}

// Most journals are read no further than their first and last lines.
static bool consider(Search *search, const char *id, GError **error)
{
    g_autoptr(Journal) journal = history_open(search->history, id, error);
    g_autoptr(Invocation) invocation = invocation_new();
    if (!journal || !journal_read(journal, READ_FIRST_LINE, invocation, error))
        return false;
    if (!is_of_interest(search->query, invocation))
        return true;
    g_autofree char *salt = salt_for(invocation->host, invocation->env);
    // An invocation of format 1 has no `configured`, so any later one with its other parameters takes its place.
    g_autofree char *short_key = describe_work(invocation, salt);
    g_autofree char *from_settings = salted_digest(salt, invocation->configured);
    g_autofree char *key = g_strconcat(short_key, from_settings, NULL);
    if (g_hash_table_contains(search->seen, key))
        return true;

    bool has_succeeded = journal_ends_in_success(journal);
    if (!has_succeeded && !journal_read(journal, READ_STATES, invocation, error))
        return false;
    has_succeeded |= invocation_has_succeeded(invocation);
    if (!has_succeeded && invocation->was_duplicate)
        return true;
    g_hash_table_add(search->seen, g_steal_pointer(&key));
    g_hash_table_add(search->seen, g_steal_pointer(&short_key));

    bool fits = has_same_parameters(search->query, invocation);
    if (has_succeeded) {
        if (fits && search->fitting->len == 0 && !search->latest_success)
            search->latest_success = g_strdup(id);
        return true;
    }
    if (fits)
        g_ptr_array_add(search->fitting, invocation);
    g_ptr_array_add(search->unfinished, g_steal_pointer(&invocation));
    return true;
}

static char *explain_other_parameters(const Invocation *invocation, const ResumeQuery *query)
{
    const char *key = command_other_parameter(invocation, query->parameters);
    if (key)
        return g_strdup_printf("there is nothing to resume with this --param %s. " KEEPS_PARAMETERS, key);
    return g_strdup_printf("the parameters in the settings have changed since invocation %s. " KEEPS_PARAMETERS,
                           invocation->id);
}

static char *explain_nothing_fits(const Search *search)
{
    const ResumeQuery *query = search->query;
    if (search->latest_success)
        return g_strdup_printf("there is nothing to resume: the latest invocation%s, %s, has already succeeded.",
                               query->selection ? " of this command" : "", search->latest_success);
    if (search->unfinished->len > 0)
        return explain_other_parameters(search->unfinished->pdata[0], query);
    if (!query->selection)
        return g_strdup("there is nothing to resume: no invocation on record is unfinished.");
    return g_strdup("there is nothing to resume: no invocation on record has this environment, selection and "
                    "parameters. Give the same ones as before, or leave out --resume.");
}

char *candidates_find_unfinished(const History *history, const ResumeQuery *query, GError **error)
{
    g_auto(Search) search = {
        .history = history,
        .query = query,
        .seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .unfinished = g_ptr_array_new_with_free_func((GDestroyNotify)invocation_free),
        .fitting = g_ptr_array_new(),
    };
    g_autoptr(GPtrArray) ids = history_ids(history);
    for (guint i = ids->len; i-- > 0;)
        if (!consider(&search, ids->pdata[i], error))
            return NULL;

    bool latest_has_succeeded = query->selection && search.latest_success;
    if (search.fitting->len == 1 && !latest_has_succeeded)
        return g_strdup(((const Invocation *)search.fitting->pdata[0])->id);
    if (search.fitting->len > 1 && !latest_has_succeeded) {
        g_autofree char *lines = candidates_describe(search.fitting, "resume", query->secrets);
        return fail_null(error, ERROR_USAGE, "several unfinished invocations could be meant. Choose one:\n%s", lines);
    }
    g_autofree char *reason = explain_nothing_fits(&search);
    g_autofree char *lines = candidates_describe(search.unfinished, "resume", query->secrets);
    return fail_null(error, ERROR_USAGE, "%s%s%s", reason, *lines ? "\nThese are unfinished:\n" : "", lines);
}
