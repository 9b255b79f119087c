#include "runner/points/runtime/adapters.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <filesystem>

#include "runner/linux/proc.h"
#include "runner/points/runtime/carried.h"
#include "runner/points/runtime/go_build.h"

namespace miscue {
namespace {

namespace fs = std::filesystem;

struct Adapter {
  const char* folder;
  const char* variable;
  /// The programs that get a shim.
  const char* programs;
  const char* needs;
};

const Adapter& adapter_of(Language language) {
  // Java has no shim, since scripts follow its links to find JAVA_HOME.
  static constexpr std::array kAdapters = {
      Adapter{"node", "NODE_OPTIONS", "node", "Node 18 or later, and $NODE_OPTIONS must reach it"},
      Adapter{"python", "PYTHONPATH", "python python3 pytest",
              "Python 3.10 or later, without -I, -E or -S, and $PYTHONPATH must reach it"},
      Adapter{"jvm", "JAVA_TOOL_OPTIONS", "", "Java 17 or later, and $JAVA_TOOL_OPTIONS must reach it"},
      Adapter{"go", "GOFLAGS", "go",
              R"(the program to be built during the run, by "run" or "setup", and $GOFLAGS must reach that build)"}};
  return kAdapters.at(static_cast<size_t>(language) - 1);
}

/// The first on this PATH that is not miscue itself. Empty if there is none.
std::string find_real_program(std::string_view name, std::string_view path) {
  for (const std::string_view folder : split(path, ':')) {
    std::string program = cat(folder, "/", name);
    std::error_code missing;
    if (fs::is_regular_file(program, missing) && access(program.c_str(), X_OK) == 0 &&
        !fs::equivalent(program, proc::kOwnProgram, missing))
      return program;
  }
  return {};
}

int run_real_program(const fs::path& shim, Language language, Strings args) {
  Environment environment = inherited_environment();
  // A command that clears the variable means to keep its children free of such things.
  if (!variable_or_empty(adapter_variable(language)).empty())
    AdapterFolder(shim.parent_path().parent_path().parent_path()).add_to(environment, language);
  const std::string program = find_real_program(shim.filename().native(), environment["PATH"]);
  // Python finds its library by looking for its own name on PATH.
  if (language == Language::kPython)
    environment["PATH"] = replace_all(environment["PATH"], shim.parent_path().string() + ":", "");
  Strings variables;
  for (const auto& [name, value] : environment) variables.push_back(cat(name, "=", value));
  if (contains(args.front(), "/")) args.front() = program;
  execve(program.c_str(), c_strings(args).data(), c_strings(variables).data());
  throw_errno("cannot run " + shim.filename().string());
}

}  // namespace

std::string AdapterFolder::folder_of(Language language) const { return cat(path_, "/", adapter_of(language).folder); }

void AdapterFolder::install(Language language, const AdapterOrders& orders) const {
  const auto write = [this](std::string_view name, std::string_view text) {
    write_all(create_file(cat(path_, "/", name), O_WRONLY | O_TRUNC).get(), text, std::string(name));
  };
  const std::string folder = cat(adapter_of(language).folder, "/");
  for (const CarriedFile& file : carried_files()) {
    if (file.name.starts_with(folder)) write(file.name, file.bytes);
  }
  write(folder + "watch",
        cat(orders.reaches_libraries ? "/libraries\n" : "", orders.has_awaits ? "/awaits\n" : "",
            orders.is_listing ? "/listing\n" : "", join({orders.names.begin(), orders.names.end()}, "\n"), "\n"));
}

bool AdapterFolder::was_loaded(Language language) const {
  return access((folder_of(language) + "/loaded").c_str(), F_OK) == 0;
}

void AdapterFolder::add_to(Environment& environment, Language language) const {
  const std::string folder = folder_of(language);
  std::string& value = environment[adapter_variable(language)];
  if (contains(value, folder) && (language != Language::kPython || value.starts_with(folder))) return;
  const std::string ours = language == Language::kJavaScript ? cat("--require=", folder, "/preload.cjs")
                           : language == Language::kJava     ? cat("-agentpath:", folder, "/agent.so=", folder)
                           : language == Language::kGo       ? go_flags(folder)
                                                             : folder;
  value = value.empty() ? ours : cat(ours, language == Language::kPython ? ":" : " ", value);
}

void AdapterFolder::add_shims(Environment& environment, Language language) const {
  const std::string shims = folder_of(language) + "/shims";
  make_folders(shims);
  for (const std::string_view name : split(adapter_of(language).programs, ' ')) {
    if (!find_real_program(name, environment["PATH"]).empty())
      fs::create_symlink(read_link(proc::kOwnProgram), cat(shims, "/", name));
  }
  // The fakes stay first.
  if (!fs::is_empty(shims)) environment["PATH"].insert(environment["PATH"].find(':') + 1, shims + ":");
}

const char* adapter_variable(Language language) { return adapter_of(language).variable; }

std::string adapter_needs(Language language) { return cat("the adapter needs ", adapter_of(language).needs); }

std::string_view adapter_file(std::string_view name) {
  const auto found = std::ranges::find(carried_files(), name, &CarriedFile::name);
  return found == carried_files().end() ? "" : found->bytes;
}

std::optional<int> serve_as_shim(const Strings& args) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes the address as a number.
  const fs::path started_as = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  if (started_as.native().ends_with("/adapters/go/tool"))
    return run_go_tool(started_as.parent_path(), {args.begin() + 1, args.end()});
  for (const Language language : kAdapted) {
    if (started_as.parent_path().native().ends_with(cat("/adapters/", adapter_of(language).folder, "/shims")))
      return run_real_program(started_as, language, args);
  }
  return std::nullopt;
}

}  // namespace miscue
