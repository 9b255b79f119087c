#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "fixture/base/json.h"
#include "fixture/base/sockets.h"
#include "fixture/journal/gate.h"
#include "fixture/journal/history.h"
#include "runner/session/outsiders.h"
#include "runner/session/session.h"
#include "runner/stage/workspace.h"
#include "runner/trace/proc.h"

namespace miscue {
namespace {

/// What the run's environment has that the test's own, which the keeper inherited, has not. Null unsets a variable.
Json changes_to_environment() {
  Json changes = Json::object();
  Environment ours = inherited_environment();
  const std::string theirs = proc::read(getppid(), "environ");
  for (const std::string_view variable : split(theirs, '\0')) {
    const std::string name(variable.substr(0, variable.find('=')));
    const auto same = ours.find(name);
    if (same == ours.end() && !is_meant_for_miscue(name)) changes[name] = nullptr;
    if (same != ours.end() && cat(name, "=", same->second) == variable) ours.erase(same);
  }
  for (const auto& [name, value] : ours) changes[name] = value;
  // The test stays where it is, and runtimes remember TMPDIR for longer than the run's lasts.
  for (const char* name : {"PWD", "TMPDIR", "MISCUE_OWNER"}) changes.erase(name);
  return changes;
}

Json answer_test(const StateFolder& folder, const Json& request) {
  if (request.contains("wait")) {
    const std::string name = request.at("wait");
    const auto count = request.value("count", int64_t{1});
    const std::chrono::milliseconds timeout(
        std::clamp<int64_t>(request.value("timeout_ms", int64_t{10'000}), 0, kLongestWait.count()));
    if (const auto shortfall = Gate(folder, name).await_arrivals(count, timeout))
      throw std::runtime_error(cat(*shortfall, " within ", format_duration(timeout)));
    return Json::object();
  }
  if (request.contains("release")) {
    const Gate gate(folder, request.at("release"));
    request.value("all", false) ? gate.open_for_good() : gate.release();
    return Json::object();
  }
  if (!request.contains("calls")) throw std::runtime_error(R"(a request has "wait", "release" or "calls")");
  const std::string agent = request.at("calls");
  History history(folder, {});
  history.update();
  Json calls = Json::array();
  for (const CallRecord& call : history.calls()) {
    if (call.number > 0 && (agent.empty() || call.agent == agent)) calls.push_back(parse_json(call.to_json()));
  }
  return {{"calls", calls}};
}

void serve_request(const StateFolder& folder, const Fd& test) {
  Json answer;
  try {
    answer = answer_test(folder, parse_json(read_request_line(test.get())));
  } catch (const std::exception& error) {
    answer = {{"error", error.what()}};
  }
  // A test that has gone needs no answer.
  const std::string line = dump(answer) + "\n";
  send(test.get(), line.data(), line.size(), MSG_NOSIGNAL);
}

}  // namespace

int stand_in() {
  std::signal(SIGPIPE, SIG_IGN);
  const StateFolder folder = StateFolder::from_environment().value();
  const Fd listener = listen_at(folder.path() + "/fixture.socket");
  write_all(STDOUT_FILENO, dump({{"env", changes_to_environment()}}) + "\n", "to the test");

  // The time-out tells the keeper the truth: the test, which it cannot see, may do anything at any moment.
  constexpr int kMinute = 60'000;
  std::array<pollfd, 2> sources{{{STDIN_FILENO, POLLIN, 0}, {listener.get(), POLLIN, 0}}};
  while (poll(sources.data(), sources.size(), kMinute) <= 0 || sources[0].revents == 0) {
    if (sources[1].revents == 0) continue;
    // A request may wait for what only a later one brings about.
    std::thread(serve_request, folder, Fd(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC))).detach();
  }
  end_outsiders(folder.path());
  _exit(0);
}

}  // namespace miscue
