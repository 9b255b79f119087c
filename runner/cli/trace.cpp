#include <algorithm>
#include <filesystem>

#include "fixture/base/units.h"
#include "runner/batch/batch.h"
#include "runner/batch/discover.h"
#include "runner/cli/commands.h"
#include "runner/commands/trace/listing.h"
#include "runner/log/log.h"

namespace miscue::cli {
namespace {

Request request_for_command(const TraceOptions& options) {
  const Scenario scenario{
      .run = Command::literal(options.command),
      .timeout = options.timeout.empty() ? kLongestWait : duration_option("--timeout", options.timeout)};
  return {
      .file = {.path = "the command", .scenario = scenario}, .base = std::filesystem::current_path(), .attached = true};
}

Request request_for_scenario(const std::string& path) {
  const std::vector<ScenarioFile> files = discover({path}, Purpose::kRun);
  if (files.size() > 1) throw std::runtime_error("--scenario takes one file");
  if (report_errors(files.front())) throw std::runtime_error("cannot trace " + path);
  return request_for(files.front());
}

ListingFilter filter_of(const TraceOptions& options) {
  ListingFilter filter{.calls = options.calls, .process = options.process, .with_noise = options.all};
  for (const std::string& call : options.calls) {
    if (is_among(family_names(), call) || is_among({"line", "await"}, call)) continue;
    const auto meant = nearest(call, family_names());
    throw std::runtime_error(
        cat(quote(call), " is not a family of calls; ",
            meant ? cat("did you mean ", quote(*meant), "?") : "they are " + join(family_names(), ", ")));
  }
  for (const std::string& path : options.paths) filter.paths.emplace_back(Text::literal(path), nullptr);
  return filter;
}

}  // namespace

int trace(const TraceOptions& options) {
  if (options.command.empty() == options.scenario.empty())
    throw std::runtime_error("trace needs either -- COMMAND or --scenario FILE");
  const ListingFilter filter = filter_of(options);
  Request request = options.scenario.empty() ? request_for_command(options) : request_for_scenario(options.scenario);
  request.unforced = request.observe = true;
  const bool wants_lines = is_among(options.calls, "line") || is_among(options.calls, "await");
  if (options.calls.empty() || wants_lines) request.steps = StepRequest{options.libraries};
  const auto [record, signal] = run_once(std::move(request));
  if (!record.error.empty() && !record.interrupted) throw std::runtime_error(record.error);
  print(list_operations(record, filter));
  if (signal != 0) die_of(signal);
  if (record.timed_out) log::warn("the command was ended at its time-out");
  if (!record.timed_out && record.exit != 0) log::warn(cat("the command exited ", record.exit));
  return record.exit == 0 ? 0 : 1;
}

}  // namespace miscue::cli
