#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): glibc hides memmem() without it
#include "deploy/leaks.h"

#include "base/each.h"
#include "base/error.h"

#include <string.h>

// Anything shorter is a placeholder, which could stand in a file by chance.
#define SHORTEST_SECRET 16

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
                    comparison->has_hidden_files ? ".gitignore or `sync.exclude`" : "the overlay's exclude");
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
