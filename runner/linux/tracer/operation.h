#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runner/linux/tracer/descriptors.h"
#include "runner/linux/tracer/syscall_table.h"
#include "runner/model/glob.h"
#include "runner/model/operation_record.h"

namespace miscue {

/// A thread that has come to an operation, as the filters on processes see it.
struct Caller {
  pid_t pid = 0;
  pid_t thread = 0;
  /// As it was when the program started. Empty for the runner's own shell.
  std::string_view command;
  /// What a runtime says of the task that the thread is running, and of its name, which the kernel may not know.
  uint32_t task = 0;
  std::optional<std::string_view> name;

  [[nodiscard]] Actor actor() const { return {pid, thread, task}; }
  /// The record of one of its operations, with only who made it filled in.
  [[nodiscard]] OperationRecord record() const;
};

/// One meaning of a system call at which a thread is stopped. Each detail is read from the thread when first asked
/// for, since most operations are turned down by the first filter.
class Operation {
 public:
  Operation(const SyscallSpec& spec, Family family, const RawCall& call, const Caller& caller,
            const Descriptors& descriptors)
      : spec_(&spec), family_(family), call_(&call), caller_(&caller), descriptors_(&descriptors) {}

  /// The meanings of a call: mostly one; two for a copy, which reads and writes; `Family::kOther` if it has none.
  static std::vector<Operation> decode(const RawCall& call, const Caller& caller, const Descriptors& descriptors);

  [[nodiscard]] const SyscallSpec& spec() const { return *spec_; }
  [[nodiscard]] Family family() const { return family_; }
  [[nodiscard]] int number() const { return call_->number; }
  [[nodiscard]] const RawCall& raw() const { return *call_; }
  [[nodiscard]] const Caller& caller() const { return *caller_; }

  [[nodiscard]] std::optional<int> fd() const;
  /// The port that its socket was bound or connected to, and those that it sends to.
  [[nodiscard]] std::vector<uint16_t> ports() const;
  [[nodiscard]] bool opens_for(OpenMode mode) const;

  /// The paths among its arguments, as they were given.
  [[nodiscard]] const Strings& given_paths() const;
  /// Absolute, as typed. Behind a descriptor: the name that it was opened by, and the file's name now.
  [[nodiscard]] const Strings& paths() const;
  /// The glob must outlive the operation.
  [[nodiscard]] bool has_path(const Glob& glob) const;

  /// What is written.
  [[nodiscard]] const std::string& data() const;

  /// The address of a `bind` or a `connect`.
  [[nodiscard]] Descriptors::Origin address() const;

  /// False for work on miscue's own files, and for an `exec` that tries a folder of PATH where the program is not.
  [[nodiscard]] bool is_the_programs(const std::string& state_folder) const;

  /// Where it goes by several paths or ports, the record has those that match these.
  [[nodiscard]] OperationRecord to_record(const Glob* path = nullptr,
                                          std::optional<uint16_t> port = std::nullopt) const;

 private:
  [[nodiscard]] uint64_t arg(int index) const { return call_->args[index]; }
  [[nodiscard]] uint64_t open_flags() const;
  [[nodiscard]] bool follows_links() const;
  [[nodiscard]] bool is_fruitless_search() const;
  [[nodiscard]] std::string file_behind(int fd) const;
  [[nodiscard]] std::string anchored(const std::string& text, std::optional<int> folder) const;
  [[nodiscard]] std::string anchored(const SyscallSpec::PathArg& where, const std::string& text) const;
  [[nodiscard]] Descriptors::Origin origin_of(const std::string& address) const;
  [[nodiscard]] const Strings& raw_paths() const;
  [[nodiscard]] Strings shown_paths(const Glob* glob) const;
  [[nodiscard]] std::optional<std::string> resolved_to_fit(const std::string& raw, const Glob& glob) const;
  [[nodiscard]] bool surely_lacks(const Glob& glob) const;
  [[nodiscard]] bool search_paths(const Glob& glob) const;
  [[nodiscard]] std::string resolved(const std::string& raw, bool follow) const;

  const SyscallSpec* spec_;
  Family family_;
  const RawCall* call_;
  const Caller* caller_;
  const Descriptors* descriptors_;
  mutable std::optional<Strings> given_paths_;
  mutable std::optional<bool> ends_in_link_;
  mutable std::optional<Strings> raw_paths_;
  mutable std::optional<Strings> paths_;
  mutable std::optional<std::string> data_;
  mutable std::optional<bool> is_the_programs_;
  mutable const Glob* last_glob_ = nullptr;
  mutable bool has_last_glob_ = false;
};

}  // namespace miscue
