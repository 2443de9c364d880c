// Any text is either refused or a usable state, and any webhook names a plain number or nothing.
#include "watch/state.h"
#include "watch/webhooks.h"

#include <stdint.h>
#include <string.h>

#define OPENING "{\"format\":\"databricks-run watch\",\"version\":1,\"host\":\"h\",\"subject\":\"s\","
#define CURSOR "\"cursor\":{\"since\":1,\"floor\":1,\"from\":1,\"swept\":1,\"known\":["

static void parse(const char *opening, const char *rest)
{
    g_autofree char *text = g_strconcat(opening, rest, NULL);
    g_autoptr(WatchState) state = state_open(NULL, "h", "s", NULL);
    if (!state_parse(state, text, NULL))
        return;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    cursor_advance(state->cursor, 2 * LATEST_LISTING, true, seen);
    g_autoptr(cJSON) saved = cursor_to_json(state->cursor);
    g_autoptr(Cursor) again = cursor_from_json(saved);
    g_assert_nonnull(again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    parse("", text);
    parse(OPENING, text);
    parse(OPENING CURSOR, text);
    parse(OPENING CURSOR "]},\"pending\":{\"exec\":[{}", text);
    g_autofree char *id = webhook_run_id((const char *)data, size);
    g_assert_true(!id || strspn(id, G_CSET_DIGITS) == strlen(id));
    return 0;
}
