#include "runner/report/timeline.h"

#include <algorithm>
#include <map>
#include <set>

#include "fixture/base/units.h"
#include "runner/report/phrases.h"
#include "runner/verdict/verdict.h"

namespace miscue {
namespace {

/// Shorter holds than this are the tracer's own work.
constexpr int64_t kNoticeableHoldUs = 1000;

struct Row {
  int64_t at_us;
  Strings cells;
  /// Lines that go below it.
  std::string more;
};

class Timeline {
 public:
  Timeline(const Scenario& scenario, const RunRecord& record) : scenario_(scenario), record_(record), phrases_(record) {
    for (const Stall& stall : record.stalls) add_stall(stall);
    for (size_t chain = 0; chain < record.entries.size(); ++chain) {
      for (size_t index = 0; index < record.entries[chain].size(); ++index) {
        add_entry(scenario.order[chain][index], record.entries[chain][index]);
      }
    }
    for (PointId id = 0; id < record.points.size(); ++id) {
      if (!told_.contains(id)) add_unordered(id);
    }
    std::ranges::stable_sort(rows_, {}, &Row::at_us);
  }

  [[nodiscard]] std::string render() const {
    std::vector<Strings> cells;
    for (const Row& row : rows_) {
      if (!row.cells.empty()) cells.push_back(row.cells);
    }
    const std::string laid_out = table(cells, "  ");
    const std::vector<std::string_view> lines = split(laid_out, '\n');
    std::string text;
    size_t next = 0;
    for (const Row& row : rows_) text += (row.cells.empty() ? "" : cat(lines[next++], "\n")) + row.more;
    return text;
  }

 private:
  void add_stall(const Stall& stall) {
    const std::string entry = printable(scenario_.order[stall.chain][stall.index].text);
    const bool skipped = record_.entries[stall.chain][stall.index].fate == Fate::kSkipped;
    const std::string why =
        stall.ground == Ground::kBlocked
            ? cat("every thread was blocked, so ", entry, " could not happen")
            : cat(entry, " did not happen within the patience of ", format_duration(scenario_.patience));
    rows_.push_back(
        {stall.at_us,
         {},
         cat("  --    ", why, skipped ? "; skipped" : "; holds lifted", "\n", list_waiters(record_, stall.waiters))});
  }

  void add_entry(const Entry& entry, const EntryRecord& what) {
    constexpr std::array kMarks = {"...", "ok", "late", "skip", "lost"};
    constexpr size_t kLongestEntry = 60;
    Row row{what.fate == Fate::kPending ? INT64_MAX : what.at_us, {kMarks[static_cast<size_t>(what.fate)]}};
    if (const auto* moment = std::get_if<Moment>(&entry.what)) {
      row.cells.push_back(printable(entry.text));
      describe_point(moment->point, moment->phase, row);
    } else {
      const bool never_began = what.fate == Fate::kPending && what.detail.empty();
      row.cells.push_back(printable(shorten(entry.text, kLongestEntry)) + (never_began ? "  its turn never came" : ""));
    }
    row.more += indented(phrases_.text(what.detail), "        ");
    rows_.push_back(std::move(row));
  }

  void add_unordered(PointId id) {
    const Point& point = scenario_.points[id];
    const PointRecord& seen = record_.points[id];
    Row row{INT64_MAX, {seen.matched ? "ok" : point.optional ? "skip" : "...", printable(point.name)}};
    describe_point(id, Phase::kDone, row);
    rows_.push_back(std::move(row));
  }

  void describe_point(PointId id, Phase phase, Row& row) {
    const Point& point = scenario_.points[id];
    const PointRecord& seen = record_.points[id];
    const bool is_first = told_.insert(id).second;
    if (!seen.matched) {
      row.cells.push_back(is_first ? "never matched " + printable(point.selector) : "never matched");
      if (is_first) row.more = why_not(point, seen);
      return;
    }
    Sighting operation = seen.operation;
    if (phase < Phase::kDone) operation.result.clear();
    row.cells.push_back(process_of(operation));
    row.cells.push_back(phrases_.operation(operation));
    if (is_first && seen.held_us >= kNoticeableHoldUs)
      row.cells.back() += cat("  (held ", format_duration(Duration(seen.held_us)), ")");
    if (is_first && point.inject && !seen.injected) {
      row.cells.front() = "...";
      row.more = point.inject->most_bytes && !operation.result.empty()
                     ? "        \"short\" cut nothing: the call asked for no more than that\n"
                     : "        its \"inject\" never took effect\n";
    }
  }

  /// With its id, if another point took a process that looks the same.
  [[nodiscard]] std::string process_of(const Sighting& operation) const {
    const bool has_twin = std::ranges::any_of(record_.points, [&](const PointRecord& other) {
      return other.matched && other.operation.pid != operation.pid &&
             phrases_.process(other.operation.process, other.operation.thread) ==
                 phrases_.process(operation.process, operation.thread);
    });
    return phrases_.process(operation.process, operation.thread) + (has_twin ? cat(" (pid ", operation.pid, ")") : "");
  }

  [[nodiscard]] std::string why_not(const Point& point, const PointRecord& seen) const {
    std::string text = indented(phrases_.text(seen.detail), "        ");
    if (seen.fitting > 0)
      text += cat("        ", counted(seen.fitting, "operation"), " fitted, and nth is ", point.nth, "\n");
    if (point.result && !seen.operation.result.empty()) {
      text += cat("        the last that fitted had another result: ", seen.operation.result, "\n");
    }
    for (const std::optional<PointId>& other : {point.same_as, point.other_than}) {
      if (other && !record_.points[*other].matched)
        text += cat("        it depends on ", scenario_.points[*other].name, "\n");
    }
    std::vector<Strings> closest;
    for (const Sighting& near : seen.closest) {
      closest.push_back(
          {closest.empty() ? "closest:" : "", phrases_.process(near.process, near.thread), phrases_.operation(near)});
    }
    if (closest.empty() && point.is_system_call())
      closest.push_back({"nothing like it was seen; \"miscue trace\" lists every operation"});
    return text + table(closest, "        ");
  }

  const Scenario& scenario_;
  const RunRecord& record_;
  Phrases phrases_;
  std::vector<Row> rows_;
  std::set<PointId> told_;
};

}  // namespace

std::string timeline(const Scenario& scenario, const RunRecord& record) { return Timeline(scenario, record).render(); }

std::string list_waiters(const RunRecord& record, const std::vector<Waiter>& waiters) {
  constexpr size_t kMostRows = 12;
  const Phrases phrases(record);
  // A runtime's pool of idle threads is one line.
  std::vector<std::pair<Strings, size_t>> kinds;
  for (const Waiter& waiter : waiters) {
    const Strings kind = {phrases.process(waiter.process) + (waiter.thread.empty() ? "" : " [threads]"),
                          printable(phrases.text(waiter.waits_in))};
    const auto known = std::ranges::find(kinds, kind, &std::pair<Strings, size_t>::first);
    ++(known == kinds.end() ? kinds.emplace_back(kind, 0) : *known).second;
  }
  std::vector<Strings> rows;
  for (const auto& [kind, count] : kinds) {
    if (rows.size() < kMostRows) rows.push_back({kind[0], count > 1 ? cat(kind[1], " (", count, ")") : kind[1]});
  }
  if (kinds.size() > kMostRows) rows.push_back({cat("and ", kinds.size() - kMostRows, " more")});
  return table(rows, "          ");
}

}  // namespace miscue
