// What miscue writes and removes. Every folder at risk here is inside the sandbox, and so is HOME.
#include "fixture/base/folders.h"
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

class Removing : public Sandbox {
 protected:
  Removing() {
    for (const char* name : {"project/build/object", "project/jobs/one/log", "users/me/notes", "shared/data"})
      write(name, "mine");
    sh("ln -s ../users project/people");
  }

  /// The agent is started in `project/jobs/one`.
  Outcome remove(const std::string& path, const std::string& more = "") {
    write("project/race.yaml",
          cat("run: cd jobs/one && fake\nenv: {NONE: '', UP: .., SLASH: /}\nagents: {fake: [remove: '", path, "']}\n",
              more));
    return sh(R"(HOME="$WORK/users/me" miscue run project/race.yaml)");
  }

  std::string survivors() { return sh("cat project/build/object project/jobs/one/log users/me/notes shared/data").out; }

  /// In a mount namespace of its own, which ends with it.
  Outcome with_mounts(const std::string& script) {
    write("mounts.sh", script);
    return sh(R"(HOME="$WORK/users/me" unshare -rm bash mounts.sh)");
  }

  static constexpr const char* kAll = "minemineminemine";
};

TEST_F(Removing, RefusesAPathThatHasLostAPart) {
  for (const std::string end : {"${NONE}", "${NONE}/", "${NONE}/object", "${UNSET:-}", "${UNSET:-${NONE}}", "${SLASH}"})
    EXPECT_TRUE(ended(remove("${WORK}/project/build/" + end), 1, {"race.yaml:3:", "in the path"})) << end;
  EXPECT_TRUE(ended(remove("${WORK}/project/build/."), 1, {"does not end in a name"}));
  EXPECT_EQ(survivors(), kAll);
}

TEST_F(Removing, RefusesAPathThatLostItsPartOnTheWay) {
  write("part.yaml", "params: {sub: x}\ndo: [remove: 'project/build/${sub}']");
  for (const auto& [yaml, status] : {std::pair("agents: {fake: [remove: '${MADE}']}", 1),
                                     {"agents: {fake: [set: {made: 'project/${NONE}/build'}, remove: '${made}']}", 1},
                                     {"agents: {fake: {use: part.yaml, with: {sub: ''}}}", 2}}) {
    write("race.yaml", cat("run: fake\nenv: {NONE: '', MADE: 'project/build/${NONE}'}\n", yaml));
    EXPECT_TRUE(ended(sh(R"(HOME="$WORK/users/me" miscue run race.yaml)"), status, {"a part "})) << yaml;
  }
  EXPECT_EQ(survivors(), kAll);
}

TEST_F(Removing, RefusesTheWorkingFolderHomeAndAllAboveThem) {
  for (const std::string path : {".", "${cwd}", "${UP}", "../../jobs", "${WORK}/project", "${WORK}", "${HOME}",
                                 "${WORK}/users", "../../people/me", "../../people/"})
    EXPECT_TRUE(ended(remove(path), 1, {"will not remove"})) << path;
  EXPECT_TRUE(ended(remove("${WORK}/users/me", "home: private"), 1, {"real HOME"}));
  EXPECT_EQ(survivors(), kAll);
}

TEST_F(Removing, TakesAFolderOrALinkAndNotWhatTheLinkLeadsTo) {
  sh("ln -s ../../shared project/build/link");
  for (const std::string path : {"../../people", "../../${UNSET:-build}/", "never/there"})
    EXPECT_TRUE(ended(remove(path), 0)) << path;
  EXPECT_EQ(sh("ls project; cat shared/data users/me/notes").out, "jobs\nrace.yaml\nminemine");
}

TEST_F(Removing, KnowsThatTheRootIsOnTheWayToAnything) {
  EXPECT_TRUE(is_on_way_to("/", MISCUE_SOURCE_DIR));
  EXPECT_FALSE(is_on_way_to(MISCUE_SOURCE_DIR "/tests", MISCUE_SOURCE_DIR));
}

TEST_F(Removing, StopsAtABindMount) {
  write("agent.yaml", "run: fake\nagents: {fake: [remove: project/build]}");
  write("scratch.yaml", R"(run: 'echo "$MISCUE_TMP" > where; mkdir $MISCUE_TMP/m; mount --bind shared $MISCUE_TMP/m')");
  EXPECT_TRUE(ended(with_mounts("mkdir project/build/m; mount --bind shared project/build/m; miscue run agent.yaml"), 1,
                    {"project/build/m: something is mounted there"}));
  EXPECT_TRUE(ended(
      with_mounts(R"(miscue run scratch.yaml; m=$(<where)/m; umount "$m" && rmdir "$m" "${m%/m}" "${m%/work/m}")"), 0,
      {"something is mounted there"}));
  EXPECT_EQ(read("shared/data"), "mine");
}

TEST_F(Removing, ClearsARunFolderOfAnyDepth) {
  EXPECT_TRUE(
      ended(sh(R"sh(echo 'run: echo $MISCUE_TMP > where; mkdir -p $MISCUE_TMP/$(printf "d/%.0s" $(seq 300))' > deep.yaml
              ulimit -n 100; miscue run deep.yaml && test ! -e "$(<where)")sh"),
            0));
}

TEST_F(Removing, PrunesOnlyItsOwnEvidence) {
  EXPECT_EQ(sh(R"(store=$XDG_STATE_HOME/miscue/evidence; mkdir -p "$store"; cd "$store"
    for i in $(seq 10 39); do d=2020-01-01T0000$i.000000Z-run-1; mkdir $d; touch $d/{summary,000001-a-fail}.json; done
    mkdir 0-saved; touch 0-saved/summary.json 0.txt 2020-01-01T000010.000000Z-run-1/notes; touch -d 2020-01-01 *
    echo 'run: "false"' > "$WORK/bad.yaml"; miscue run "$WORK/bad.yaml" >/dev/null
    ls -d 0*/* 0.txt 2020-01-01T00001?.*/*; ls -d 2020* | wc -l)")
                .out,
            "0-saved/summary.json\n0.txt\n2020-01-01T000010.000000Z-run-1/notes\n20\n");
}

TEST_F(Removing, WritesFilesOnlyUnderTheScratchFolder) {
  for (const std::string path : {"${WORK}/shared/data", "${UP}/escaped", "${MISCUE_TMP}-more/x", "${MISCUE_BIN}/x"}) {
    EXPECT_TRUE(ended(run(cat("run: 'true'\nenv: {UP: ..}\nfiles:\n  ", path, ": theirs")), 2,
                      {"race.yaml:4:3: \"files\" are written inside $MISCUE_TMP"}))
        << path;
  }
  EXPECT_EQ(survivors(), kAll);
  EXPECT_TRUE(ended(run("run: test -e $MISCUE_TMP/a/b\nfiles: {'${MISCUE_TMP}/a/b': ''}"), 0));
}

}  // namespace
}  // namespace miscue::test
