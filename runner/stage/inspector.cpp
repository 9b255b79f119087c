#include "runner/stage/inspector.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "fixture/base/json.h"
#include "fixture/base/sockets.h"

namespace miscue {
namespace {

using namespace std::chrono_literals;

bool asks_about_input(const Scenario& scenario) {
  return std::ranges::any_of(scenario.all_checks(), [](const Checks* checks) {
    return !checks->received.empty() ||
           std::ranges::any_of(checks->calls, [](const CallsCheck& c) { return c.when.input.has_value(); });
  });
}

Grade grade_text(const std::string& label, const Matcher& matcher, const Transcript& text) {
  constexpr size_t kShown = 200;
  const std::string tail = text.tail(kShown);
  return {cat(label, ": ", matcher.source()), text.matches(matcher),
          text.size() == 0 ? "it is empty" : cat(tail.size() < text.size() ? "it ends with " : "it is ", quote(tail))};
}

}  // namespace

Inspector::Inspector(const Scenario& scenario, const Workspace& workspace, Children& children)
    : workspace_(workspace),
      children_(children),
      history_(workspace.state(), {.steps = false, .input = asks_about_input(scenario)}) {}

const History& Inspector::history() {
  history_.update();
  return history_;
}

std::vector<Grade> Inspector::grade(const Checks& checks, const Child* subject) {
  children_.drain();
  std::vector<Grade> grades;
  if (subject == nullptr && (checks.out || checks.err)) return {{"output", false, "the program has not started"}};
  if (checks.out) grades.push_back(grade_text("stdout", *checks.out, subject->out));
  if (checks.err) grades.push_back(grade_text("stderr", *checks.err, subject->err));
  for (const FileCheck& check : checks.files) grades.push_back(grade_file(check));
  for (const CallsCheck& check : checks.calls) grades.push_back(grade_calls(check));
  for (const ReceivedCheck& check : checks.received) grades.push_back(grade_received(check));
  if (checks.port) {
    const uint16_t port = parse_port(checks.port->expand(workspace_.lookup()));
    grades.push_back({cat("port: ", port), is_listening(port), "nothing listens there"});
  }
  return grades;
}

Grade Inspector::grade_file(const FileCheck& check) const {
  const std::string path = workspace_.in_scratch(check.path);
  const std::string label = "file " + check.path.source;
  struct stat about {};
  if (!check.content) return {label + " is absent", lstat(path.c_str(), &about) != 0, "it exists"};
  if (stat(path.c_str(), &about) != 0) return {cat(label, ": ", check.content->source()), false, "it does not exist"};

  Transcript text;
  text.watch(*check.content, workspace_.lookup());
  // A pipe would wait for a writer, and a file that is still growing might never end.
  const Fd file(S_ISREG(about.st_mode) ? open(path.c_str(), O_RDONLY | O_CLOEXEC) : -1);
  if (!file && S_ISREG(about.st_mode)) return {cat(label, ": ", check.content->source()), false, "it cannot be read"};
  while (file && std::cmp_less_equal(text.size(), about.st_size)) {
    const std::string chunk = read_all(file.get(), 64 * kKiB);
    if (chunk.empty()) break;
    text.append(chunk);
  }
  return grade_text(label, *check.content, text);
}

Grade Inspector::grade_calls(const CallsCheck& check) {
  const auto count = std::ranges::count_if(history().calls(), [&](const CallRecord& call) {
    if (call.agent != check.agent || call.number == 0) return false;
    const CallFacts facts{
        .args = join(call.args, " "),
        .cwd = call.cwd,
        .number = call.number,
        .env =
            [&call](const std::string& name) {
              return call.env.contains(name) ? std::optional(call.env.at(name)) : std::nullopt;
            },
        .input = [&call] { return call.prompt.value_or(call.input + call.unread); },
    };
    return !check.when.mismatch(facts, workspace_.lookup());
  });
  return {cat(counted(check.count, "call"), " of ", check.agent, check.source.empty() ? "" : " with ", check.source),
          count == check.count, cat("there ", count == 1 ? "was " : "were ", count)};
}

Grade Inspector::grade_received(const ReceivedCheck& check) {
  const auto fits = [&](const Envelope& message) {
    return check.when.fits(message, check.when.methods.empty() ? "" : message.rpc_method(), workspace_.lookup());
  };
  int64_t count = 0;
  for (const CallRecord& call : history().calls()) {
    if (call.agent != check.agent) continue;
    std::string input = call.input;
    std::ranges::replace(input, '\r', '\n');
    count +=
        std::ranges::count_if(split(input, '\n'), [&](std::string_view line) { return fits({std::string(line)}); });
    count += std::ranges::count_if(call.messages, fits);
  }
  return {cat(counted(check.count, "message"), " to ", check.agent, check.when.source.empty() ? "" : " with ",
              check.when.source),
          count == check.count, cat("there ", count == 1 ? "was " : "were ", count)};
}

std::shared_ptr<const Child> Inspector::start_command(const std::string& line) {
  return children_.start({line}, Owner::runner());
}

Grade Inspector::grade_command(const std::string& line, const Child& command) {
  return {"command: " + line, command.exit == 0,
          (command.exit ? cat("it exited ", *command.exit) : "it did not end in time") + command.last_words()};
}

Vigil::Vigil(const Checks& checks, Inspector& inspector)
    : checks_(checks), inspector_(inspector), backoff_(250us, 10ms) {}

std::optional<bool> Vigil::holds_now(const Child* subject) {
  const std::vector<Grade> grades = inspector_.grade(checks_, subject);
  const auto failed = std::ranges::find(grades, false, &Grade::holds);
  if (failed == grades.end()) return checks_.command ? std::nullopt : std::optional(true);
  awaited_ = cat(failed->what, " (", failed->actual, ")");
  return false;
}

bool Vigil::has_had_last_try() {
  if (!last_try_) last_try_ = failed_commands_ + (command_ ? 2 : 1);
  return failed_commands_ >= *last_try_;
}

bool Vigil::holds(Poller& poller, const Child* subject) {
  if (command_ && !command_->exit) return false;
  if (const std::shared_ptr<const Child> ended = std::exchange(command_, nullptr)) {
    const Grade grade = Inspector::grade_command(*checks_.command, *ended);
    if (grade.holds) return true;
    awaited_ = cat(grade.what, " (", grade.actual, ")");
    command_is_missing_ = ended->exit == 127;
    ++failed_commands_;
  }
  if (!backoff_.is_due(poller)) return false;
  if (const std::optional<bool> answer = holds_now(subject)) return *answer;
  command_ = inspector_.start_command(*checks_.command);
  return false;
}

}  // namespace miscue
