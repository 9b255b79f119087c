// What a release has, and how the GitHub action takes its program from one.
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

using Release = Sandbox;

TEST_F(Release, HasAnNpmPackageThatInstallsTheProgramOfEachProcessor) {
  write("notices/NOTICE", "");
  ASSERT_TRUE(ended(sh(R"sh(set -e
export npm_config_cache=$TMPDIR/npm npm_config_update_notifier=false npm_config_offline=true
for processor in x86_64 aarch64; do
  mkdir $processor; echo $processor >program; touch $processor/miscue-9.8.7.tgz
  "$SOURCE/runner/package/npm/pack-program" 9.8.7 $processor static program notices $processor
done
"$SOURCE/runner/package/gather" 9.8.7 all x86_64 aarch64
(cd all; sha256sum --check SHA256SUMS)
echo {} >package.json; npm install --save-optional --no-audit --no-fund ./all/*.tgz; npm ci --no-audit --no-fund)sh"),
                    0));
  EXPECT_EQ(sh("cat node_modules/miscue-linux-*/bin/miscue").out, sh("uname -m").out);
  EXPECT_TRUE(ended(sh("cat node_modules/miscue/package.json"), 0,
                    {R"("miscue-linux-arm64": "9.8.7")", R"("miscue-linux-x64": "9.8.7")"}));
  EXPECT_TRUE(ended(sh(R"("$SOURCE/runner/package/gather" 9.9.9 other x86_64)"), 1, {"no packages of version 9.9.9"}));
}

class ActionInstall : public Sandbox {
 protected:
  /// The action is in a source whose "build" only installs a script.
  ActionInstall() {
    write("top/bin/miscue", "#!/bin/sh\necho released");
    write("source/miscue", "#!/bin/sh\necho built");
    write("source/.ci/install", "#!/bin/sh\n");
    write("source/CMakeLists.txt",
          "cmake_minimum_required(VERSION 3.25)\nproject(miscue NONE)\ninstall(PROGRAMS miscue DESTINATION bin)");
    sh(R"sh(cp -r "$SOURCE"/{.github,CMakePresets.json} source
mkdir -p "$TMPDIR"/owner/miscue/releases/download/v9.8.7 && cd "$_"
tar -czf "miscue-9.8.7-linux-$(uname -m).tar.gz" -C "$WORK" top; sha256sum miscue* >SHA256SUMS)sh");
  }

  [[nodiscard]] Outcome install(const std::string& ref) const {
    return sh("export ACTION_REF='" + ref + R"sh(' ACTION_REPOSITORY=owner/miscue GITHUB_SERVER_URL=file://$TMPDIR
RUNNER_TEMP=$(mktemp -d) GITHUB_PATH=path source/.github/actions/miscue/steps install >&2 && "$(tail -n 1 path)/miscue")sh");
  }
};

TEST_F(ActionInstall, TakesTheReleaseOfItsTagAndOtherwiseBuilds) {
  EXPECT_EQ(install("v9.8.7").out, "released\n");
  for (const char* ref : {"v9.9.9", "main", ""}) EXPECT_EQ(install(ref).out, "built\n") << ref;
}

TEST_F(ActionInstall, RefusesATarballThatIsNotTheReleasedOne) {
  sh(R"(echo >>"$TMPDIR"/owner/miscue/releases/download/*/*.tar.gz)");
  EXPECT_TRUE(ended(install("v9.8.7"), 1, {"FAILED"}));
}

}  // namespace
}  // namespace miscue::test
