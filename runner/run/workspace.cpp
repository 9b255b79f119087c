#include "runner/run/workspace.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "fixture/base/folders.h"
#include "runner/linux/proc.h"
#include "runner/run/interpreter.h"
#include "runner/scenario/write.h"

namespace miscue {
namespace {

namespace fs = std::filesystem;

/// Each of these leads to the user's own files, whatever HOME says.
constexpr std::array kWaysHome = {"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME",
                                  "XDG_CACHE_HOME",  "CODEX_HOME",    "CLAUDE_CONFIG_DIR"};

Strings users_folders() {
  Strings folders;
  if (const auto home = find_variable("HOME")) folders.push_back(*home);
  for (const char* name : kWaysHome) {
    if (const auto folder = find_variable(name)) folders.push_back(*folder);
  }
  return folders;
}

std::string make_own_folder(const std::string& path) {
  if (mkdir(path.c_str(), 0700) != 0) throw_errno("cannot make the folder " + path);
  return path;
}

bool could_match_a_peek(const Point& point) {
  const auto* call = point.as<SyscallSelector>();
  return call != nullptr && (call->family == Family::kRead || call->family == Family::kClose || !call->syscall.empty());
}

// The path of a Unix socket has at most 107 bytes, and programs put theirs in TMPDIR. So a run's TMPDIR must not be
// longer than the user's, or else as short as can be: /tmp/m1aBcDeF/t has 15 bytes.
constexpr const char* kShortPlace = "/tmp";
constexpr const char* kTemporaryName = "/t";

/// Whether it makes no difference to a program which of the two has its files.
bool are_alike(const std::string& one, const std::string& other) {
  const auto disk_of = [](const std::string& folder) {
    struct stat about {};
    struct statvfs mount {};
    const bool is_usable = access(folder.c_str(), W_OK | X_OK) == 0 && stat(folder.c_str(), &about) == 0 &&
                           statvfs(folder.c_str(), &mount) == 0;
    return is_usable ? std::optional(std::pair(about.st_dev, mount.f_flag)) : std::nullopt;
  };
  const auto disk = disk_of(one);
  return disk && disk == disk_of(other);
}

std::string short_link_to(const std::string& root) { return cat(kShortPlace, "/", base_name(root)); }

/// A run's folder that is in /tmp also shows in the user's TMPDIR, where they would look for it, as long as it exists.
std::string signpost_to(const std::string& root) {
  const std::string folder = variable_or_empty("TMPDIR");
  return cat(folder.empty() ? kShortPlace : folder, "/", base_name(root));
}

/// A long path on a disk that the user chose gets a link from /tmp. A link surprises programs that compare paths, so it
/// is only for a path that leaves a socket less than 60 bytes; Python's multiprocessing takes 32, and Chromium 46.
std::string make_temporary_folder(const std::string& root) {
  constexpr size_t kLongest = 47;
  std::string folder = make_own_folder(root + kTemporaryName);
  // Where the folder itself has that name, this does nothing.
  std::error_code is_there;
  fs::create_symlink(root, signpost_to(root), is_there);
  const std::string link = short_link_to(root);
  return folder.size() > kLongest && symlink(root.c_str(), link.c_str()) == 0 ? link + kTemporaryName : folder;
}

/// An agent journals only what some check asks about, since the rest may be secret.
void journal_for(const Checks& checks, Payload& payload) {
  for (const CallsCheck& check : checks.calls) {
    if (check.agent != payload.name || !check.when) continue;
    payload.reads_all_input = payload.reads_all_input || check.when->input;
    for (const VariableCheck& variable : check.when->env) payload.journalled_variables.push_back(variable.name);
  }
  for (const ReceivedCheck& check : checks.received) {
    if (check.agent != payload.name || !check.when) continue;
    for (const VariableCheck& header : check.when->headers) payload.journalled_headers.push_back(header.name);
  }
}

}  // namespace

bool is_meant_for_miscue(std::string_view variable) {
  return is_among({"TEST_TOTAL_SHARDS", "TEST_SHARD_INDEX", "TEST_SHARD_STATUS_FILE", "GTEST_TOTAL_SHARDS",
                   "GTEST_SHARD_INDEX", "GTEST_SHARD_STATUS_FILE", "TESTBRIDGE_TEST_ONLY", "XML_OUTPUT_FILE",
                   "GTEST_OUTPUT", "GUNIT_OUTPUT", "TEST_PREMATURE_EXIT_FILE"},
                  variable);
}

Workspace::Workspace(const Scenario& scenario, const Request& request)
    : root_(make_own_folder(request.folder)),
      state_(make_own_folder(root_ + "/state")),
      temporary_(make_temporary_folder(root_)),
      surroundings_{inherited_environment()},
      lookup_([this](const std::string& name) {
        const auto found = program_.find(name);
        return found != program_.end() ? std::optional(Binding{found->second}) : std::nullopt;
      }),
      server_ports_(scenario) {
  program_["MISCUE_DIR"] = state_.path();
  program_["MISCUE_TMP"] = make_own_folder(root_ + "/work");
  program_["MISCUE_BIN"] = make_own_folder(root_ + "/bin");
  program_["TMPDIR"] = temporary_;
  if (scenario.private_home) {
    program_["HOME"] = make_own_folder(root_ + "/home");
    for (const char* name : kWaysHome) program_.erase(name);
  }
  for (const auto& [name, value] : server_ports_.variables()) program_[name] = value;
}

void Workspace::furnish(const Scenario& scenario, const Request& request,
                        const std::function<void(Environment&)>& extend) {
  extend(program_);
  for (const auto& [name, value] : scenario.env) {
    std::string text = value.expand(lookup_);
    program_[name] = std::move(text);
  }
  std::erase_if(program_, [&scenario](const auto& variable) {
    const auto sets_it = [&variable](const auto& own) { return own.first == variable.first; };
    return is_meant_for_miscue(variable.first) && std::ranges::none_of(scenario.env, sets_it);
  });
  cwd_ = scenario.cwd ? (fs::path(request.base) / scenario.cwd->expand(lookup_)).lexically_normal().string()
                      : request.base;
  if (cwd_.size() > 1 && cwd_.ends_with('/')) cwd_.pop_back();
  program_["PWD"] = cwd_;

  // So that "miscue release" works in any command, also when miscue is not installed.
  fs::create_symlink(read_link(proc::kOwnProgram), state_.path() + "/miscue");
  program_["PATH"] = cat(state_.path(), ":", program_["PATH"]);
  surroundings_.own = program_;
  program_["PATH"] = cat(program_["MISCUE_BIN"], ":", program_["PATH"]);

  write_files(scenario, request);
  if (!scenario.agents.empty()) build_agents(scenario, request);
}

void Workspace::write_files(const Scenario& scenario, const Request& request) const {
  for (const SeedFile& file : scenario.files) {
    const std::string path = fs::weakly_canonical(in_scratch(file.path.expand(lookup_)));
    if (!path.starts_with(fs::canonical(program_.at("MISCUE_TMP")).string() + "/") || path.ends_with('/')) {
      const Place place = Spelling(request.file.scenario).place_of({"files", file.path.source});
      throw std::runtime_error(cat(request.file.path, ":", place.line, ":", place.column,
                                   R"(: "files" are written inside $MISCUE_TMP, but )", quote(file.path.source), " is ",
                                   quote(path)));
    }
    write_all(create_file(path, O_WRONLY | O_TRUNC, file.content.starts_with("#!") ? 0777 : 0666).get(), file.content,
              path);
  }
}

void Workspace::build_agents(const Scenario& scenario, const Request& request) const {
  struct statvfs mount {};
  if (statvfs(root_.c_str(), &mount) == 0 && (mount.f_flag & ST_NOEXEC) != 0) {
    throw std::runtime_error(
        cat("agents cannot run from ", root_, ", which is mounted noexec; set TMPDIR to another folder"));
  }
  for (const Agent& agent : scenario.agents) {
    Payload payload{agent.name, request.file.path, agent.source};
    for (const char* name : {"MISCUE_DIR", "MISCUE_TMP", "MISCUE_BIN"}) payload.run_variables[name] = program_.at(name);
    // An agent removes none of these, wherever it is started.
    payload.run_variables["MISCUE_RUN_FOLDER"] = cwd_;
    payload.run_variables["MISCUE_SCENARIO_FOLDER"] = request.base;
    payload.run_variables["MISCUE_START_FOLDER"] = current_folder();
    payload.run_variables["MISCUE_PROJECT"] = request.base;
    payload.users_folders = users_folders();
    payload.must_not_peek = std::ranges::any_of(scenario.points, could_match_a_peek);
    for (const Checks* checks : scenario.all_checks()) journal_for(*checks, payload);
    build_agent(cat(root_, agent.is_server ? "/servers/" : "/bin/", agent.name), payload);
  }
}

bool Workspace::is_full() const {
  struct statvfs disk {};
  // A total of zero means that there is no limit.
  return statvfs(root_.c_str(), &disk) == 0 &&
         ((disk.f_blocks > 0 && disk.f_bavail == 0) || (disk.f_files > 0 && disk.f_favail == 0));
}

std::string Workspace::plain_state_path() const {
  // A socket's path has at most 107 bytes.
  constexpr size_t kLongest = 80;
  if (state_.path().size() <= kLongest && shell_words({state_.path()}) == state_.path() && !contains(root_, ":") &&
      !contains(root_, "="))
    return state_.path();
  const std::string link = short_link_to(root_);
  if (read_link(link) != root_ && symlink(root_.c_str(), link.c_str()) != 0)
    throw_errno("cannot make the link " + link);
  return link + state_.path().substr(root_.size());
}

std::string Workspace::in_scratch(const std::string& path) const { return fs::path(program_.at("MISCUE_TMP")) / path; }

std::vector<std::pair<std::string, std::string>> Workspace::named_folders() const {
  std::vector<std::pair<std::string, std::string>> folders = {
      {root_ + "/work", "MISCUE_TMP"}, {root_ + "/bin", "MISCUE_BIN"}, {root_ + kTemporaryName, "TMPDIR"},
      {root_ + "/home", "HOME"},       {state_.path(), "MISCUE_DIR"},  {cwd_, "PWD"}};
  if (!temporary_.starts_with(root_)) folders.emplace(folders.end() - 1, temporary_, "TMPDIR");
  return folders;
}

std::string unused_run_folder() {
  std::string parent = variable_or_empty("TMPDIR");
  if (parent.empty() || are_alike(parent, kShortPlace)) parent = kShortPlace;
  // 39 bits, where mkdtemp(3) has 36. With a digit in it, the name is never taken for a word.
  constexpr std::string_view kLetters = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  uint64_t bits = secret_bits();
  std::string name = cat("m", bits % 10);
  for (bits /= 10; name.size() < 8; bits /= kLetters.size()) name += kLetters[bits % kLetters.size()];
  // With links resolved, since that is how the kernel names the files in it.
  return fs::weakly_canonical(fs::absolute(parent)) / name;
}

std::string remove_folder(const std::string& path) {
  std::string trouble = remove_tree(path, {.unlocks = true});
  for (const std::string& link : {short_link_to(path), signpost_to(path)}) {
    if (trouble.empty() && read_link(link) == path) unlink(link.c_str());
  }
  return trouble;
}

}  // namespace miscue
