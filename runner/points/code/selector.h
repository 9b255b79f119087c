#pragma once

#include <variant>

#include "fixture/script/matcher.h"
#include "runner/model/steps.h"
#include "runner/points/kind.h"

namespace miscue {

/// A place in the program's code: a function, a line, or the result of what a line has started. The source in native/
/// finds it in machine code, and the one in runtime/ finds it in Node, Python, the JVM and Go.
struct CodeSelector {
  static constexpr KindTraits kTraits{
      .picked_by = "function line await",
      .filters = {"library code in", R"(a point that has "function", "line" or "await")"},
      .faults = {"return case", R"(a point that has "function" or "line")"},
      .injections = "one of delay, return, case and signal",
      .is_traced = true};
  enum class Kind : uint8_t { kFunction, kLine, kAwait };
  struct Fault {
    /// What a native function returns, without running.
    std::optional<std::variant<int64_t, double>> returns;
    /// Which case a Go `select` takes, counting from 1.
    int select_case = 0;

    bool operator==(const Fault&) const = default;
  };

  Kind kind = Kind::kFunction;
  /// The function's name, or the line's file.
  Text name;
  /// 0 for a function, and for a line that `code` picks.
  int line = 0;
  std::optional<Matcher> code;
  /// `in`: the function that `code` is looked for in.
  std::optional<Text> within;
  /// A glob on the native program or library that it is in.
  std::optional<Text> library;

  static CodeSelector of(const SourcePlace& place);
  static CodeSelector read(Fields& point, const std::vector<Link>& links);
  void write(Node& point) const;
  std::optional<Fault> read_fault(Fields& inject) const;
  static void write_fault(const Fault& fault, Node& inject);
  static void add_sources(const Selection<CodeSelector>& points, const SourceContext& run, PointSources& sources);
  bool operator==(const CodeSelector&) const = default;
};

/// The key that picks it, which is also what reports call its operations.
const char* key_of(CodeSelector::Kind kind);

}  // namespace miscue
