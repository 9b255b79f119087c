#include "fixture/base/strings.h"
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

using HollowChecks = Sandbox;

TEST_F(HollowChecks, AreErrorsWithAPlace) {
  for (const std::string line :
       {"expect: {stdout: ''}", "expect: {stderr: [a, {contains: ''}]}", "expect: {stdout: {not: {not: ''}}}",
        "expect: {stdout: {regex: '.*'}}", "expect: {stdout: {regex: 'done|'}}", "expect: {stdout: {regex: '^.*$'}}",
        "expect: {files: {}}", "expect: {files: {a: {regex: 'x?'}}}", "expect: {calls: {}}",
        "expect: {command: ' # later'}", "bug: {shows: {stdout: {regex: ''}}}", "order: [until: {}]",
        "services: {a: {run: b, ready: ''}}", "services: {a: {run: b, ready: {}}}", "agents: {a: [check: {}]}",
        "agents: {a: [check: {args: ''}]}", "agents: {a: [check: {env: {}}]}"}) {
    write("race.yaml", "run: 'true'\n" + line);
    EXPECT_TRUE(ended(sh("miscue check race.yaml"), 2, {"race.yaml:2:", "checks nothing"})) << line;
  }
}

TEST_F(HollowChecks, AreErrorsWhenAVariableIsEmpty) {
  const std::string start = "run: fake\nenv: {NONE: ''}\n";
  for (const std::string check : {"stdout: '${NONE}'", "calls: {fake: [{when: {args: '${NONE}'}, count: 1}]}"})
    EXPECT_TRUE(ended(run(cat(start, "agents: {fake: []}\nexpect: {", check, "}")), 2, {"at line 4"})) << check;
  EXPECT_TRUE(ended(run(start + "agents: {fake: [check: {args: '${NONE}'}]}"), 1, {"expands to nothing"}));
  EXPECT_TRUE(ended(run(start + "agents: {fake: []}\nexpect: {files: {'${NONE}/lock': {absent: true}}}"), 2));
}

TEST_F(HollowChecks, AreNotThoseThatCanFail) {
  for (const std::string matcher : {"{is: ''}", "{regex: '^$'}", R"({regex: '\A[^x]*\z'})"}) {
    EXPECT_TRUE(ended(run(cat("run: 'true'\nexpect: {stdout: ", matcher, "}")), 0)) << matcher;
    EXPECT_TRUE(ended(run(cat("run: printf x\nexpect: {stdout: ", matcher, "}")), 1)) << matcher;
  }
}

using Checking = Sandbox;

TEST_F(Checking, ReadsNotWithAListAsNoneOfThem) {
  EXPECT_TRUE(ended(run("run: echo b\nexpect: {stdout: {not: [a, b]}}"), 1));
  EXPECT_TRUE(ended(run("run: echo c\nexpect: {stdout: {not: [a, b]}}"), 0));
  EXPECT_TRUE(ended(run("run: echo b\nexpect: {stdout: {not: [[a, b]]}}"), 0));
}

TEST_F(Checking, FindsNoTextInAFolder) {
  EXPECT_TRUE(
      ended(run("run: mkdir $MISCUE_TMP/log\nexpect: {files: {log: {not: ERROR}}}"), 1, {"not a regular file"}));
  EXPECT_TRUE(ended(run("run: mkdir $MISCUE_TMP/log\nexpect: {files: {log: ''}}"), 0));
}

TEST_F(Checking, SeesAllOfAHugeSparseFile) {
  const std::string start =
      "run: cd $MISCUE_TMP; printf a > big; truncate -s 500G big; printf b >> big; truncate -s 1000G big\n";
  EXPECT_TRUE(ended(run(start + "expect: {files: {big: [a, b, {not: ab}]}}"), 0));
}

/// On random letters this regex has too many states for RE2's fast engine, and the file takes a minute or so.
constexpr std::string_view kSlowCheck = R"(
run: 'true'
bug: {shows: {files: {'${WORK}/big': {regex: '(?s)[a-z].{100}!'}}}}
)";

TEST_F(Checking, ThatCannotBeFinishedIsNeverAPass) {
  sh("head -c 60M /dev/urandom | base64 > big");
  EXPECT_TRUE(ended(run(cat(kSlowCheck, "timeout: 200ms")), 2, {"could not be finished"}));
}

TEST_F(Checking, ByACommandThatHangsIsNeverAPass) {
  EXPECT_TRUE(
      ended(run("{run: 'true', timeout: 200ms, bug: {shows: {command: sleep 100}}}"), 2, {"did not end in time"}));
}

TEST_F(Checking, EndsAtCtrlC) {
  // The signal comes once the keeper has the file open.
  write("race.yaml", cat(replace_all(kSlowCheck, "'true'", "echo $PPID > keeper"), "timeout: 10m"));
  EXPECT_TRUE(ended(
      sh(R"(head -c 60M /dev/urandom | base64 > big; mkfifo keeper; set -m; miscue run race.yaml > out & read -r keeper < keeper
    until ls -l /proc/$keeper/fd | grep -q /big; do :; done; kill -INT $!; wait $!; echo "status $?"; grep -c PASS out)"),
      1, {"status 130\n0\n"}));
}

TEST_F(HollowChecks, IncludeOneThatTheScratchFolderExists) {
  EXPECT_TRUE(ended(run("run: 'true'\nenv: {NONE: ''}\nexpect: {files: {'${NONE}': ''}}"), 2));
  EXPECT_TRUE(ended(run("run: 'true'\nexpect: {files: {.: ''}}"), 2, {"cannot fail"}));
}

}  // namespace
}  // namespace miscue::test
