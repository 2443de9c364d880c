// What `init` does in a bundle: it says how to run the jobs there, and writes nothing.
#pragma once

#include "cli/cli.h"

bool init_explain_bundle(GError **error);
