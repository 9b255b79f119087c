
#include "fixture/base/json.h"
#include "runner/batch/batch.h"
#include "runner/cli/commands.h"
#include "runner/model/phrases.h"
#include "runner/report/wording.h"

namespace miscue::cli {
namespace {

/// Each ability is tried for real, since a container's rules cannot be read from inside it.
struct Ability {
  const char* name;
  bool is_essential;
  const char* scenario;
  /// The runtime that the scenario starts, which most machines lack some of.
  const char* runtime = nullptr;
};

constexpr std::array kAbilities = {
    Ability{"running a program and ending all that it starts", true, "{run: 'sleep 60 &', expect: {leaks: 1}}"},
    Ability{"fake agents", true, "{run: fake, agents: {fake: [say: hello]}, expect: {stdout: hello}}"},
    Ability{"system-call points, trace and hunt", true,
            "{run: 'echo one & echo two; wait', points: {one: {call: write, data: one}, two: {call: write, data: two}},"
            " order: [two, one], expect: {order: forced}}"},
    Ability{"seeing at once that a run is blocked", false,
            "{run: '(echo one); echo two', points: {one: {call: write, data: one}, two: {call: write, data: two}},"
            " order: [two, one], patience: 1m, timeout: 3s}"},
    Ability{"function and line points in C, C++ and Rust", false,
            "{run: [sh, -c, 'echo'], points: {allocates: {function: malloc}}, order: [allocates]}"},
    Ability{"points in Node, with the node on PATH", false,
            R"({run: 'node "$MISCUE_TMP/a.js"', files: {a.js: 'setTimeout(() => {});'},)"
            " points: {runs: {line: 'a.js:1'}, fires: {await: 'a.js:1'}}, order: [runs, fires]}",
            "node"},
    Ability{"points in Python, with the python3 on PATH", false,
            R"({run: 'python3 "$MISCUE_TMP/a.py"', files: {a.py: "def f(): pass\nf()\n"},)"
            " points: {runs: {function: 'a.py:f'}}, order: [runs]}",
            "python3"},
    Ability{
        "points in Java, with the java on PATH", false,
        R"({run: 'java "$MISCUE_TMP/A.java"', files: {A.java: 'class A { public static void main(String[] a) {} }'},)"
        " points: {runs: {function: 'A.java:main'}}, order: [runs]}",
        "java"},
    Ability{"points in Go, with the go on PATH", false,
            R"({run: 'go run "$MISCUE_TMP/a.go"', files: {a.go: "package main\nfunc main() {}"}, timeout: 2m,)"
            " points: {runs: {function: 'a.go:main'}}, order: [runs]}",
            "go"},
    Ability{"servers and links, on loopback", false,
            "{run: 'true', servers: {model: {optional: true, do: [respond: {status: 200}]}}, expect: {port: "
            "'${MODEL_PORT}'}}"},
    Ability{"isolate: network", false, "{run: 'true', isolate: network}"},
    Ability{"gate with revisions, which needs git", false, "run: [git, --version]"},
};

/// Why the scenario does not pass, or nothing.
std::string failure_of(const char* name, const std::string& scenario) {
  const ScenarioFile file = load_scenario(name, scenario);
  if (!file.errors.empty()) return file.errors;
  const auto [record, signal] = run_once({file, "/"});
  if (signal != 0) die_of(signal);
  const Summary summary = summary_of(file, record);
  return summary.result() == Result::kPass ? "" : gist(summary);
}

/// Why not, or nothing.
std::string obstacle_to(const Ability& ability) {
  const bool lacks_runtime =
      ability.runtime != nullptr && failure_of(ability.name, cat("run: '! command -v ", ability.runtime, "'")).empty();
  return lacks_runtime ? cat("there is no ", ability.runtime, " on PATH") : failure_of(ability.name, ability.scenario);
}

}  // namespace

int doctor(bool json) {
  const Origin origin = Origin::here();
  std::string text = cat("miscue ", origin.miscue, " on ", origin.kernel, "\n");
  Json checks = Json::array();
  int status = 0;
  for (const Ability& ability : kAbilities) {
    const std::string obstacle = obstacle_to(ability);
    text += cat(obstacle.empty() ? "ok  " : "NO  ", ability.name, "\n", indented(obstacle, "      "));
    checks.push_back({{"name", ability.name}, {"ok", obstacle.empty()}, {"why", obstacle}});
    if (!obstacle.empty() && ability.is_essential) status = 1;
  }
  print(json ? dump({{"miscue", 1}, {"version", origin.miscue}, {"kernel", origin.kernel}, {"checks", checks}}) + "\n"
             : text);
  return status;
}

}  // namespace miscue::cli
