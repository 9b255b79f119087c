#include "runner/report/listing.h"

#include <algorithm>
#include <map>

#include "runner/report/noise.h"
#include "runner/report/phrases.h"
#include "runner/report/selector_writer.h"

namespace miscue {
namespace {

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
  SelectorWriter writer(record);
  // A process that calls exec is another program from then on.
  std::map<std::pair<int, std::string>, size_t> index_of;
  std::vector<std::vector<Line>> processes;
  size_t shown = 0;
  size_t noise = 0;
  for (size_t index = 0; index < record.sightings.size(); ++index) {
    const Sighting& seen = record.sightings[index];
    if (!is_asked_for(seen, filter)) continue;
    if (!filter.with_noise && filter.paths.empty() && is_noise(seen, record)) {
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
