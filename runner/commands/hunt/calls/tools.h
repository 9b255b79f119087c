#pragma once

#include "runner/commands/hunt/calls/indexed_trace.h"

namespace miscue {

/// For each operation, whether it is the business of a test runner, a compiler or a package manager. The user's test
/// runs inside such a tool, so an operation there still counts as theirs if it deals with a port, with a program that
/// is no tool, or with a file that no other process of a tool touches.
std::vector<bool> find_tools_work(const IndexedTrace& run);

}  // namespace miscue
