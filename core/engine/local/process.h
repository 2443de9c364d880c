// A notebook's process group, known by its folder so that any later command can find it, follow it and stop it:
//
//   lock           held by the process for as long as it lives
//   group          its process group, written before the first cell runs
//   output.log     what the notebook printed
//   verdict.json   how the notebook says that it ended, from which its supervisor makes the outcome
//   outcome.json   how it ended
//   stop           the status that a command gave it when it killed it
//   collected      a command has read how it ended
#pragma once

#include "engine/local/snapshot.h"
#include "history/attempt.h"
#include "net/loop.h"

// As long as a workspace remembers a run. Until then, a resume may still need what the run has left.
#define RESUMABLE_SECONDS ((gint64)60 * 24 * 3600)

typedef struct {
    char *folder, *log;
    bool ours;      // this command started it
    Fd alive;       // if so, a pipe that closes when it ends; else -1
    Millis kill_at; // when its time to obey a stop is up; 0 before the stop
} Process;

typedef enum { PROCESS_ABSENT, PROCESS_RUNNING, PROCESS_ENDED } ProcessState;

// How to start one.
typedef struct {
    char *python;
    GStrv environment;
    Snapshot *snapshot;
} Launcher;

// It need not exist.
Process *process_find(const char *project, const char *token);
void process_free(Process *process);

// Also has the loop wake when a running one ends.
ProcessState process_state(Process *process, Loop *loop);
// Does nothing if another command got there first.
bool process_start(Process *process, const Launcher *launcher, const cJSON *job, GError **error);
// Has a running one kill all that it started, and itself. To be repeated until it has ended.
void process_stop(Process *process, Status status, Loop *loop);
// Reads how one that has ended fared.
void process_collect(Process *process, Outcome *outcome, Output *output);

// Removes the folders of old runs.
void processes_prune(const char *project);
