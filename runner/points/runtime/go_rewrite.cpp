#include "runner/points/runtime/go_rewrite.h"

#include <algorithm>
#include <boost/range/adaptor/reversed.hpp>
#include <map>
#include <set>

#include "runner/points/code/go_syntax.h"

namespace miscue {
namespace {

/// A function with a place in it gets a variable for its visits, which a deferred call ends if nothing else has:
///
///     func f() { var miscueCall, miscueLine miscueVisit; defer miscueEnd(&miscueCall, &miscueLine);
///       miscueLine.reach(7); total = n + 1
///       miscueLine.leave(); unlock()
///
/// A `select` is reached when its operands have been evaluated, so those move in front of it. A `switch` gives them a
/// scope and keeps the meaning of `break`, of a label, and of a `select` that ends a function. To take one case, the
/// others get nil channels, and the `select` is tried again while an added case is what comes:
///
///     switch miscueA1, miscueA2 := tick(), stop; { default: miscueLine.reach(7); miscueAgain40: miscueB1 := miscueA1;
///       if miscueLine.shuns(1) { miscueB1 = nil }; …; select { case <-miscueLine.again(): goto miscueAgain40;
///     case <-miscueB1: miscueLine.took(1);
class GoRewriter {
 public:
  GoRewriter(std::string_view text, const std::vector<GoPlace>& places)
      : text_(text), tokens_(text, Language::kGo), functions_(parse_go(tokens_)) {
    for (const GoPlace& place : places) (place.is_function ? calls_ : lines_).emplace(place.line, place.id);
    for (GoFunction& function : functions_) {
      std::erase_if(function.statements, [this](size_t token) { return is_counter(token); });
      for (const size_t token : function.statements) lines_with_statements_.insert(tokens_[token].line);
    }
  }

  std::string rewrite() && {
    for (const GoFunction& function : functions_) add_to(function);
    // Last, and the inner ones first, since an operand may be a function with edits of its own.
    for (const auto& [select, reach] : boost::adaptors::reverse(selects_)) rewrite_select(*select, reach);
    std::string result;
    // The mark is allowed only at the very start, where a directive will stand.
    const char* copied = text_.data() + (text_.starts_with("\xEF\xBB\xBF") ? 3 : 0);
    size_t breaks = 0;
    for (size_t token = 0; token < tokens_.size(); ++token) {
      if (is_implied(token)) continue;
      const std::string_view gap(std::exchange(copied, tokens_[token].text.end()), tokens_[token].text.begin());
      const auto moved = moved_.find(token);
      if (moved != moved_.end() && moved->second.empty()) {
        // Inside a clause, a line break would end the statement.
        breaks += std::ranges::count(gap, '\n');
        continue;
      }
      result += cat(gap, moved == moved_.end() ? edited(token) : moved->second);
      if (tokens_[token].is(":")) result.append(std::exchange(breaks, 0), '\n');
    }
    return result.append(copied, text_.end());
  }

 private:
  /// Whether it is one of the statements that `cover` adds.
  [[nodiscard]] bool is_counter(size_t token) const {
    const std::string_view word = tokens_[token].text;
    return word.starts_with("GoCover_") || word.starts_with("goCover_") || word == "_cover_atomic_";
  }
  /// Whether it is a semicolon that only the end of a line stands for.
  [[nodiscard]] bool is_implied(size_t token) const {
    const char* start = tokens_[token].text.data();
    return std::less<>()(start, text_.data()) || std::greater_equal<>()(start, text_.data() + text_.size());
  }
  std::string edited(size_t token) { return cat(before_[token], tokens_[token].text, after_[token]); }

