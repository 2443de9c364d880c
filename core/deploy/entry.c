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
    live->unreadable = false; // the refusal may have passed
    live->seen_at = clock_now();
    if (!object)
        return;
    live->exists = true;
    live->type = object->type;
    live->id = object->id;
    live->size = object->size;
    live->modified_at = object->modified_at;
    live->just_modified = ABS(clock_epoch() - object->modified_at) < JUST_NOW;
    g_strlcpy(live->language, object->language ? object->language : "", sizeof live->language);
    const Version *deployed = &entry->record.deployed;
    if (same_stamp(&stamp, &entry->record.stamp))
        live->versions[deployed->format] = (Version){deployed->format, .fingerprint = deployed->fingerprint};
}

bool entry_has_content(const DeployEntry *entry)
{
    return entry->live.exists && (entry->live.type == OBJECT_NOTEBOOK || object_type_is_file(entry->live.type));
}

// What cannot be read is known by its stamp. Where the record has none that could tell, it is believed as far as
// nothing is at stake: for a source that needs no upload, and for a plain file, which is not edited in place at that
// size.
static bool is_presumed_to_hold(const DeployEntry *entry, const Version *version)
{
    const LiveObject *live = &entry->live;
    const Record *record = &entry->record;
    bool is_plain_file = live->type == OBJECT_FILE && version->format == FORMAT_FILE;
    bool is_wanted = hash_equal(&version->digest, &entry->wanted.digest);
    if (!version_exists(version) || version == &entry->wanted)
        return false;
    if (is_plain_file && is_wanted && live->size && live->size != entry->wanted.size)
        return false;
    if (version == &record->pending)
        return is_plain_file;
    if (*record->stamp.text)
        return same_stamp(&record->stamp, &live->stamp);
    bool was_taken_by_force = !*version->digest.hex;
    return is_plain_file || is_wanted || was_taken_by_force;
}

bool entry_holds(const DeployEntry *entry, const Version *version)
{
    Version live = entry->live.versions[version->format];
    if (entry->live.unreadable && !version_exists(&live))
        return is_presumed_to_hold(entry, version);
    // An environment that the source has too is not lost. Older manifests have none on record.
    const Fingerprint *wanted = &entry->wanted.fingerprint;
    if (entry->item && streq(live.fingerprint.environment.hex, wanted->environment.hex))
        live.fingerprint.environment = version->fingerprint.environment;
    return version_matches(&live, version);
}

bool entry_is_ours(const DeployEntry *entry)
{
    return entry_holds(entry, &entry->record.deployed) || entry_holds(entry, &entry->record.pending);
}

Format entry_live_format(const DeployEntry *entry)
{
    if (object_type_is_file(entry->live.type))
        return FORMAT_FILE;
    if (entry->live.only_as_source)
        return FORMAT_SOURCE;
    const Version *known = version_exists(&entry->record.deployed) ? &entry->record.deployed : &entry->wanted;
    return known->format == FORMAT_JUPYTER ? FORMAT_JUPYTER : FORMAT_SOURCE;
}

bool entry_download(const DeployEntry *entry, Api *api, ObjectRequest *request, Format format, GError **error)
{
    if (format == FORMAT_JUPYTER && entry->live.only_as_source)
        format = FORMAT_SOURCE;
    if (!object_download(request, api, entry->path, format, error))
        return false;
    request->size = entry->live.size;
    return true;
}

void entry_take_download(DeployEntry *entry, const ObjectRequest *request)
{
    LiveObject *live = &entry->live;
    live->versions[request->format] = version_of_download(request->file, entry->name, request->format, live->language);
    if (live->only_as_source)
        live->versions[FORMAT_JUPYTER] = version_of_download(request->file, entry->name, FORMAT_JUPYTER, "");
}

static bool take_failure(DeployEntry *entry, const ObjectRequest *request, GError **cause, GError **error)
{
    if (error_is(*cause, ERROR_NOT_FOUND))
        entry_update(entry, NULL);
    else if (!download_was_refused(request))
        return fail_with(error, cause);
    else if (request->format == FORMAT_JUPYTER && download_is_impossible(request))
        entry->live.only_as_source = true;
    else
        entry->live.unreadable = true;
    return true;
}

static bool take_reply(DeployEntry *entry, const ObjectRequest *request, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (!object_request_finish(request, "read", entry->path, &cause))
        return take_failure(entry, request, &cause, error);
    if (request->kind == REQUEST_STATUS) {
        Object *object = object_new(entry->name, call_reply(request->call)->json);
        entry_update(entry, object);
        object_free(object);
    } else {
        entry_take_download(entry, request);
    }
    return true;
}

// Whether the live content has yet to be read in the format that compares it with this version.
static bool needs_download(const DeployEntry *entry, const Version *version)
{
    if (!version_exists(version))
        return false;
    bool same_type = (version->format == FORMAT_FILE) == object_type_is_file(entry->live.type);
    bool already_read = version_exists(&entry->live.versions[version->format]);
    return same_type && !already_read;
}

// The content is read after the stamp. An edit in between then leaves a stamp that is too old, which only makes the
// next deploy read the content again.
bool entry_identify(DeployEntry *entry, Api *api, ObjectRequest *request, GError **error)
{
    if (request->call && !take_reply(entry, request, error))
        return false;
    object_request_clear(request);
    if (!entry_has_content(entry) || entry->live.unreadable || entry_is_ours(entry))
        return true;
    const Version *candidates[] = {&entry->record.deployed, &entry->record.pending, &entry->wanted};
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++)
        if (needs_download(entry, candidates[i]))
            return entry_download(entry, api, request, candidates[i]->format, error);
    return true;
}
