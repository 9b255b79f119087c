#include "runner/stage/workspace.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "fixture/base/surroundings.h"
#include "runner/stage/interpreter.h"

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
  return point.family == Family::kRead || point.family == Family::kClose || !point.syscall.empty();
}

void open_up(const fs::path& folder) {
  std::error_code ignored;
  if (!fs::is_directory(fs::symlink_status(folder, ignored))) return;
  fs::permissions(folder, fs::perms::owner_all, fs::perm_options::add, ignored);
  for (fs::directory_iterator entry(folder, ignored), end; entry != end; entry.increment(ignored))
    open_up(entry->path());
}

/// An agent journals only what some check asks about, since the rest may be secret.
void journal_for(const Checks& checks, Cargo& cargo) {
  for (const CallsCheck& check : checks.calls) {
    if (check.agent != cargo.name) continue;
    cargo.reads_all_input = cargo.reads_all_input || check.when.input;
    for (const VariableCheck& variable : check.when.env) cargo.journalled_variables.push_back(variable.name);
  }
  for (const ReceivedCheck& check : checks.received) {
    if (check.agent != cargo.name) continue;
    for (const VariableCheck& header : check.when.headers) cargo.journalled_headers.push_back(header.name);
  }
}

}  // namespace

Environment inherited_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string variable = *entry;
    const size_t equals = variable.find('=');
    if (equals != std::string::npos) environment.emplace(variable.substr(0, equals), variable.substr(equals + 1));
  }
  environment.emplace("PATH", "/usr/local/bin:/usr/bin:/bin");
  return environment;
}

Workspace::Workspace(const Scenario& scenario, const Request& request)
    : root_(make_own_folder(request.folder)),
      state_(make_own_folder(root_ + "/state")),
      program_(inherited_environment()),
      lookup_([this](const std::string& name) {
        const auto found = program_.find(name);
        return found != program_.end() ? std::optional(Binding{found->second}) : std::nullopt;
      }),
      server_ports_(scenario) {
  program_["MISCUE_DIR"] = state_.path();
  program_["MISCUE_TMP"] = make_own_folder(root_ + "/work");
  program_["MISCUE_BIN"] = make_own_folder(root_ + "/bin");
  program_["TMPDIR"] = make_own_folder(root_ + "/tmp");
  if (scenario.private_home) {
    program_["HOME"] = make_own_folder(root_ + "/home");
    for (const char* name : kWaysHome) program_.erase(name);
  }
  for (const auto& [name, value] : server_ports_.variables()) program_[name] = value;
  for (const Link& link : scenario.links) {
    for (const auto& [name, value] : link_doors_.emplace_back(link, root_).variables(lookup_)) program_[name] = value;
  }
  if (scenario.browser) program_["MISCUE_URL"] = page_door_.emplace().url();
  for (const auto& [name, value] : scenario.env) {
    std::string text = value.expand(lookup_);
    program_[name] = std::move(text);
  }
  cwd_ = scenario.cwd ? (fs::path(request.base) / scenario.cwd->expand(lookup_)).lexically_normal().string()
                      : request.base;
  if (cwd_.size() > 1 && cwd_.ends_with('/')) cwd_.pop_back();
  program_["PWD"] = cwd_;

  // So that "miscue release" works in any command, also when miscue is not installed.
  fs::create_symlink(read_link("/proc/self/exe"), state_.path() + "/miscue");
  program_["PATH"] = cat(state_.path(), ":", program_["PATH"]);
  own_ = program_;
  program_["PATH"] = cat(program_["MISCUE_BIN"], ":", program_["PATH"]);

  for (const SeedFile& file : scenario.files) {
    const std::string path = in_scratch(file.path);
    write_all(create_file(path, O_WRONLY | O_TRUNC, file.content.starts_with("#!") ? 0777 : 0666).get(), file.content,
              path);
  }
  if (!scenario.agents.empty()) build_agents(scenario, request.file);
}

void Workspace::build_agents(const Scenario& scenario, const std::string& file) const {
  struct statvfs mount {};
  if (statvfs(root_.c_str(), &mount) == 0 && (mount.f_flag & ST_NOEXEC) != 0) {
    throw std::runtime_error(
        cat("agents cannot run from ", root_, ", which is mounted noexec; set TMPDIR to another folder"));
  }
  for (const Agent& agent : scenario.agents) {
    Cargo cargo{agent.name, file, agent.source};
    for (const char* name : {"MISCUE_DIR", "MISCUE_TMP", "MISCUE_BIN"}) cargo.run_variables[name] = program_.at(name);
    cargo.users_folders = users_folders();
    cargo.must_not_peek = std::ranges::any_of(scenario.points, could_match_a_peek);
    for (const Checks* checks : scenario.all_checks()) journal_for(*checks, cargo);
    build_agent(cat(root_, agent.is_server ? "/servers/" : "/bin/", agent.name), cargo);
  }
}

bool Workspace::is_full() const {
  struct statvfs disk {};
  // A total of zero means that there is no limit.
  return statvfs(root_.c_str(), &disk) == 0 &&
         ((disk.f_blocks > 0 && disk.f_bavail == 0) || (disk.f_files > 0 && disk.f_favail == 0));
}

std::string Workspace::in_scratch(const Text& path) const {
  return fs::path(program_.at("MISCUE_TMP")) / path.expand(lookup_);
}

std::vector<std::pair<std::string, std::string>> Workspace::named_folders() const {
  return {{root_ + "/work", "MISCUE_TMP"}, {root_ + "/bin", "MISCUE_BIN"}, {root_ + "/tmp", "TMPDIR"},
          {root_ + "/home", "HOME"},       {state_.path(), "MISCUE_DIR"},  {cwd_, "PWD"}};
}

std::string remove_folder(const std::string& path) {
  std::error_code error;
  fs::remove_all(path, error);
  if (!error) return {};
  open_up(path);
  fs::remove_all(path, error);
  return error ? cat("cannot remove ", path, ": ", error.message()) : "";
}

}  // namespace miscue
