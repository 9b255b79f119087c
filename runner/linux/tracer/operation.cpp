#include "runner/linux/tracer/operation.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <netinet/in.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "fixture/base/posix.h"
#include "runner/linux/memory.h"
#include "runner/linux/proc.h"
#include "runner/linux/tracer/transfer.h"

namespace miscue {
namespace {

namespace fs = std::filesystem;

/// Enough to tell one message from another, for a report or a selector.
constexpr size_t kDataShown = 64;

bool applies(const SyscallSpec& spec, const RawCall& call) {
  const SyscallSpec::ArgTest& test = spec.only;
  return (test.index == SyscallSpec::kNone || (call.args[test.index] & test.mask) == test.value) &&
         (spec.only_if == nullptr || spec.only_if(call));
}

std::string tidy(const std::string& path) {
  const bool is_tidy = !contains(path, "/.") && !contains(path, "//");
  std::string text = is_tidy ? path : fs::path(path).lexically_normal().string();
  if (text.size() > 1 && text.ends_with('/')) text.pop_back();
  return text;
}

/// Some paths mean another file to each process that uses them.
std::string as_seen_by(const Caller& caller, const std::string& path) {
  if (!path.starts_with("/proc/") && !path.starts_with("/dev/")) return path;
  const std::string own = cat("/proc/", caller.pid);
  for (const auto& [relative, fixed] : {std::pair{"/proc/self", own},
                                        {"/proc/thread-self", cat("/proc/", caller.thread)},
                                        {"/dev/fd", own + "/fd"},
                                        {"/dev/stdin", own + "/fd/0"},
                                        {"/dev/stdout", own + "/fd/1"},
                                        {"/dev/stderr", own + "/fd/2"}}) {
    if (path.starts_with(relative)) return fixed + path.substr(std::string_view(relative).size());
  }
  return path;
}

bool is_same_file(const std::string& one, const std::string& other) {
  struct stat first {};
  struct stat second {};
  return stat(one.c_str(), &first) == 0 && stat(other.c_str(), &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

/// The path behind one of the links in /proc, without the note that the kernel adds once it has been removed.
std::string target_of(const std::string& link) {
  constexpr std::string_view kDeleted = " (deleted)";
  std::string name = read_link(link);
  if (name.ends_with(kDeleted) && !is_same_file(name, link)) name.resize(name.size() - kDeleted.size());
  return name;
}

/// Tidies a path, but keeps where it leads: after a symbolic link, ".." is the folder above the link's target.
std::string as_walked(const Caller& caller, const std::string& path) {
  const size_t last = contains(path, "/..") ? (path + "/").rfind("/../") : std::string::npos;
  if (last == std::string::npos) return tidy(path);
  const std::string start = path.substr(0, last + 3);
  std::error_code missing;
  const std::string folder = fs::canonical(as_seen_by(caller, start), missing);
  const bool is_as_typed = missing || is_same_file(folder, as_seen_by(caller, tidy(start)));
  return tidy(is_as_typed ? path : folder + path.substr(start.size()));
}

}  // namespace

OperationRecord Caller::record() const {
  return {.actor = actor(), .process = std::string(command), .thread = thread == pid ? "" : proc::thread_name(thread)};
}

std::vector<Operation> Operation::decode(const RawCall& call, const Caller& caller, const Descriptors& descriptors) {
  static constexpr SyscallSpec kUnknown;
  std::vector<Operation> meanings;
  const std::span<const SyscallSpec* const> specs = specs_of(call.number);
  for (const SyscallSpec* spec : specs) {
    if (applies(*spec, call)) meanings.emplace_back(*spec, spec->family, call, caller, descriptors);
  }
  // Such as an fcntl that takes no lock: in no family, but its descriptor is where the table says.
  if (meanings.empty())
    meanings.emplace_back(specs.empty() ? kUnknown : *specs[0], Family::kOther, call, caller, descriptors);
  return meanings;
}

std::optional<int> Operation::fd() const {
  return spec_->fd == SyscallSpec::kNone ? std::nullopt : std::optional(static_cast<int>(arg(spec_->fd)));
}

std::vector<uint16_t> Operation::ports() const {
  std::vector<uint16_t> ports;
  const auto add = [&ports](const Descriptors::Origin& origin) {
    if (origin.port) ports.push_back(*origin.port);
  };
  if (spec_->has_address) {
    add(address());
  } else if (const Descriptors::Origin* origin = fd() ? descriptors_->find(caller_->thread, *fd()) : nullptr) {
    add(*origin);
  }
  for (const std::string& destination : destinations_of(*spec_, *call_)) add(origin_of(destination));
  // A client that binds to any port is better known by where it sends.
  if (ports.size() > 1) std::erase(ports, 0);
  return ports;
}

Descriptors::Origin Operation::address() const {
  return origin_of(read_bytes(caller_->thread, arg(1), std::min<uint32_t>(arg(2), sizeof(sockaddr_un))));
}

Descriptors::Origin Operation::origin_of(const std::string& address) const {
  // The family and the port are in the same place for IPv4 and IPv6.
  sockaddr_in start{};
  address.copy(reinterpret_cast<char*>(&start), sizeof start);
  if (start.sin_family == AF_INET || start.sin_family == AF_INET6) return {.port = ntohs(start.sin_port)};
  if (start.sin_family != AF_UNIX || address.size() <= sizeof start.sin_family) return {};
  const std::string name = address.substr(sizeof start.sin_family);
  if (name[0] == '\0') return {"@" + name.substr(1, name.find('\0', 1) - 1)};
  const std::string path = anchored(name.substr(0, name.find('\0')), std::nullopt);
  // The way round the limit on an address's length, which stops meaning anything once the descriptor is closed.
  return {path.starts_with("/proc/self/fd/") ? resolved(path, false) : as_walked(*caller_, path)};
}

uint64_t Operation::open_flags() const {
  if (spec_->flags == SyscallSpec::kNone) return O_CREAT | O_WRONLY | O_TRUNC;
  if (number() == SYS_openat2) return read_value<uint64_t>(caller_->thread, arg(spec_->flags)).value_or(0);
  return arg(spec_->flags);
}

bool Operation::opens_for(OpenMode mode) const {
  if (family_ != Family::kOpen) return false;
  const uint64_t flags = open_flags();
  if (mode == OpenMode::kCreate) return (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
  return (flags & O_ACCMODE) != (mode == OpenMode::kRead ? O_WRONLY : O_RDONLY);
}

bool Operation::follows_links() const {
  if (!spec_->follows_links || spec_->flags == SyscallSpec::kNone) return spec_->follows_links;
  return family_ == Family::kOpen ? (open_flags() & O_NOFOLLOW) == 0 : (arg(spec_->flags) & AT_SYMLINK_NOFOLLOW) == 0;
}

std::string Operation::file_behind(int fd) const { return target_of(proc::path(caller_->thread, cat("fd/", fd))); }

std::string Operation::anchored(const std::string& text, std::optional<int> folder) const {
  if (text.starts_with('/')) return text;
  const bool from_cwd = folder.value_or(AT_FDCWD) == AT_FDCWD;
  if (text.empty()) return from_cwd ? "" : file_behind(*folder);
  return cat(from_cwd ? target_of(proc::path(caller_->thread, "cwd")) : file_behind(*folder), "/", text);
}

std::string Operation::anchored(const SyscallSpec::PathArg& where, const std::string& text) const {
  if (where.is_link_text && !text.starts_with('/')) {
    const std::string link = anchored(spec_->second_path, given_paths().back());
    return link.substr(0, link.rfind('/') + 1) + text;
  }
  if (where.folder == SyscallSpec::kNone) return anchored(text, std::nullopt);
  const bool folder_is_root =
      number() == SYS_openat2 && text.starts_with('/') &&
      (read_value<open_how>(caller_->thread, arg(2)).value_or(open_how{}).resolve & RESOLVE_IN_ROOT) != 0;
  return anchored(folder_is_root ? "." + text : text, static_cast<int>(arg(where.folder)));
}

const Strings& Operation::given_paths() const {
  if (given_paths_) return *given_paths_;
  Strings& paths = given_paths_.emplace();
  for (const SyscallSpec::PathArg& where : {spec_->path, spec_->second_path}) {
    if (where.text != SyscallSpec::kNone) paths.push_back(read_string(caller_->thread, arg(where.text)));
  }
  return paths;
}

const Strings& Operation::raw_paths() const {
  if (raw_paths_) return *raw_paths_;
  Strings& paths = raw_paths_.emplace();
  for (const SyscallSpec::PathArg& where : {spec_->path, spec_->second_path}) {
    if (where.text != SyscallSpec::kNone) paths.push_back(anchored(where, given_paths()[paths.size()]));
  }
  if (spec_->has_address) paths.push_back(address().path);
  for (const std::string& destination : destinations_of(*spec_, *call_)) paths.push_back(origin_of(destination).path);
  std::erase(paths, "");
  return paths;
}

const Strings& Operation::paths() const {
  if (paths_) return *paths_;
  Strings& paths = paths_.emplace();
  for (const std::string& raw : raw_paths()) paths.push_back(as_walked(*caller_, raw));
  if (fd() && !spec_->has_address) {
    const Descriptors::Origin* origin = descriptors_->find(caller_->thread, *fd());
    if (origin != nullptr) paths.push_back(origin->path);
    // Pipes and sockets have names such as "pipe:[7]", which are not paths.
    std::string now = file_behind(*fd());
    if (now.starts_with('/') && (origin == nullptr || now != origin->path)) paths.push_back(std::move(now));
    std::erase(paths, "");
  }
  return paths;
}

std::string Operation::resolved(const std::string& raw, bool follow) const {
  const fs::path path = as_seen_by(*caller_, raw);
  std::error_code unreadable;
  return tidy(follow ? fs::weakly_canonical(path, unreadable)
                     : fs::weakly_canonical(path.parent_path(), unreadable) / path.filename());
}

// The short way for the usual call, with one path whose last name is another and is no link.
bool Operation::surely_lacks(const Glob& glob) const {
  if (given_paths().size() != 1 || fd()) return false;
  const std::string& given = given_paths().front();
  const std::string_view name = base_name(given);
  if (name.empty() || name == "." || name == ".." || glob.may_end_in(name)) return false;
  if (!ends_in_link_) {
    const int folder = spec_->path.folder == SyscallSpec::kNone ? AT_FDCWD : static_cast<int>(arg(spec_->path.folder));
    const auto from_folder = [&] {
      return proc::path(caller_->thread, folder == AT_FDCWD ? cat("cwd/", given) : cat("fd/", folder, "/", given));
    };
    ends_in_link_ =
        follows_links() && !read_link(given.starts_with('/') ? as_seen_by(*caller_, given) : from_folder()).empty();
  }
  return !*ends_in_link_;
}

bool Operation::has_path(const Glob& glob) const {
  if (surely_lacks(glob)) return false;
  // Points that differ only in `nth` ask the same, one after another.
  if (last_glob_ == nullptr || *last_glob_ != glob) has_last_glob_ = search_paths(glob);
  last_glob_ = &glob;
  return has_last_glob_;
}

bool Operation::search_paths(const Glob& glob) const {
  if (std::ranges::any_of(paths(), [&glob](const std::string& path) { return glob.matches(path); })) return true;
  return std::ranges::any_of(raw_paths(),
                             [&](const std::string& raw) { return resolved_to_fit(raw, glob).has_value(); });
}

std::optional<std::string> Operation::resolved_to_fit(const std::string& raw, const Glob& glob) const {
  // Resolving asks about every component. Only a link at the very end can change the last one.
  if (glob.may_end_in(base_name(as_walked(*caller_, raw)))) {
    if (std::string path = resolved(raw, false); glob.matches(path)) return path;
  }
  if (!follows_links() || read_link(as_seen_by(*caller_, raw)).empty()) return std::nullopt;
  std::string path = resolved(raw, true);
  return glob.matches(path) ? std::optional(std::move(path)) : std::nullopt;
}

Strings Operation::shown_paths(const Glob* glob) const {
  Strings shown = paths();
  const auto fits = [glob](const std::string& path) { return glob == nullptr || glob->matches(path); };
  if (std::ranges::none_of(shown, fits)) {
    for (size_t i = 0; glob != nullptr && i < raw_paths().size(); ++i)
      shown[i] = resolved_to_fit(raw_paths()[i], *glob).value_or(shown[i]);
  }
  if (!fd() || shown.size() < 2) return shown;
  // The name that a file was opened by may have gone to another since.
  if (raw_paths().empty() &&
      !is_same_file(as_seen_by(*caller_, shown.front()), proc::path(caller_->thread, cat("fd/", *fd())))) {
    std::ranges::reverse(shown);
  }
  const auto match = std::ranges::find_if(shown, fits);
  return {match != shown.end() ? *match : shown.front()};
}

bool Operation::is_the_programs(const std::string& state_folder) const {
  const auto is_ours = [&](const std::string& path) { return (path + "/").starts_with(state_folder + "/"); };
  if (!is_the_programs_) is_the_programs_ = std::ranges::none_of(paths(), is_ours) && !is_fruitless_search();
  return *is_the_programs_;
}

const std::string& Operation::data() const {
  if (!data_) data_ = family_ == Family::kWrite ? all_bytes_written(*spec_, *call_) : "";
  return *data_;
}

bool Operation::is_fruitless_search() const {
  if (family_ != Family::kExec || raw_paths().empty()) return false;
  if (access(as_seen_by(*caller_, raw_paths().front()).c_str(), F_OK) == 0) return false;
  // A program that is looked for in PATH keeps its bare name as its first argument.
  const auto first = read_value<uint64_t>(caller_->thread, arg(spec_->path.text + 1));
  return first && !contains(read_string(caller_->thread, *first), "/");
}

OperationRecord Operation::to_record(const Glob* path, std::optional<uint16_t> port) const {
  OperationRecord seen = caller_->record();
  seen.call = family_ == Family::kOther ? syscall_name(number()) : family_name(family_);
  seen.paths = shown_paths(path);
  seen.fd = fd().value_or(OperationRecord::kNone);
  if (family_ == Family::kWrite) seen.data = bytes_written(*spec_, *call_, kDataShown);
  if (const std::vector<uint16_t> all = ports(); !all.empty())
    seen.port = port && std::ranges::count(all, *port) > 0 ? *port : all.front();
  if (family_ == Family::kOpen) {
    seen.mode = opens_for(OpenMode::kCreate) ? "create" : opens_for(OpenMode::kWrite) ? "write" : "read";
  }
  return seen;
}

}  // namespace miscue
