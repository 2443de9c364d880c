// Says what would let more of a plan run at once.
#pragma once

#include "plan/step.h"

// Sets Plan.advice, from the candidates (Candidate) that are in the plan.
void advice_add(Plan *plan, const GPtrArray *candidates, const Rules *rules, const char *overlay);
