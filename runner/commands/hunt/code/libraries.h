#pragma once

#include "runner/commands/hunt/code/course.h"

namespace miscue {

/// The files that the Python modules which this run imported may be in. It leaves out those that threads, tasks and
/// miscue's adapter are themselves made of.
Strings imported_libraries(const Course& course);

}  // namespace miscue
