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

TEST_F(Package, WorksFromTheDebTheTarballTheWheelAndNpmWhereverItIsPut) {
  ASSERT_TRUE(ended(sh(cat("linking=", is_static() ? "static" : "shared", R"sh(; set -e
export npm_config_cache=$TMPDIR/npm npm_config_update_notifier=false npm_config_offline=true
version=$(miscue --version | cut -d ' ' -f 2)
mkdir all moved; touch all/miscue-0.0.1.tgz
"$SOURCE/runner/package/pack" "$version" "$(uname -m)" $linking cpack "$BIN/../CPackConfig.cmake" all
[[ $(ls all | wc -l) == 6 && $(ls all | grep -cF "$version") == 6 ]]
[[ $(dpkg-deb -f all/*.deb Architecture) == $(dpkg --print-architecture) ]]
dpkg-deb -x all/*.deb deb
tar -xf all/*.tar.gz -C moved --strip-components 1
/usr/bin/python3 -m pip install --isolated --no-cache-dir --no-index --find-links all --target wheel miscue
echo {} >package.json; npm install --save-optional --no-audit --no-fund ./all/*.tgz; npm ci --no-audit --no-fund
mkdir npm; ln -s ../node_modules/.bin npm/bin; ln -s "$(type -P node)" npm/bin)sh")),
                    0));
  for (const char* prefix : {"deb/usr", "moved", "wheel", "npm"})
    EXPECT_TRUE(ended(use(prefix), 0, {"hello", "(forced)"})) << prefix;
  EXPECT_TRUE(
      ended(sh("cd moved; ls share/man/man1/miscue.1 include/miscue/point.h share/miscue/clients/js/package.json"), 0));
  EXPECT_TRUE(ended(sh("ls {{deb/usr,moved}/share/doc/miscue,wheel/*.dist-info,node_modules/miscue-linux-*}"
                       "/{LICENSE,NOTICE,licences/{libc6-dev,LGPL-2.1}}"),
                    0));
}

TEST_F(Package, HasTheNoticeOfEveryLibraryThatIsLinkedIntoIt) {
  if (!is_static()) GTEST_SKIP() << "this build takes its libraries from the system";
  const Outcome missing = sh(R"sh(set -e
cmake --install "$BIN/.." --prefix prefix >/dev/null
for name in c stdc++ $(ninja -C "$BIN/.." -t commands miscue | tail -n 1 | grep -oP ' -l\K\S+|/lib\K\w+(?=\.a)' | sort -u); do
  archive=$(c++ -print-file-name="lib$name.a")
  [[ $archive != /* ]] || realpath "$archive"
done >archives
grep -q libseccomp archives
for package in $(xargs dpkg-query --search <archives | cut -d : -f 1 | sort -u | grep -v boost); do
  md5sum prefix/share/doc/miscue/licences/* | grep -q "$(md5sum <"/usr/share/doc/$package/copyright" | cut -c -32)" ||
    echo "$package"
done)sh");
  EXPECT_TRUE(ended(missing, 0));
  EXPECT_EQ(missing.out, "");
}

TEST_F(Package, HasClientsOfTheSameVersionInACheckout) {
  EXPECT_EQ(sh(R"(cd "$SOURCE/fixture/clients"; grep -hoP '^ *"?version"?( =|:) "\K[^"]+' )"
               "js/package.json python/pyproject.toml rust/Cargo.toml")
                .out,
            MISCUE_VERSION "\n" MISCUE_VERSION "\n" MISCUE_VERSION "\n");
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

TEST_F(Package, DoctorSaysWhichRuntimesAreNotInstalled) {
  EXPECT_TRUE(
      ended(sh(R"sh(mkdir only; ln -s "$(type -P sh)" "$(type -P sleep)" only; PATH=$PWD/only "$BIN/miscue" doctor)sh"),
            0, {"no node on PATH", "no python3 on PATH", "no java on PATH", "no go on PATH"}));
}

}  // namespace
}  // namespace miscue::test
