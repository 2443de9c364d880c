// What git knows about a folder.
#pragma once

#include <glib.h>
#include <stdbool.h>

// The top of the checkout that holds `folder`, which is absolute; NULL outside any.
char *git_top(const char *folder);
// Each is NULL if there is none: outside a repository, without git, or on a detached HEAD.
char *git_branch(const char *folder);
char *git_commit(const char *folder);
char *git_origin_url(const char *folder); // without a user name or a token
// Whether the checkout differs from its commit, apart from what git ignores and from ops.log.
bool git_has_changes(const char *folder);
// The set of the files below `folder` that git tracks, and of their folders, relative to it.
GHashTable *git_tracked(const char *folder, GError **error);
// Whether the checkout around this folder has it on record as a submodule.
bool git_is_submodule(const char *folder);

// Git's ignore rules for a folder. Outside a repository, the .gitignore files within the folder still count.
typedef struct IgnoreRules IgnoreRules;
IgnoreRules *ignore_rules_new(const char *folder, GError **error);
// The same, where outside a repository they count from `top` down, which is `folder` or lies above it.
IgnoreRules *ignore_rules_new_below(const char *top, const char *folder, GError **error);
void ignore_rules_free(IgnoreRules *rules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(IgnoreRules, ignore_rules_free)
// The set of those `names` (char *, relative to the folder) that the rules ignore, whether or not git tracks them.
GHashTable *ignore_rules_match(const IgnoreRules *rules, const GPtrArray *names, GError **error);
