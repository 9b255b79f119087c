// A system call means to miscue what it means to the kernel.
#include "fixture/base/strings.h"
#include "runner/linux/tracer/syscall_table.h"
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

class Calls : public Sandbox {
 protected:
  [[nodiscard]] Outcome python(const std::string& program, const std::string& yaml) const {
    write("program.py", "import os, socket\n" + program);
    return run("cwd: ${MISCUE_TMP}\nrun: [python3, '${WORK}/program.py']\n" + yaml, "-v");
  }
};

TEST_F(Calls, GosTestOfPidfdsTakesNoPoint) {
  // The versions differ in the exit signal of the clone, and the first has none at all.
  for (const char* version : {"-1", "17", "0"}) {
    for (const char* call : {"spawn", "exit", "kill", "wait", "close"}) {
      const std::string yaml =
          cat("cwd: ${MISCUE_TMP}\nrun: ['${PROGRAMS}/kernel', like-go, '", version,
              "']\npoints: {tested: {call: mkdir}, own: {call: ", call, "}}\norder: [tested, own]");
      EXPECT_TRUE(ended(run(yaml), 0, {"(forced)"})) << yaml;
    }
  }
}

TEST_F(Calls, ARealGoProgramsPointsAreItsOwn) {
  write("main.go", R"(package main
import ("net"; "os"; "os/exec")
func main() {
  for _, address := range []string{":0", "127.0.0.1:0"} { net.Listen("tcp", address) }
  child := exec.Command("sleep", "1000")
  child.Start()
  child.Process.Kill()
  child.Wait()
  os.Mkdir("done", 0700)
})");
  ASSERT_TRUE(ended(sh("GOCACHE=$TMPDIR/go go build -o main main.go"), 0));
  EXPECT_TRUE(ended(run(R"(
cwd: ${MISCUE_TMP}
run: ["${WORK}/main"]
points:
  binds: {call: bind}
  listens: {call: listen}
  binds_again: {call: bind, nth: 2}
  spawns: {call: spawn}
  starts: {call: exec, path: sleep}
  kills: {call: kill}
  waits: {call: wait}
order: [binds, listens, binds_again, spawns, starts, kills, waits]
)"),
                    0, {"(forced)"}));
}

TEST_F(Calls, ACloseThatFailsHasFreedItsDescriptor) {
  for (const char* point : {"call: close", "syscall: close"}) {
    EXPECT_TRUE(ended(python(R"(
fd = os.open("data", os.O_CREAT)
for step in os.close, os.fstat:
    try: step(fd)
    except OSError as error: print(error.errno)
)",
                             cat("points: {x: {", point, ", path: data, result: ENOSPC, inject: {error: ENOSPC}}}\n",
                                 R"(expect: {stdout: {is: "28\n9\n"}})")),
                      0, {"= ENOSPC"}));
  }
}

TEST_F(Calls, OneThatThisProcessorLacksIsRefusedWithItsFamily) {
  for (const auto& [name, family] : {std::pair("open", "open"), {"fork", "spawn"}, {"access", "stat"}}) {
    EXPECT_EQ(family_name(family_of_syscall(name)), family);
    write("race.yaml", cat("run: 'true'\npoints: {x: {syscall: ", name, "}}"));
    const Outcome outcome = sh("miscue check race.yaml");
    EXPECT_TRUE(syscall_number(name) >= 0 ? ended(outcome, 0) : ended(outcome, 2, {cat("write \"call: ", family)}));
  }
  EXPECT_EQ(family_of_syscall("poll"), Family::kOther);
}

TEST_F(Calls, AWaitOnNoDescriptorsIsASleepOnlyIfItEnds) {
  write("waits.py", R"(import ctypes, select, signal
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
c = ctypes.CDLL(None)
c.pause(), c.poll(None, 0, -1), c.ppoll(None, 0, None, None), c.select(0, None, None, None, None)
signal.setitimer(signal.ITIMER_REAL, 0)
c.poll(None, 0, 1), select.select([], [], [], 0.001)
)");
  EXPECT_TRUE(
      ended(run("run: [/usr/bin/python3, waits.py]\npoints: {x: {call: sleep, nth: 9}}"), 3, {"2 operations fitted"}));
}

constexpr const char* kMultipath = R"(
def multipath(): return socket.socket(socket.AF_INET, socket.SOCK_STREAM, 262)
)";

class Multipath : public Calls {
 protected:
  void SetUp() override {
    write("try.py", cat("import socket", kMultipath, "multipath()"));
    if (sh("python3 try.py").status != 0) GTEST_SKIP() << "this kernel has no MPTCP";
  }
};

TEST_F(Multipath, IsAStream) {
  EXPECT_TRUE(ended(python(cat(kMultipath, R"(
server, client = multipath(), multipath()
server.listen()
client.connect(("127.0.0.1", server.getsockname()[1]))
client.send(b"there")
server.accept()[0].send(b"back")
)"),
                           "points: {a: {call: write, stream: true, data: there}, b: {call: write, stream: true, data: "
                           "back}}\norder: [a, b]"),
                    0, {"(forced)"}));
}

