// The trees that a gate builds and runs in.
#include "fixture/base/strings.h"
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

/// `app` has the submodule `lib`, which has `deep`. The last commit of each brings in the fix, which is in `deep`.
class GateTrees : public Sandbox {
 protected:
  GateTrees() {
    write("deep/work.sh", "#!/bin/sh\ncd \"$MISCUE_TMP\"\nmkdir cache &\n: pause\ntouch cache/entry\n");
    write("app/race.yaml", R"(
run: lib/deep/work.sh
points:
  makes: {call: mkdir, path: cache}
  uses: {call: open, path: cache/entry}
order: [makes.reached, uses, makes]
bug: {shows: {stderr: cannot touch}}
)");
    const Outcome made = with_git(R"(set -e
      save() { git add -A; git commit -qm "$1"; }
      mkdir lib
      (cd deep; git init -q; save racy)
      (cd lib; git init -q; git submodule -q add ../deep; save racy)
      cd app; git init -q; git submodule -q add ../lib; git submodule -q update --init --recursive; save racy
      git tag -am first v1
      sed -i 's/: pause/wait/' lib/deep/work.sh
      (cd lib/deep; save fixed); (cd lib; save fixed); save fixed
      mv ../lib ../lib.gone; mv ../deep ../deep.gone)");
    EXPECT_TRUE(ended(made, 0));
  }

  Outcome with_git(const std::string& script) {
    write("home/.gitconfig",
          "[user]\nname = test\nemail = test@example.invalid\n[protocol \"file\"]\nallow = always\n");
    return sh("export HOME=$WORK/home GIT_CONFIG_GLOBAL=$WORK/home/.gitconfig\n" + script);
  }

  Outcome gate(const std::string& options, const std::string& first = "cd app") {
    return with_git(cat(first, " && miscue gate race.yaml --repeat 1 ", options));
  }

  std::string everything() { return sh("find app -type f | sort | xargs -d '\\n' cksum; ls -A $TMPDIR").out; }
};

TEST_F(GateTrees, HaveEachSubmoduleAtTheCommitOfTheirRevision) {
  EXPECT_TRUE(ended(gate("--before HEAD~ --after HEAD"), 0, {"ACCEPTED"}));
  EXPECT_TRUE(ended(gate("--before HEAD~ --mutant ../back.patch --mutant ../text.patch",
                         "cd app; git diff -R HEAD~ > ../back.patch; git diff -R --submodule=diff HEAD~ | "
                         "grep -v ^Submodule > ../text.patch"),
                    0, {"REPRODUCED  mutant ../back.patch", "REPRODUCED  mutant ../text.patch"}));
}

TEST_F(GateTrees, KeepAnUncommittedFixThroughASubmoduleUpdate) {
  EXPECT_TRUE(ended(
      gate("--before HEAD --build 'git submodule update --init --recursive --force'", "cd app; git reset -q HEAD~"), 0,
      {"ACCEPTED"}));
}

TEST_F(GateTrees, LetNoBuildChangeTheUsersRepository) {
  write("meddle.sh", R"sh(
for folder in . lib lib/deep; do (
  cd $folder
  git config core.hooksPath here; echo exit > "$(git rev-parse --git-common-dir)/hooks/pre-commit"
  git tag built; git branch built; echo new > new; git add new; git stash; git commit --allow-empty -m built
  for remote in $(git remote); do git push $remote HEAD:refs/heads/pushed; done
  git gc --prune=now
) done
true)sh");
  with_git(
      "cd app; git init -q --bare upstream.git; echo upstream.git >> .git/info/exclude;"
      "git remote add origin \"$PWD/upstream.git\"");
  const std::string before = everything();
  EXPECT_TRUE(ended(gate(R"(--before HEAD~ --build 'sh "$WORK/meddle.sh"')"), 0));
  EXPECT_TRUE(ended(gate(R"(--before HEAD~ --carry lib --build 'sh "$WORK/meddle.sh"')"), 1));
  EXPECT_EQ(everything(), before);
}

TEST_F(GateTrees, HaveTheHistoryAndTheTags) {
  EXPECT_TRUE(ended(
      gate(R"(--before v1 --build 'git describe --dirty >> "$WORK/seen"; git log --format=%s >> "$WORK/seen"')"), 0));
  EXPECT_THAT(read("seen"), ::testing::MatchesRegex("v1\nracy\nv1-1-g[0-9a-f]+\nfixed\nracy\n"));
}

TEST_F(GateTrees, ComeFromALinkedWorktreeOrAShallowClone) {
  EXPECT_TRUE(ended(gate("--before HEAD~", "git -C app worktree add -q ../linked; cd linked"), 0));
  EXPECT_TRUE(ended(gate("--before HEAD~ --build 'git log'", R"(git -C app checkout -q HEAD~ --no-recurse-submodules
    git -C app commit -q --allow-empty -m older; git -C app commit -qam fixed; git -C app switch -qc longer
    git clone -q --depth 2 "file://$PWD/app" shallow; cd shallow; git config submodule.lib.url "$WORK/app/lib"
    git submodule -q update; git -C lib config submodule.deep.url "$WORK/app/lib/deep"; git -C lib submodule -q update)"),
                    0));
}

TEST_F(GateTrees, AreNotRemovedThroughAMount) {
  write("shared/data", "mine");
  EXPECT_TRUE(ended(with_git(R"(cd app; unshare -rm miscue gate race.yaml --repeat 1 --before HEAD~ \
                                --build 'mkdir cache && mount --bind "$WORK/shared" cache')"),
                    0, {"something is mounted there"}));
  EXPECT_EQ(read("shared/data"), "mine");
}

}  // namespace
}  // namespace miscue::test
