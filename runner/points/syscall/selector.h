#pragma once

#include "fixture/script/matcher.h"
#include "runner/model/operation_record.h"
#include "runner/points/kind.h"

namespace miscue {

/// A system call, by its family or by its own name.
struct SyscallSelector {
  static constexpr KindTraits kTraits{.picked_by = "call syscall",
                                      .filters = {"path fd port stream data mode result", "system calls"},
                                      .faults = {"short error", "system calls"},
                                      .is_traced = true};
  struct Fault {
    std::optional<int> error;
    std::optional<uint64_t> most_bytes;

    bool operator==(const Fault&) const = default;
  };

  std::optional<Family> family;
  std::string syscall;
  std::optional<Text> path;
  std::optional<int> fd;
  /// Whether the descriptor is a pipe or a stream socket.
  std::optional<bool> stream;
  std::optional<Text> port;
  std::optional<Matcher> data;
  std::optional<OpenMode> mode;
  /// The errno that the operation must end with; 0 for success.
  std::optional<int> result;

  static SyscallSelector read(Fields& point, const std::vector<Link>& links);
  void write(Node& point) const;
  std::optional<Fault> read_fault(Fields& inject) const;
  static void write_fault(const Fault& fault, Node& inject);
  static void add_sources(const Selection<SyscallSelector>& points, const SourceContext& run, PointSources& sources);
  bool operator==(const SyscallSelector&) const = default;
};

}  // namespace miscue
