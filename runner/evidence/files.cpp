#include "runner/evidence/files.h"

#include <sys/utsname.h>

#include <algorithm>
#include <filesystem>
#include <iomanip>
#include <sstream>

#include "fixture/base/json.h"
#include "runner/model/record_json.h"
#include "runner/secrets/masked_json.h"

namespace miscue {

// Written by hand, since the key of `phase` is "stage".
void to_json(nlohmann::json& json, const Heading& heading) {
  json = {{"file", heading.file},
          {"name", heading.name},
          {"position", heading.position},
          {"stage", heading.phase},
          {"definition", heading.definition},
          {"rerun", heading.rerun},
          {"forces_anything", heading.forces_anything},
          {"is_open", heading.is_open}};
}
void from_json(const nlohmann::json& json, Heading& heading) {
  heading = {json.at("file"),       json.at("name"),  json.at("position"),        json.at("stage"),
             json.at("definition"), json.at("rerun"), json.at("forces_anything"), json.at("is_open")};
}

// NOLINTBEGIN: the library's macros.
NLOHMANN_JSON_SERIALIZE_ENUM(
    Result, {{Result::kError, "error"}, {Result::kPass, "pass"}, {Result::kMissed, "missed"}, {Result::kFail, "fail"}})
NLOHMANN_JSON_SERIALIZE_ENUM(OrderOutcome, {{OrderOutcome::kMissed, "missed"},
                                            {OrderOutcome::kForced, "forced"},
                                            {OrderOutcome::kPrevented, "prevented"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Step::Kind, {{Step::Kind::kEntry, "entry"},
                                          {Step::Kind::kStall, "stall"},
                                          {Step::Kind::kFault, "fault"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verdict, result, order, ground, bug_shows, expect, shows)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Lane, name, holds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Step, kind, mark, at_us, entry, lane, what, notes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Timeline, lanes, steps)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunEvidence, number, verdict, unforced, error, exit, timed_out, duration_us, line,
                                   timeline, remarks, calls, outputs, leaks, warnings)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Summary, scenario, error, objection, runs, results, orders, grounds, bugs_shown,
                                   reproduced, runs_with_leaks, leaks, warnings, duration_us, example)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shard, index, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Origin, miscue, kernel, directory, started)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SummaryFile, command, origin, suite, shard, complete, scenarios)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunFile, origin, scenario, run)
// NOLINTEND

namespace {

/// An older miscue refuses evidence of a higher version.
constexpr int kEvidenceVersion = 1;

std::string document(nlohmann::json json, const char* kind) {
  json["miscue"] = kEvidenceVersion;
  json["kind"] = kind;
  return json.dump(1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

template <typename Contents>
Contents parse_document(std::string_view text, const char* kind) {
  if (!parse_json(text).is_object()) throw std::runtime_error("it is not a whole JSON object");
  const nlohmann::json json = nlohmann::json::parse(text);
  const nlohmann::json version = json.value("miscue", nlohmann::json());
  if (version.is_number() && version > kEvidenceVersion)
    throw std::runtime_error(cat("it is of version ", version.dump(), ", which needs a newer miscue"));
  if (version != kEvidenceVersion || json.value("kind", nlohmann::json()) != kind)
    throw std::runtime_error("it is not miscue's evidence");
  return json;
}

void check_lanes(const RunEvidence& run) {
  const auto is_astray = [&run](const Step& step) { return step.lane && *step.lane >= run.timeline.lanes.size(); };
  if (std::ranges::any_of(run.timeline.steps, is_astray)) throw std::runtime_error("a step is in no lane");
}

}  // namespace

Origin Origin::here() {
  utsname system{};
  uname(&system);
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  tm calendar{};
  std::ostringstream started;
  started << std::put_time(gmtime_r(&now.tv_sec, &calendar), "%FT%T.") << std::setw(6) << std::setfill('0')
          << now.tv_nsec / 1000 << 'Z';
  return {MISCUE_VERSION, cat(system.sysname, " ", system.release, " ", system.machine),
          std::filesystem::current_path(), started.str()};
}

std::string to_text(const SummaryFile& file, const Secrets* secrets) {
  nlohmann::json json = file;
  if (secrets != nullptr) {
    for (nlohmann::json& summary : json["scenarios"]) summary = masked(std::move(summary), *secrets);
  }
  return document(std::move(json), "summary");
}

std::string to_text(const RunFile& run, const Secrets* secrets) {
  nlohmann::json json = run;
  if (secrets != nullptr) json = masked(std::move(json), *secrets);
  return document(std::move(json), "run");
}

SummaryFile parse_summary_file(std::string_view text) {
  auto file = parse_document<SummaryFile>(text, "summary");
  const Shard& shard = file.shard;
  if (shard.index < 1 || shard.index > shard.count || shard.count > Shard::kMost)
    throw std::runtime_error("its shard is out of range");
  for (const Summary& summary : file.scenarios) {
    if (summary.example) check_lanes(*summary.example);
    if (summary.example.has_value() != (summary.runs > 0)) throw std::runtime_error("its counts do not fit its runs");
  }
  return file;
}

RunFile parse_run_file(std::string_view text) {
  auto file = parse_document<RunFile>(text, "run");
  check_lanes(file.run);
  return file;
}

}  // namespace miscue
