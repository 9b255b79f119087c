#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>
#include <regex>

#include "fixture/base/posix.h"
#include "runner/scenario/load.h"
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

namespace fs = std::filesystem;

/// A fenced block of a page.
struct Block {
  std::string language;
  /// The file that the text before it says to save it as.
  std::string file;
  Strings lines;

  [[nodiscard]] std::string text() const { return join(lines, "\n") + "\n"; }
};

std::vector<Block> blocks_in(const fs::path& page) {
  const std::string text = try_read_file(page).value();
  std::vector<Block> blocks;
  std::string prose;
  bool inside = false;
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with("```") && (inside = !inside)) {
      std::smatch save;
      std::regex_search(prose, save, std::regex("[Ss]ave `([^`]+)`:$"));
      blocks.push_back({std::string(line.substr(3)), save.str(1)});
    } else if (inside) {
      blocks.back().lines.emplace_back(line);
    } else if (!line.empty()) {
      prose = line;
    }
  }
  return blocks;
}

std::vector<fs::path> all_pages() {
  std::vector<fs::path> pages;
  for (fs::recursive_directory_iterator entry(MISCUE_SOURCE_DIR), end; entry != end; ++entry) {
    const std::string name = entry->path().filename();
    if (name.starts_with('.') || name == "build" || name == "node_modules") entry.disable_recursion_pending();
    if (name.ends_with(".md")) pages.push_back(entry->path());
  }
  return pages;
}

/// The `#anchor` of each heading, as GitHub makes it.
Strings anchors_in(const std::string& text) {
  const std::regex heading("#{1,6} (.+)");
  const std::regex punctuation("[^a-zA-Z0-9_ -]");
  Strings anchors;
  std::map<std::string, int> seen;
  bool inside = false;
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with("```")) inside = !inside;
    std::match_results<std::string_view::const_iterator> title;
    if (inside || !std::regex_match(line.begin(), line.end(), title, heading)) continue;
    std::string anchor = replace_all(std::regex_replace(title.str(1), punctuation, ""), " ", "-");
    std::ranges::transform(anchor, anchor.begin(), [](unsigned char c) { return std::tolower(c); });
    const int earlier = seen[anchor]++;
    anchors.push_back(earlier == 0 ? anchor : cat(anchor, "-", earlier));
  }
  return anchors;
}

/// Whether a line of output is what a page shows, where "…" stands for any text.
bool looks_like(std::string_view line, const std::string& shown) {
  const std::string plain = std::regex_replace(shown, std::regex(R"([\\^$.|?*+()[\]{}])"), R"(\$&)");
  return std::regex_match(line.begin(), line.end(), std::regex(std::regex_replace(plain, std::regex("…"), ".*")));
}

TEST(Docs, HoldOnlyValidScenarios) {
  int checked = 0;
  for (const fs::path& page : all_pages()) {
    for (const Block& block : blocks_in(page)) {
      if (block.language != "yaml") continue;
      EXPECT_EQ(load_scenario(page, block.text()).errors, "") << block.text();
      ++checked;
    }
  }
  EXPECT_GT(checked, 0);
}

TEST(Docs, NameHeadingsAsGitHubDoes) {
  EXPECT_THAT(anchors_in("# Waiting, or only slow?\n```sh\n# a comment\n```\n## `miscue run PATH...`\n"
                         "## Limits\n### Limits\n"),
              ::testing::ElementsAre("waiting-or-only-slow", "miscue-run-path", "limits", "limits-1"));
}

TEST(Docs, LinkOnlyToFilesThatExist) {
  const std::regex link(R"(\]\(([^):#]*)(?:#([^)]*))?\))");
  for (const fs::path& page : all_pages()) {
    const std::string text = try_read_file(page).value();
    for (std::sregex_iterator match(text.begin(), text.end(), link), end; match != end; ++match) {
      SCOPED_TRACE(cat(page.string(), " has ", match->str()));
      const fs::path target = match->length(1) == 0 ? page : page.parent_path() / match->str(1);
      EXPECT_TRUE(fs::exists(target));
      if (!(*match)[2].matched) continue;
      EXPECT_THAT(anchors_in(try_read_file(target).value_or("")), ::testing::Contains(match->str(2)));
    }
  }
}

