#include "runner/evidence/store.h"

#include <fcntl.h>
#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "fixture/base/folders.h"
#include "fixture/base/posix.h"
#include "fixture/base/surroundings.h"

namespace miscue {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSummaryFile = "summary.json";
/// Enough to look back at recent failures, while the user's state folder does not grow without end.
constexpr size_t kCommandsKept = 20;

fs::path default_store() {
  const std::string state = variable_or_empty("XDG_STATE_HOME");
  if (state.starts_with('/')) return fs::path(state) / "miscue/evidence";
  const std::string home = variable_or_empty("HOME");
  if (!home.starts_with('/')) throw std::runtime_error("HOME is not set; name a folder with --out");
  return fs::path(home) / ".local/state/miscue/evidence";
}

bool is_run_file(std::string_view name) {
  static const RE2 form(R"(\d{6,}-[[:alnum:]-]*\.json)");
  return RE2::FullMatch({name.data(), name.size()}, form);
}

/// Also the drafts of a command that was killed.
bool is_evidence_file(std::string_view name) {
  static const RE2 draft(R"(.*\.json\.[0-9a-f]{8})");
  if (RE2::FullMatch({name.data(), name.size()}, draft)) name = name.substr(0, name.rfind('.'));
  return name == kSummaryFile || is_run_file(name);
}

/// A folder that was written to in the last minutes may belong to a command that is still running. Whatever the user
/// has put in the store, or given another name, stays.
void make_room(const fs::path& store) {
  static const RE2 own_name(R"(\d{4}-\d\d-\d\dT\d{6}\.\d{6}Z-[a-z]+(-shard-\d+-of-\d+)?-\d+)");
  std::vector<fs::path> folders;
  for (const fs::directory_entry& entry : fs::directory_iterator(store)) {
    std::error_code gone;
    if (fs::is_directory(entry.symlink_status(gone)) && RE2::FullMatch(entry.path().filename().string(), own_name))
      folders.push_back(entry.path());
  }
  std::ranges::sort(folders);
  folders.resize(folders.size() - std::min(folders.size(), kCommandsKept - 1));
  for (const fs::path& folder : folders) {
    std::error_code gone;
    if (fs::last_write_time(folder, gone) < fs::file_time_type::clock::now() - std::chrono::minutes(10))
      remove_tree(folder, {.spares = std::not_fn(is_evidence_file)});
  }
}

std::string as_file_name(std::string_view text) {
  // A name may have 255 bytes in all. The end of a path says the most.
  constexpr size_t kLongest = 80;
  std::string name(text.substr(text.size() - std::min(text.size(), kLongest)));
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '-');
  return name;
}

template <typename Contents>
std::optional<Contents> read_evidence(const fs::path& path, Contents (*parse)(std::string_view), Strings& gaps) {
  try {
    return parse(read_all(open_file(path, O_RDONLY).get()));
  } catch (const std::exception& error) {
    gaps.push_back(cat(path.string(), ": ", error.what()));
    return std::nullopt;
  }
}

/// For a command that was killed before it could sum up.
void add_up_runs(const fs::path& folder, SummaryFile& summaries, Strings& gaps) {
  std::vector<fs::path> files{fs::directory_iterator(folder), fs::directory_iterator()};
  std::ranges::sort(files);
  std::map<std::pair<std::string, size_t>, size_t> places;
  for (const fs::path& path : files) {
    if (path.extension() != ".json" || path.filename() == kSummaryFile) continue;
    std::optional<RunFile> file = read_evidence(path, parse_run_file, gaps);
    if (!file) continue;
    const auto [place, is_new] = places.try_emplace({file->scenario.phase, file->scenario.position}, places.size());
    if (is_new) summaries.scenarios.push_back({file->scenario});
    summaries.scenarios[place->second].add(std::move(file->run));
  }
}

std::set<fs::path> summaries_under(const std::string& folder, Strings& gaps) {
  const FolderListing listing = list_tree(folder);
  for (const auto& [path, why] : listing.unreadable) gaps.push_back(cat(path, ": ", why));
  std::set<fs::path> summaries;
  for (const fs::path file : listing.files) {
    // Runs that have lost their summary are then told as a gap.
    const bool is_run = is_run_file(file.filename().string());
    if (is_run || file.filename() == kSummaryFile) summaries.insert(file.parent_path() / kSummaryFile);
  }
  return summaries;
}

std::vector<SummaryFile> read_summary_files(const Strings& paths, Strings& gaps) {
  std::vector<SummaryFile> summary_files;
  std::set<fs::path> seen;
  for (const std::string& path : paths) {
    std::set<fs::path> files;
    if (fs::is_directory(path)) {
      files = summaries_under(path, gaps);
    } else if (fs::exists(path)) {
      files.insert(path);
    }
    if (files.empty()) gaps.push_back(path + (fs::exists(path) ? ": there is no evidence here" : ": no such folder"));
    for (const fs::path& file : files) {
      if (!seen.insert(fs::weakly_canonical(file)).second) continue;
      std::optional<SummaryFile> summaries = read_evidence(file, parse_summary_file, gaps);
      if (!summaries) continue;
      if (!summaries->complete && summaries->scenarios.empty())
        add_up_runs(fs::canonical(file).parent_path(), *summaries, gaps);
      summary_files.push_back(*std::move(summaries));
    }
  }
  return summary_files;
}

