#pragma once

#include <optional>

#include "runner/linux/tracer/filter.h"
#include "runner/linux/tracer/operation.h"

namespace miscue {

/// A point's filters, with their variables filled in.
class Selector {
 public:
  Selector(const Point& point, const Lookup& lookup);

  [[nodiscard]] bool matches(const Operation& operation) const;
  [[nodiscard]] bool matches(const Caller& caller) const;
  /// Only `process`, and only `exe`.
  [[nodiscard]] bool matches_command(const Caller& caller) const;
  [[nodiscard]] bool matches_program(const Caller& caller) const;

  /// How much an operation that does not match looks like one that would. 0 if it is nothing like it.
  [[nodiscard]] int likeness(const Operation& operation) const;

  /// The operation, by the path and the port that match.
  [[nodiscard]] OperationRecord record_of(const Operation& operation) const;

  /// Whether a descriptor from this `open` could later match by the name that it was opened by.
  [[nodiscard]] bool needs_name_of(const Operation& open) const;

  /// Adds the calls that must be seen to find this point.
  void add_to(Interest& interest) const;

 private:
  [[nodiscard]] bool matches_call(const Operation& operation) const;
  [[nodiscard]] bool matches_details(const Operation& operation) const;

  const Point* point_;
  int number_ = -1;
  bool takes_descriptor_ = false;
  std::optional<Glob> path_;
  std::optional<Glob> exe_;
  std::optional<uint16_t> port_;
  std::optional<Matcher> data_;
  std::optional<Matcher> process_;
  std::optional<std::string> thread_;
};

}  // namespace miscue
