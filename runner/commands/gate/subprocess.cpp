#include "runner/commands/gate/subprocess.h"

#include <utility>

#include "fixture/base/units.h"
#include "runner/batch/batch.h"
#include "runner/batch/progress.h"

namespace miscue {

Subprocess::Outcome Subprocess::run() const {
  Request request{.file = purpose, .base = cwd};
  request.scenario.add("run", literal_command(args));
  request.scenario.add("timeout", Node::scalar(in_milliseconds(kLongestWait)));
  set_variables(request.scenario, env);
  Progress progress;
  const auto [record, signal] = run_once(std::move(request), [&] { progress.show(purpose); });
  if (signal != 0) throw Interrupted{signal};
  if (!record.error.empty()) throw std::runtime_error(record.error);
  Outcome outcome{record.exit};
  for (const Output& output : record.outputs) (output.label == "stdout" ? outcome.out : outcome.err) = output.tail;
  return outcome;
}

Node literal_command(const Strings& command) {
  Node args{.kind = Node::Kind::kList};
  for (const std::string& arg : command) args.items.push_back(Node::string(Text::literal(arg).source));
  return args;
}

void set_variables(Node& scenario, const Assignments& variables) {
  if (variables.empty()) return;
  // First, since the scenario's own may be made from them.
  Node env;
  Node own = scenario.take("env").value_or(Node());
  for (const auto& [name, value] : variables) {
    env.take(name);
    own.take(name);
    env.add(name, Node::string(Text::literal(value).source));
  }
  env.keys.insert(env.keys.end(), own.keys.begin(), own.keys.end());
  env.items.insert(env.items.end(), own.items.begin(), own.items.end());
  scenario.add("env", std::move(env));
}

}  // namespace miscue