TEST_F(Multipath, HasReadOnlyWhatItsProgramHas) {
  const std::string program = cat(kMultipath, R"(
import subprocess
server = socket.create_server(("127.0.0.1", int(os.environ["API_SERVER_PORT"])))
client = multipath()
client.connect(("127.0.0.1", int(os.environ["API_PORT"])))
server.accept()[0].send(answer := b"HTTP/1.1 204 None\r\n\r\n")
client.recv(1, socket.MSG_PEEK)
subprocess.run(["miscue", "point", "looked"])
client.recv(len(answer))
subprocess.run(["miscue", "point", "read"])
)");
  EXPECT_TRUE(ended(python(program, R"(
links: {api: {}}
patience: 300ms
points: {answer: {link: api, on: response}, looked: {}, read: {}}
order: [answer, looked, read]
expect: {order: prevented}
)"),
                    0));
}

TEST_F(Calls, ADatagramIsKnownByWhereItIsSent) {
  EXPECT_TRUE(ended(python(R"(
import contextlib
def udp(): return socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
there = ("127.0.0.1", int(os.environ["API_SERVER_PORT"]))
(receiver := udp()).bind(there)
udp().sendto(b"plain", there)
(bound := udp()).bind(("127.0.0.1", 0))
bound.sendmsg([b"bound"], [], 0, there)
with contextlib.suppress(OSError): socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b"local", "log.sock")
)",
                           R"(
links: {api: {}}
points:
  plain: {call: write, port: "${API_SERVER_PORT}", data: plain}
  bound: {call: write, port: "${API_SERVER_PORT}", data: bound}
  local: {call: write, path: log.sock}
order: [plain, bound, local]
)"),
                    0, {"(forced)", "write $MISCUE_TMP/log.sock"}));
}

TEST_F(Calls, ASocketThatIsSentToAnotherProcessKeepsItsPort) {
  EXPECT_TRUE(ended(python(R"(
here, there = socket.socketpair()
if os.fork() == 0:
    os.write(socket.recv_fds(there, 1, 1)[1][0], b"from the worker")
    os._exit(0)
server = socket.create_server(address := ("127.0.0.1", int(os.environ["API_SERVER_PORT"])))
client = socket.create_connection(address)
socket.send_fds(here, [b"!"], [server.accept()[0].detach()])
os.wait()
)",
                           "links: {api: {}}\npoints: {x: {call: write, port: '${API_SERVER_PORT}'}}\norder: [x]"),
                    0, {"from the worker"}));
}

TEST_F(Calls, DataIsLookedForInAllOfAWrite) {
  EXPECT_TRUE(ended(python(R"(
def new(name): return os.open(name, os.O_RDWR | os.O_CREAT)
os.write(one := new("one"), padding := b"." * (3 << 20) + b"needle")
os.writev(new("two"), [padding[:-3], padding[-3:]])
os.sendfile(new("three"), one, 0, 1 << 30)
)",
                           R"(
points:
  one: {call: write, path: one, data: needle}
  two: {call: write, path: two, data: needle}
  three: {call: write, path: three, data: needle}
order: [one, two, three]
)"),
                    0, {"(forced)"}));
}

using Paths = Calls;

TEST_F(Paths, DotsAfterALinkLeadAboveItsTarget) {
  const std::string program = "os.makedirs('far/in'); os.symlink('far/in', 'link'); os.mkdir('link/../made')\n";
  EXPECT_TRUE(
      ended(python(program, "points: {x: {call: mkdir, path: made}}\norder: [x]"), 0, {"mkdir $MISCUE_TMP/far/made"}));
  EXPECT_TRUE(ended(python(program, "points: {x: {call: mkdir, path: '${MISCUE_TMP}/made'}}"), 3));
}

TEST_F(Paths, ALinksTextStartsFromItsOwnFolder) {
  EXPECT_TRUE(ended(python("os.mkdir('in'); os.symlink('v2', 'in/current')", "points: {x: {call: link}}\norder: [x]"),
                    0, {"link $MISCUE_TMP/in/v2 $MISCUE_TMP/in/current"}));
}

TEST_F(Paths, TheTimelineHasTheNameThatMatchedOrTheOneThatIsTrueNow) {
  EXPECT_TRUE(ended(
      python(R"(
fd = os.open("draft", os.O_WRONLY | os.O_CREAT)
os.rename("draft", "final")
os.symlink("final", "shortcut")
for text in b"one", b"two", b"three": os.write(fd, text)
os.stat("shortcut")
os.write(os.open('a (deleted)', os.O_WRONLY | os.O_CREAT), b"four")
)",
             R"(
points:
  one: {call: write, path: draft, data: one}
  two: {call: write, path: final, data: two}
  three: {call: write, data: three}
  through: {call: stat, path: final}
  four: {call: write, data: four}
order: [one, two, three, through, four]
)"),
      0, {R"(draft "one")", R"(final "two")", R"(final "three")", "stat $MISCUE_TMP/final", R"(a (deleted) "four")"}));
}

TEST_F(Paths, TwoDescriptorsOfOneFileKeepTheirOwnNames) {
  EXPECT_TRUE(ended(python(R"(
old = os.open("draft", os.O_WRONLY | os.O_CREAT)
os.rename("draft", "final")
os.write(os.open("final", os.O_WRONLY), b"new")
os.write(old, b"old")
)",
                           "points: {x: {call: write, path: draft}}\norder: [x]"),
                    0, {R"(draft "old")"}));
}

}  // namespace
}  // namespace miscue::test
