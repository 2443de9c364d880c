// Runs another program to its end, and collects what it prints.
#pragma once

#include "net/loop.h"

typedef struct {
    const char *const *argv; // the first is looked for on PATH
    const char *folder;
    const GString *input; // may be NULL
    Loop *loop;           // may be NULL. It turns meanwhile, and an interruption kills all that the program started.
    char **environment;   // NULL for ours
} Program;

typedef struct {
    int exit_code; // -1 if a signal ended it
    GString *output, *errors;
} ProgramResult;
void program_result_clear(ProgramResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProgramResult, program_result_clear)

// True if it ran, whatever its exit code.
bool program_run(const Program *program, ProgramResult *result, GError **error);
