#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

class Wheel : public Sandbox {
 protected:
  /// A script stands for the program, which takes seconds to compress.
  Wheel() {
    write("program", "#!/bin/sh\necho packaged >ran\nexec \"$BIN/miscue\" \"$@\"\n");
    write("notices/NOTICE", "");
    write("user.py", "from miscue.fixture import Fixture\nFixture('{}').finish()\n");
    write("elsewhere.py", R"(import asyncio, os, runpy, sys, pytest, shutil, socket
sys.platform = "win32"
del os.posix_spawn, socket.AF_UNIX
import miscue, miscue.aio, miscue.pytest_plugin
miscue.point("nothing")
runpy.run_path(sys.argv[1], run_name="__main__")
)");
  }

  [[nodiscard]] Outcome user(const std::string& script) const {
    return sh(R"sh(set -e; PATH=/usr/bin:/bin
pack() { mkdir -p all; "$SOURCE/runner/package/python/pack" 9.8.7 "$@" program notices all; }
pip() { python3 -m pip "$@" --isolated --no-cache-dir --no-index --no-compile --find-links all miscue; }
)sh" + script);
  }
};

TEST_F(Wheel, HasAFixtureThatFindsItsProgramInAVenvThatIsNotActivated) {
  ASSERT_TRUE(ended(user(R"sh(pack "$(uname -m)" static; python3 -m venv --without-pip --system-site-packages venv
python3() { venv/bin/python "$@"; }; pip install; pip install --target folder)sh"),
                    0, {"miscue-9.8.7"}));
  EXPECT_TRUE(ended(user("venv/bin/python user.py; rm ran; PYTHONPATH=folder python3 user.py; rm ran"), 0));
  EXPECT_TRUE(ended(user("MISCUE_PROGRAM=$BIN/miscue venv/bin/python user.py; test ! -e ran"), 0));
}

TEST_F(Wheel, SuitsGlibcAndMuslAndElsewherePointsToTheContainer) {
  EXPECT_TRUE(ended(user(R"sh(pack aarch64 static
for system in manylinux2014_aarch64 musllinux_1_1_aarch64 macosx_11_0_arm64; do
  pip install --quiet --platform $system --only-binary :all: --target $system
  cmp -s program $system/bin/miscue && echo -n "has it, " || echo -n "has not"
done)sh"),
                    0, {"has it, has it, has not"}));
  const std::string elsewhere = "PYTHONPATH=macosx_11_0_arm64 python3 elsewhere.py ";
  EXPECT_TRUE(ended(user(elsewhere + "macosx_11_0_arm64/bin/miscue"), 2, {"this is win32", "In a container"}));
  EXPECT_TRUE(ended(user(elsewhere + "user.py"), 1, {"this is win32", "In a container"}));
  EXPECT_TRUE(ended(user("grep '^## In a container' macosx*/*.dist-info/METADATA"), 0));
}

}  // namespace
}  // namespace miscue::test
