#include "bundle/references/builtins.h"

#include "api/identity.h"
#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "project/git.h"

#define OUR_FOLDER ".databricks-run"
#define THEIR_FOLDER ".bundle"
#define CURRENT_USER "workspace.current_user."
#define WORKSPACE_PATHS \
    "workspace.root_path workspace.file_path workspace.artifact_path workspace.state_path workspace.resource_path"
// These have a value even where the files give none.
#define OPTIONAL_SETTINGS \
    "bundle.git.branch bundle.git.commit bundle.git.origin_url bundle.git.bundle_root_path bundle.mode " \
    "bundle.cluster_id bundle.uuid workspace.host workspace.profile"

bool is_builtin(const Bundle *bundle, const char *reference)
{
    if (text_in(reference, OPTIONAL_SETTINGS))
        return !node_find(bundle->config, reference);
    return g_str_has_prefix(reference, CURRENT_USER) ||
           text_in(reference, WORKSPACE_PATHS " bundle.target bundle.environment");
}

// "Ann.Lee@example.com" gives "ann_lee". A service principal's user name is an id, so its display name is used.
static char *short_name(const cJSON *user)
{
    const char *name = json_text_or(user, "userName", "");
    if (g_uuid_string_is_valid(name))
        name = json_text_or(user, "displayName", name);
    GString *text = g_string_new(NULL);
    bool gap = false;
    for (const char *at = name; *at && *at != '@'; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        if (!g_unichar_isalnum(letter)) {
            gap = text->len > 0;
            continue;
        }
        if (gap)
            g_string_append_c(text, '_');
        g_string_append_unichar(text, g_unichar_tolower(letter));
        gap = false;
    }
    return g_string_free(text, false);
}

static char *user_field(Resolver *resolver, const char *field, const YamlNode *at, GError **error)
{
    const cJSON *user = identity_get(resolver->api, error);
    if (!user)
        return NULL;
    if (streq(field, "short_name"))
        return short_name(user);
    if (streq(field, "domain_friendly_name")) {
        g_autofree char *name = short_name(user);
        return g_strcanon(g_str_to_ascii(name, "C"), G_CSET_a_2_z G_CSET_DIGITS, '-');
    }
    const char *text = json_text(user, field);
    if (!text && !text_in(field, "displayName externalId name.givenName name.familyName"))
        return node_fail_null(at, error, "there is no ${" CURRENT_USER "%s}.", field);
    return g_strdup(text ? text : "");
}

static char *home_folder(Resolver *resolver, const YamlNode *at, GError **error)
{
    const char *user = resolver_reference(resolver, CURRENT_USER "userName", at, error);
    return user ? g_strconcat("/Workspace/Users/", user, NULL) : NULL;
}

// ~/FOLDER/BUNDLE/TARGET.
static char *default_root(Resolver *resolver, const char *folder, const YamlNode *at, GError **error)
{
    const char *name = resolver_reference(resolver, "bundle.name", at, error);
    if (!name)
        return NULL;
    g_autofree char *home = home_folder(resolver, at, error);
    if (!home)
        return NULL;
    g_autofree char *root = g_strjoin("/", home, folder, name, resolver->bundle->target, NULL);
    // With ".." in a name, our folder could be someone else's.
    g_autofree char *plain = g_canonicalize_filename(root, "/");
    if (!streq(plain, root))
        return node_fail_null(node_find(resolver->bundle->config, "bundle.name"), error,
                              "'%s/%s' cannot name a folder in the workspace.", name, resolver->bundle->target);
    return g_steal_pointer(&root);
}

// A path as the files declare it, made absolute and with its /Workspace. *path is NULL if they declare none.
static bool declared_path(Resolver *resolver, const char *setting, const YamlNode *at, char **path, GError **error)
{
    const char *text;
    if (!resolver_setting(resolver, setting, &text, error))
        return false;
    if (!text)
        return true;
    if (g_str_has_prefix(text, "~/")) {
        g_autofree char *home = home_folder(resolver, at, error);
        if (!home)
            return false;
        *path = g_canonicalize_filename(text + strlen("~/"), home);
        return true;
    }
    g_autofree char *plain = g_canonicalize_filename(text, "/");
    bool is_whole = path_below("/Workspace", plain) || path_below("/Volumes", plain);
    *path = g_strconcat(is_whole ? "" : "/Workspace", plain, NULL);
    return true;
}

