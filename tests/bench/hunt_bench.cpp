// The analysis of a long run, which is made up: eight processes that work on 50,000 files.
#include <sys/resource.h>

#include <random>

#include "runner/commands/hunt/calls/candidate_queue.h"
#include "tests/bench/timing.h"

namespace miscue::bench {
namespace {

std::shared_ptr<RunRecord> made_up_run(uint32_t size) {
  constexpr uint32_t kProcesses = 8;
  constexpr std::array kFamilies = {Family::kStat,  Family::kOpen,  Family::kRead,
                                    Family::kWrite, Family::kClose, Family::kUnlink};
  const uint32_t files = size / 20;
  auto record = std::make_shared<RunRecord>(RunRecord{.folders = {{"/run/tmp", "TMPDIR"}, {"/work", "PWD"}}});
  Trace& seen = record->trace;
  for (uint32_t process = 0; process < kProcesses; ++process) seen.words.push_back(cat("worker ", process));
  for (uint32_t file = 0; file < files; ++file) seen.words.push_back(cat("/work/part", file % 100, "/file", file));
  std::minstd_rand random;
  for (uint32_t index = 1; index <= size; ++index) {
    const auto process = static_cast<uint32_t>(1 + random() % kProcesses);
    seen.ops.push_back({.actor = {static_cast<pid_t>(process)},
                        .process = process,
                        .path = static_cast<uint32_t>(1 + kProcesses + random() % files),
                        .began_us = 10 * index,
                        .ended_us = 10 * index + 5,
                        .family = kFamilies[random() % kFamilies.size()]});
  }
  return record;
}

Contender analysis_of(uint32_t size) {
  return [record = made_up_run(size)] {
    return time_of([&record] {
      Vocabulary vocabulary;
      vocabulary.learn(record->trace);
      const auto study = std::make_shared<IndexedTrace>(record, vocabulary);
      PassingRuns passing;
      passing.add(*study);
      benchmark::DoNotOptimize(CandidateQueue(study, passing, {}).next(false).value());
    });
  };
}

/// The peer is a tenth of the size.
void million_operations(benchmark::State& state) {
  race(state, analysis_of(1'000'000), analysis_of(100'000));
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  state.counters["peak_MiB"] = static_cast<double>(usage.ru_maxrss) / 1024;
}
BENCHMARK(million_operations)->Iterations(3);

}  // namespace
}  // namespace miscue::bench
