#include "runner/commands/trace/listing.h"

#include <algorithm>
#include <map>
#include <variant>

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

/// One operation, or several alike in a row.
struct Row {
  size_t number;
  OperationRecord seen;
  std::string selector;
  /// Equal for operations that are alike.
  std::variant<Pattern, Strings> likeness;
  size_t times = 1;
};

/// The rows of a process, or of one of its threads or tasks that has lines of its own.
struct Group {
  std::string thread;
  std::vector<Row> rows;
};

class Listing {
 public:
  Listing(const RunRecord& record, const ListingFilter& filter)
      : record_(record),
        trace_(record.trace),
        filter_(filter),
        noise_(record),
        patterns_(record, vocabulary_),
        numbering_(record) {
    for (const OperationRecord& who : record.steps.actors) threads_.emplace(who.actor.id(), who.thread);
    const std::vector<CodeStep>& steps = record.steps.steps;
    auto step = steps.begin();
    for (size_t index = 0; index < trace_.ops.size(); ++index) {
      for (; step != steps.end() && step->came_us < trace_.ops[index].began_us; ++step) add_step(*step);
      add_op(index);
    }
    for (; step != steps.end(); ++step) add_step(*step);
  }

  [[nodiscard]] std::string text() const {
    std::string text;
    for (const Group& group : groups_) {
      const OperationRecord& first = group.rows.front().seen;
      const std::string command =
          first.process.empty() ? "the runner" : shorten(Phrases(record_).text(first.process), 200);
      text += printable(
                  cat("# ", command, " (pid ", first.actor.pid, ")", group.thread.empty() ? "" : ", ", group.thread)) +
              "\n";
      for (const Row& row : group.rows) text += render(row, group);
    }
    text += shown_ == 0 ? "# No operation to show.\n" : "# The numbers give the order across processes and threads.\n";
    const auto is_last = [](const CodeStep& step) { return step.at.front().nth == StepRequest::kUsualTimes; };
    if (std::ranges::any_of(record_.steps.steps, is_last))
      text += cat("# A line is listed only the first ", StepRequest::kUsualTimes, " times that it runs.\n");
    if (left_out_ > 0)
      text += cat("# Left out as the work of runtimes and tools: ", counted(left_out_, "operation"),
                  "; --all shows them.\n");
    if (trace_.dropped > 0) {
      text +=
          cat("# Only the first ", trace_.ops.size(), " operations were kept; there were ", trace_.dropped, " more.\n");
    }
    return text;
  }

 private:
  static std::string render(const Row& row, const Group& group) {
    const OperationRecord& seen = row.seen;
    std::string remark = cat("# ", row.number);
    if (seen.is_in_code()) remark += cat(" ", seen.paths.back());
    if (!seen.thread.empty() && group.thread.empty()) remark += cat(" [", seen.thread, "]");
    if (!seen.result.empty() && seen.result != "ok") remark += " = " + seen.result;
    if (row.times > 1) remark += cat(", ", row.times, " times");
    return printable(cat("  ", seen.call == "point" ? seen.data + ": " : "", row.selector, "  ", remark)) + "\n";
  }

  /// Returns the new row, whose selector is still to be filled in, or null if the one before is alike.
  Row* add(const OperationRecord& seen, std::variant<Pattern, Strings> likeness) {
    const auto thread = threads_.find(seen.actor.id());
    const bool is_apart = thread != threads_.end() && !thread->second.empty();
    // A process that calls exec is another program from then on.
    const auto [entry, is_new] = index_of_.try_emplace({seen.actor.pid, seen.process, is_apart ? seen.actor.task : 0,
                                                        is_apart && seen.actor.task == 0 ? seen.actor.thread : 0},
                                                       groups_.size());
    std::vector<Row>& rows =
        (is_new ? groups_.emplace_back(Group{is_apart ? thread->second : ""}) : groups_[entry->second]).rows;
    if (rows.empty() || rows.back().likeness != likeness || rows.back().seen.result != seen.result)
      return &rows.emplace_back(Row{++shown_, seen, "", std::move(likeness)});
    ++rows.back().times;
    return nullptr;
  }

  void add_step(const CodeStep& step) {
    const OperationRecord seen = record_.steps.to_record(step);
    if (!is_asked_for(seen, filter_)) return;
    if (Row* row = add(seen, Strings{seen.call, seen.paths.back(), seen.data}))
      row->selector =
          flow(write_point({.selector = CodeSelector::of(record_.steps.place_of(step)), .nth = step.at.front().nth}));
  }

  void add_op(size_t index) {
    const Trace::Op& op = trace_.ops[index];
    const OperationRecord seen = trace_.to_record(op);
    if (!is_asked_for(seen, filter_)) return;
    if (!filter_.with_noise && filter_.paths.empty() && (is_noise(seen, record_) || noise_.has(seen, op.began_us))) {
      ++left_out_;
      return;
    }
    Pattern pattern = patterns_.describe(op);
    Row* row = add(seen, pattern);
    if (row == nullptr) return;
    pattern.nth = numbering_.nth(index, pattern);
    row->selector = flow(write_point(pattern.point()));
  }

  const RunRecord& record_;
  const Trace& trace_;
  const ListingFilter& filter_;
  ToolNoise noise_;
  Vocabulary vocabulary_;
  PatternMaker patterns_;
  Numbering numbering_;
  /// The name of each actor that has lines.
  std::map<ActorId, std::string> threads_;
  std::map<std::tuple<pid_t, std::string, uint32_t, pid_t>, size_t> index_of_;
  std::vector<Group> groups_;
  size_t shown_ = 0;
  size_t left_out_ = 0;
};

}  // namespace

std::string list_operations(const RunRecord& record, const ListingFilter& filter) {
  return Listing(record, filter).text();
}

}  // namespace miscue
