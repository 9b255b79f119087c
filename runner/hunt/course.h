#pragma once

#include "runner/hunt/plan.h"
#include "runner/hunt/study.h"

namespace miscue {

/// Pins that make one list of all that the threads of a failed run did to shared files and ports, up to what went
/// wrong. Empty if that is too long to read.
Plan course_of(const Study& failed, const Norm& norm);

}  // namespace miscue
