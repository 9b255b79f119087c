// The subcommands for a test that drives fakes itself: wait, release, point and calls.
#include "fixture/journal/history.h"
#include "fixture/journal/visit.h"
#include "runner/cli/commands.h"
#include "runner/cli/invocation.h"
#include "runner/log/log.h"

namespace miscue::cli {
namespace {

StateFolder state_folder() {
  const std::optional<StateFolder> folder = StateFolder::from_environment();
  if (!folder) throw std::runtime_error("MISCUE_DIR is not set; set it to the folder that the agents were given");
  return *folder;
}

}  // namespace

int wait(const std::string& name, int64_t count, const std::string& timeout) {
  const auto shortfall = HoldQueue(state_folder(), name).await_arrivals(count, duration_option("--timeout", timeout));
  if (shortfall) log::warn(cat(*shortfall, " within ", timeout));
  return shortfall ? 1 : 0;
}

int release(const std::string& name, bool all) {
  const HoldQueue holds(state_folder(), name);
  all ? holds.open_for_good() : holds.release();
  return 0;
}

int point(const std::string& name, bool hold) {
  // A script keeps its points when it runs outside any test.
  if (const auto folder = StateFolder::from_environment()) {
    visit_point(*folder, {name, hold, invoker()}, [](int /*fd*/, const std::function<void()>& call) { call(); });
  }
  return 0;
}

int calls(const std::string& agent, bool count) {
  History history(state_folder(), {.steps = !count, .input = !count});
  history.update();
  size_t counted_calls = 0;
  for (const CallRecord& call : history.calls()) {
    if (!agent.empty() && call.agent != agent) continue;
    if (call.number > 0) ++counted_calls;
    if (!count) print(call.to_json() + "\n");
  }
  if (count) print(cat(counted_calls, "\n"));
  return 0;
}

}  // namespace miscue::cli
