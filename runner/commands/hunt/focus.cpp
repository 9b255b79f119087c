#include "runner/commands/hunt/focus.h"

#include <re2/re2.h>

#include <algorithm>

#include "runner/commands/hunt/symptom.h"

namespace miscue {
namespace {

/// As in `at run (src/a.ts:12:5)`, `(A.java:12)`, `a_test.go:12: want` and `File "a.py", line 12`.
void add_lines_named_in(std::string_view text, std::set<std::pair<std::string, int>>& lines) {
  static const RE2 place(R"re(([^\s/\\"'():]+\.\w{1,4})(?::|", line )(\d{1,7}))re", RE2::Latin1);
  re2::StringPiece rest(text.data(), text.size());
  std::string file;
  for (int line = 0; RE2::FindAndConsume(&rest, place, &file, &line);) lines.emplace(file, line);
}

std::string stem_of(const std::string& path) { return without_digits(std::string(base_name(path))); }

bool have_one_object(const OperationRecord& one, const OperationRecord& other) {
  if (one.call == "point" || other.call == "point") return one.call == other.call;
  if (one.port != OperationRecord::kNone) return other.port != OperationRecord::kNone;
  if (one.paths.empty()) return other.paths.empty() && one.call == other.call;
  return std::ranges::find_first_of(one.paths, other.paths, {}, stem_of, stem_of) != one.paths.end();
}

}  // namespace

Focus Focus::of_output(std::string_view output) {
  static const RE2 colour(R"(\x1b\[[\d;]*[a-zA-Z]|\r)", RE2::Latin1);
  Focus focus;
  focus.output_ = output;
  RE2::GlobalReplace(&focus.output_, colour, "");
  add_lines_named_in(focus.output_, focus.lines_);
  return focus;
}

Focus Focus::on(const std::vector<OperationRecord>& operations) {
  Focus focus;
  focus.is_exclusive_ = true;
  for (const OperationRecord& operation : operations) {
    if (!operation.is_in_code()) focus.operations_.push_back(operation);
    if (operation.is_in_code()) add_lines_named_in(operation.paths.back(), focus.lines_);
    // A native function has no line, and then all lines are near.
    if (operation.is_in_code() && focus.lines_.empty()) focus.lines_.emplace();
  }
  return focus;
}

int Focus::interest_in(const SourcePlace& place) const {
  // About the length of a function.
  constexpr int kNearby = 20;
  const std::string file(base_name(place.file));
  int interest = 0;
  for (auto named = lines_.lower_bound({file, 0}); named != lines_.end() && named->first == file; ++named)
    interest = std::max(interest, named->second == place.line                       ? 3
                                  : std::abs(named->second - place.line) <= kNearby ? 2
                                                                                    : 1);
  return interest;
}

bool Focus::names(const OperationRecord& operation) const {
  // A shorter name turns up in any text.
  constexpr size_t kShortestName = 3;
  const auto is_in_output = [this](const std::string& path) {
    return base_name(path).size() >= kShortestName && contains(output_, base_name(path));
  };
  return std::ranges::any_of(operation.paths, is_in_output) ||
         std::ranges::any_of(operations_, [&](const OperationRecord& own) { return have_one_object(own, operation); });
}

}  // namespace miscue
