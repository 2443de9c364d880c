#include "deploy/diff/differences.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "deploy/decide.h"
#include "deploy/diff/masking.h"
#include "deploy/diff/unified.h"
#include "deploy/leaks.h"
#include "deploy/origin.h"
#include "deploy/phase.h"
#include "settings/transforms.h"

#include <string.h>

// A plain file that is larger is only said to differ.
#define LARGEST_SHOWN (10 * MEGABYTE)

typedef struct {
    Format format;
    GString *content;
    bool is_left_out; // it is too large, or cannot be read
} DiffSide;

typedef struct {
    const DeployEntry *entry;
    cJSON *json;
    const GPtrArray *transforms;
} Difference;

static void collect(void *self, const char *piece, gsize length)
{
    DiffSide *side = self;
    if (side->format == FORMAT_FILE && side->content->len + length > LARGEST_SHOWN)
        side->is_left_out = true;
    if (!side->is_left_out)
        sink_to_string(side->content, piece, length);
}

static char *show_cells(const Notebook *notebook)
{
    GString *text = g_string_new(NULL);
    g_autofree char *environment = environment_describe(&notebook->environment);
    if (*environment)
        g_string_append_printf(text, "# %%%% environment\n%s", environment);
    FOR_EACH (const NotebookCell, cell, notebook->cells) {
        g_autofree char *code = g_strchomp(g_strdup(cell->text));
        g_string_append_printf(text, "# %%%% %s\n%s\n", cell->magic, code);
    }
    return g_string_free(text, false);
}

// The text to compare, or NULL if it is none. A notebook's leaves out what a workspace may change.
static char *show(const DiffSide *side, bool as_cells)
{
    const GString *content = side->content;
    if (side->is_left_out || memchr(content->str, 0, content->len))
        return NULL;
    if (side->format == FORMAT_FILE || content->len == 0)
        return g_strdup(content->str);
    g_autoptr(GBytes) bytes = g_bytes_new_static(content->str, content->len);
    g_autoptr(Notebook) notebook = as_cells ? notebook_parse(bytes, NULL) : NULL;
    if (notebook)
        return show_cells(notebook);
    GString *text = g_string_new(NULL);
    for (const char *at = content->str; *at; at++)
        if (at[0] != '\r' || at[1] != '\n')
            g_string_append_c(text, *at);
    while (text->len && text->str[text->len - 1] == '\n')
        g_string_truncate(text, text->len - 1);
    return g_string_free(g_string_append_c(text, '\n'), false);
}

static char *diff_of(const GPtrArray *transforms, const DeployEntry *entry, const DiffSide *live, const DiffSide *local)
{
    bool as_cells = live->format == FORMAT_JUPYTER || local->format == FORMAT_JUPYTER;
    g_autofree char *before = show(live, as_cells);
    g_autofree char *after = show(local, as_cells);
    bool texts_differ = !streq(before, after);
    const Record *record = &entry->record;
    bool may_hold_secret = entry->wanted.holds_secret || record->deployed.holds_secret || record->pending.holds_secret;
    if (before && after)
        mask_secrets(transforms, may_hold_secret, &before, &after);
    g_autofree char *hunks = before && after ? unified_hunks(before, after) : NULL;
    g_autofree char *from =
        entry_has_content(entry) ? g_strconcat("workspace/", entry->name, NULL) : g_strdup("/dev/null");
    g_autofree char *to = entry->item ? g_strconcat("local/", entry->name, NULL) : g_strdup("/dev/null");
    if (!hunks)
        return g_strdup_printf("Binary or large files %s and %s differ\n", from, to);
    if (!*hunks && texts_differ)
        return g_strdup_printf("%s and %s differ only in a secret, which is not shown\n", from, to);
    if (!*hunks && entry_has_content(entry) && entry->item)
        return g_strdup_printf("%s and %s differ only in type, spacing or metadata\n", from, to);
    return g_strdup_printf("--- %s\n+++ %s\n%s", from, to, hunks);
}

static bool advance(void *self, WorkItem *work, GError **error)
{
    const Comparison *comparison = self;
    const Difference *difference = work->subject;
    const DeployEntry *entry = difference->entry;
    ObjectRequest *request = &work->request;
    if (entry_has_content(entry) && !request->call)
        return entry_download(entry, comparison->api, request, entry_live_format(entry), error);
    bool is_refused = request->call && download_was_refused(request);
    if (is_refused && request->format == FORMAT_JUPYTER)
        return entry_download(entry, comparison->api, request, FORMAT_SOURCE, error);
    if (request->call && !is_refused && !object_request_finish(request, "read", entry->path, error))
        return false;
    g_autoptr(GString) live_content = g_string_new(NULL);
    g_autoptr(GString) local_content = g_string_new(NULL);
    DiffSide live = {request->format, live_content, .is_left_out = is_refused},
             local = {entry->wanted.format, local_content};
    if (request->call && !is_refused)
        file_stream(request->file, collect, &live);
    object_request_clear(request);
    if (entry->item && !assembly_stream(comparison->assembly, entry->item, collect, &local, error))
        return false;
    g_autofree char *diff = diff_of(difference->transforms, entry, &live, &local);
    g_autofree char *valid = g_utf8_make_valid(diff, -1);
    g_autofree char *redacted = http_redact(comparison->api->http, valid);
    json_set_text(difference->json, "diff", redacted);
    return true;
}

static bool is_difference(const DeployEntry *entry)
{
    if (entry->action == ACTION_NONE || entry->action == ACTION_KEEP)
        return false;
    return entry->item || entry_has_content(entry); // a folder that goes has nothing to show
}

static const char *change_of(const DeployEntry *entry)
{
    if (!entry->item)
        return "removed";
    return entry_has_content(entry) ? "changed" : "added";
}

cJSON *differences_find(Api *api, const Settings *settings, GError **error)
{
    static const char *const conflicts[] = {[CONFLICT_EDITED] = "edited", [CONFLICT_FOREIGN] = "foreign"};
    g_autoptr(Comparison) comparison = comparison_of_sources(api, settings, error);
    g_autoptr(GPtrArray) transforms = comparison ? transforms_read(settings, error) : NULL;
    if (!transforms)
        return NULL;
    if (!compare_with_workspace(comparison, error))
        return NULL;
    if (!decide_actions(comparison, error) || !refuse_deployed_ignored(comparison, error))
        return NULL;
    origin_tell(api->user, comparison->manifest->origin);
    if (comparison_has_other_owner(comparison))
        user_tell(api->user, TONE_WARNING, "%s was deployed by project '%s', environment '%s'", comparison->root,
                  comparison->manifest->project, comparison->manifest->environment);
    g_autoptr(cJSON) result = cJSON_CreateArray();
    g_autoptr(GPtrArray) differences = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const DeployEntry, entry, comparison->entries) {
        if (!is_difference(entry))
            continue;
        Difference difference = {entry, json_append_object(result), transforms};
        json_set_text(difference.json, "name", entry->name);
        json_set_text(difference.json, "change", change_of(entry));
        json_set_text(difference.json, "conflict", conflicts[entry->conflict]);
        g_ptr_array_add(differences, g_memdup2(&difference, sizeof difference));
    }
    DeployPhase phase = {api, .title = "Comparing", .width = FULL_WIDTH, .advance = advance, .data = comparison};
    if (!phase_run(&phase, differences, error))
        return NULL;
    return g_steal_pointer(&result);
}
