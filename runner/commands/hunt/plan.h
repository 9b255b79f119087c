#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runner/commands/trace/pattern.h"

namespace miscue {

/// One of the operations in a plan.
struct Party {
  Pattern selector;
  /// Its program, as it was before the selector was loosened.
  std::string who;
  /// Whether its point may stop matching. In a trial any may, since one that does not come must cost no more than a
  /// skip.
  bool is_optional = true;
};

/// One change to how a run goes. Each is a list of `order`, an `inject`, or both.
struct Perturbation {
  /// How the held operation, x, stands to the one that it is held for, y.
  enum class Form : uint8_t {
    /// `[x.reached, y, x]`
    kAfter,
    /// `[x.reached, y, x, y.returned]`
    kRightAfter,
    /// `[x.reached, y.reached, x, y]`, which puts x between whatever y's thread has checked and y.
    kRightBefore,
    /// `[x, y, x.returned]`
    kOnReturn,
    /// `[y, x]`, which only keeps the two as they were in a run that failed.
    kPinned,
  };

  Party held;
  Form form = Form::kAfter;
  /// Without this, and without `inject`, it is held until nothing else can move or patience runs out.
  std::optional<Party> until;
  /// The start of the other's process or thread, which is then held until the first has arrived.
  std::optional<Party> other_starts;
  /// As YAML.
  std::string inject;
  Duration patience{};

  [[nodiscard]] bool has_list() const { return until || inject.empty(); }
};

using Plan = std::vector<Perturbation>;

/// A plan in the words of a scenario.
class Score {
 public:
  /// No point is given one of the `taken` names.
  Score(const Plan& plan, Strings taken);

  /// The lines under `points`.
  [[nodiscard]] const Strings& points() const { return points_; }
  /// Each a list in YAML's brackets.
  [[nodiscard]] const Strings& lists() const { return lists_; }
  [[nodiscard]] const std::string& name_of(const Party& party) const;

 private:
  std::string add(const Party& party, const std::string& name, const std::string& inject = {});
  std::string unused(const std::string& name);

  Strings taken_;
  std::vector<std::pair<Pattern, std::string>> names_;
  Strings points_;
  Strings lists_;
};

/// `git add opens .git/index.lock before git status renames .git/index`
std::string tell_story(const Plan& plan);

}  // namespace miscue
