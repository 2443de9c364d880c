// Who last wrote each thing and who has read it since. With that, a candidate finds the earlier ones that it conflicts
// with, and is not compared with all the others.
#pragma once

#include "plan/candidate.h"
#include "plan/graph/graph.h"
#include "plan/graph/overlap.h"

typedef enum { ACCESS_READ, ACCESS_WRITE } AccessMode;

typedef struct AccessLog AccessLog;

// It adds edges and joins to the graph. Candidates must come to it in the order of their positions.
AccessLog *access_log_new(Graph *graph);
void access_log_free(AccessLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AccessLog, access_log_free)

// Makes the candidate wait for the earlier accesses that conflict with its own, for a reason no stronger than
// `strongest`. A candidate whose needs are declared waits for none of them.
void access_log_wait(AccessLog *log, const Candidate *candidate, const OverlapKeys *keys, AccessMode mode,
                     EdgeReason strongest);
// Records the candidate's access for later ones to find.
void access_log_record(AccessLog *log, const Candidate *candidate, const OverlapKeys *keys, AccessMode mode);
