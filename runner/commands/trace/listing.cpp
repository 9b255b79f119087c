#include "runner/commands/trace/listing.h"

#include <algorithm>
#include <map>

#include "runner/commands/trace/noise.h"
#include "runner/commands/trace/pattern.h"
#include "runner/model/phrases.h"

namespace miscue {
namespace {

bool is_asked_for(const OperationRecord& seen, const ListingFilter& filter) {
  const auto fits = [&seen](const Glob& glob) {
    return std::ranges::any_of(seen.paths, [&](const std::string& path) { return glob.matches(path); });
  };
  return (filter.calls.empty() || std::ranges::count(filter.calls, seen.call) > 0) &&
         contains(seen.process, filter.process) && (filter.paths.empty() || std::ranges::any_of(filter.paths, fits));
}

/// Gives each operation its `nth`, without comparing all pairs. It must be asked in the order of the operations.
class Numbering {
 public:
  explicit Numbering(const RunRecord& record) : record_(record) {
    const Trace& trace = record.trace;
    for (size_t index = 0; index < trace.ops.size(); ++index) {
      const Trace::Op& op = trace.ops[index];
      const std::string_view first = base_name(trace.words[op.path]);
      const std::string_view second = base_name(trace.words[op.second_path]);
      by_kind_[{op.family, ""}].push_back(index);
      if (!first.empty()) by_kind_[{op.family, first}].push_back(index);
      if (!second.empty() && second != first) by_kind_[{op.family, second}].push_back(index);
    }
  }

  size_t nth(size_t index, const Pattern& pattern) {
    const Trace& trace = record_.trace;
    const Trace::Op& op = trace.ops[index];
    const bool has_fixed_name = !pattern.path.empty() && !pattern.path.ends_with('*');
    const std::vector<size_t>& candidates = by_kind_[{
        op.family, has_fixed_name ? base_name(trace.words[op.second_path != 0 ? op.second_path : op.path]) : ""}];
    Count& count = counts_[pattern];
    PatternFilter filter(pattern, record_);
    for (; count.next < candidates.size() && candidates[count.next] <= index; ++count.next) {
      if (filter.fits(trace.ops[candidates[count.next]])) ++count.fitting;
    }
    return std::max<size_t>(count.fitting, 1);
  }

 private:
  struct Count {
    size_t next = 0;
    size_t fitting = 0;
  };

  const RunRecord& record_;
  /// The operations of each family, and of each family and file name.
  std::map<std::pair<Family, std::string_view>, std::vector<size_t>> by_kind_;
  std::map<Pattern, Count> counts_;
};

struct Line {
  size_t number;
  Pattern pattern;
  size_t nth;
  const Trace::Op* op;
  size_t times = 1;
};

std::string render(Line line, const Trace& trace) {
  const OperationRecord seen = trace.to_record(*line.op);
  line.pattern.nth = line.nth;
  std::string remark = cat("# ", line.number);
  if (!seen.thread.empty()) remark += cat(" [", seen.thread, "]");
  if (!seen.result.empty() && seen.result != "ok") remark += " = " + seen.result;
  if (line.times > 1) remark += cat(", ", line.times, " times");
  const std::string name = line.op->family == Family::kOther ? seen.data + ": " : "";
  return printable(cat("  ", name, flow(write_point(line.pattern.point())), "  ", remark)) + "\n";
}

}  // namespace

std::string list_operations(const RunRecord& record, const ListingFilter& filter) {
  const Trace& trace = record.trace;
  const Vocabulary vocabulary;
  const PatternMaker patterns(record, vocabulary);
  Numbering numbering(record);
  // A process that calls exec is another program from then on.
  std::map<std::pair<int, std::string>, size_t> index_of;
  std::vector<std::vector<Line>> processes;
  size_t shown = 0;
  size_t noise = 0;
  for (size_t index = 0; index < trace.ops.size(); ++index) {
    const Trace::Op& op = trace.ops[index];
    const OperationRecord seen = trace.to_record(op);
    if (!is_asked_for(seen, filter)) continue;
    if (!filter.with_noise && filter.paths.empty() && is_noise(seen, record)) {
      ++noise;
      continue;
    }
    const auto [entry, is_new] = index_of.try_emplace({seen.actor.pid, seen.process}, processes.size());
    std::vector<Line>& lines = is_new ? processes.emplace_back() : processes[entry->second];
    const Pattern pattern = patterns.describe(op);
    if (!lines.empty() && lines.back().pattern == pattern && trace.to_record(*lines.back().op).result == seen.result) {
      ++lines.back().times;
    } else {
      lines.push_back({++shown, pattern, numbering.nth(index, pattern), &op});
    }
  }

  std::string text;
  for (const std::vector<Line>& lines : processes) {
    const OperationRecord first = trace.to_record(*lines.front().op);
    const std::string command =
        first.process.empty() ? "the runner" : shorten(Phrases(record).text(first.process), 200);
    text += cat("# ", printable(command), " (pid ", first.actor.pid, ")\n");
    for (const Line& line : lines) text += render(line, trace);
  }
  text += shown == 0 ? "# No operation to show.\n" : "# The numbers give the order across processes.\n";
  if (noise > 0) text += cat("# Left out as start-up noise: ", counted(noise, "operation"), "; --all shows them.\n");
  if (trace.dropped > 0) {
    text += cat("# Only the first ", trace.ops.size(), " operations were kept; there were ", trace.dropped, " more.\n");
  }
  return text;
}

}  // namespace miscue
