// Races among system calls that touch no common file.
#include "tests/support/runtime.h"

namespace miscue::test {
namespace {

/// The programs run without the adapter, so that the hunt sees none of their lines.
class HuntedCalls : public Runtime {
 protected:
  [[nodiscard]] ::testing::AssertionResult finds(const std::string& program, std::string_view telling) const {
    write("program", program);
    const auto found = ended(sh(R"(miscue hunt --budget 100s -- "$PYTHON" -S program)"), 0, {telling});
    return found ? ended(sh("miscue run race.yaml --repeat 3"), 1, {"3 of 3 failed; 3 forced"}) : found;
  }
};

constexpr const char* kTwoThreads = R"(
threads = [threading.Thread(target=one), threading.Thread(target=other)]
for thread in threads: thread.start()
for thread in threads: thread.join()
assert good, "it went wrong"
)";

TEST_F(HuntedCalls, AnotherThreadChangesTheWorkingFolder) {
  EXPECT_TRUE(finds(cat(R"(import os, threading, time
good = []
def one():
    if os.path.exists("program"): good.append(1)
def other():
    time.sleep(0.05); before = os.getcwd(); os.chdir("/usr"); os.chdir(before))",
                        kTwoThreads),
                    "call: chdir"));
}

TEST_F(HuntedCalls, AnotherThreadChangesTheUmask) {
  EXPECT_TRUE(finds(cat(R"(import os, threading, time
good = []
os.umask(0o022)
def one():
    os.mkdir(os.environ["TMPDIR"] + "/shared")
    if os.stat(os.environ["TMPDIR"] + "/shared").st_mode & 0o005: good.append(1)
def other():
    time.sleep(0.05); os.umask(os.umask(0o077)))",
                        kTwoThreads),
                    "call: umask"));
}

TEST_F(HuntedCalls, ASignalComesBeforeItsHandler) {
  EXPECT_TRUE(finds(R"(import os, signal, time
near, far = os.pipe()
child = os.fork()
if child == 0:
    os.write(far, b"ready\n")
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    while True: signal.pause()
os.read(near, 99); time.sleep(0.05); os.kill(child, signal.SIGTERM)
assert os.waitpid(child, 0)[1] == 0, "it did not end cleanly"
)",
                    "call: kill"));
}

TEST_F(HuntedCalls, AMessageToAPortThatTheKernelPickedIsCut) {
  EXPECT_TRUE(finds(R"(import json, os, socket
server = socket.create_server(("127.0.0.1", 0))
if os.fork() == 0:
    socket.create_connection(server.getsockname()).sendall(b'{"state": "ready"}'); os._exit(0)
connection = server.accept()[0]
message = connection.recv(999); os.wait(); json.loads(message)
)",
                    "short:"));
}

TEST_F(HuntedCalls, ACharacterIsCutInALaterWrite) {
  EXPECT_TRUE(finds(R"(import os, sys
near, far = os.pipe()
if os.fork() == 0:
    output = open(far, "wb")
    for line in "one\n", "two\n", "caf\u00e9\n": output.write(line.encode()); output.flush()
    os._exit(0)
os.close(far)
for piece in iter(lambda: os.read(near, 999), b""): piece.decode()
)",
                    "short: 4"));
}

TEST_F(HuntedCalls, AFolderIsRemovedWhileAChildStillWritesInIt) {
  EXPECT_TRUE(finds(R"(import shutil, subprocess, tempfile, time
folder = tempfile.mkdtemp()
subprocess.Popen("echo 1 >first; echo 2 >last", shell=True, cwd=folder, stderr=subprocess.DEVNULL)
time.sleep(0.1)
shutil.rmtree(folder)
)",
                    "not empty"));
}

TEST_F(HuntedCalls, TheTestsOwnFilesComeBeforeThoseOfItsRunner) {
  write("job.test.mjs", R"(import { spawn } from "node:child_process";
import { mkdtempSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { test } from "vitest";
test("reads what its child wrote", async () => {
  const cwd = mkdtempSync(`${tmpdir()}/job-`);
  spawn("sh", ["-c", "echo >answer"], { cwd });
  await new Promise((done) => setTimeout(done, 200));
  readFileSync(`${cwd}/answer`);
});
)");
  sh(R"(mkdir node_modules && ln -s "$SOURCE"/tests/runtimes/node_modules/{*,.bin} node_modules/)");
  const Outcome outcome = sh(
      "miscue hunt --budget 100s --debug -- node_modules/.bin/vitest run 2>&1 | grep -E '(passed|failed): .* before '");
  EXPECT_LT(outcome.out.find("answer"), outcome.out.find("ssr")) << outcome;
  EXPECT_TRUE(ended(sh("miscue run race.yaml"), 1, {"(forced)", "ENOENT"}));
}

}  // namespace
}  // namespace miscue::test