/// A race that failed once is there, however often its shard passes afterwards. `tries` are in the order of their
/// start.
void keep_the_worst(const std::vector<SummaryFile*>& tries, std::vector<Summary>& scenarios) {
  std::map<std::tuple<size_t, std::string, bool>, size_t> places;
  for (SummaryFile* summaries : tries) {
    for (Summary& summary : summaries->scenarios) {
      // An error outranks a failure and would hide it, so it has a place of its own.
      const auto [place, is_new] = places.try_emplace(
          {summary.scenario.position, summary.scenario.file, summary.standing() == Result::kError}, scenarios.size());
      // The phases of a gate share a position, and a gate has no second try.
      if (is_new || tries.size() == 1) {
        scenarios.push_back(std::move(summary));
      } else if (summary.standing() >= scenarios[place->second].standing()) {
        scenarios[place->second] = std::move(summary);
      }
    }
  }
}

void merge_shards(std::vector<SummaryFile*> shards, Merged& merged) {
  const size_t count = shards.front()->shard.count;
  std::ranges::stable_sort(shards, {}, [](const SummaryFile* summaries) { return summaries->origin.started; });
  std::vector<std::vector<SummaryFile*>> tries(count);
  for (SummaryFile* summaries : shards) tries[summaries->shard.index - 1].push_back(summaries);
  std::vector<Summary> scenarios;
  for (size_t i = 0; i < count; ++i) {
    if (tries[i].empty()) {
      merged.gaps.push_back(cat("shard ", i + 1, "/", count, " is missing"));
      continue;
    }
    if (const SummaryFile& last = *tries[i].back(); !last.complete) {
      merged.gaps.push_back(cat(count > 1 ? cat("shard ", i + 1, "/", count) : "the " + last.command,
                                " that started at ", last.origin.started, " did not finish"));
    }
    keep_the_worst(tries[i], scenarios);
  }
  if (count > 1)
    std::ranges::stable_sort(scenarios, {}, [](const Summary& summary) { return summary.scenario.position; });
  std::ranges::move(scenarios, std::back_inserter(merged.scenarios));
}

}  // namespace

Store::Store(const std::string& out, const SummaryFile& opening, const Secrets* secrets)
    : out_(out), opening_(opening), secrets_(secrets) {
  if (!out.empty()) open();
}

void Store::open() {
  if (!folder_.empty() || !trouble_.empty()) return;
  try {
    const fs::path store = out_.empty() ? default_store() : fs::path(out_);
    make_folders(store, out_.empty() ? 0700 : 0777);
    if (out_.empty()) make_room(store);
    const Shard& shard = opening_.shard;
    folder_ = store / cat(replace_all(opening_.origin.started, ":", ""), "-", opening_.command,
                          shard.count > 1 ? cat("-shard-", shard.index, "-of-", shard.count) : "", "-", getpid());
  } catch (const std::exception& error) {
    trouble_ = error.what();
    return;
  }
  write(std::string(kSummaryFile), opening_);
}

template <typename Contents>
void Store::write(const std::string& name, const Contents& contents) {
  if (folder_.empty()) return;
  try {
    replace_file(cat(folder_, "/", name), to_text(contents, secrets_));
  } catch (const std::system_error& error) {
    if (trouble_.empty()) trouble_ = error.what();
  }
}

void Store::keep(const Heading& scenario, const RunEvidence& run) {
  // So that the names sort in the order of the runs. `is_run_file` asks for as many.
  constexpr size_t kDigits = 6;
  const bool is_as_wanted = scenario.wants_bug() ? run.reproduces() : run.verdict.result == Result::kPass;
  if (out_.empty() && is_as_wanted) return;
  open();
  std::string serial = std::to_string(++files_);
  serial.insert(0, kDigits - std::min(kDigits, serial.size()), '0');
  write(cat(serial, "-", as_file_name(scenario.file), "-", result_name(run.verdict.result), ".json"),
        RunFile{opening_.origin, scenario, run});
}

void Store::close(const SummaryFile& summaries) { write(std::string(kSummaryFile), summaries); }

Merged merge_evidence(const Strings& paths) {
  Merged merged;
  std::vector<SummaryFile> summary_files = read_summary_files(paths, merged.gaps);
  std::vector<std::vector<SummaryFile*>> groups;
  for (SummaryFile& summaries : summary_files) {
    const auto group = std::ranges::find_if(groups, [&summaries](const std::vector<SummaryFile*>& shards) {
      const SummaryFile& other = *shards.front();
      return summaries.shard.count > 1 && other.shard.count == summaries.shard.count && other.suite == summaries.suite;
    });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(&summaries);
  }
  for (const std::vector<SummaryFile*>& shards : groups) merge_shards(shards, merged);
  return merged;
}

}  // namespace miscue
