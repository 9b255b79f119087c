#include <span>

#include "fixture/base/posix.h"
#include "runner/model/record_json.h"
#include "runner/run/keeper.h"
#include "runner/scenario/read.h"
#include "runner/scenario/write.h"

template <>
struct nlohmann::adl_serializer<miscue::Duration> {
  static void to_json(nlohmann::json& json, miscue::Duration duration) { json = duration.count(); }
  static void from_json(const nlohmann::json& json, miscue::Duration& duration) {
    duration = miscue::Duration(json.get<int64_t>());
  }
};

namespace miscue {

// A scenario travels as the writer's tree, so it needs no wire format of its own.
void to_json(nlohmann::json& json, const ScenarioFile& file) { json = {file.path, pack(write_tree(file.scenario))}; }

void from_json(const nlohmann::json& json, ScenarioFile& file) {
  Problems problems;
  file.path = json.at(0);
  file.scenario = read_scenario(unpack(json.at(1).get<std::string>()), problems);
  file.errors = problems.render(file.path, "");
}

// NOLINTBEGIN: the library's macros.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Actor, pid, thread, task)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OperationRecord, actor, process, thread, call, paths, fd, port, mode, data, result)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourcePlace, key, is_result, file, line, text, code, is_whole_text, within, cases)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CodeStep::At, place, nth)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CodeStep, at, actor, party, visit, key, came_us, started_us, choice, is_timer)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StepTrace, places, actors, steps)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Schedule::Turn, step, party, choice, gap_us)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Schedule::Hold, held, quiet_us, longest_us)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Schedule::Pin, held, first, longest_us)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Schedule, policy, seed, course, followed, holds, pins, choices, leaders)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StepRequest, libraries, most_times, most_in_scripts, has_native, ignored_places,
                                   schedule)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Waiter, process, thread, waits_in)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Delays, count, first_end_us, last_end_us, longest_gap_us)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PointRecord, matched, fitting, operation, injected, at_us, holds, delays, closest,
                                   detail)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Wait, from_us, hold_us, starved_us, came_us)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EntryRecord, fate, at_us, detail, wait)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stall, chain, index, ground, at_us, waiters)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FaultRecord, agent, fault, fired, why, at_us, pid)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunRecord, error, interrupted, unforced, exit, timed_out, waiters, duration_us,
                                   points, entries, stalls, faults, agent_errors, expect, shows, leaks, warnings,
                                   outputs, folders, ended_early, calls, is_fixture, exit_us, uncalled, deaths, steps)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EntryId, chain, index)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Request, file, base, folder, unforced, observe, steps, attached, test, runs_to_end,
                                   holds, debug)
// NOLINTEND

namespace {

/// More than any length has.
constexpr size_t kLengthDigits = 16;

/// CBOR, because paths and output may have any bytes in them.
std::string to_bytes(const nlohmann::json& json) {
  std::string bytes;
  nlohmann::json::to_cbor(json, bytes);
  return bytes;
}

std::string with_length(std::string_view bytes) {
  std::string length = std::to_string(bytes.size());
  length.resize(kLengthDigits, ' ');
  return length.append(bytes);
}

std::string_view take_bytes(std::string_view& rest, size_t size) {
  if (rest.size() < size) throw std::runtime_error("the record is not whole");
  return std::exchange(rest, rest.substr(size)).substr(0, size);
}

size_t take_number(std::string_view& rest) { return std::stoull(std::string(take_bytes(rest, kLengthDigits))); }

}  // namespace

std::string encode(const Request& request) { return with_length(to_bytes(request)); }

Request read_request(int fd) {
  const size_t length = std::strtoull(read_all(fd, kLengthDigits).c_str(), nullptr, 10);
  return nlohmann::json::from_cbor(read_all(fd, length));
}

// A million operations would take a gigabyte as JSON values. Both ends are the same program, so they go as they are.
std::string encode(const RunRecord& record) {
  const Trace& seen = record.trace;
  std::string bytes = with_length(to_bytes(record));
  bytes += with_length(to_bytes({seen.words, seen.dropped, seen.ops.size()}));
  bytes.append(reinterpret_cast<const char*>(seen.ops.data()), std::span(seen.ops).size_bytes());
  return bytes;
}

RunRecord decode_record(std::string_view bytes) {
  RunRecord record = nlohmann::json::from_cbor(take_bytes(bytes, take_number(bytes)));
  Trace& seen = record.trace;
  const nlohmann::json about = nlohmann::json::from_cbor(take_bytes(bytes, take_number(bytes)));
  seen = {about.at(0), std::vector<Trace::Op>(about.at(2).get<size_t>()), about.at(1)};
  const size_t size = std::span(seen.ops).size_bytes();
  take_bytes(bytes, size).copy(reinterpret_cast<char*>(seen.ops.data()), size);
  return record;
}

}  // namespace miscue
