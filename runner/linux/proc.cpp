#include "runner/linux/proc.h"

#include <dirent.h>
#include <elf.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <memory>

#include "fixture/base/posix.h"
#include "fixture/base/units.h"
#include "runner/linux/memory.h"

namespace miscue::proc {

std::string path(pid_t id, std::string_view entry) { return cat("/proc/", id, "/", entry); }

void throw_if_exhausted(const std::string& what) {
  if (errno == EMFILE || errno == ENFILE) throw_errno(what + " (see ulimit -n)");
  if (errno == ENOMEM || errno == ENOBUFS) throw_errno(what);
}

std::optional<std::string> try_read(pid_t id, std::string_view entry) {
  const std::string file = path(id, entry);
  std::optional<std::string> text = try_read_file(file);
  if (!text) throw_if_exhausted("cannot read " + file);
  return text;
}

std::string read(pid_t id, std::string_view entry) { return try_read(id, entry).value_or(""); }

std::string one_line(std::string arguments) {
  arguments.erase(arguments.find_last_not_of('\0') + 1);
  std::ranges::replace_if(
      arguments, [](char letter) { return letter == '\0' || letter == '\n'; }, ' ');
  return arguments;
}

std::string command_line(pid_t id) { return one_line(read(id, "cmdline")); }

std::string thread_name(pid_t id) {
  std::string name = read(id, "comm");
  if (!name.empty()) name.pop_back();
  return name;
}

Strings program_paths(pid_t id) {
  Strings paths = {read_link(path(id, "exe"))};
  const std::string vector = read(id, "auxv");
  for (size_t at = 0; at + sizeof(Elf64_auxv_t) <= vector.size(); at += sizeof(Elf64_auxv_t)) {
    Elf64_auxv_t entry;
    std::memcpy(&entry, &vector[at], sizeof entry);
    if (entry.a_type == AT_EXECFN) paths.push_back(read_string(id, entry.a_un.a_val));
  }
  return paths;
}

// A script is its interpreter's first argument that is no option.
std::string file_run_by(pid_t id) {
  std::string program = read_link(path(id, "exe"));
  const std::string_view name = base_name(program);
  if (!is_among({"node", "bun", "sh", "dash", "bash"}, name) && !name.starts_with("python")) return program;
  const std::string line = read(id, "cmdline");
  const std::vector<std::string_view> args = split(line, '\0');
  for (size_t i = 1; i < args.size(); ++i) {
    std::error_code missing;
    if (!args[i].starts_with('-'))
      return std::filesystem::canonical(std::filesystem::path(path(id, "cwd")) / args[i], missing);
  }
  return program;
}

std::string_view field(std::string_view text, std::string_view key) {
  for (std::string_view line : split(text, '\n')) {
    if (!line.starts_with(key) || line.substr(key.size(), 1) != ":") continue;
    return line.substr(std::min(line.find_first_not_of(" \t", key.size() + 1), line.size()));
  }
  return {};
}

pid_t id_in(std::string_view text, std::string_view key) {
  return static_cast<pid_t>(parse_integer(field(text, key)).value_or(0));
}

uint64_t signals_in(std::string_view text, std::string_view key) {
  return std::strtoull(std::string(field(text, key)).c_str(), nullptr, 16);
}

pid_t parent(pid_t id) { return id_in(read(id, "status"), "PPid"); }

pid_t own_id(pid_t id) {
  const std::string status = read(id, "status");
  const std::vector<std::string_view> ids = split(field(status, "NSpid"), '\t');
  return ids.empty() ? 0 : static_cast<pid_t>(parse_integer(ids.back()).value_or(0));
}

std::optional<pid_t> thread_known_as(pid_t pid, int64_t own) {
  std::vector<pid_t> all = threads(pid);
  // Mostly the two ids are the same, so that one is tried first.
  std::partition(all.begin(), all.end(), [own](pid_t thread) { return thread == own; });
  const auto found = std::ranges::find(all, own, own_id);
  return found == all.end() ? std::nullopt : std::optional(*found);
}

pid_t process_behind(pid_t id, int fd) { return id_in(read(id, cat("fdinfo/", fd)), "Pid"); }

std::optional<int64_t> start_time(pid_t id) {
  // proc(5): it is the 20th field after the name.
  constexpr size_t kField = 19;
  const std::string stat = read(id, "stat");
  const std::vector<std::string_view> fields = split(std::string_view(stat).substr(stat.rfind(')') + 1), ' ');
  return fields.size() > kField ? parse_integer(fields[kField]) : std::nullopt;
}

char state(pid_t id) {
  // The name before it may have any character, a bracket too.
  const std::string stat = read(id, cat("task/", id, "/stat"));
  const size_t end_of_name = stat.rfind(") ");
  return end_of_name == std::string::npos ? '\0' : stat[end_of_name + 2];
}

bool is_busy(pid_t thread) {
  const char letter = state(thread);
  return letter == 'R' || letter == 'D' || letter == 't';
}

std::vector<int> numbers_in(pid_t id, std::string_view folder) {
  std::vector<int> numbers;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(path(id, folder).c_str()), closedir);
  if (!listing) throw_if_exhausted("cannot list " + path(id, folder));
  while (const dirent* entry = listing ? readdir(listing.get()) : nullptr) {
    if (const auto number = parse_integer(entry->d_name)) numbers.push_back(static_cast<int>(*number));
  }
  return numbers;
}

std::optional<bool> has_flag(pid_t id, int fd, unsigned flag) {
  const std::string flags(field(read(id, cat("fdinfo/", fd)), "flags"));
  return flags.empty() ? std::nullopt : std::optional((std::strtoul(flags.c_str(), nullptr, 8) & flag) != 0);
}

std::vector<Mapping> mappings(pid_t id) {
  std::vector<Mapping> all;
  const std::string text = read(id, "maps");
  for (const std::string_view line : split(text, '\n')) {
    // BEGIN-END PERMISSIONS OFFSET DEVICE INODE FILE
    const std::vector<std::string_view> words = split(line, ' ');
    constexpr size_t kFile = 5;
    if (words.size() < kFile) continue;
    const auto hex = [](std::string_view digits) { return std::strtoull(digits.data(), nullptr, 16); };
    all.push_back({hex(words[0]), hex(words[0].substr(words[0].find('-') + 1)), hex(words[2]), words[1].ends_with("xp"),
                   std::strtoull(words[4].data(), nullptr, 10),
                   words.size() > kFile ? std::string(words[kFile].begin(), line.end()) : ""});
  }
  return all;
}

std::vector<pid_t> children(pid_t pid) {
  std::vector<pid_t> found;
  // Mostly we ask whether we have any left ourselves, and this is much quicker than a first look into /proc.
  siginfo_t news{};
  if (pid == getpid() && waitid(P_ALL, 0, &news, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0) return found;
  for (const pid_t thread : threads(pid)) {
    const std::string list = read(pid, cat("task/", thread, "/children"));
    for (const std::string_view child : split(list, ' ')) {
      if (const auto number = parse_integer(child)) found.push_back(static_cast<pid_t>(*number));
    }
  }
  return found;
}

std::vector<pid_t> descendants(pid_t pid) {
  std::vector<pid_t> found = children(pid);
  for (size_t i = 0; i < found.size(); ++i) std::ranges::copy(children(found[i]), std::back_inserter(found));
  return found;
}

bool is_alive(pid_t pid) {
  return std::ranges::any_of(threads(pid), [](pid_t thread) {
    const char now = state(thread);
    return now != '\0' && now != 'Z' && now != 'X';
  });
}

}  // namespace miscue::proc
