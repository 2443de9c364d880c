// Checks the launches that a scan found against the text, since the scan does not follow all code.
#pragma once

#include "scan/values/walk.h"

// Whether the notebook of a finished walk, with its %run targets, may launch one that the scan does not name.
bool may_launch_unknown(ScanWalk *walk);
