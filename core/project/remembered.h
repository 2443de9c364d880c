// Sources that read each notebook only once, for planning from them many times.
#pragma once

#include "project/sources.h"

// It borrows `sources`. The result has only what planning needs.
Sources *sources_remembered(Sources *sources);
