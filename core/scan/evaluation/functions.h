// Calls of the project's own functions, and values that leave the scan's sight.
#pragma once

#include "scan/values/call.h"

ScanValue *python_call(ScanWalk *walk, ScanValue *callee, PythonCall call);
// Walks a function as if it were called with unknown arguments by code that is not followed.
void python_call_back(ScanWalk *walk, ScanValue *function);
// For ScanWalk.hand_over.
void hand_over(ScanWalk *walk, ScanValue *value, bool for_good);
