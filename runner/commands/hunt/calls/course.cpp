#include <algorithm>
#include <set>

#include "runner/commands/hunt/calls/accesses.h"
#include "runner/commands/hunt/calls/candidates.h"
#include "runner/commands/hunt/calls/plan_steps.h"

namespace miscue {
namespace {

std::vector<OpIndex> contested_in_time_order(const IndexedTrace& run) {
  std::set<OpIndex> contested;
  const auto has_object = [&run](OpIndex op) { return run.ops()[op].path != 0 || run.ops()[op].port > 0; };
  for (const auto [first, second] : find_pairs(run)) {
    if (has_object(first) && has_object(second)) contested.insert({first, second});
  }
  std::vector<OpIndex> ops(contested.begin(), contested.end());
  std::ranges::stable_sort(ops, {}, [&run](OpIndex op) { return run.ops()[op].done_us(); });
  return ops;
}

}  // namespace

Plan course_of(const IndexedTrace& failed, const PassingRuns& passing) {
  using namespace std::chrono_literals;
  // With more pins than this, the file would not fit on a screen.
  constexpr size_t kLongest = 14;
  std::vector<OpIndex> ops = contested_in_time_order(failed);
  const auto actor_of = [&failed](OpIndex op) { return failed.ops()[op].actor.id(); };
  const auto wrong = std::ranges::find_if(
      ops, [&](OpIndex op) { return error_of(failed.ops()[op].value) != 0 && passing.is_new(failed, op); });
  if (wrong != ops.end()) {
    // What another thread did next could have spared it, had it come sooner.
    const auto next = std::find_if(wrong, ops.end(), [&](OpIndex op) { return actor_of(op) != actor_of(*wrong); });
    ops.erase(next == ops.end() ? wrong + 1 : next + 1, ops.end());
  }

  Plan plan;
  for (size_t i = 1, last = 0; i < ops.size() && plan.size() < kLongest; ++i) {
    // A thread keeps its own order, so of its turn only the two ends are needed.
    const bool is_inside =
        actor_of(ops[i]) == actor_of(ops[i - 1]) && i + 1 < ops.size() && actor_of(ops[i]) == actor_of(ops[i + 1]);
    if (is_inside) continue;
    const Duration gap(failed.ops()[ops[i]].done_us() - failed.ops()[ops[last]].done_us());
    plan.push_back(
        {party_of(failed, ops[i]), Perturbation::Form::kPinned, party_of(failed, ops[last]), {}, {}, 2 * gap + 120ms});
    last = i;
  }
  return plan.size() < kLongest ? plan : Plan();
}

}  // namespace miscue
