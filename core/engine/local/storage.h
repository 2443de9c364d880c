// The folders of an environment on this machine, which outlive every run.
#pragma once

#include "base/file.h"
#include "settings/settings.h"

typedef struct {
    char *local;  // the folder above those of all environments
    char *data;   // where relative paths start
    char *tables; // Spark's tables and metastore, and the locks of local_runner/server.py
    char *dbfs;   // stands for dbfs:/, and has Volumes and Workspace in it
} Storage;

// Makes them if need be.
bool storage_open(Storage *storage, const Settings *settings, GError **error);
void storage_clear(Storage *storage);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Storage, storage_clear)

// Once a notebook has started the environment's Spark, it stays warm for as long as this descriptor is open.
Fd storage_keep_spark(const Storage *storage, GError **error);
