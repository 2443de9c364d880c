// What it takes to start local_runner, the Python package that runs a notebook, a Python file or a statement.
#pragma once

#include "engine/local/process.h"
#include "engine/local/storage.h"

typedef struct {
    const Settings *settings;
    Launcher launcher;
    Storage storage;
    Fd spark; // from storage_keep_spark()
} Runner;

// The python3 on PATH, as an absolute path.
char *runner_find_python(GError **error);
// Makes the environment's folders, and a snapshot of the assembly, which may be NULL. `root` is that of its Sources.
Runner *runner_new(const Settings *settings, const Assembly *assembly, const char *root, GError **error);
void runner_free(Runner *runner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Runner, runner_free)

// What local_runner/job.py reads, for the caller to add what is to run.
cJSON *runner_describe_job(const Runner *runner, const Process *process);
// The secrets (char *) to hide in what it returns: the credentials, and what dbutils.secrets can give.
GPtrArray *runner_secrets(const Settings *settings, const char *profile);

// Installs Spark for this user. It says what it does on standard error.
bool runner_install_spark(GError **error);
