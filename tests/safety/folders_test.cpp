// Which files a folder gives, and what `report` makes of several.
#include "fixture/base/strings.h"
#include "runner/scenario/load.h"
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

TEST(Likeness, TakesAScenarioWithMistakesForOne) {
  for (const std::string yaml :
       {"Name: x\nRUN: ./test", "rnu: ./test", "name: x\nrun:./test", "run:./test", "command: x\nexpcet: {exit: 1}",
        "run: x\nauthor: a\nticket: b\nteam: c", "\xEF\xBB\xBFrun: [\r\nnote: a\r\nmore: b\r\n", "agents: {a: []}",
        "name: x\nsetup: make", "- run: x\n  expect: {exit: 1}", "run: a\n---\nrun: b", "run: {command: x}", "\t{["})
    EXPECT_TRUE(looks_like_scenario(yaml, FileFormat::kYaml)) << yaml;
  for (const std::string json : {R"({"run": "x"})", R"({"name": "x", "Rnu": ["a"]})", R"({"miscue": 1, "run": "x" )",
                                 "// why\n{\"run\": \"x\"}"})
    EXPECT_TRUE(looks_like_scenario(json, FileFormat::kDoubtful)) << json;
}

TEST(Likeness, LeavesOtherPeoplesFilesAlone) {
  for (const std::string yaml :
       {"name: app\nservices: {db: {image: x}}", "name: ci\non: push\nenv: {}\njobs: {a: {steps: [run: x]}}",
        "name: act\ndescription: x\nruns: {using: node}", "openapi: 3.0.0\ninfo: {}\nservers: [url: x]\npaths: {}",
        "kind: Pod\n---\nkind: Job", "{{- if .Values.on }}\nkind: {{ .Kind }}\n{{- end }}", "user: me",
        "run: {timeout: 5m}\nlinters: {}", "- name: play\n  hosts: all", ""})
    EXPECT_FALSE(looks_like_scenario(yaml, FileFormat::kYaml)) << yaml;
  for (const std::string json : {R"({"name": "x", "files": [], "bugs": {}, "scripts": {"run": "x"}})", "[]", "{oops",
                                 R"({"miscue": 1, "scenarios": []})", R"({"points": [1, 2]})", R"({"run": 3})"})
    EXPECT_FALSE(looks_like_scenario(json, FileFormat::kDoubtful)) << json;
}

class Folders : public Sandbox {
 protected:
  Folders() { write("all/good.yaml", "run: 'true'"); }
};

TEST_F(Folders, GiveScenariosWhateverTheirEndingAndThroughLinks) {
  for (const std::string name :
       {"all/a.YML", "all/b.json", "all/c.ymal", "all/e.yaml.txt", "elsewhere/d.yaml", "outside.yaml"})
    write(name, R"({"run": "false"})");
  EXPECT_TRUE(ended(sh("cd all; ln -s ../elsewhere one; ln -s one two; ln -s . self; ln -s .. up; miscue run ."), 1,
                    {"6 scenarios: 1 passed, 5 failed"}));
}

TEST_F(Folders, AreNotBrokenByEvidenceOrTheSchema) {
  EXPECT_TRUE(ended(sh(R"(set -e; cp "$SOURCE"/scenarios/schema.json "$SOURCE"/tests/package*.json all
    miscue run all --out all/evidence --json > report.json; mv report.json all; miscue check all)"),
                    0));
  EXPECT_EQ(sh("miscue check --list all").out, "all/good.yaml\n");
}

TEST_F(Folders, TellWhatCannotBeRead) {
  EXPECT_TRUE(ended(sh("ln -s gone all/a.yaml; ln -s gone all/more; ln -s gone all/lib.so; miscue run all"), 2,
                    {"all/a.yaml: it is a link to gone", "all/more: it is a link", "2 errors"}));
  // In a user namespace that maps nobody, even root is held to a file's mode.
  EXPECT_TRUE(ended(sh("mkdir -m 0 all/shut; unshare -U miscue check all; chmod 700 all/shut"), 0,
                    {"all/shut: Permission denied"}));
}

TEST_F(Folders, TellAForgottenRunFromAFileThatAnotherUses) {
  write("all/fakes.yaml", "agents: {codex: [say: hello]}");
  EXPECT_TRUE(ended(sh("miscue run all"), 2, {"all/fakes.yaml:1:1:", "add \"run\""}));
  write("all/user.yaml", "use: fakes.yaml\nrun: codex");
  EXPECT_TRUE(ended(sh("miscue run all"), 0, {"2 scenarios: 2 passed"}));
}

TEST_F(Folders, GiveCMakeTheSameScenarios) {
  write("all/typo.yaml", "rnu: 'true'");
  write("all/good.yml", "run: 'false'");
  write("all/a;b [c.yaml", "run: test \"$TEXT\" = '${a}]=]\"'");
  write("all/package.json", R"({"name": "x"})");
  write("CMakeLists.txt", R"(
cmake_minimum_required(VERSION 3.25)
project(user NONE)
add_executable(miscue::miscue IMPORTED)
set_target_properties(miscue::miscue PROPERTIES IMPORTED_LOCATION $ENV{BIN}/miscue)
include($ENV{SOURCE}/runner/package/miscue-scenarios.cmake)
enable_testing()
miscue_add_scenarios(all all/good.yaml ENVIRONMENT [==[TEXT=${a}]=]"]==])
)");
  EXPECT_TRUE(ended(sh("cmake -B one && ctest --test-dir one"), 8,
                    {"2 tests failed out of 4", "all/typo (Failed)", "all/good.yml (Failed)"}));
  EXPECT_TRUE(ended(sh("cmake -B many -G 'Ninja Multi-Config' && ctest --test-dir many -C Debug"), 8,
                    {"2 tests failed out of 4"}));
}

using Merging = Sandbox;

TEST_F(Merging, KeepsTheFailureOfAShardThatPassedLater) {
  write("all/a.yaml", "run: test -e ../fixed");
  write("all/b.yaml", "run: 'true'");
  sh("for i in 1 2 1; do miscue run all --shard $i/2 --out ev; touch fixed; done");
  EXPECT_TRUE(ended(sh("miscue report ev"), 1, {"2 scenarios: 1 passed, 1 failed"}));
}

TEST_F(Merging, DoesNotFillOneSuiteWithTheShardOfAnother) {
  for (const std::string name : {"x/1.yaml", "x/2.yaml", "y/1.yaml", "y/2.yaml"}) write(name, "run: 'true'");
  sh("miscue run x --shard 1/2 --out ev; miscue run y --shard 2/2 --out ev");
  EXPECT_TRUE(ended(sh("miscue report ev"), 2, {"shard 1/2 is missing", "shard 2/2 is missing"}));
}

TEST_F(Merging, FindsEvidenceBehindALinkOrWithoutItsSummary) {
  write("good.yaml", "run: 'true'");
  write("bad.yaml", "run: 'false'");
  sh("miscue run good.yaml --out ev; miscue run bad.yaml --out other; ln -s ../other ev/more");
  EXPECT_TRUE(ended(sh("miscue report ev"), 1));
  EXPECT_TRUE(ended(sh("rm other/*/summary.json; miscue report ev"), 2, {"summary.json"}));
}

}  // namespace
}  // namespace miscue::test
