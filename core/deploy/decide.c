#include "deploy/decide.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"

#include <string.h>

// A workspace may count the file "a.py" and the notebook "a" as one name, so the one goes before the other comes.
static bool has_changed_type(const Comparison *comparison, const DeployEntry *leftover)
{
    static const char *const extensions[] = {".py", ".sql", ".scala", ".r"};
    if (leftover->live.type == OBJECT_FILE) {
        g_autofree char *notebook = notebook_name(leftover->name);
        return assembly_find(comparison->assembly, notebook) != NULL;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++) {
        g_autofree char *file = g_strconcat(leftover->name, extensions[i], NULL);
        if (assembly_find(comparison->assembly, file))
            return true;
    }
    return false;
}

// Settles what an unfinished deploy left open, and adopts what equals its source. False if the content is not ours.
static bool claim(DeployEntry *entry)
{
    Record *record = &entry->record;
    bool deployed = entry_holds(entry, &record->deployed), pending = entry_holds(entry, &record->pending);
    if (deployed && pending)
        record->deployed.digest = (Hash){0}; // nothing shows whether that upload arrived, so it is made again
    else if (pending)
        record->deployed = record->pending;
    else if (!deployed && entry_holds(entry, &entry->wanted))
        record->deployed = entry->wanted;
    else if (!deployed)
        return false;
    *record = (Record){record->deployed, entry->live.stamp};
    return true;
}

static void decide(const Comparison *comparison, DeployEntry *entry)
{
    const Object *object = entry->live.exists ? g_hash_table_lookup(comparison->objects, entry->name) : NULL;
    entry->in_the_way = object && comparison_is_in_the_way(comparison, object);
    entry->action = entry->item ? ACTION_UPLOAD : entry->in_the_way ? ACTION_REMOVE : ACTION_NONE;
    entry->conflict = CONFLICT_NONE;
    if (!entry_has_content(entry)) {
        entry->record = (Record){0};
    } else if (claim(entry)) {
        if (!entry->item) {
            entry->action = ACTION_REMOVE;
            entry->in_the_way |= has_changed_type(comparison, entry);
        } else if (hash_equal(&entry->record.deployed.digest, &entry->wanted.digest) && !entry->in_the_way) {
            entry->action = ACTION_KEEP;
        }
    } else if (*entry->record.deployed.fingerprint.hex) {
        entry->conflict = CONFLICT_EDITED;
        entry->action = entry->action == ACTION_NONE ? ACTION_DISOWN : entry->action;
    } else {
        entry->conflict = entry->action == ACTION_NONE ? CONFLICT_NONE : CONFLICT_FOREIGN;
    }
}

bool decide_actions(Comparison *comparison, GError **error)
{
    FOR_EACH (DeployEntry, entry, comparison->entries) {
        decide(comparison, entry);
        // We can keep no copy of a dashboard, say, nor of what is in a hidden folder.
        bool hidden_folder = entry->live.type == OBJECT_FOLDER && strstr(entry->name, "/.");
        bool bystander = entry->conflict && comparison_is_displaced(comparison, entry->name);
        if (entry->in_the_way && (entry->live.type == OBJECT_OTHER || hidden_folder || bystander))
            return fail(error, ERROR_REFUSED,
                        "%s is in the way of the sources, and is not ours to delete. Move it, or rename the source.",
                        entry->path);
    }
    return true;
}

bool refuse_conflicts(const Comparison *comparison, GError **error)
{
    if (comparison_has_other_owner(comparison))
        return fail(error, ERROR_REFUSED,
                    "%s was deployed by project '%s', environment '%s'; this is project '%s', environment '%s'.\n"
                    "Check workspace_path and project.name. To take the folder over, add --force.",
                    comparison->root, comparison->manifest->project, comparison->manifest->environment,
                    settings_project_name(comparison->settings), settings_env(comparison->settings));
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const DeployEntry, entry, comparison->entries) {
        const char *why = entry->conflict == CONFLICT_FOREIGN ? "differs, and is not on record as deployed from here"
                          : entry->action == ACTION_DISOWN    ? "was edited in the workspace, and has lost its source"
                                                              : "was edited in the workspace";
        if (entry->conflict)
            g_ptr_array_add(lines, g_strdup_printf("%s %s", entry->name, why));
    }
    g_autofree char *list = text_join(lines, "\n  ", 50);
    return lines->len == 0 || fail(error, ERROR_REFUSED,
                                   "deploying would lose work in %s:\n  %s\n"
                                   "See it with `databricks-run diff --env %s` and bring it into the sources, "
                                   "or add --force, which first saves a copy of what it replaces.",
                                   comparison->root, list, settings_env(comparison->settings));
}
