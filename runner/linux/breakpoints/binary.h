#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "fixture/base/posix.h"

struct Elf;
struct Dwarf;

namespace miscue {

/// A program or a library, read with libelf. Addresses are those that it was linked for.
class Binary {
 public:
  struct Symbol {
    std::string_view name;
    uint64_t address = 0;
    /// The source file, for a function that is private to one.
    std::string_view file;
    /// The code there does not do the work, but picks other code that does, once, as the file is loaded.
    bool is_indirect = false;
  };

  /// A file that cannot be read, or is for another processor, has nothing in it. With `looks_further`, symbols and
  /// debug information that were moved to a file of their own are found too.
  Binary(const std::string& path, bool looks_further);

  /// Each function that it defines, perhaps more than once.
  void each_function(const std::function<void(const Symbol&)>& visit) const;

  /// Where a variable that it exports begins and ends, counted from the start of the file's first mapping.
  [[nodiscard]] std::optional<std::pair<uint64_t, uint64_t>> exported_variable(std::string_view name) const;

  [[nodiscard]] bool has_section(std::string_view name) const;

  /// Whether it names only the functions that it exports.
  [[nodiscard]] bool is_stripped() const;

  /// Null if it has none.
  [[nodiscard]] Dwarf* debug_information();

  /// Where in the file this address is, if there is code at it.
  [[nodiscard]] std::optional<uint64_t> offset_of(uint64_t address) const;
  [[nodiscard]] std::string bytes_at(uint64_t offset, size_t size) const;

 private:
  struct File {
    File() = default;
    explicit File(const std::string& path);

    Fd fd;
    std::shared_ptr<Elf> elf;
  };

  [[nodiscard]] File find_debug_file(const std::string& path) const;

  File file_;
  File debug_file_;
  std::optional<std::shared_ptr<Dwarf>> dwarf_;
};

}  // namespace miscue
