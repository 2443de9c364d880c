// Has the candidates' notebooks read, and scanned with the parameters that each would be run with.
#pragma once

#include "plan/candidate.h"
#include "project/loader.h"
#include "settings/settings.h"

typedef struct {
    Loader *loader;
    const Settings *settings;
    const RunSettings *overrides; // the flags
    bool enabled;                 // the setting `analyze`
    bool sees_modules;            // the folder was listed, so an unknown import is not one of its own modules
} Analysis;

// How the candidate is to be run, with its own values of for_each among the parameters.
bool analysis_run_settings(const Analysis *analysis, const Candidate *candidate, RunSettings *run, GError **error);
// Sets what follows from each candidate's settings and source. Unless the sources are `required`, one that can't be
// read is only a barrier.
bool analysis_read(const Analysis *analysis, const GPtrArray *candidates, bool required, GError **error);
// What a notebook that has been read would do as a step; NULL if it does not exist.
const Scan *analysis_scan(const Analysis *analysis, const char *notebook);
// Fails if the candidate has widgets, and nothing that it runs can read this key of its for_each.
bool analysis_check_for_each_key(const Analysis *analysis, Candidate *candidate, const Value *key, GError **error);
// Fails, or adds to `warnings`, if no candidate reads one of the flags' parameters. `each` is as in Selection.
bool analysis_check_parameters(const Analysis *analysis, const char *each, const GPtrArray *candidates,
                               GPtrArray *warnings, GError **error);
