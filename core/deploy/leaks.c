#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): glibc hides memmem() without it
#include "deploy/leaks.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"

#include <string.h>

// Anything shorter is a placeholder, which could stand in a file by chance.
#define SHORTEST_SECRET 16
#define MOST_LISTED 20

typedef struct {
    const char *secret;
    GString *window; // the end of the previous piece and then the latest, since the secret may span the two
    bool found;
} SecretSearch;

static void search_piece(void *self, const char *piece, gsize length)
{
    SecretSearch *search = self;
    GString *window = g_string_append_len(search->window, piece, (gssize)length);
    gsize width = strlen(search->secret);
    if (memmem(window->str, window->len, search->secret, width))
        search->found = true;
    g_string_erase(window, 0, (gssize)(window->len - MIN(window->len, width)));
}

static bool check_item(const Comparison *comparison, const Item *item, const char *secret, GError **error)
{
    g_autoptr(GString) window = g_string_new(NULL);
    SecretSearch search = {secret, window};
    if (!assembly_stream(comparison->assembly, item, search_piece, &search, error))
        return false;
    if (search.found)
        return fail(error, ERROR_USAGE,
                    "%s holds the credential from %s, which anyone who may read the folder would see. "
                    "Take it out, or add the file to %s.",
                    item->path, comparison->api->credentials->origin,
                    comparison->is_bundle ? ".gitignore or `sync.exclude`" : "the overlay's exclude");
    return true;
}

bool refuse_leaks(const Comparison *comparison, GError **error)
{
    g_autoptr(GPtrArray) secrets = credentials_secrets(comparison->api->credentials);
    FOR_EACH (const char, secret, secrets) {
        if (strlen(secret) < SHORTEST_SECRET)
            continue;
        FOR_EACH (const DeployEntry, entry, comparison->entries)
            if (entry->action == ACTION_UPLOAD && !check_item(comparison, entry->item, secret, error))
                return false;
    }
    return true;
}

bool refuse_deployed_ignored(const Comparison *comparison, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const DeployEntry, entry, comparison->entries) {
        if (!entry_has_content(entry) || !g_hash_table_contains(comparison->manifest->records, entry->name))
            continue;
        char *file = assembly_ignored_source(comparison->assembly, entry->name, entry->live.type == OBJECT_NOTEBOOK);
        if (file)
            g_ptr_array_add(files, file);
    }
    if (files->len == 0)
        return true;
    g_autofree char *list = text_join(files, "\n  ", MOST_LISTED);
    return fail(
        error, ERROR_USAGE,
        "these files are deployed in %s, but git ignores them, or they are secrets or installed packages that "
        "it does not track:\n  %s\n"
        "To go on deploying one, put it under `include` in the overlay. To remove it from the workspace, put it "
        "under `exclude`.",
        comparison->root, list);
}
