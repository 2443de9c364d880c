// The snapshot that local runs execute, so that editing a source changes no pipeline that is under way:
//
//   local_runner/         the Python package that runs a notebook
//   notebooks/NAME.json   a notebook's cells, or why they can't be read
//   files/NAME            a plain file
//   origins.json          the source of each plain file, for traces
#pragma once

#include "base/file.h"
#include "deploy/assemble.h"

typedef struct {
    char *folder;
    Fd lock; // every run inherits it, so the stage lasts as long as the last of them
} Stage;

// `root` is that of the Sources. Also removes the stages that killed commands left behind.
Stage *stage_new(const char *project, const Assembly *assembly, const char *root, GError **error);
void stage_free(Stage *stage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stage, stage_free)
