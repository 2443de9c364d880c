// What a deploy does with a name, given its source, its record in the manifest and what is in the workspace.
#include "base/error.h"
#include "deploy/decide.h"

#include <string.h>

#define MOST_NAMES 2

// A content is a word, and NULL is none. "v1" and "v1*" differ in their bytes, but look alike once in the workspace.
typedef struct {
    const char *name;
    const char *source;
    bool source_is_file;
    const char *deployed, *pending; // in the manifest
    const char *live;               // in the workspace; any word for what has no content
    ObjectType type;                // of that

    Action action;
    Conflict conflict;
    bool in_the_way;
    const char *recorded; // if given, what must then be on record as deployed
} NameCase;

typedef struct {
    const char *title;
    NameCase names[MOST_NAMES];
    const char *without_force; // part of the refusal, or NULL if there is none
    const char *undeletable;   // the name at which even --force stops, or NULL
} DeployCase;

#define EDITED "a was edited in the workspace"
#define FOREIGN "a differs, and is not on record"

// clang-format off
static const DeployCase cases[] = {
    {"a new source is uploaded",
     {{"a", "v1", .action = ACTION_UPLOAD}}},
    {"an unchanged source is kept",
     {{"a", "v1", .deployed = "v1", .live = "v1", .action = ACTION_KEEP, .recorded = "v1"}}},
    {"a changed source is uploaded",
     {{"a", "v2", .deployed = "v1", .live = "v1", .action = ACTION_UPLOAD, .recorded = "v1"}}},
    {"a change that the workspace would not show is uploaded",
     {{"a", "v1*", .deployed = "v1", .live = "v1", .action = ACTION_UPLOAD}}},
    {"what was deleted in the workspace is uploaded again",
     {{"a", "v1", .deployed = "v1", .action = ACTION_UPLOAD}}},
    {"what has lost its source is removed",
     {{"a", .deployed = "v1", .live = "v1", .action = ACTION_REMOVE}}},
    {"what is gone on both sides needs nothing",
     {{"a", .deployed = "v1", .action = ACTION_NONE}}},
    {"someone else's notebook is left alone",
     {{"a", .live = "theirs", .action = ACTION_NONE}}},

    {"an edit is a conflict even if the source is unchanged",
     {{"a", "v1", .deployed = "v1", .live = "edit", .action = ACTION_UPLOAD, CONFLICT_EDITED}}, EDITED},
    {"an edit that was brought into the source is adopted",
     {{"a", "edit", .deployed = "v1", .live = "edit", .action = ACTION_KEEP, .recorded = "edit"}}},
    {"an edit that has lost its source stays",
     {{"a", .deployed = "v1", .live = "edit", .action = ACTION_DISOWN, CONFLICT_EDITED}}, "has lost its source"},
    {"other content that is not on record is a conflict",
     {{"a", "v1", .live = "theirs", .action = ACTION_UPLOAD, CONFLICT_FOREIGN}}, FOREIGN},
    {"equal content that is not on record is adopted",
     {{"a", "v1", .live = "v1", .action = ACTION_KEEP, .recorded = "v1"}}},

    {"an unfinished upload that arrived is kept",
     {{"a", "v2", .deployed = "v1", .pending = "v2", .live = "v2", .action = ACTION_KEEP, .recorded = "v2"}}},
    {"an unfinished upload that did not arrive is made",
     {{"a", "v2", .deployed = "v1", .pending = "v2", .live = "v1", .action = ACTION_UPLOAD, .recorded = "v1"}}},
    {"an unfinished upload of another commit is no conflict",
     {{"a", "v3", .deployed = "v1", .pending = "v2", .live = "v2", .action = ACTION_UPLOAD, .recorded = "v2"}}},
    {"an unfinished upload that has lost its source is removed",
     {{"a", .pending = "v1", .live = "v1", .action = ACTION_REMOVE}}},
    {"an unfinished upload that cannot be told from its predecessor is made again",
     {{"a", "v1*", .deployed = "v1", .pending = "v1*", .live = "v1", .action = ACTION_UPLOAD},
      {"b", "v1", .deployed = "v1", .pending = "v1*", .live = "v1", .action = ACTION_UPLOAD}}},
    {"an edit after an unfinished upload is a conflict",
     {{"a", "v2", .deployed = "v1", .pending = "v2", .live = "edit", .action = ACTION_UPLOAD, CONFLICT_EDITED}}, EDITED},

    {"our file goes before a notebook of its name",
     {{"a", "v2", .deployed = "v1", .live = "v1", OBJECT_FILE, ACTION_UPLOAD, .in_the_way = true}}},
    {"a file that has become a notebook goes first",
     {{"a", "v2", .action = ACTION_UPLOAD},
      {"a.py", .deployed = "v1", .live = "v1", OBJECT_FILE, ACTION_REMOVE, .in_the_way = true}}},
    {"a notebook that has become a file goes first",
     {{"a", .deployed = "v1", .live = "v1", .action = ACTION_REMOVE, .in_the_way = true},
      {"a.sql", "v2", .source_is_file = true, .action = ACTION_UPLOAD}}},
    {"our notebook makes way for a folder",
     {{"a", .deployed = "v1", .live = "v1", .action = ACTION_REMOVE, .in_the_way = true},
      {"a/b", "v2", .action = ACTION_UPLOAD}}},
    {"an edited notebook in the way of a folder is a conflict",
     {{"a", .deployed = "v1", .live = "edit", .action = ACTION_REMOVE, CONFLICT_EDITED, .in_the_way = true},
      {"a/b", "v2", .action = ACTION_UPLOAD}}, EDITED},
    {"someone else's notebook in the way of a folder is a conflict",
     {{"a", .live = "theirs", .action = ACTION_REMOVE, CONFLICT_FOREIGN, .in_the_way = true},
      {"a/b", "v2", .action = ACTION_UPLOAD}}, FOREIGN},
    {"a folder of our notebooks makes way for a notebook",
     {{"a", "v2", .live = "folder", OBJECT_FOLDER, ACTION_UPLOAD, .in_the_way = true},
      {"a/b", .deployed = "v1", .live = "v1", .action = ACTION_REMOVE, .in_the_way = true}}},

    {"a dashboard is never deleted",
     {{"a", "v1", .live = "dashboard", OBJECT_OTHER}}, .undeletable = "a"},
    {"a hidden folder is never deleted",
     {{"a", "v1", .live = "folder", OBJECT_FOLDER}, {"a/.git", .live = "folder", OBJECT_FOLDER}}, .undeletable = "a/.git"},
    {"someone else's notebook is not deleted for its folder's name",
     {{"a", "v1", .live = "folder", OBJECT_FOLDER}, {"a/b", .live = "theirs"}}, .undeletable = "a/b"},
    {"an edited notebook is not deleted for its folder's name",
     {{"a", "v1", .live = "folder", OBJECT_FOLDER}, {"a/b", .deployed = "v1", .live = "edit"}}, .undeletable = "a/b"},
};
// clang-format on

