// The snapshot that local runs execute, so that editing a source changes no pipeline that is under way:
//
//   local_runner/         the Python package that runs a notebook
//   notebooks/NAME.json   a notebook's cells, or why they can't be read
//   files/NAME            a plain file
//   origins.json          the source of each plain file, for traces
#pragma once

#include "base/file.h"
#include "project/assemble.h"

typedef struct {
    char *folder;
    Fd lock; // every run inherits it, so the snapshot lasts as long as the last of them
} Snapshot;

// `root` is that of the Sources. Without an assembly it has only the runner. Also removes the snapshots that killed
// commands left behind.
Snapshot *snapshot_new(const char *project, const Assembly *assembly, const char *root, GError **error);
void snapshot_free(Snapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Snapshot, snapshot_free)

// Writes local_runner/ into a folder.
bool snapshot_write_runner(const char *folder, GError **error);
