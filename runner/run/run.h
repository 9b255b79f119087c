#pragma once

#include "runner/linux/poller.h"
#include "runner/model/run_record.h"
#include "runner/run/request.h"

namespace miscue {

/// Adds to a poller whatever can call the run off. Its callbacks do that by throwing.
using Alarms = std::function<void(Poller&)>;

/// One run of a scenario, from its set-up to its checks. Throws if it cannot be set up.
void play(const Request& request, const Alarms& alarms, RunRecord& record);

}  // namespace miscue
