// Calls of the project's own functions, and values that leave the scan's sight.
#pragma once

#include "scan/values/call.h"
#include "scan/values/variables.h"

// Calls one thing that is neither a method nor a class that is followed.
ScanValue *function_call(ScanWalk *walk, ScanValue *callee, PythonCall call);
// A function that was handed over may be called at any later time. So this walks ScanWalk.callbacks again, from the
// `first` on, with all that the variables have been since the mark.
void callbacks_walk_again(ScanWalk *walk, guint first, Mark since);
// For ScanWalk.hand_over.
void python_hand_over(ScanWalk *walk, ScanValue *value, bool for_good);
