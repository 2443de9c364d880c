#include "settings/schema.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "settings/misplaced.h"

#include <string.h>

typedef struct Shape Shape;

typedef struct {
    const char *name;
    const Shape *shape;
    const char *other_names; // what people write by mistake
    bool common;             // a word that other tools use too, so it is no mistake elsewhere
} Key;

struct Shape {
    YamlKind kind;
    const char *wanted;   // for messages; NULL where the kind says enough
    const Key *keys;      // the members that we read, ending with an empty one
    const Shape *each;    // what every item or member must be
    const char *location; // where those keys belong
};

static const Shape text = {NODE_TEXT, "a single value. Put it in quotes if it starts with [ or { or holds a colon"};
static const Shape texts = {NODE_LIST, "a list, such as [bronze, \"silver/*\"]", .each = &text};
static const Shape anything = {.each = &anything};
static const Shape api_object = {NODE_MAP, .each = &anything}; // passed on to the Jobs API
static const Shape parameters = {NODE_MAP, .each = &text};
static const Shape needs = {NODE_MAP, .each = &texts};
static const Shape value_lists = {NODE_MAP, "a list for each parameter, such as {table: [orders, customers]}",
                                  .each = &texts};

// clang-format off
#define RUN_KEYS \
    {"cluster_id", &text, "cluster existing_cluster_id"}, \
    {"new_cluster", &api_object}, \
    {"serverless", &text}, \
    {"parameters", &parameters, "params base_parameters"}, \
    {"timeout", &text, "timeout_seconds"}, \
    {"retries", &text, "max_retries"}

static const Shape notebook = {NODE_MAP, .location = "under a notebook's name in `notebooks:`", .keys = (const Key[]){
    RUN_KEYS,
    {"task_key", &text},
    {"for_each", &value_lists, "for_each_task matrix"},
    {0}}};
static const Shape notebooks = {NODE_MAP, .each = &notebook};

static const Shape databricks = {NODE_MAP, .location = "in a `databricks:` block", .keys = (const Key[]){
    RUN_KEYS,
    {"host", &text},
    {"profile", &text},
    {"workspace_path", &text},
    {"pipeline_folder", &text},
    {"engine", &text},
    {"jobs", &text, .common = true},
    {"notebooks", &notebooks, .common = true},
    {"submit", &api_object},
    {"task", &api_object, .common = true},
    {"saved_job", &api_object},
    {"separate_runs", &text},
    {"layers", &texts},
    {"pipeline_order", &texts},
    {"skip", &texts},
    {"depends_on", &needs},
    {"analyze", &text},
    {"harmless_imports", &texts},
    {"catalog", &text, .common = true},
    {"schema", &text, .common = true},
    {"warehouse_id", &text},
    {0}}};

static const Shape transform = {NODE_MAP, "{pattern: OLD, replace: NEW}", .keys = (const Key[]){
    {"pattern", &text},
    {"replace", &text, "replacement"},
    {0}}};
static const Shape transforms = {NODE_LIST, "a list, such as [{pattern: OLD, replace: NEW}]", .each = &transform};

static const Shape overlay = {NODE_MAP, .location = "at the top of an overlay", .keys = (const Key[]){
    {"databricks", &databricks, .common = true},
    {"transforms", &transforms},
    {"exclude", &texts},
    {"include", &texts},
    {"_base_catalog", &text},
    {0}}};

static const Shape platforms = {NODE_MAP, .location = "under `platforms:`, or at the top of an overlay",
    .keys = (const Key[]){{"databricks", &databricks}, {0}}};

static const Shape environment = {NODE_MAP, .location = "directly under an environment in config/project.yaml",
    .keys = (const Key[]){{"overlay", &text}, {"platforms", &platforms, .common = true}, {0}}};
static const Shape environments = {NODE_MAP, .each = &environment};

static const Shape identity = {NODE_MAP, .keys = (const Key[]){{"name", &text}, {0}}};
static const Shape scope = {NODE_MAP, "{path: FOLDER}", .keys = (const Key[]){{"path", &text}, {0}}};
static const Shape scopes = {NODE_MAP, .keys = (const Key[]){{"notebooks", &scope}, {0}}};

static const Shape project = {NODE_MAP, .location = "at the top of config/project.yaml", .keys = (const Key[]){
    {"project", &identity, .common = true},
    {"platforms", &platforms, .common = true},
    {"environments", &environments},
    {"scopes", &scopes, .common = true},
    {0}}};

