// The parts of a bundle that only the Databricks CLI can carry out. For this folder only.
#pragma once

#include "bundle/job.h"

// Refuses, by name, what would make the job differ from the deployed one, and adds warnings for what only might.
// `declared` is the job in the configuration.
bool unsupported_check(DeclaredJob *job, const YamlNode *declared, GError **error);