static char *their_root(Resolver *resolver, const YamlNode *at, GError **error)
{
    char *root = NULL;
    if (!declared_path(resolver, "workspace.root_path", at, &root, error))
        return NULL;
    return root ? root : default_root(resolver, THEIR_FOLDER, at, error);
}

// One of our folders. It has the place below our root that the declared one has below the bundle's.
static char *our_path(Resolver *resolver, const char *setting, const char *usual, const YamlNode *at, GError **error)
{
    const char *ours = resolver_reference(resolver, "workspace.root_path", at, error);
    g_autofree char *declared = NULL;
    if (!ours || !declared_path(resolver, setting, at, &declared, error))
        return NULL;
    if (!declared)
        return g_build_filename(ours, usual, NULL);
    // If it was written with ${workspace.root_path}, it is below ours already.
    if (path_below(ours, declared))
        return g_steal_pointer(&declared);
    g_autofree char *theirs = their_root(resolver, at, error);
    if (!theirs)
        return NULL;
    const char *place = path_below(theirs, declared);
    return g_build_filename(ours, place ? place : usual, NULL);
}

// One of the folders of `bundle deploy`, for which ${workspace.root_path} means the bundle's root and not ours.
static char *their_path(Resolver *resolver, const char *setting, const char *usual, const YamlNode *at, GError **error)
{
    const char *ours = resolver_reference(resolver, "workspace.root_path", at, error);
    g_autofree char *declared = NULL;
    if (!ours || !declared_path(resolver, setting, at, &declared, error))
        return NULL;
    const char *place = declared ? path_below(ours, declared) : usual;
    if (!place)
        return g_steal_pointer(&declared);
    g_autofree char *theirs = their_root(resolver, at, error);
    return theirs ? g_build_filename(theirs, place, NULL) : NULL;
}

static char *workspace_value(Resolver *resolver, const char *reference, const YamlNode *at, GError **error)
{
    if (g_str_has_prefix(reference, CURRENT_USER))
        return user_field(resolver, reference + strlen(CURRENT_USER), at, error);
    if (streq(reference, "workspace.root_path"))
        return default_root(resolver, OUR_FOLDER, at, error);
    if (streq(reference, "workspace.file_path"))
        return our_path(resolver, reference, "files", at, error);
    if (streq(reference, "workspace.artifact_path"))
        return our_path(resolver, reference, "artifacts", at, error);
    if (streq(reference, "workspace.state_path"))
        return their_path(resolver, reference, "state", at, error);
    if (streq(reference, "workspace.resource_path"))
        return their_path(resolver, reference, "resources", at, error);
    return g_strdup(streq(reference, "workspace.host") ? resolver->api->credentials->host : "");
}

// NULL where there is nothing to tell, such as a branch outside a repository.
static char *bundle_value(const Bundle *bundle, const char *reference)
{
    if (text_in(reference, "bundle.target bundle.environment"))
        return g_strdup(bundle->target);
    if (streq(reference, "bundle.git.branch"))
        return git_branch(bundle->root);
    if (streq(reference, "bundle.git.commit"))
        return git_commit(bundle->root);
    if (streq(reference, "bundle.git.origin_url"))
        return git_origin_url(bundle->root);
    if (!streq(reference, "bundle.git.bundle_root_path"))
        return NULL;
    g_autofree char *top = git_top(bundle->root);
    return path_relative(top ? top : bundle->root, bundle->root);
}

const YamlNode *builtin_value(Resolver *resolver, const char *reference, const YamlNode *at, GError **error)
{
    if (g_str_has_prefix(reference, "bundle.")) {
        g_autofree char *text = bundle_value(resolver->bundle, reference);
        return node_new_text(resolver->nodes, text ? text : "", at);
    }
    if (!resolver->api)
        return resolver_as_written(resolver, reference, at);
    g_autofree char *text = workspace_value(resolver, reference, at, error);
    return text ? node_new_text(resolver->nodes, text, at) : NULL;
}
