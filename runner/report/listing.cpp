#include "runner/report/listing.h"

#include <algorithm>
#include <map>

#include "runner/report/phrases.h"
#include "runner/report/selector_writer.h"

namespace miscue {
namespace {

/// What runtimes do to get going, and what they say to themselves.
bool is_noise(const Sighting& seen, const std::string& cwd) {
  if (seen.paths.empty()) {
    if (seen.port != Sighting::kNone) return false;
    // Event loops wake themselves through pipes and counters, with a few bytes that are not text.
    const bool is_wake_up = seen.call == "write" && seen.fd > 2 &&
                            (seen.data.size() <= 1 || static_cast<unsigned char>(seen.data[0]) < '\t');
    return seen.call == "close" || is_wake_up ||
           (seen.call == "read" && seen.fd > 2 &&
            (seen.result == "8" || seen.result == "1" || seen.result == "EAGAIN"));
  }
  const std::string& path = seen.paths.back();
  const bool only_looks =
      seen.call == "stat" || seen.call == "read" || seen.call == "close" || seen.call == "list" || seen.mode == "read";
  if (seen.call == "exec") return false;
  if (path.starts_with("/dev/") && !path.starts_with("/dev/shm/")) return seen.call != "write" || seen.fd > 2;
  if (path.starts_with(cat("/proc/", seen.pid, "/")) || contains(path, "/__pycache__") ||
      contains(path, "/hsperfdata_") || contains(path, "/nscd/"))
    return true;
  // A search of PATH, and a walk up from the working folder.
  const bool is_search =
      seen.call == "stat" && (contains(path, "bin/") || (cwd + "/").starts_with(path == "/" ? path : path + "/"));
  const bool is_users = path.starts_with(cwd + "/") && !is_system_path("/." + path.substr(cwd.size()));
  return is_search || (only_looks && !is_users && is_system_path(path));
}

bool is_asked_for(const Sighting& seen, const ListingFilter& filter) {
  const auto fits = [&seen](const Glob& glob) {
    return std::ranges::any_of(seen.paths, [&](const std::string& path) { return glob.matches(path); });
  };
  return (filter.calls.empty() || std::ranges::count(filter.calls, seen.call) > 0) &&
         contains(seen.process, filter.process) && (filter.paths.empty() || std::ranges::any_of(filter.paths, fits));
}

struct Line {
  size_t number;
  SelectorWriter::Selector selector;
  const Sighting* seen;
  size_t times = 1;
};

std::string render(const Line& line) {
  const Sighting& seen = *line.seen;
  std::string remark = cat("# ", line.number);
  if (!seen.thread.empty()) remark += cat(" [", seen.thread, "]");
  if (!seen.result.empty() && seen.result != "ok") remark += " = " + seen.result;
  if (line.times > 1) remark += cat(", ", line.times, " times");
  return printable(cat("  {", line.selector.filters, line.selector.nth > 1 ? cat(", nth: ", line.selector.nth) : "",
                       "}  ", remark)) +
         "\n";
}

}  // namespace

std::string list_operations(const RunRecord& record, const ListingFilter& filter) {
  const std::string cwd = record.folders.empty() ? "" : record.folders.back().first;
  SelectorWriter writer(record);
  // A process that calls exec is another program from then on.
  std::map<std::pair<int, std::string>, size_t> index_of;
  std::vector<std::vector<Line>> processes;
  size_t shown = 0;
  size_t noise = 0;
  for (size_t index = 0; index < record.sightings.size(); ++index) {
    const Sighting& seen = record.sightings[index];
    if (!is_asked_for(seen, filter)) continue;
    if (!filter.with_noise && filter.paths.empty() && is_noise(seen, cwd)) {
      ++noise;
      continue;
    }
    const auto [entry, is_new] = index_of.try_emplace({seen.pid, seen.process}, processes.size());
    std::vector<Line>& lines = is_new ? processes.emplace_back() : processes[entry->second];
    SelectorWriter::Selector selector = writer.write(index);
    if (!lines.empty() && lines.back().selector.filters == selector.filters &&
        lines.back().seen->result == seen.result) {
      ++lines.back().times;
    } else {
      lines.push_back({++shown, std::move(selector), &seen});
    }
  }

  std::string text;
  for (const std::vector<Line>& lines : processes) {
    const Sighting& first = *lines.front().seen;
    const std::string command =
        first.process.empty() ? "the runner" : shorten(Phrases(record).text(first.process), 200);
    text += cat("# ", printable(command), " (pid ", first.pid, ")\n");
    for (const Line& line : lines) text += render(line);
  }
  text += shown == 0 ? "# No operation to show.\n" : "# The numbers give the order across processes.\n";
  if (noise > 0) text += cat("# Left out as start-up noise: ", counted(noise, "operation"), "; --all shows them.\n");
  if (record.sightings_dropped > 0) {
    text += cat("# Only the first ", record.sightings.size(), " operations were kept; there were ",
                record.sightings_dropped, " more.\n");
  }
  return text;
}

}  // namespace miscue
