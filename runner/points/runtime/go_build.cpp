#include "runner/points/runtime/go_build.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "fixture/base/json.h"
#include "runner/linux/proc.h"
#include "runner/points/code/go_syntax.h"
#include "runner/points/runtime/adapters.h"
#include "runner/points/runtime/go_rewrite.h"

namespace miscue {
namespace {

namespace fs = std::filesystem;

std::string with_imports(const SourceFile& file) {
  const std::string_view name = file.tokens()[1].text;
  return std::string(file.text())
      .insert(name.end() - std::string_view(file.text()).begin(), R"(; import (_ "runtime"; _ "syscall"))");
}

/// The file that a text was made from, and how many lines stand above the one that is that file's first.
std::pair<std::string, int> origin_of(const std::string& path, std::string_view text) {
  std::pair<std::string, int> origin = {path, 0};
  const Tokens tokens(text, Language::kGo);
  const std::string_view head(text.begin(), tokens[0].text.begin());
  const size_t directive = head.rfind("//line /");
  if (directive == std::string::npos) return origin;
  const std::string_view named = head.substr(directive + strlen("//line "));
  origin.first = named.substr(0, named.find(".go:1") + strlen(".go"));
  origin.second = static_cast<int>(std::ranges::count(head.substr(0, directive), '\n')) + 1;
  return origin;
}

/// Replaces each file of the plan among the compiler's arguments, and adds the file with the code that they call.
void rewrite_package(const Json& plan, Strings& command) {
  const auto output = std::ranges::find(command, "-o");
  if (output == command.end() || output + 1 == command.end()) return;
  const std::string work = fs::path(output[1]).parent_path();
  std::string package;
  std::string loads;
  for (std::string& arg : command) {
    const std::optional<std::string> text = arg.ends_with(".go") ? try_read_file(arg) : std::nullopt;
    if (!text) continue;
    const auto [origin, lines_above] = origin_of(arg, *text);
    std::error_code gone;
    const auto file =
        plan.at("files").find(plan.at("files").contains(arg) ? arg : fs::weakly_canonical(origin, gone).string());
    if (file == plan.at("files").end()) continue;
    const int offset = plan.at("files").contains(arg) ? 0 : lines_above;
    std::vector<GoPlace> places;
    for (const Json& place : file->at("places"))
      places.push_back({place.at(0), place.at(1).get<int>() + offset, place.at(2)});
    const std::string path = file->at("path");
    const std::string rewritten = rewrite_go(*text, places);
    package = Tokens(*text, Language::kGo)[1].text;
    loads += cat("func init() { miscueLoad(", quote(file->at("real").get<std::string>()), ") }\n");
    arg = cat(work, "/miscue_", &arg - command.data(), ".go");
    replace_file(arg, offset > 0 ? replace_all(rewritten, file->at("copy").get<std::string>(), path)
                                 : cat("//line ", path, ":1\n", rewritten));
  }
  if (package.empty()) return;
  const std::string visits = replace_all(adapter_file("go/visits.go"), "package visits", "package " + package);
  replace_file(command.emplace_back(work + "/miscue_visits.go"),
               replace_all(visits, "MISCUE_GO", plan.at("variable").get<std::string>()) + loads);
}

}  // namespace

std::string users_go_flags(const Environment& environment) {
  const auto value_of = [&environment](const char* name, const std::string& otherwise) {
    const auto found = environment.find(name);
    return found == environment.end() || found->second.empty() ? otherwise : found->second;
  };
  const std::string path =
      value_of("GOENV", value_of("XDG_CONFIG_HOME", value_of("HOME", "") + "/.config") + "/go/env");
  const std::string saved = try_read_file(path).value_or("");
  std::string flags;
  for (const std::string_view line : split(saved, '\n')) {
    if (line.starts_with("GOFLAGS=")) flags = line.substr(strlen("GOFLAGS="));
  }
  return value_of("GOFLAGS", flags);
}

// A test whose result came from the cache would not run at all.
std::string go_flags(const std::string& folder) {
  return cat("-overlay=", folder, "/overlay.json -toolexec=", folder, "/tool -count=1");
}

std::string prepare_go_build(const std::string& folder, const std::vector<const WatchedPlace*>& places,
                             const std::string& cwd) {
  std::map<const SourceFile*, Json> lists;
  // All that the compiler's output depends on, besides the user's text.
  std::string key = cat(MISCUE_VERSION, adapter_file("go/visits.go"));
  for (const WatchedPlace* place : places) {
    const Spot& spot = place->spot;
    key += cat(base_name(place->path), place->for_adapter());
    lists[spot.file].push_back({place->id, spot.line, spot.function != nullptr});
  }
  std::string variable = "MISCUE_GO_" + hex(std::hash<std::string>()(key), 16);
  std::error_code gone;
  const std::string real_cwd = fs::canonical(cwd, gone).string() + "/";
  Json plan = {{"variable", variable}, {"files", Json::object()}};
  Json overlay = Json::object();
  for (const auto& [file, list] : lists) {
    const std::string copy = cat(folder, "/", overlay.size(), "_", base_name(file->path()));
    replace_file(copy, cat(with_imports(*file), "\n// ", variable, "\n"));
    // The go command knows its working folder by $PWD, which may lead through a link.
    const std::string path =
        file->path().starts_with(real_cwd) ? cat(cwd, "/", file->path().substr(real_cwd.size())) : file->path();
    overlay[path] = overlay[file->path()] = copy;
    const Json entry = {{"path", path}, {"real", file->path()}, {"copy", copy}, {"places", list}};
    for (const std::string& name : {copy, fs::canonical(copy).string(), file->path()}) plan["files"][name] = entry;
  }
  replace_file(folder + "/overlay.json", dump({{"Replace", overlay}}));
  replace_file(folder + "/plan.json", dump(plan));
  fs::create_symlink(read_link(proc::kOwnProgram), folder + "/tool");
  return variable;
}

int run_go_tool(const std::string& folder, Strings command) {
  if (command.empty()) throw std::runtime_error("no tool was named");
  // With an overlay of the user's in place of ours, the package has the key of a plain build.
  if (base_name(command.front()) == "compile" && !contains(proc::command_line(getppid()), "-overlay"))
    rewrite_package(parse_json(try_read_file(folder + "/plan.json").value()), command);
  execvp(command.front().c_str(), c_strings(command).data());
  throw_errno("cannot run " + command.front());
}

std::string objection_to_case(const Spot& spot, int number) {
  const std::optional<int> cases = cases_of_select(spot.file->tokens(), spot.line);
  if (!cases)
    return cat(R"(has "case", but no select begins on line )", spot.line, " of ", base_name(spot.file->path()));
  return number <= *cases ? "" : cat("asks for case ", number, ", but its select has ", counted(*cases, "case"));
}

}  // namespace miscue
