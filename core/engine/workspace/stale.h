// Tells the user of a run without a deploy that it will not run their local edits.
#pragma once

#include "base/user.h"
#include "plan/select/selection.h"
#include "plan/step.h"
#include "project/sources.h"

// `folder` is from folder_open(). Only notebooks and files that the plan has read are compared, so this sends no
// request.
void warn_of_stale_code(User *user, const Settings *settings, const Selection *selection, Sources *folder,
                        const Plan *plan);
