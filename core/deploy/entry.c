#include "deploy/entry.h"

#include "base/error.h"
#include "base/text.h"

// It allows for a server's clock that is a little off.
#define JUST_NOW (5 * SECOND)

DeployEntry *entry_new(const char *root, const char *name)
{
    DeployEntry *entry = g_new(DeployEntry, 1);
    *entry = (DeployEntry){g_strdup(name), workspace_path(root, name)};
    return entry;
}

void entry_free(DeployEntry *entry)
{
    g_free(entry->name);
    g_free(entry->path);
    g_free(entry->copy);
    g_free(entry);
}

static bool same_stamp(const Stamp *a, const Stamp *b)
{
    return *a->text && streq(a->text, b->text);
}

void entry_update(DeployEntry *entry, const Object *object)
{
    LiveObject *live = &entry->live;
    Stamp stamp = {0};
    g_autofree char *text = object_stamp(object);
    if (text)
        g_strlcpy(stamp.text, text, sizeof stamp.text);
    if (!same_stamp(&stamp, &live->stamp))
        *live = (LiveObject){.stamp = stamp};
    live->seen_at = clock_now();
    if (!object)
        return;
    live->exists = true;
    live->type = object->type;
    live->size = object->size;
    live->modified_at = object->modified_at;
    live->just_modified = ABS(clock_epoch() - object->modified_at) < JUST_NOW;
    g_strlcpy(live->language, object->language ? object->language : "", sizeof live->language);
    const Version *deployed = &entry->record.deployed;
    if (same_stamp(&stamp, &entry->record.stamp))
        live->fingerprints[deployed->format] = deployed->fingerprint;
}

bool entry_has_content(const DeployEntry *entry)
{
    return entry->live.exists && (entry->live.type == OBJECT_NOTEBOOK || entry->live.type == OBJECT_FILE);
}

bool entry_holds(const DeployEntry *entry, const Version *version)
{
    return hash_equal(&entry->live.fingerprints[version->format], &version->fingerprint);
}

bool entry_is_ours(const DeployEntry *entry)
{
    return entry_holds(entry, &entry->record.deployed) || entry_holds(entry, &entry->record.pending);
}

Format entry_live_format(const DeployEntry *entry)
{
    if (entry->live.type == OBJECT_FILE)
        return FORMAT_FILE;
    const Version *known = version_exists(&entry->record.deployed) ? &entry->record.deployed : &entry->wanted;
    return known->format == FORMAT_JUPYTER ? FORMAT_JUPYTER : FORMAT_SOURCE;
}

bool entry_download(const DeployEntry *entry, Api *api, ObjectRequest *request, Format format, GError **error)
{
    if (!object_download(request, api, entry->path, format, error))
        return false;
    request->size = entry->live.size;
    return true;
}

static bool take_reply(DeployEntry *entry, const ObjectRequest *request, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (!object_request_finish(request, "read", entry->path, &cause)) {
        if (!error_is(cause, ERROR_NOT_FOUND))
            return fail_with(error, &cause);
        entry_update(entry, NULL);
    } else if (request->kind == REQUEST_STATUS) {
        Object *object = object_new(entry->name, call_reply(request->call)->json);
        entry_update(entry, object);
        object_free(object);
    } else {
        entry->live.fingerprints[request->format] =
            fingerprint_of_download(request->file, request->format, entry->live.language);
    }
    return true;
}

// Whether the live content has yet to be read in the format that compares it with this version.
static bool needs_download(const DeployEntry *entry, const Version *version)
{
    if (!version_exists(version))
        return false;
    bool same_type = (version->format == FORMAT_FILE) == (entry->live.type == OBJECT_FILE);
    bool already_read = entry->live.fingerprints[version->format].hex[0] != '\0';
    return same_type && !already_read;
}

// The content is read after the stamp. An edit in between then leaves a stamp that is too old, which only makes the
// next deploy read the content again.
bool entry_identify(DeployEntry *entry, Api *api, ObjectRequest *request, GError **error)
{
    if (request->call && !take_reply(entry, request, error))
        return false;
    object_request_clear(request);
    if (!entry_has_content(entry) || entry_is_ours(entry))
        return true;
    const Version *candidates[] = {&entry->record.deployed, &entry->record.pending, &entry->wanted};
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++)
        if (needs_download(entry, candidates[i]))
            return entry_download(entry, api, request, candidates[i]->format, error);
    return true;
}
