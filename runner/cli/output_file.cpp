#include "runner/cli/output_file.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include <boost/crc.hpp>
#include <cstring>
#include <filesystem>

#include "fixture/base/posix.h"
#include "runner/scenario/yaml.h"

namespace miscue::cli {
namespace {

namespace fs = std::filesystem;

std::string checksum_line(std::string_view text) {
  boost::crc_32_type sum;
  sum.process_bytes(text.data(), text.size());
  return cat("# miscue may replace this file until it is edited: ", hex(sum.checksum(), 8), "\n");
}

bool ends_with_checksum(std::string_view text) {
  const size_t size = checksum_line("").size();
  return text.size() >= size && text.ends_with(checksum_line(text.substr(0, text.size() - size)));
}

/// `write_agent` marks the segment that it adds with a flag from the range that ELF leaves to the system.
bool is_built_agent(std::string_view start) {
  Elf64_Ehdr header;
  if (!start.starts_with(ELFMAG) || start.size() < sizeof header) return false;
  std::memcpy(&header, start.data(), sizeof header);
  start.remove_prefix(std::min<size_t>(header.e_phoff, start.size()));
  Elf64_Phdr segment;
  for (int i = 0; i < header.e_phnum && start.size() >= sizeof segment; ++i, start.remove_prefix(sizeof segment)) {
    std::memcpy(&segment, start.data(), sizeof segment);
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_MASKOS) != 0) return true;
  }
  return false;
}

bool is_own_output(const std::string& start, OutputFile::Kind kind) {
  // An editor or a checkout may change these, and nobody means that as an edit.
  const std::string text = replace_all(start.substr(start.starts_with("\xEF\xBB\xBF") ? 3 : 0), "\r\n", "\n");
  switch (kind) {
    case OutputFile::Kind::kTemplate:
      return false;
    case OutputFile::Kind::kScenario:
      return ends_with_checksum(text);
    case OutputFile::Kind::kAgent:
      return is_built_agent(start);
    case OutputFile::Kind::kJunit:
      return text.starts_with("<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<testsuites name=\"miscue\" ");
    case OutputFile::Kind::kHtml:
      return text.starts_with("<!doctype html>\n") && contains(text.substr(0, kKiB), "\n<title>miscue report</title>");
    case OutputFile::Kind::kMarkdown:
      return text.starts_with("## miscue\n\n**") && contains(text, "\n\n| result | scenario | runs |\n");
  }
  return false;
}

/// Opening such a path again would empty a file that the shell has redirected the descriptor to.
std::optional<int> descriptor_named(const std::string& path) {
  if (path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  const fs::path folder = fs::path(path).parent_path();
  const std::optional<int64_t> number = parse_integer(base_name(path));
  if (!number || (folder != "/dev/fd" && folder != "/proc/self/fd")) return std::nullopt;
  return static_cast<int>(*number);
}

}  // namespace

bool OutputFile::is_stream() const {
  std::error_code missing;
  return descriptor_named(path_) || fs::is_other(path_, missing);
}

void OutputFile::require_free() const {
  std::error_code missing;
  if (force_ || is_stream() || !fs::is_regular_file(path_, missing) || fs::is_empty(path_, missing)) return;
  const Fd file(open(path_.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  // Well past the largest scenario, whose checksum is at its end. The other kinds are told by their start.
  if (file && is_own_output(read_all(file.get(), 4 * kLargestFile), kind_)) return;
  const char* const why = std::array{"",
                                     ", and has been edited or is not from hunt or record",
                                     ", and is not an agent that miscue built",
                                     ", and is not a JUnit report of miscue's",
                                     ", and is not an HTML report of miscue's",
                                     ", and is not a Markdown report of miscue's"}[static_cast<size_t>(kind_)];
  throw std::runtime_error(cat(printable(path_), " exists", why, "; name another file, or replace it with --force"));
}

void OutputFile::require_writable() const {
  require_free();
  // A pipe's reader would take our look for the whole output.
  if (is_stream()) return;
  const bool is_new = access(path_.c_str(), F_OK) != 0;
  create_file(path_, O_WRONLY);
  if (is_new) fs::remove(fs::canonical(path_));
}

void OutputFile::write(std::string text) const {
  if (kind_ == Kind::kScenario) text += checksum_line(text);
  if (const std::optional<int> fd = descriptor_named(path_)) return write_all(*fd, text, path_);
  require_free();
  std::error_code missing;
  const fs::file_status there = fs::symlink_status(path_, missing);
  if (!fs::exists(there) || (fs::is_regular_file(there) && !fs::is_empty(path_))) return replace_file(path_, text);
  // A device, a pipe or a link must stay what it is, and a file from mktemp must keep its mode.
  write_all(create_file(path_, O_WRONLY | O_TRUNC).get(), text, path_);
}

}  // namespace miscue::cli
