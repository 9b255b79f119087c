// A fake agent, beside the stubs that it replaces.
#include <filesystem>
#include <thread>

#include "fixture/journal/hold_queue.h"
#include "tests/bench/timing.h"

namespace miscue::bench {
namespace {

using namespace std::chrono_literals;

void agent_call(benchmark::State& state, int earlier_calls) {
  const Scratch scratch;
  Scratch::build_agent("- say: hello\n");
  // Copied, so that both programs come from the same file system and were written in the same way.
  std::filesystem::copy_file(MISCUE_FLOOR, "floor");
  for (int call = 0; call < earlier_calls; ++call) run({"./agent"});
  race(state, program({"./agent"}), program({"./floor"}));
  // A child's peak counts what its parent had when it forked, so a small parent must start it.
  run({"time", "-f", "%M", "-o", "peak", "./agent"});
  state.counters["peak_MiB"] = mebibytes_in("peak");
}
BENCHMARK_CAPTURE(agent_call, static_c, 0)->Iterations(2000);
BENCHMARK_CAPTURE(agent_call, static_c_after_10000, 10'000)->Iterations(2000);

void agent_beside_stub(benchmark::State& state, const Strings& stub) {
  const Scratch scratch;
  Scratch::build_agent("- say: hello\n");
  race(state, program({"./agent"}), program(stub));
}
BENCHMARK_CAPTURE(agent_beside_stub, bash, Strings({"bash", "-c", "echo hello"}))->Iterations(200);
BENCHMARK_CAPTURE(agent_beside_stub, python, Strings({"/usr/bin/python3", "-c", "print('hello')"}))->Iterations(40);
BENCHMARK_CAPTURE(agent_beside_stub, node, Strings({"node", "-e", "console.log('hello')"}))->Iterations(20);

void million_events(benchmark::State& state, const std::string& dialect, const std::string& args) {
  const Scratch scratch;
  Scratch::build_agent(
      cat("{", dialect.empty() ? "" : cat("dialect: ", dialect, ", "), "do: [repeat: {times: 1000000, do: [",
          dialect.empty() ? "emit: {type: delta, text: some words of an answer}" : "message: some words", "]}]}"));
  const std::string call = cat("./agent ", args, " 2>&-");
  run({"sh", "-c", call + " > events"});
  race(state, shell(call + " | cat"), shell("cat events | cat"));
}
BENCHMARK_CAPTURE(million_events, emit, "", "")->Iterations(3);
BENCHMARK_CAPTURE(million_events, codex, "codex-exec", "exec --json hello")->Iterations(3);
BENCHMARK_CAPTURE(million_events, claude, "claude-stream-json", "-p --verbose --output-format stream-json hello")
    ->Iterations(3);
BENCHMARK_CAPTURE(million_events, gemini, "gemini-stream-json", "--output-format stream-json -p hello")->Iterations(3);
BENCHMARK_CAPTURE(million_events, opencode, "opencode-run", "run --format json hello")->Iterations(3);

/// From the release to the first byte that the woken process sends back.
Contender waking(const Companion& sleeper, const std::function<void()>& release) {
  return [&sleeper, release] {
    // Whoever is woken has had time to fall asleep.
    std::this_thread::sleep_for(1ms);
    return time_of([&] {
      release();
      sleeper.await_byte();
    });
  };
}

void wake_up(benchmark::State& state, bool polls) {
  const Scratch scratch;
  Scratch::build_agent("- repeat: {times: 1000000, do: [hold: go, write: x]}");
  const Companion agent({"./agent"});
  const HoldQueue holds(StateFolder::from_environment().value(), "go");
  const Companion peer(
      polls ? Strings{"sh", "-c", "while :; do until [ -e go ]; do sleep 0.01; done; rm go; printf x; done"}
            : Strings{"cat"});
  race(state, waking(agent, [&] { holds.release(); }),
       waking(peer, [&] { polls ? Scratch::write("go", "") : peer.send("x"); }));
}
BENCHMARK_CAPTURE(wake_up, pipe, false)->Iterations(1000);
BENCHMARK_CAPTURE(wake_up, polled_file, true)->Iterations(100);

}  // namespace
}  // namespace miscue::bench
