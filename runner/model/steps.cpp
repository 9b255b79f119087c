#include "runner/model/steps.h"

namespace miscue {

// The finaliser of SplitMix64, since the result also serves as a random priority.
uint64_t mix(uint64_t one, uint64_t other) {
  uint64_t bits = one * 0x9E3779B97F4A7C15 + other + 1;
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31U);
}

OperationRecord StepTrace::to_record(const CodeStep& step) const {
  OperationRecord seen = actors[step.actor];
  const SourcePlace& place = place_of(step);
  seen.call = place.is_result ? "await" : "line";
  seen.paths = {place.label()};
  seen.data = place.text;
  return seen;
}

}  // namespace miscue
