#include "engine/workspace/local_copies.h"

#include "base/text.h"
#include "deploy/manifest.h"
#include "deploy/origin.h"

// So many are exported side by side, in no more time than it takes to fetch the manifest.
#define FEW_OBJECTS 20

struct LocalCopies {
    Api *api;
    const Settings *settings;
    char *top;
    guint asked_for;
    Manifest *manifest;
    Assembly *assembly; // NULL without a manifest
};

LocalCopies *local_copies_new(Api *api, const Settings *settings, const char *top)
{
    LocalCopies *copies = g_new(LocalCopies, 1);
    *copies = (LocalCopies){api, settings, g_strdup(top)};
    return copies;
}

void local_copies_free(LocalCopies *copies)
{
    g_clear_pointer(&copies->manifest, manifest_free);
    g_clear_pointer(&copies->assembly, assembly_free);
    g_free(copies->top);
    g_free(copies);
}

static void load(LocalCopies *copies)
{
    g_autoptr(Call) call = manifest_start_origin(copies->api, copies->top);
    if (call_wait(call, NULL))
        copies->manifest = manifest_parse(call_reply(call)->body, false, NULL);
    loop_wake_at(copies->api->loop, 0); // for the caller's requests that have ended meanwhile
    if (copies->manifest)
        copies->assembly = assembly_to_deploy(copies->settings, NULL);
}

GBytes *local_copies_read(LocalCopies *copies, const Object *object)
{
    if (copies->asked_for++ == FEW_OBJECTS)
        load(copies);
    if (!copies->assembly)
        return NULL;
    const Record *record = g_hash_table_lookup(copies->manifest->records, object->name);
    const Item *item = assembly_find(copies->assembly, object->name);
    g_autofree char *stamp = object_stamp(object);
    if (!record || !item || item->format != record->deployed.format || !streq(stamp, record->stamp.text))
        return NULL;
    g_autoptr(GString) content = g_string_new(NULL);
    Version version;
    if (!version_of_item(copies->assembly, item, sink_to_string, content, &version, NULL) ||
        !hash_equal(&version.digest, &record->deployed.digest))
        return NULL;
    return g_string_free_to_bytes(g_steal_pointer(&content));
}
