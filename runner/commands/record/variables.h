#pragma once

#include <list>

#include "runner/commands/record/recording.h"

namespace miscue {

using StepList = std::list<Node>;

/// Turns the ids and paths in a recording into variables. The step that defines one is written when it is first used.
class RecordedVariables {
 public:
  /// `steps` must have a first step, which stays before all that is put in.
  RecordedVariables(const Recording& recording, StepList& steps);

  /// The program has just been given this value, which `capture` can find by `source`. Any but an id or a path is let
  /// be.
  void given(const std::string& value, bool is_named_as_id, Node source);

  /// The text, in a step that is about to be added.
  std::string in(const std::string& text);

  /// Puts a step after `step` that captures from `source`, and returns the variable.
  std::string capture_after(StepList::iterator step, const std::string& kind, Node source);

 private:
  struct Known {
    /// What stands for the value; empty until it is needed.
    std::string text;
    Node source;
    StepList::iterator after;
  };

  std::string new_name(const std::string& kind);
  const std::string& use(const std::string& value, Known& known);
  std::string in_word(const std::string& word);
  std::string fresh(const std::string& id, const std::string& prefix);

  StepList& steps_;
  std::map<std::string, Known> ids_;
  /// Backwards, so that a path comes before the folders that it is in.
  std::map<std::string, Known, std::greater<>> paths_;
  std::map<std::string, int> names_;
  std::map<std::string, int> uses_;
};

}  // namespace miscue