TEST(Architecture, FoldersIncludeOnlyFromThoseBelowThemInTheTable) {
  const std::string page = try_read_file(MISCUE_SOURCE_DIR "/docs/architecture.md").value();
  const auto row_of = [&page](const std::string& path) {
    size_t row = std::string::npos;
    for (fs::path folder = path; row == std::string::npos && folder.has_parent_path();)
      row = page.find(cat("\n| `", (folder = folder.parent_path()).string(), "` |"));
    return row;
  };
  const std::regex include(R"(#include "((fixture|runner|tests)/[^"]+))");
  int checked = 0;
  for (const char* top : {"fixture", "runner"}) {
    for (const fs::path& file : fs::recursive_directory_iterator(fs::path(MISCUE_SOURCE_DIR) / top)) {
      if (file.extension() != ".cpp" && file.extension() != ".h") continue;
      const std::string text = try_read_file(file).value();
      for (std::sregex_iterator match(text.begin(), text.end(), include), end; match != end; ++match, ++checked) {
        EXPECT_LE(row_of(file.lexically_relative(MISCUE_SOURCE_DIR)), row_of(match->str(1)))
            << file << " " << match->str();
        EXPECT_NE(row_of(match->str(1)), std::string::npos) << match->str();
      }
    }
  }
  EXPECT_GT(checked, 0);
}

/// The runner's files, outside `home`, that have the pattern in their code.
Strings files_with(const char* pattern, const std::string& home) {
  const std::regex wanted(pattern);
  Strings found;
  for (const fs::path& file : fs::recursive_directory_iterator(MISCUE_SOURCE_DIR "/runner")) {
    const std::string name = file.lexically_relative(MISCUE_SOURCE_DIR);
    const bool is_source = file.extension() == ".cpp" || file.extension() == ".h";
    if (is_source && !name.starts_with(home) && std::regex_search(try_read_file(file).value(), wanted))
      found.push_back(name);
  }
  return found;
}

TEST(Architecture, KeepsTheKernelTheProcessorYamlAndTheEventLoopEachInOnePlace) {
  using ::testing::IsEmpty;
  EXPECT_THAT(files_with(R"(\bptrace\(|seccomp\.h|proc::(try_read|read|path|field|numbers_in)\()", "runner/linux/"),
              IsEmpty());
  EXPECT_THAT(files_with("capstone|EM_X86_64|SI_KERNEL &&", "runner/linux/x86_64/"), IsEmpty());
  EXPECT_THAT(files_with("NT_ARM_|EM_AARCH64", "runner/linux/aarch64/"), IsEmpty());
  EXPECT_THAT(files_with("user_regs_struct|__x86_64__|__aarch64__", "runner/linux/x86_64/"),
              ::testing::Each(::testing::StartsWith("runner/linux/aarch64/")));
  EXPECT_THAT(files_with(R"(yaml-cpp/|(read|write)_yaml\()", "runner/scenario/"), IsEmpty());
  EXPECT_THAT(files_with(R"(\bp?poll\(|epoll_wait\(|async_\w+\()", "runner/linux/poller.cpp"), IsEmpty());
  EXPECT_THAT(files_with("boost/[a-z/]*/(detail|impl)/", "none"), IsEmpty());
}

using Schema = Sandbox;

TEST_F(Schema, HasTheParsersKeysAndWordsAndTakesEveryScenario) {
  int count = 0;
  for (const fs::path& page : all_pages()) {
    for (const Block& block : blocks_in(page)) {
      if (block.language == "yaml") write(cat(page.stem().string(), "-", ++count, ".yaml"), block.text());
    }
  }
  EXPECT_TRUE(ended(sh(R"(miscue check "$SOURCE/tests/docs/every-map.yaml" &&
    node "$SOURCE/tests/docs/schema.js" *.yaml "$SOURCE"/{scenarios,examples/*,tests/docs}/*.yaml)"),
                    0, {"the same keys and words"}));
}

class Walkthrough : public Sandbox, public ::testing::WithParamInterface<std::string> {
 protected:
  /// Runs the block's commands, and looks for each of its other lines, in order, in what they print.
  void follow(const Block& block) {
    Strings commands = {"exec 2>&1"};
    Strings shown;
    for (const std::string& line : block.lines) {
      line.starts_with("$ ") ? commands.push_back(line.substr(2)) : shown.push_back(line);
    }
    const std::string output = sh(join(commands, "\n")).out;
    auto wanted = shown.begin();
    for (const std::string_view line : split(output, '\n')) {
      if (wanted != shown.end() && looks_like(line, *wanted)) ++wanted;
    }
    EXPECT_TRUE(wanted == shown.end()) << "no line like\n" << *wanted << "\nin\n" << output;
  }
};

INSTANTIATE_TEST_SUITE_P(Pages, Walkthrough,
                         ::testing::Values("tutorial", "agents", "dialects", "daemons", "servers", "functions",
                                           "source", "hunt", "links"));

INSTANTIATE_TEST_SUITE_P(Cookbook, Walkthrough,
                         ::testing::Values("cookbook/fails-in-ci", "cookbook/file-not-found", "cookbook/port-in-use",
                                           "cookbook/hangs-at-shutdown", "cookbook/point-never-matched",
                                           "cookbook/node-late-result", "cookbook/python-background-task",
                                           "cookbook/java-check-then-act", "cookbook/go-select"));

TEST_P(Walkthrough, PrintsWhatThePageShows) {
  int followed = 0;
  for (const Block& block : blocks_in(MISCUE_SOURCE_DIR "/docs/" + GetParam() + ".md")) {
    if (!block.file.empty()) write(block.file, block.text());
    if (block.language != "console") continue;
    follow(block);
    ++followed;
  }
  EXPECT_GT(followed, 0);
}

}  // namespace
}  // namespace miscue::test
