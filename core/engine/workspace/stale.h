// Tells the user of a run without a deploy that it will not run their local edits, or their environment's code.
#pragma once

#include "base/user.h"
#include "plan/select/selection.h"
#include "plan/step.h"
#include "project/sources.h"

// `folder` is from folder_open(). Only notebooks and files that the plan has read are compared, so this sends no
// request.
void warn_of_stale_code(User *user, const Settings *settings, const Selection *selection, Sources *folder,
                        const Plan *plan);
// Environments may share a folder. This fails if that of `settings` has transforms or patches which are not in the code
// there, because the environment `deployed_by` has others.
bool refuse_code_of_other_environment(const Settings *settings, const char *deployed_by, const Sources *folder,
                                      const Plan *plan, GError **error);
