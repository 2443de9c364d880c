// The parts of the web page that have files of their own.
#pragma once

#include "history/invocation.h"

// A declared job's tasks and their dependencies, as a drawing whose boxes link to the steps' sections. A box's
// anchor is "box-" and the step's index.
void html_append_graph(GString *page, const Invocation *invocation);
// A section for each step that has something to show: its times, its cells and its result.
void html_append_steps(GString *page, const Invocation *invocation);
// Whether the step has such a section. Its anchor is "output-" and the step's index.
bool html_has_section(const Attempt *attempt);
