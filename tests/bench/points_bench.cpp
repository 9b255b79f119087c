// What a point costs the program where it does not match.
#include <miscue/point.h>

#include "tests/bench/timing.h"

namespace miscue::bench {
namespace {

/// The point must match the command's last call, and no other.
Contender traced(const std::string& command, const std::string& point) {
  Scratch::write("run.yaml", cat("run: ", command, "\npoints: {p: ", point, "}\norder: [p]\n"));
  return program({MISCUE_PROGRAM, "run", "run.yaml"});
}

void unnamed_calls(benchmark::State& state, const char* call, const char* point) {
  const Scratch scratch;
  const std::string loop = cat(MISCUE_LOOP, " ", call, " 500000");
  race(state, traced(loop, point), shell(loop));
}
BENCHMARK_CAPTURE(unnamed_calls, other_family, "stat", "{call: rmdir}")->Iterations(41);
BENCHMARK_CAPTURE(unnamed_calls, other_descriptor, "write", "{call: write, fd: 1}")->Iterations(41);

void unnamed_calls_in_a_build(benchmark::State& state) {
  const Scratch scratch;
  Scratch::write("Makefile", cat("all: ; $(CXX) -std=c++20 -O2 -pthread " MISCUE_SOURCE_DIR
                                 "/examples/lost-update-cpp/counter.cpp -o counter && mkdir last && rmdir last\n"));
  race(state, traced("make", "{call: rmdir}"), shell("make"));
}
BENCHMARK(unnamed_calls_in_a_build)->Iterations(21);

void named_calls_that_do_not_match(benchmark::State& state) {
  const Scratch scratch;
  const std::string loop = cat(MISCUE_LOOP, " stat 50000");
  race(state, traced(loop, "{call: stat, path: last}"),
       shell("strace --seccomp-bpf -f -e trace=%%stat -P last -o /dev/null " + loop));
}
BENCHMARK(named_calls_that_do_not_match)->Iterations(5);

/// A test that fails if `mkdir cache &` is late, and the scenario that makes it so. Its status is 0 if it failed.
void write_racy_test() {
  Scratch::write("test.sh",
                 "#!/bin/sh\ncd \"$(mktemp -dp .)\"; mkdir cache & cat /dev/null; ! touch cache/entry 2>&-\n");
  Scratch::write("run.yaml", R"(run: [./test.sh]
points: {makes: {call: mkdir, path: cache}, uses: {call: open, path: cache/entry, mode: create}}
order: [uses, makes]
)");
}

/// strace can delay only by a fixed time.
void forced_reproduction(benchmark::State& state) {
  const Scratch scratch;
  write_racy_test();
  race(state, program({MISCUE_PROGRAM, "run", "run.yaml"}),
       shell(cat("strace --seccomp-bpf -f -o /dev/null -e trace=mkdir -P cache -e inject=mkdir:delay_enter=",
                 state.range(), "ms ./test.sh")));
}
BENCHMARK(forced_reproduction)->ArgName("delay_ms")->Arg(100)->Arg(1000)->Iterations(9);

/// Here the figure is the time of one iteration.
void disabled_explicit_point(benchmark::State& state) {
  unsetenv("MISCUE_DIR");
  miscue_read_environment();
  for ([[maybe_unused]] const auto turn : state) {
    MISCUE_POINT("here");
    benchmark::ClobberMemory();
  }
}
BENCHMARK(disabled_explicit_point);

/// One GiB as the body of a request, which the link takes apart as HTTP.
void link_beside_socat(benchmark::State& state) {
  const Scratch scratch;
  const auto through = [](const std::string& proxy, const std::string& port) {
    return cat(R"(run: >
  { printf 'PUT / HTTP/1.1\r\nContent-Length: 1073741824\r\n\r\n'; head -c 1G /dev/zero; } |
  socat -b 65536 -t 60 - TCP:127.0.0.1:)",
               port, R"(
links: {api: {}, other: {}}
services:
  server:
    run: socat -b 65536 -u TCP-LISTEN:$API_SERVER_PORT,bind=127.0.0.1,reuseaddr,fork /dev/null
    ready: {port: "${API_SERVER_PORT}"}
)",
               proxy, "expect:\n", kNotePeak);
  };
  Scratch::write("link/run.yaml", through("", "$API_PORT"));
  Scratch::write("socat/run.yaml", through(R"(  proxy:
    run: socat -b 65536 TCP-LISTEN:$OTHER_SERVER_PORT,bind=127.0.0.1,reuseaddr,fork TCP:127.0.0.1:$API_SERVER_PORT
    ready: {port: "${OTHER_SERVER_PORT}"}
)",
                                           "$OTHER_SERVER_PORT"));
  race(state, program({MISCUE_PROGRAM, "run", "link"}), program({MISCUE_PROGRAM, "run", "socat"}));
  state.counters["peak_MiB"] = mebibytes_in("link/peak");
}
BENCHMARK(link_beside_socat)->Iterations(5);

}  // namespace
}  // namespace miscue::bench
