// What the runner itself costs, and how that grows.
#include "tests/bench/timing.h"

namespace miscue::bench {
namespace {

void run_without_points(benchmark::State& state) {
  const Scratch scratch;
  Scratch::write("run.yaml", cat("run: [", quote(MISCUE_FLOOR), "]\n"));
  race(state, program({MISCUE_PROGRAM, "run", "run.yaml"}), program({MISCUE_FLOOR}));
  state.counters["added_ms"] = state.counters["miscue_ms"] - state.counters["peer_ms"];
}
BENCHMARK(run_without_points)->Iterations(500);

void thousand_scenarios(benchmark::State& state) {
  const Scratch scratch;
  for (int number = 0; number < 1000; ++number) {
    Scratch::write(cat("all/", number, ".yaml"), R"(run: ": > $MISCUE_TMP/a & : > $MISCUE_TMP/b; wait"
points: {a: {call: open, path: a}, b: {call: open, path: b}}
order: [b, a]
expect: {order: forced}
)");
  }
  race(state, program({MISCUE_PROGRAM, "run", "all", "-j", "2"}),
       shell("seq 1000 | xargs -P 2 -n 1 sh -c ': > a & : > b; wait'"));
}
BENCHMARK(thousand_scenarios)->Iterations(3);

/// A MiB of one piece, beside the largest such file that is allowed.
void refusal(benchmark::State& state, const std::string& piece) {
  const Scratch scratch;
  const auto list_of = [](const std::string& item, size_t count) {
    return cat("{run: a, x-list: [", join(Strings(count, item), ""), "]}");
  };
  Scratch::write("past.yaml", list_of(piece, 1'000'000 / piece.size()));
  Scratch::write("within.yaml", list_of("a,", 99'000));
  race(state, shell("! command time -qf %M -o peak " MISCUE_PROGRAM " check past.yaml 2>/dev/null"),
       program({MISCUE_PROGRAM, "check", "within.yaml"}));
  state.counters["peak_MiB"] = mebibytes_in("peak");
}
BENCHMARK_CAPTURE(refusal, nesting, "[")->Iterations(5);
BENCHMARK_CAPTURE(refusal, values, "{a},")->Iterations(5);

std::string flood(int mebibytes) { return cat("yes 'an ordinary line of output' | head -c ", mebibytes, "M"); }

std::string checks_output(int mebibytes) {
  return cat("run: ", flood(mebibytes),
             "; echo the end\nexpect:\n  stdout: [the end, {not: {regex: '^error \\d+'}}]\n");
}

void gibibyte_of_output(benchmark::State& state) {
  const Scratch scratch;
  Scratch::write("run.yaml", cat(checks_output(1024), kNotePeak));
  race(state, program({MISCUE_PROGRAM, "run", "run.yaml"}), shell(flood(1024) + " | grep -c '^error [0-9]' || true"));
  state.counters["peak_MiB"] = mebibytes_in("peak");
}
BENCHMARK(gibibyte_of_output)->Iterations(3);

std::string orders_points(int count) {
  Strings names;
  std::string yaml = cat("run: [", quote(MISCUE_LOOP), ", stat, ", count, "]\npoints:\n");
  for (int number = 1; number <= count; ++number)
    yaml += cat("  ", names.emplace_back(cat("p", number)), ": {call: stat, path: file, nth: ", number, "}\n");
  return cat(yaml, "order: [", join(names, ", "), "]\nexpect:\n  order: forced\n");
}

std::string orders_paths(int count) {
  Strings names;
  std::string yaml = cat("run: cd $MISCUE_TMP; mkdir $(seq -f p%g ", count, ")\npoints:\n");
  for (int number = 1; number <= count; ++number)
    yaml += cat("  ", names.emplace_back(cat("p", number)), ": {call: mkdir, path: p", number, "}\n");
  return cat(yaml, "order: [", join(names, ", "), "]\nexpect:\n  order: forced\n");
}

std::string traces_calls(int count) {
  return cat("run: [", quote(MISCUE_LOOP), ", stat, ", count,
             "]\npoints: {p: {call: stat, path: last}}\norder: [p]\nexpect:\n");
}

std::string traces_processes(int count) {
  return cat("run: for i in $(seq ", count, "); do ", MISCUE_FLOOR, "; done; mkdir $MISCUE_TMP/last\n",
             "points: {p: {call: mkdir}}\norder: [p]\nexpect:\n");
}

/// The peer is miscue itself at a tenth of the size.
void ten_times(benchmark::State& state, std::string (*scenario)(int), int usual) {
  const Scratch scratch;
  Scratch::write("large/run.yaml", cat(scenario(10 * usual), kNotePeak));
  Scratch::write("usual/run.yaml", cat(scenario(usual), kNotePeak));
  race(state, program({MISCUE_PROGRAM, "run", "large"}), program({MISCUE_PROGRAM, "run", "usual"}));
  state.counters["memory_ratio"] = mebibytes_in("large/peak") / mebibytes_in("usual/peak");
}
BENCHMARK_CAPTURE(ten_times, points, orders_points, 100)->Iterations(9);
BENCHMARK_CAPTURE(ten_times, paths, orders_paths, 100)->Iterations(9);
BENCHMARK_CAPTURE(ten_times, calls, traces_calls, 10'000)->Iterations(3);
BENCHMARK_CAPTURE(ten_times, processes, traces_processes, 200)->Iterations(3);
BENCHMARK_CAPTURE(ten_times, output, checks_output, 50)->Iterations(3);

}  // namespace
}  // namespace miscue::bench
