#include <gtest/gtest.h>

#include "runner/model/glob.h"
#include "runner/run/transcript.h"
#include "runner/scenario/yaml.h"

namespace miscue {
namespace {

const Lookup kLookup = [](const std::string&) { return Binding{"/tmp/a[1]"}; };

TEST(Glob, MatchesTheLastComponentsOrTheWholePath) {
  struct Case {
    const char* pattern;
    const char* path;
    bool matches;
  };
  for (const auto& [pattern, path, matches] : std::initializer_list<Case>{
           {"job.lock", "/a/job.lock", true},
           {"job.lock", "/a/my-job.lock", false},
           {"./a/job.lock", "/x/a/job.lock", true},
           {"/a/job.lock", "/x/a/job.lock", false},
           {"/proc/*/stat", "/proc/12/stat", true},
           {"/proc/*/stat", "/proc/12/task/13/stat", false},
           {"/proc/**/stat", "/proc/12/task/13/stat", true},
           {"out/**", "/x/out/a/b", true},
           {"out/**", "/x/out", false},
           {"out/", "/x/out", true},
           {"[id].tsx", "/x/[id].tsx", true},
           {"${DIR}/f", "/tmp/a[1]/f", true},
           {"${DIR}/f", "/tmp/a1/f", false},
       }) {
    EXPECT_EQ(Glob({pattern}, kLookup).matches(path), matches) << pattern << " on " << path;
  }
}

/// Whether the matcher holds for a long stream with `text` at `offset`, among letters with no line end.
bool holds(const std::string& yaml, size_t offset, const std::string& text) {
  Problems problems;
  const Node node = read_yaml(yaml, problems).value();
  const Matcher matcher(Field(node, "", problems));
  Transcript transcript;
  transcript.watch(matcher, kLookup);
  transcript.append(std::string(offset, 'x') + text + std::string(2 * Transcript::kWindow, 'y'));
  return transcript.matches(matcher);
}

TEST(Transcript, FindsAMatchThatStraddlesTheEndOfAWindow) {
  constexpr size_t kAcross = Transcript::kWindow - 3;
  EXPECT_TRUE(holds("needle", kAcross, "needle"));
  EXPECT_FALSE(holds("{not: needle}", kAcross, "needle"));
  EXPECT_TRUE(holds("{regex: '^ne+dle$'}", kAcross, "\nneedle\n"));
  EXPECT_TRUE(holds("{json: {a: 1}}", kAcross, "\n{\"a\":1}\n"));
}

TEST(Transcript, DoesNotTakeTheEdgeOfAWindowForTheEdgeOfALine) {
  EXPECT_FALSE(holds("{regex: 'needle$'}", Transcript::kWindow - 6, "needle"));
  EXPECT_FALSE(holds("{regex: '^needle'}", Transcript::kWindow - Transcript::kOverlap, "needle"));
  EXPECT_FALSE(holds("{json: {a: 1}}", Transcript::kWindow - 8, "\n{\"a\":1}"));
}

}  // namespace
}  // namespace miscue
