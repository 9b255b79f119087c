#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "runner/model/operation_record.h"
#include "runner/model/run_clock.h"

namespace miscue {

/// Every operation of a run, in the order of their arrival, in a form in which a million take 64 MB.
struct Trace {
  /// An index into `words`. 0 is the empty text.
  using Word = uint32_t;

  struct Op {
    Actor actor;
    Word process = 0;
    Word thread_name = 0;
    /// Only a rename and a link have a second.
    Word path = 0;
    Word second_path = 0;
    /// The first bytes written to a stream, or the name of a named point.
    Word data = 0;
    int32_t fd = OperationRecord::kNone;
    int32_t port = OperationRecord::kNone;
    /// What the call returned; for a `kill` that went through, its target; for a `wait`, the child that it reaped.
    int32_t value = 0;
    /// For a read or a write of a stream: the inode of the end that is read, where it is known.
    uint32_t channel = 0;
    /// Microseconds from the start of the run. `ended_us` is 0 if it never did.
    uint32_t began_us = 0;
    uint32_t ended_us = 0;
    /// For a write to a stream: the first offset that is inside a UTF-8 character, or 0.
    uint16_t mid_character = 0;
    /// `kOther` is a named point.
    Family family = Family::kOther;
    OpenMode mode = OpenMode::kRead;
    /// For a wait: it would have taken any child.
    bool takes_any = false;
    /// Whether its path starts from the working folder.
    bool is_relative = false;

    [[nodiscard]] uint32_t done_us() const { return ended_us != 0 ? ended_us : began_us; }
  };

  Strings words = {""};
  std::vector<Op> ops;
  /// How many more there were than could be kept.
  uint64_t dropped = 0;

  [[nodiscard]] OperationRecord to_record(const Op& op) const;
};

/// Adds operations to a trace as the sources of points see them.
class TraceWriter {
 public:
  /// `start` is when the run began.
  TraceWriter(Trace& trace, Clock::time_point start) : trace_(trace), start_(start) {}

  /// The operation begins now. Returns its index, or nothing if there is no more room.
  std::optional<size_t> add(const OperationRecord& seen);
  Trace::Op& at(size_t index) { return trace_.ops[index]; }
  /// In microseconds, as the trace counts them.
  [[nodiscard]] int64_t now() const { return micros_since(start_); }

 private:
  Trace::Word word(const std::string& text);

  Trace& trace_;
  Clock::time_point start_;
  std::unordered_map<std::string, Trace::Word> words_ = {{"", 0}};
};

/// `ok`, a count of bytes, or an errno's name.
std::string describe_result(Family family, int64_t result);

/// The errno that a system call's result stands for, or 0.
int error_of(int64_t result);

}  // namespace miscue
