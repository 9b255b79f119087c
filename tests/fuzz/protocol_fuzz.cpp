#include <sys/socket.h>

#include <array>

#include "fixture/base/scope_exit.h"
#include "fixture/base/sockets.h"
#include "runner/run/interpreter.h"
#include "runner/run/scheduler/scheduler.h"
#include "runner/scenario/load.h"
#include "tests/fuzz/targets.h"

// The scenario has no agents.
void miscue::build_agent(const std::string& /*path*/, const Payload& /*payload*/) {
  fuzz::require(false, "no agent is built");
}

namespace miscue::fuzz {

// Three clients speak to the keeper's own parts. Each piece between "~" is a client's number and what it sends; a
// client that sends nothing hangs up.
void protocol(std::string_view bytes) {
  static const Scenario scenario =
      load_scenario("", "{run: x, points: {a: {}, b: {nth: 2}, c: {}}, order: [a.reached, b, a, c, a.returned]}")
          .scenario;
  const Request request{.base = "/", .folder = scratch("run")};
  const ScopeExit clear_up([&request] { remove_folder(request.folder); });
  Workspace workspace(scenario, request);
  MatchCounter counter(scenario.points);
  Tracer tracer;
  Children children(workspace, tracer, false);
  Checker checker(scenario, workspace, children);
  RunContext run{scenario, workspace, children, checker, tracer};
  RunRecord record;
  Scheduler scheduler(run, request, Phrases(record), Clock::now());
  const SourceContext context{.points = scenario.points,
                              .links = scenario.links,
                              .ordered_names = {"a", "b", "c"},
                              .folder = workspace.root(),
                              .state = workspace.state(),
                              .lookup = workspace.lookup(),
                              .cwd = workspace.cwd(),
                              .command_of = [&children](pid_t pid) { return children.command_of(pid); },
                              .tracer = tracer,
                              .counter = counter,
                              .scheduler = scheduler,
                              .phrases = Phrases(record)};
  const PointSources sources = make_sources(context);
  PointSource& points = *sources.front();
  points.arm();
  scheduler.begin();

  std::array<Fd, 3> clients;
  for (const std::string_view piece : split(bytes, '~')) {
    if (piece.empty()) continue;
    Fd& client = clients[static_cast<uint8_t>(piece[0]) % clients.size()];
    if (!client) client = connect_to(workspace.state().keeper_socket());
    send(client.get(), piece.data() + 1, piece.size() - 1, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (piece.size() == 1) client.close();
    for (int turn = 0; turn < 3; ++turn) {
      Poller poller;
      points.watch(poller);
      poller.hurry();
      poller.wait();
    }
  }
  scheduler.conclude(record);
  points.conclude(record);
  for (PointId point = 0; point < scenario.points.size(); ++point)
    require(!record.points[point].matched || counter.count(point) >= scenario.points[point].nth, "a match was counted");
}

}  // namespace miscue::fuzz
