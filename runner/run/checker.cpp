#include "runner/run/checker.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "fixture/base/sockets.h"

namespace miscue {
namespace {

using namespace std::chrono_literals;

/// A short `timeout` is meant for the program. On a busy machine, even a small check may need this long.
constexpr Duration kLeastTimeForChecks = 2s;

bool asks_about_input(const Scenario& scenario) {
  return std::ranges::any_of(scenario.all_checks(), [](const Checks* checks) {
    return !checks->received.empty() ||
           std::ranges::any_of(checks->calls, [](const CallsCheck& c) { return c.when && c.when->input; });
  });
}

Grade grade_text(const std::string& label, const Matcher& matcher, const Transcript& text) {
  // The end of the output is in the report anyway.
  constexpr size_t kShown = 200;
  const bool holds = text.matches(matcher);
  return {cat(label, ": ", matcher.source()), holds,
          text.size() == 0 ? "it is empty"
                           : cat(text.size() > kShown ? "it ends with " : "it is ", quote(text.tail(kShown))),
          !holds && text.wants_absence(matcher)};
}

}  // namespace

Checker::Checker(const Scenario& scenario, const Workspace& workspace, Children& children)
    : workspace_(workspace),
      children_(children),
      history_(workspace.state(), {.steps = false, .input = asks_about_input(scenario)}),
      time_limit_(std::max(scenario.timeout, kLeastTimeForChecks)) {}

const History& Checker::history() {
  history_.update();
  return history_;
}

std::vector<Grade> Checker::grade(const Checks& checks, const Child* subject) {
  children_.drain();
  deadline_ = Clock::now() + time_limit_;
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

void Checker::keep_time(const std::string& label) {
  const Clock::time_point now = Clock::now();
  if (now > deadline_) {
    throw std::runtime_error(
        cat("the check of ", label, " could not be finished within ", format_duration(time_limit_)));
  }
  if (!alarms_ || now < next_alarms_) return;
  next_alarms_ = now + 10ms;
  Poller poller;
  alarms_(poller);
  poller.hurry();
  poller.wait();
}

Grade Checker::grade_file(const FileCheck& check) {
  const std::string path = workspace_.in_scratch(check.expand_path(workspace_.lookup()));
  const std::string label = "file " + check.path.source;
  struct stat about {};
  const bool exists = fstatat(AT_FDCWD, path.c_str(), &about, check.content ? 0 : AT_SYMLINK_NOFOLLOW) == 0;
  if (!exists && errno != ENOENT && errno != ENOTDIR) throw_errno("cannot check " + label);
  if (!check.content) return {label + " is absent", !exists, "it exists"};
  if (check.content->asks_nothing()) {
    if (exists && std::filesystem::equivalent(path, workspace_.in_scratch(".")))
      throw std::runtime_error(cat("the check of ", label, " cannot fail, since that is $MISCUE_TMP itself"));
    return {label + " exists", exists, "it does not exist"};
  }

  Transcript text;
  text.watch(*check.content, workspace_.lookup());
  // A pipe would wait for a writer, and a device might never end.
  if (!exists || !S_ISREG(about.st_mode))
    return {cat(label, ": ", check.content->source()), false,
            exists ? "it is not a regular file" : "it does not exist"};
  const Fd file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!file && errno == ENOENT) return {cat(label, ": ", check.content->source()), false, "it does not exist"};
  if (!file) throw_errno("cannot check " + label);
  read_file(file, about.st_size, label, text);
  return grade_text(label, *check.content, text);
}

void Checker::read_file(const Fd& file, off_t size, const std::string& label, Transcript& text) {
  // No matcher can tell a hole of a whole window from a longer one, so the start of a longer one is passed over.
  constexpr auto kLongestHole = static_cast<off_t>(Transcript::kWindow);
  // A file that is still growing might never end, so `size` is all that counts.
  for (off_t at = 0; at <= size;) {
    if (size - at > kLongestHole) {
      off_t data = lseek(file.get(), at, SEEK_DATA);
      if (data < 0 && errno == ENXIO) data = size;
      at = lseek(file.get(), std::max(at, data - kLongestHole), SEEK_SET);
      if (at < 0) throw_errno("cannot check " + label);
    }
    const std::string chunk = read_all(file.get(), Transcript::kWindow);
    text.append(chunk);
    at += std::ssize(chunk);
    if (chunk.size() < Transcript::kWindow) break;
    keep_time(label);
  }
}

Grade Checker::grade_calls(const CallsCheck& check) {
  const auto count = std::ranges::count_if(history().calls(), [&](const CallRecord& call) {
    if (call.agent != check.agent || call.number == 0) return false;
    keep_time(check.agent);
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
    return !check.when || !check.when->mismatch(facts, workspace_.lookup());
  });
  return {cat(counted(check.count, "call"), " of ", check.agent, check.when ? " with " : "", check.source.value),
          count == check.count, cat("there ", count == 1 ? "was " : "were ", count)};
}

Grade Checker::grade_received(const ReceivedCheck& check) {
  const auto fits = [&](const Envelope& message) {
    keep_time(check.agent);
    return !check.when ||
           check.when->fits(message, check.when->methods.empty() ? "" : message.rpc_method(), workspace_.lookup());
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
  return {cat(counted(check.count, "message"), " to ", check.agent, check.when ? " with " : "", check.source.value),
          count == check.count, cat("there ", count == 1 ? "was " : "were ", count)};
}

std::shared_ptr<const Child> Checker::start_command(const std::string& line) {
  return children_.start({line}, Owner::runner());
}

Grade Checker::grade_command(const std::string& line, const Child& command) {
  return {"command: " + line, command.exit == 0,
          (command.exit ? cat("it exited ", *command.exit) : "it did not end in time") + command.last_words()};
}

/// A service is often ready within a millisecond, and nobody notices ten.
CheckPoller::CheckPoller(const Checks& checks, Checker& checker)
    : checks_(checks), checker_(checker), backoff_(250us, 10ms) {}

std::optional<bool> CheckPoller::holds_now(const Child* subject) {
  const std::vector<Grade> grades = checker_.grade(checks_, subject);
  const auto failed = std::ranges::find(grades, false, &Grade::holds);
  if (failed == grades.end()) return checks_.command ? std::nullopt : std::optional(true);
  awaited_ = cat(failed->what, " (", failed->actual, ")");
  return false;
}

bool CheckPoller::has_had_last_try() {
  if (!last_try_) last_try_ = failed_commands_ + (command_ ? 2 : 1);
  return failed_commands_ >= *last_try_;
}

bool CheckPoller::holds(Poller& poller, const Child* subject) {
  if (command_ && !command_->exit) return false;
  if (const std::shared_ptr<const Child> ended = std::exchange(command_, nullptr)) {
    const Grade grade = Checker::grade_command(*checks_.command, *ended);
    if (grade.holds) return true;
    awaited_ = cat(grade.what, " (", grade.actual, ")");
    command_is_missing_ = ended->exit == 127;
    ++failed_commands_;
  }
  if (!backoff_.is_due(poller)) return false;
  if (const std::optional<bool> answer = holds_now(subject)) return *answer;
  command_ = checker_.start_command(*checks_.command);
  return false;
}

}  // namespace miscue
