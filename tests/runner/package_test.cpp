#include "fixture/base/strings.h"
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

class Package : public Sandbox {
 protected:
  Package() {
    write("agent.yaml", "- say: hello");
    write("races/one.yaml", R"(
run: echo one & echo two; wait
points: {one: {call: write, data: one}, two: {call: write, data: two}}
order: [two, one]
expect: {order: forced, stdout: {is: "two\none\n"}}
)");
  }

  /// Uses the program under this prefix, as a user who is not root.
  Outcome use(const std::string& prefix) {
    return sh(
        cat(R"(chmod -R a+rwX "$SANDBOX"; [ $EUID != 0 ] || as='setpriv --reuid 65534 --regid 65534 --clear-groups'; )",
            "PATH=$PWD/", prefix,
            "/bin:/usr/bin:/bin; $as sh -c 'miscue build agent.yaml -o agent && ./agent && miscue run races'"));
  }
};

TEST_F(Package, WorksFromTheDebAndFromTheTarballWhereverItIsPut) {
  ASSERT_TRUE(ended(
      sh(R"(cpack --config "$BIN/../CPackConfig.cmake" -B . -D CPACK_DEBIAN_COMPRESSION_LEVEL=1 && dpkg-deb -x *.deb deb )"
         "&& mkdir moved && tar -xf *.tar.gz -C moved --strip-components 1 && dpkg-deb -f *.deb Package"),
      0, {"\nmiscue\n"}));
  EXPECT_TRUE(ended(use("deb/usr"), 0, {"hello", "(forced)"}));
  EXPECT_TRUE(ended(use("moved"), 0, {"hello", "(forced)"}));
  EXPECT_TRUE(
      ended(sh("cd moved; ls share/man/man1/miscue.1 include/miscue/point.h share/miscue/clients/js/package.json"), 0));
}

TEST_F(Package, IsFoundByCMakeAndMakesEachScenarioATest) {
  write("races/deep/two words.yml", "run: test \"$WHO\" = ctest");
  write("races/deep/fails.yaml", "run: 'false'");
  write("races/compose.yaml", "services:\n  db:\n    run: x\n");
  write("CMakeLists.txt", R"(
cmake_minimum_required(VERSION 3.25)
project(user NONE)
find_package(miscue 0.1 REQUIRED)
enable_testing()
miscue_add_scenarios(races ARGS --repeat 2 ENVIRONMENT WHO=ctest)
)");
  EXPECT_TRUE(ended(sh(R"(cmake --install "$BIN/.." --prefix first && mv first second && )"
                       R"(cmake -B build -DCMAKE_PREFIX_PATH="$PWD/second" && ctest --test-dir build)"),
                    8, {"1 tests failed out of 3", "races/deep/fails (Failed)", "races/deep/two words"}));
}

TEST_F(Package, DescribesEveryCommandAndOptionToManAndTheShells) {
  EXPECT_TRUE(ended(sh("miscue describe man"), 0, {".SS \"miscue gate\"", R"(\-\-before\-env)"}));
  EXPECT_EQ(
      sh(R"(source <(miscue describe bash); ask() { COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _miscue; echo "${COMPREPLY[@]}"; })"
         "\nask miscue ga; ask miscue gate --before-")
          .out,
      "gate\n--before-env\n");
  EXPECT_TRUE(
      ended(sh("miscue describe zsh; miscue describe fish"), 0, {"#compdef miscue", "*--budget[", "-l budget -r"}));
}

TEST_F(Package, HasEveryOptionInTheCommandReference) {
  const Outcome unmentioned = sh(R"sh(
miscue describe bash | grep -oP -- '--[a-z-]+|^ +\K[a-z]+(?=\) words)' | sort -u | while read -r word; do
  grep -q -- "$word" "$SOURCE/docs/commands.md" || echo "$word"
done)sh");
  EXPECT_EQ(unmentioned.out, "");
}

TEST_F(Package, HasAnActionThatTakesItsInputsAsText) {
  EXPECT_TRUE(ended(
      sh(R"sh(mv races '$(touch ran) x'; INPUT_SCENARIOS='$(touch ran) x' INPUT_OPTIONS=$'--repeat\n2' INPUT_EVIDENCE=ev \
                          "$SOURCE/.github/actions/miscue/steps" run && ls ev/junit.xml && ! ls ran)sh"),
      0, {"2 of 2 passed"}));
}

TEST_F(Package, DoctorSaysWhatIsAllowed) {
  const Outcome healthy = sh("miscue doctor");
  EXPECT_TRUE(ended(healthy, 0, {"ok  system-call points", "ok  isolate: network"}));
  EXPECT_THAT(healthy.out, Not(HasSubstr("NO ")));
  EXPECT_TRUE(ended(sh("miscue trace --call rmdir -- miscue doctor"), 1,
                    {"ok  fake agents", "NO  system-call points", "already traces it"}));
}

}  // namespace
}  // namespace miscue::test