static const Shape login = {NODE_MAP, .location = "indented under `databricks:`", .keys = (const Key[]){
    {"host", &text},
    {"token", &text},
    {"client_id", &text},
    {"client_secret", &text},
    {"scopes", &text, "scope"},
    {0}}};
static const Shape credentials = {NODE_MAP, .keys = (const Key[]){{"databricks", &login}, {0}}};
// clang-format on

// The levels whose keys are a mistake at any other.
static const Shape *const settings_levels[] = {&databricks, &overlay,  &platforms, &environment,
                                               &project,    &notebook, NULL};
static const Shape *const credentials_levels[] = {&login, NULL};

static const Key *find_key(const Shape *shape, const char *name)
{
    for (const Key *key = shape->keys; key->name; key++)
        if (streq(key->name, name))
            return key;
    return NULL;
}

// Other tools describe their scopes and projects in words that we use too.
static bool is_shared(const Shape *shape)
{
    return shape == &identity || shape == &scopes || shape == &scope || shape == &transform;
}

static bool check(const YamlNode *node, const Shape *shape, const Shape *const *levels, GError **error);

static bool check_member(const YamlNode *member, const Shape *shape, const Shape *const *levels, GError **error)
{
    const Key *ours = find_key(shape, member->key);
    if (ours)
        return check(member, ours->shape, levels, error);
    // Outside a `databricks:` block these words may be another tool's, but a dropped identity is too grave to risk.
    bool is_for_databricks = shape == &databricks || shape == &notebook ||
                             ((shape == &overlay || shape == &environment) && streq(member->key, "run_as"));
    if (is_for_databricks && !check_api_field_place(member, NULL, error))
        return false;
    for (const Key *key = shape->keys; key->name; key++)
        if (text_nearly(member->key, key->name) || (key->other_names && text_in(member->key, key->other_names)))
            return node_fail(member, error, "there is no such key. Did you mean '%s'?", key->name);
    if (shape == &overlay && streq(member->key, "platforms") && node_get(member, "databricks"))
        return node_fail(member, error, "an overlay has `databricks:` at its top. Remove this line and unindent.");
    for (; *levels && !is_shared(shape); levels++) {
        const Key *key = find_key(*levels, member->key);
        if (key && (!key->common || shape == &notebook))
            return node_fail(member, error, "this has no effect here. It belongs %s.", (*levels)->location);
    }
    return true;
}

// Within braces, `day:1` and `day=1` are keys without a value. What follows the name is not quoted: it may be a secret.
static bool check_separated(const YamlNode *member, GError **error)
{
    int length = (int)strcspn(member->key, ":=");
    if (!member->key[length] || !node_is_null(member))
        return true;
    return fail(error, ERROR_CONFIG, "%s:%d: %.*s: write a colon and a space after the key.", member->file,
                member->line, length, member->key);
}

static bool check(const YamlNode *node, const Shape *shape, const Shape *const *levels, GError **error)
{
    if (!node)
        return true;
    if (node->flaw)
        return fail(error, ERROR_CONFIG, "%s", node->flaw);
    bool list_of_one = shape == &texts && node->kind == NODE_TEXT;
    if (node_is_null(node) || list_of_one)
        return true;
    if (node->kind != shape->kind && shape != &anything)
        return node_fail(node, error, "expected %s.",
                         shape->wanted ? shape->wanted : "`key: value` lines, with a space after each colon");
    if (node->kind == NODE_TEXT)
        return true;
    FOR_EACH (const YamlNode, child, node->children) {
        if (node->kind == NODE_MAP && !check_separated(child, error))
            return false;
        if (shape == &api_object && !check_api_field_place(child, node->key, error))
            return false;
        bool ok = shape->each ? check(child, shape->each, levels, error) : check_member(child, shape, levels, error);
        if (!ok)
            return false;
    }
    return true;
}

bool schema_check_project(const YamlNode *root, GError **error)
{
    return check(root, &project, settings_levels, error);
}

bool schema_check_overlay(const YamlNode *root, GError **error)
{
    return check(root, &overlay, settings_levels, error);
}

bool schema_check_credentials(const YamlNode *root, GError **error)
{
    return check(root, &credentials, credentials_levels, error);
}

const char *schema_setting(guint index)
{
    return databricks.keys[index].name;
}
