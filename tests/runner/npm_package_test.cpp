// The npm package's command and fixture, in the layout that pnpm makes, where only a package sees its dependencies.
#include "fixture/base/strings.h"
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

class NpmPackage : public Sandbox {
 protected:
  NpmPackage() {
    write("node_modules/.store/node_modules/program/package.json", R"({"version": ")" MISCUE_VERSION R"("})");
    write("user.cjs", R"(require("miscue/fixture").fixture("{}").then(async (run) => {
  console.log(require("node:fs").realpathSync(`${run.env.MISCUE_DIR}/miscue`));
  await run.finish();
});
)");
    sh(R"sh(mkdir -p only node_modules/{.bin,.store/node_modules/program/bin}
ln -s "$(type -P node)" "$(type -P sh)" only
cd node_modules
ln -s .store/node_modules/miscue; ln -s ../miscue/launcher.cjs .bin/miscue
cd .store/node_modules
cp -r "$SOURCE/fixture/clients/js" miscue; cp "$BIN/miscue" program/bin
ln -s program "miscue-linux-$(node -p process.arch)")sh");
  }

  static constexpr const char* kRemoveProgram = "rm node_modules/.store/node_modules/miscue-linux-*; ";
};

TEST_F(NpmPackage, PassesOnArgumentsStreamsAndStatuses) {
  const Outcome outcome = sh(R"(echo in | node_modules/.bin/miscue record -o call.yaml -- \
    sh -c 'cat; echo "$0 $MISCUE_LAUNCHER" >&2; exit 7' 'two  words')");
  EXPECT_TRUE(ended(outcome, 7, {"two  words \n"}));
  EXPECT_EQ(outcome.out, "in\n");
}

TEST_F(NpmPackage, DiesOfASignalAndLeavesNothingRunning) {
  write("race.yaml", "run: exec flock alive sh -c 'echo >started; exec sleep 300'\ntimeout: 300s");
  write("signals.py", R"(import os, signal, subprocess
os.mkfifo("started")
for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL:
    launcher = subprocess.Popen(["node_modules/.bin/miscue", "run", "race.yaml"], stdout=subprocess.PIPE)
    open("started").read()
    launcher.send_signal(number)
    launcher.wait()
    # Only after a KILL may the clean-up outlast the command.
    subprocess.run(["flock", "-w", "60" if number == signal.SIGKILL else "0", "alive", "true"], check=True)
    launcher.communicate()
    print(launcher.returncode, end=" ")
)");
  EXPECT_TRUE(ended(sh("python3 signals.py"), 0, {"-2 -15 -1 -9 "}));
}

TEST_F(NpmPackage, GivesARecordedProgramOneCtrlC) {
  // The launcher is stopped until miscue has the terminal's signal, so that the kernel cannot merge the two.
  write("terminal.py", R"(import os, pty, signal
program = 'trap "echo got INT" INT; trap "exit 0" TERM; echo ready; while :; do sleep 300 & wait; kill $!; done'
launcher, terminal = pty.fork()
if launcher == 0:
    os.execv("node_modules/.bin/miscue", ["miscue", "record", "-o", "call.yaml", "--", "sh", "-c", program])
def read_until(awaited):
    seen = b""
    while awaited not in seen:
        seen += os.read(terminal, 1024)
read_until(b"ready")
os.kill(launcher, signal.SIGSTOP)
os.waitpid(launcher, os.WUNTRACED)
os.write(terminal, b"\x03")
read_until(b"got INT")
os.kill(launcher, signal.SIGCONT)
os.kill(launcher, signal.SIGTERM)
os.waitpid(launcher, 0)
)");
  EXPECT_TRUE(ended(sh("python3 terminal.py && grep -c INT: call.yaml"), 0, {"1\n"}));
}

TEST_F(NpmPackage, MakesTheScriptTheActorOfItsPoints) {
  write("script.sh", "node_modules/.bin/miscue point one; miscue point two; true");
  write("race.yaml", "run: sh script.sh\npoints: {one: {}, two: {same_as: one}}\norder: [one, two]");
  EXPECT_TRUE(ended(sh("PATH=$PWD/only node_modules/.bin/miscue run race.yaml"), 0, {"(forced)"}));
}

TEST_F(NpmPackage, ReportsARerunCommandThatWorksWithoutPath) {
  write("race.yaml", "run: test -n \"$FIXED\"\nbug: {shows: {exit: 1}}");
  EXPECT_TRUE(ended(sh(R"sh(PATH=$PWD/node_modules/.bin:$PATH miscue run race.yaml --out evidence >/dev/null
rerun=$(grep -rhoP '"rerun": ?"\K[^"]+' evidence | head -n 1); echo "$rerun"; PATH=$PWD/only sh -c "$rerun")sh"),
                    1, {"node_modules/.bin/miscue run race.yaml\n", "the bug shows"}));
}

TEST_F(NpmPackage, HasAFixtureThatTakesTheNamedProgramThenItsOwnThenThatOnPath) {
  EXPECT_TRUE(ended(sh("node user.cjs"), 0, {"/program/bin/miscue\n"}));
  const std::string built = sh(R"(realpath "$BIN/miscue")").out;
  EXPECT_EQ(sh("MISCUE_PROGRAM=$BIN/miscue node user.cjs").out, built);
  EXPECT_EQ(sh(cat(kRemoveProgram, "node user.cjs")).out, built);
}

TEST_F(NpmPackage, SaysWhyItHasNoProgram) {
  for (const auto& [key, value] : {std::pair{"platform", "darwin"}, {"platform", "win32"}, {"arch", "s390x"}}) {
    write("elsewhere.cjs", cat("Object.defineProperty(process, '", key, "', {value: '", value, "'});"));
    EXPECT_TRUE(ended(sh("node -r ./elsewhere.cjs node_modules/.bin/miscue"), 2, {value, "In a container"}));
  }
  EXPECT_TRUE(ended(sh("node -r ./elsewhere.cjs user.cjs"), 1, {"In a container"}));
  write("node_modules/.store/node_modules/program/package.json", R"({"version": "0.0.1"})");
  EXPECT_TRUE(ended(sh("node_modules/.bin/miscue"), 2, {"cannot use miscue-linux-", " 0.0.1"}));
  EXPECT_TRUE(ended(sh(cat(kRemoveProgram, "node_modules/.bin/miscue")), 2, {"which is not installed"}));
}

}  // namespace
}  // namespace miscue::test
