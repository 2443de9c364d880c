// Fetches the printouts of steps that have ended, beside the run and a few at a time, so that no step waits for one.
#pragma once

#include "api/api.h"
#include "history/invocation.h"

typedef struct Printouts Printouts;

// Of each printout, about `kept` bytes of output stay; 0 keeps all. It borrows the Api, which may be NULL.
Printouts *printouts_new(Api *api, gsize kept);
void printouts_free(Printouts *printouts);
// The printout will become the attempt's `output.printout`.
void printouts_ask(Printouts *printouts, Attempt *attempt);
bool printouts_is_coming(const Printouts *printouts, const Attempt *attempt);
// Says whether any has arrived. It does not block.
bool printouts_advance(Printouts *printouts);
// Waits for the rest. A signal, or a workspace that stops answering, ends the wait and costs only those.
void printouts_wait(Printouts *printouts);
