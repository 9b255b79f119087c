#include "runner/commands/torture/first_write.h"

#include <unistd.h>

#include <algorithm>

#include "runner/verdict/patience.h"

namespace miscue {

void delay_first_write(Scenario& scenario, const RunRecord& healthy) {
  const Trace& trace = healthy.trace;
  const std::string& agent = scenario.agents.front().name;
  const auto read = std::ranges::find_if(trace.ops, [&](const Trace::Op& op) {
    const std::string& command = trace.words[op.process];
    return op.family == Family::kRead && op.fd == STDIN_FILENO && op.channel != 0 &&
           base_name(std::string_view(command).substr(0, command.find(' '))) == agent;
  });
  const auto write = std::ranges::find_if(trace.ops, [&](const Trace::Op& op) {
    return read != trace.ops.end() && op.family == Family::kWrite && op.channel == read->channel && op.value > 0;
  });
  if (write == trace.ops.end()) return;

  // An id or a time would differ in the next run.
  const std::string& data = trace.words[write->data];
  const auto is_lasting = [](char letter) { return letter >= ' ' && letter <= '~' && std::isdigit(letter) == 0; };
  constexpr size_t kMostOfData = 24;
  const std::string opening =
      std::string(data.begin(), std::ranges::find_if_not(data, is_lasting)).substr(0, kMostOfData);
  SyscallSelector selector{.family = Family::kWrite, .stream = true};
  if (opening.empty()) selector.fd = write->fd;
  if (!opening.empty()) selector.data = Matcher::containing({opening});
  const int64_t earlier = std::count_if(trace.ops.begin(), write, [&](const Trace::Op& op) {
    return op.family == Family::kWrite && op.channel != 0 &&
           (opening.empty() ? op.fd == write->fd : contains(trace.words[op.data], opening));
  });
  scenario.points = {{.name = "agent_exits",
                      .selector = SyscallSelector{.family = Family::kExit},
                      .exe = Text{"${MISCUE_BIN}/" + Text::literal(agent).source}},
                     {.name = "command_writes", .selector = std::move(selector), .nth = earlier + 1, .optional = true}};
  scenario.order = {std::vector<Entry>{Moment{0}, Moment{1}}};
  scenario.patience = kLongPatience;
}

}  // namespace miscue
