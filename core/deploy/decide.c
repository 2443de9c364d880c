#include "deploy/decide.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"

#include <string.h>

#define MOST_LISTED 50

// Whether a source that was the file "a.py" has become the notebook "a", or the reverse. A workspace may count those as
// one name, so the old one must be deleted before the new one is uploaded.
static bool has_changed_type(const Comparison *comparison, const DeployEntry *leftover)
{
    static const char *const extensions[] = {".py", ".sql", ".scala", ".r"};
    if (object_type_is_file(leftover->live.type)) {
        g_autofree char *notebook = notebook_name(leftover->name);
        return comparison_find_source(comparison, notebook) != NULL;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++) {
        g_autofree char *file = g_strconcat(leftover->name, extensions[i], NULL);
        if (comparison_find_source(comparison, file))
            return true;
    }
    return false;
}

// Whether the content is ours to replace: what was deployed, what an unfinished deploy was uploading, or the same as
// the source. If so, the record is brought in line with it.
static bool recognise_content(DeployEntry *entry)
{
    Record *record = &entry->record;
    bool is_deployed = entry_holds(entry, &record->deployed);
    bool is_pending = entry_holds(entry, &record->pending);
    Version version;
    if (is_pending)
        version = record->pending;
    else if (is_deployed)
        version = record->deployed;
    else if (entry_holds(entry, &entry->wanted))
        version = entry->wanted;
    else
        return false;
    // The two versions look alike in the workspace, so nothing shows whether the upload arrived. Without a digest it is
    // made again.
    if (is_deployed && is_pending) {
        version = record->deployed;
        version.digest = (Hash){0};
    }
    // Likewise if the workspace does not show the environment's version that a source of unknown fate states.
    const Fingerprint *seen = &entry->live.versions[version.format].fingerprint;
    if (!is_deployed && !streq(seen->environment_version, version.fingerprint.environment_version) &&
        *version.fingerprint.environment_version)
        version.digest = (Hash){0};
    *record = (Record){.deployed = version, .stamp = entry->live.stamp};
    return true;
}

// What the sources call for, whoever the content belongs to.
static Action needed_action(const DeployEntry *entry)
{
    if (entry->item)
        return ACTION_UPLOAD;
    return entry->in_the_way ? ACTION_REMOVE : ACTION_NONE;
}

static void decide_for_our_content(const Comparison *comparison, DeployEntry *entry)
{
    if (!entry->item) {
        entry->action = ACTION_REMOVE;
        if (has_changed_type(comparison, entry))
            entry->in_the_way = true;
    } else if (hash_equal(&entry->record.deployed.digest, &entry->wanted.digest) && !entry->in_the_way) {
        entry->action = ACTION_KEEP;
    }
}

static void decide_for_other_content(DeployEntry *entry)
{
    bool would_be_lost = entry->action != ACTION_NONE;
    if (version_exists(&entry->record.deployed)) {
        entry->conflict = CONFLICT_EDITED;
        if (!would_be_lost)
            entry->action = ACTION_DISOWN;
    } else if (would_be_lost) {
        entry->conflict = CONFLICT_FOREIGN;
    }
}

// An older manifest knows a dashboard only by its bytes, which the workspace has rewritten, so nothing shows whether it
// was edited. That can wait until its source changes.
static bool is_unchanged_but_unverified(const DeployEntry *entry)
{
    const Version *deployed = &entry->record.deployed;
    if (entry->live.type != OBJECT_DOCUMENT || entry->in_the_way || *entry->record.stamp.text)
        return false;
    return hash_equal(&deployed->fingerprint.content, &deployed->digest) &&
           hash_equal(&deployed->digest, &entry->wanted.digest);
}

static void decide(const Comparison *comparison, DeployEntry *entry)
{
    const Object *object = entry->live.exists ? g_hash_table_lookup(comparison->objects, entry->name) : NULL;
    entry->in_the_way = object && comparison_is_in_the_way(comparison, object);
    entry->action = needed_action(entry);
    entry->conflict = CONFLICT_NONE;
    if (!entry_has_content(entry))
        entry->record = (Record){0};
    else if (recognise_content(entry))
        decide_for_our_content(comparison, entry);
    else if (is_unchanged_but_unverified(entry))
        entry->action = ACTION_KEEP;
    else
        decide_for_other_content(entry);
}

// Whether --force may delete it.
static bool may_be_deleted(const Comparison *comparison, const DeployEntry *entry)
{
    // We can keep no copy of an experiment, say, nor of what is in a hidden folder.
    if (entry->live.type == OBJECT_OTHER || (entry->conflict && entry->live.unreadable))
        return false;
    if (entry->live.type == OBJECT_FOLDER && strstr(entry->name, "/."))
        return false;
    // Someone's work is not deleted just because its folder has the name of a source.
    return !entry->conflict || !comparison_is_displaced(comparison, entry->name);
}

bool decide_actions(Comparison *comparison, GError **error)
{
    FOR_EACH (DeployEntry, entry, comparison->entries) {
        decide(comparison, entry);
        if (entry->in_the_way && !may_be_deleted(comparison, entry))
            return fail(error, ERROR_REFUSED,
                        "%s is in the way of the sources, and is not ours to delete. Move it, or rename the source.",
                        entry->path);
    }
    return true;
}

static const char *describe_conflict(const DeployEntry *entry)
{
    if (entry->live.unreadable && entry->action != ACTION_DISOWN)
        return "is not known to be as deployed, and the workspace will not export it, so no copy of it can be saved";
    if (entry->conflict == CONFLICT_FOREIGN)
        return "differs, and is not on record as deployed from here";
    if (entry->action == ACTION_DISOWN)
        return "was edited in the workspace, and has lost its source";
    return "was edited in the workspace";
}

char *how_to_see_an_edit(const Comparison *comparison)
{
    if (comparison->is_bundle)
        return g_strdup("See it in the workspace");
    return g_strdup_printf("See it with `databricks-run diff --env %s`", comparison->environment);
}

bool refuse_conflicts(const Comparison *comparison, GError **error)
{
    if (comparison_has_other_owner(comparison))
        return fail(error, ERROR_REFUSED,
                    "%s was deployed by project '%s', environment '%s'; this is project '%s', environment '%s'.\n"
                    "Check workspace_path and project.name. To take the folder over, add --force.",
                    comparison->root, comparison->manifest->project, comparison->manifest->environment,
                    comparison->project, comparison->environment);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const DeployEntry, entry, comparison->entries)
        if (entry->conflict)
            g_ptr_array_add(lines, g_strdup_printf("%s %s", entry->name, describe_conflict(entry)));
    if (lines->len == 0)
        return true;
    g_autofree char *list = text_join(lines, "\n  ", MOST_LISTED);
    g_autofree char *how = how_to_see_an_edit(comparison);
    return fail(error, ERROR_REFUSED,
                "deploying would lose work in %s:\n  %s\n"
                "%s and bring it into the sources, or add --force, which first saves a copy of what it replaces.",
                comparison->root, list, how);
}