static Version version_of(const char *content, bool is_file)
{
    Version version = {.format = is_file ? FORMAT_FILE : FORMAT_SOURCE};
    if (content) {
        g_strlcpy(version.digest.hex, content, sizeof version.digest.hex);
        g_strlcpy(version.fingerprint.content.hex, content, strcspn(content, "*") + 1);
    }
    return version;
}

// Fills in the entry as comparing with the workspace would. `item` is storage for its source.
static void add_name(Comparison *comparison, const NameCase *given, Item *item)
{
    DeployEntry *entry = comparison_entry(comparison, given->name);
    if (given->source) {
        entry->wanted = version_of(given->source, given->source_is_file);
        *item = (Item){.name = (char *)given->name, .format = entry->wanted.format};
        comparison_add_source(comparison, item);
    }
    bool is_file = given->type == OBJECT_FILE;
    entry->record.deployed = version_of(given->deployed, is_file);
    entry->record.pending = version_of(given->pending, is_file);
    if (!given->live)
        return;
    Object *object = g_new(Object, 1);
    *object = (Object){.name = g_strdup(given->name), .type = given->type, .modified_at = 1};
    g_hash_table_insert(comparison->objects, object->name, object);
    entry_update(entry, object);
    Version live = version_of(given->live, is_file);
    if (entry_has_content(entry))
        entry->live.versions[live.format] = live;
}

static void check_name(Comparison *comparison, const NameCase *expected)
{
    const DeployEntry *entry = comparison_entry(comparison, expected->name);
    g_assert_cmpint(entry->action, ==, expected->action);
    g_assert_cmpint(entry->conflict, ==, expected->conflict);
    g_assert_cmpint(entry->in_the_way, ==, expected->in_the_way);
    if (!expected->live)
        g_assert_false(version_exists(&entry->record.deployed));
    if (expected->recorded) {
        g_assert_cmpstr(entry->record.deployed.digest.hex, ==, expected->recorded);
        g_assert_cmpstr(entry->record.stamp.text, ==, entry->live.stamp.text);
        g_assert_false(version_exists(&entry->record.pending));
    }
}

static void check_refusal(const GError *error, const char *part)
{
    g_assert_error(error, ERROR_DOMAIN, ERROR_REFUSED);
    g_assert_nonnull(strstr(error->message, part));
}

static void test_case(const void *data)
{
    const DeployCase *given = data;
    Item items[MOST_NAMES];
    g_autoptr(Comparison) comparison = comparison_new("/shop", "shop", "dev");
    comparison->manifest = manifest_new("shop", "dev", "earlier");
    for (int i = 0; i < MOST_NAMES && given->names[i].name; i++)
        add_name(comparison, &given->names[i], &items[i]);

    g_autoptr(GError) error = NULL;
    g_assert_cmpint(decide_actions(comparison, &error), ==, given->undeletable == NULL);
    if (given->undeletable) {
        g_autofree char *part = g_strdup_printf("/shop/%s is in the way", given->undeletable);
        check_refusal(error, part);
        return;
    }
    for (int i = 0; i < MOST_NAMES && given->names[i].name; i++)
        check_name(comparison, &given->names[i]);
    g_assert_cmpint(refuse_conflicts(comparison, &error), ==, given->without_force == NULL);
    if (given->without_force)
        check_refusal(error, given->without_force);
}

static void test_only_another_owners_folder_needs_force(void)
{
    static const struct {
        const char *project, *environment, *refusal;
    } manifests[] = {
        {NULL, NULL},
        {"shop", "dev"},
        {"shop", "prod", "was deployed by project 'shop', environment 'prod'"},
        {"bank", "dev", "was deployed by project 'bank', environment 'dev'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(manifests); i++) {
        g_autoptr(Comparison) comparison = comparison_new("/shop", "shop", "dev");
        comparison->manifest = manifest_new(manifests[i].project, manifests[i].environment, NULL);
        g_autoptr(GError) error = NULL;
        g_assert_cmpint(refuse_conflicts(comparison, &error), ==, manifests[i].refusal == NULL);
        if (manifests[i].refusal)
            check_refusal(error, manifests[i].refusal);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strdelimit(g_strconcat("/decide/", cases[i].title, NULL), " '", '-');
        g_test_add_data_func(path, &cases[i], test_case);
    }
    g_test_add_func("/decide/only-another-owners-folder-needs-force", test_only_another_owners_folder_needs_force);
    return g_test_run();
}
