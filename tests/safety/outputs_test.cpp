#include "fixture/base/strings.h"
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

class Outputs : public Sandbox {
 protected:
  Outputs() { write("ok.yaml", "run: touch ran"); }
};

TEST_F(Outputs, NeverReplaceAFileOfTheUsersUnlessForced) {
  for (const std::string command :
       {"run ok.yaml --junit mine", "run ok.yaml --html link", "run ok.yaml --markdown mine",
        "record -o mine -- touch ran", "hunt -o link -- touch ran", "build success -o mine", "init -o mine"}) {
    write("mine", "# by hand\n");
    EXPECT_TRUE(ended(sh("ln -sf mine link; rm -f ran; miscue " + command), 2, {"exists", "--force"})) << command;
    EXPECT_EQ(sh("cat mine ran").out, "# by hand\n") << command;
    EXPECT_EQ(read("ran"), "(no such file)") << command;
    if (command.starts_with("hunt")) continue;
    EXPECT_TRUE(ended(sh("miscue " + std::string(command).insert(command.find(' '), " --force")), 0)) << command;
    EXPECT_NE(read("mine"), "# by hand\n") << command;
  }
}

TEST_F(Outputs, ReplaceTheirOwnKindAndEmptyFiles) {
  EXPECT_TRUE(ended(sh(R"(set -e; install -m 600 /dev/null j
    for time in 1 2; do
      miscue run ok.yaml --junit j --html h --markdown m; [ $time = 2 ] || stat -c mode:%a j
      miscue build success -o agent; miscue record -o call.yaml -- echo $time
    done; cat call.yaml)"),
                    0, {"mode:600", "say: \"2\""}));
  EXPECT_TRUE(ended(sh("miscue run ok.yaml --junit call.yaml"), 2, {"not a JUnit report"}));
  EXPECT_TRUE(ended(sh("cp \"$BIN/miscue\" tool; miscue build success -o tool"), 2, {"not an agent"}));
}

TEST_F(Outputs, TakeAnEditedRecordingForTheUsers) {
  const auto record_after = [this](const std::string& edit) {
    return sh(cat("rm -f call.yaml; miscue record -o call.yaml -- echo one; ", edit,
                  " call.yaml; miscue record -o call.yaml -- echo two"));
  };
  for (const std::string edit : {"sed -i s/one/mine/", "echo '- hold' >>", "sed -i '1i # mine'"})
    EXPECT_TRUE(ended(record_after(edit), 2, {"has been edited"})) << edit;
  EXPECT_TRUE(ended(record_after(R"(sed -i '1s/^/\xEF\xBB\xBF/; s/$/\r/')"), 0));
}

TEST_F(Outputs, AreCheckedAgainWhenTheyAreWritten) {
  EXPECT_TRUE(ended(sh("miscue record -o late -- sh -c 'echo mine > late'"), 2, {"late exists"}));
  EXPECT_TRUE(ended(run("run: echo mine > report", "--html report"), 0, {"could not be saved"}));
  EXPECT_EQ(read("late") + read("report"), "mine\nmine\n");
}

TEST_F(Outputs, OfAHuntThatKeepsGoingAreCheckedBeforeItStarts) {
  write("race-2.yaml", "mine");
  EXPECT_TRUE(ended(sh("miscue hunt --keep-going -o race.yaml -- touch ran; test -e ran"), 1, {"race-2.yaml exists"}));
}

TEST_F(Outputs, GoToPipesAndDescriptorsWithoutEmptyingThem) {
  EXPECT_TRUE(ended(sh("echo earlier > log; miscue run ok.yaml --junit /dev/stdout >> log; cat log"), 0,
                    {"earlier\nPASS", "</testsuites>"}));
  EXPECT_TRUE(ended(sh("mkfifo pipe; miscue record -o pipe -- echo hello >/dev/null & cat pipe"), 0, {"say: hello"}));
}

TEST_F(Outputs, ThatHoldOnlyAPartOfACallDoNotReplayAsAllOfIt) {
  EXPECT_TRUE(ended(sh("miscue record -o call.yaml -- seq -f %01000g 1500 > /dev/null"), 2, {"a replay fails"}));
  EXPECT_TRUE(ended(sh("miscue build call.yaml -o fake && ./fake > /dev/null"), 2, {"the recording ends before"}));
}

}  // namespace
}  // namespace miscue::test