  void add_to(const GoFunction& function) {
    std::set<int> reached;
    const auto reach_once = [&](size_t token) {
      const auto place = lines_.find(tokens_[token].line);
      return place != lines_.end() && reached.insert(place->first).second
                 ? cat("miscueLine.reach(", place->second, "); ")
                 : "";
    };
    for (const GoSelect& select : function.selects) {
      if (const std::string reach = reach_once(select.keyword); !reach.empty()) selects_.emplace_back(&select, reach);
    }
    std::map<size_t, std::string> starts;
    for (const size_t token : function.statements) starts[token] = reach_once(token);
    for (const size_t token : function.lists) {
      if (!lines_with_statements_.contains(tokens_[token].line)) after_[token] += reach_once(token);
    }
    const auto call = function.path.empty() ? calls_.end() : calls_.find(tokens_[function.keyword].line);
    if (reached.empty() && call == calls_.end()) return;

    after_[function.body].insert(
        0, cat("var miscueCall, miscueLine miscueVisit; defer miscueEnd(&miscueCall, &miscueLine); ",
               call == calls_.end() ? "" : cat("miscueCall.reach(", call->second, "); ")));
    int last_line = 0;
    for (const auto& [token, reach] : starts) {
      const bool starts_line = std::exchange(last_line, tokens_[token].line) != tokens_[token].line;
      before_[token].insert(0, reach.empty() && starts_line ? "miscueLine.leave(); " : reach);
    }
    for (const size_t token : function.loop_ends) before_[token] += "; miscueLine.leave() ";
  }

  /// Takes these tokens away, leaving `name`, and returns them on one line.
  std::string move_out(size_t first, size_t end, const std::string& name) {
    std::string text;
    for (size_t token = first; token < end; ++token) {
      const bool touches =
          is_implied(token) || is_implied(token - 1) || tokens_[token - 1].text.end() == tokens_[token].text.begin();
      text += cat(touches ? "" : " ", moved_.contains(token) ? moved_[token] : edited(token));
      moved_[token] = token == first ? name : "";
    }
    return text;
  }

  /// The `<-` of a clause.
  [[nodiscard]] size_t arrow_of(const GoClause& clause) const {
    size_t arrow = clause.keyword + 1;
    while (arrow < clause.colon && !tokens_[arrow].is("<-")) arrow = tokens_.after(arrow);
    return arrow;
  }

  /// Whether evaluating the tokens calls or receives. A constant must stay where it gets its type from the channel.
  [[nodiscard]] bool has_effect(size_t first, size_t end) const {
    for (size_t token = first; token < end; ++token) {
      if (tokens_[token].is("func")) return false;
      if (tokens_[token].is("<-") || (token > first && tokens_[token].is("(") && tokens_[token - 1].is_word()))
        return true;
    }
    return false;
  }

  void rewrite_select(const GoSelect& select, const std::string& reach) {
    Strings names = {"_"};
    Strings operands = {"0"};
    std::string shunning;
    for (size_t number = 1; number <= select.clauses.size(); ++number) {
      const GoClause& clause = select.clauses[number - 1];
      after_[clause.colon].insert(0, cat(" miscueLine.took(", number, "); "));
      const size_t arrow = arrow_of(clause);
      if (arrow >= clause.colon) continue;
      const bool sends = arrow > clause.keyword + 1 && !tokens_[arrow - 1].is_any({"=", ":="});
      const std::string channel = cat("miscueB", number);
      names.push_back(cat("miscueA", number));
      shunning += cat(channel, " := ", names.back(), "; if miscueLine.shuns(", number, ") { ", channel, " = nil }; ");
      operands.push_back(sends ? move_out(clause.keyword + 1, arrow, " " + channel)
                               : move_out(arrow + 1, clause.colon, channel));
      if (!sends || !has_effect(arrow + 1, clause.colon)) continue;
      names.push_back(cat("miscueV", number));
      operands.push_back(move_out(arrow + 1, clause.colon, names.back()));
    }
    const std::string label = cat("miscueAgain", select.keyword);
    for (std::string& operand : operands) operand = cat("(", operand, ")");
    before_[select.keyword] += cat("switch ", join(names, ", "), names.size() > 1 ? " := " : " = ",
                                   join(operands, ", "), "; { default: ", reach, label, ": ; ", shunning);
    after_[select.keyword + 1] += cat(" case <-miscueLine.again(): goto ", label, "; ");
    after_[tokens_[select.keyword + 1].partner].insert(0, " }");
  }

  std::string_view text_;
  Tokens tokens_;
  std::vector<GoFunction> functions_;
  /// The id of the place on each line.
  std::map<int, size_t> lines_;
  std::map<int, size_t> calls_;
  std::set<int> lines_with_statements_;
  std::vector<std::pair<const GoSelect*, std::string>> selects_;
  std::map<size_t, std::string> before_;
  std::map<size_t, std::string> after_;
  std::map<size_t, std::string> moved_;
};

}  // namespace

std::string rewrite_go(std::string_view text, const std::vector<GoPlace>& places) {
  return GoRewriter(text, places).rewrite();
}

}  // namespace miscue
