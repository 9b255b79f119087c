// Links, by TCP and by Unix socket. programs/wire.py plays both the client and the server.
#include "tests/points/wire.h"

namespace miscue::test {
namespace {

INSTANTIATE_TEST_SUITE_P(Sockets, Wire, ::testing::Values("tcp", "unix"), [](const auto& kind) { return kind.param; });

TEST_P(Wire, OneRequestIsHeldWhileAnotherConnectionFlows) {
  EXPECT_TRUE(ended(play(R"(
points:
  old: {link: api, method: POST, path: /jobs/*, json: {job.step: 1}}
  new: {link: api, on: response, status: 201, text: saved}
order: [old.reached, new, old]
)",
                         R"(
(c1, s1), (c2, s2) = pair(), pair()
c1.sendall(old := post("/jobs/7?x=1", b'{"job": {"step": 1}}'))
passes(c2, s2, post("/jobs/7", b'{"job": {"step": 2}}'))
s2.sendall(answer(b"saved", 201))
assert first_readable(s1, c2) == [c2]
gets(c2, answer(b"saved", 201))
gets(s1, old)
)",
                         "-v"),
                    0, {"(forced)", "request POST /jobs/7", "response 201 to POST /jobs/7"}));
}

TEST_P(Wire, ARequestHasFinishedOnlyWhenItsLastByteIsRead) {
  const std::string yaml = "points: {it: {link: api}, there: {}}\norder: [it.blocked, there, it]";
  const std::string steps = "c, s = pair()\nc.sendall(r := post('/', b'abc'))\nmiscue.point('there')\n";
  EXPECT_TRUE(ended(play(yaml, steps + "gets(s, r[:-1])"), 3, {"its connection ended first"}));
  EXPECT_TRUE(ended(play(yaml, steps + "gets(s, r)"), 0, {"(forced)"}));
}

TEST_P(Wire, WhatFollowsWaitsUntilItHasReturned) {
  EXPECT_TRUE(ended(play(R"(
points: {one: {link: api, path: /one}, between: {}}
order: [one, between, one.returned]
)",
                         R"(
c, s = pair()
c.sendall(post("/one") + post("/two"))
gets(s, post("/one"))
with miscue.around("between"):
    assert select.select([s], [], [], 0)[0] == []
gets(s, post("/two"))
)"),
                    0, {"(forced)"}));
}

TEST_P(Wire, ResponsesAreMatchedToTheirRequestsWhateverTheirFraming) {
  EXPECT_TRUE(ended(play(R"(
points:
  chunked: {link: api, on: response, path: /chunked, text: {is: abcd}}
  to_the_end: {link: api, on: response, path: /last, text: {is: the end}}
order: [chunked, to_the_end]
)",
                         R"(
c, s = pair()
passes(c, s, b"HEAD /head HTTP/1.1\r\n\r\n" + post("/empty") + post("/chunked") + post("/last"))
passes(s, c, b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nHTTP/1.1 103 Hints\r\n\r\nHTTP/1.1 204 None\r\n\r\n")
passes(s, c, b"HTTP/1.1 200 OK\r\ntransfer-encoding: Chunked\r\n\r\n2;x=y\r\nab\r\n2\r\ncd\r\n0\r\nSum: 1\r\n\r\n")
s.sendall(last := b"HTTP/1.0 200 OK\n\nthe end")
s.close()
assert rest(c) == last
)"),
                    0, {"(forced)"}));
}

TEST_P(Wire, AClientThatWaitsForLeaveGetsItOnce) {
  EXPECT_TRUE(ended(play("points: {it: {link: api, text: body}}\norder: [it]", R"(
c, s = pair()
c.sendall(head := b"PUT / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 4\r\n\r\n")
gets(c, leave := b"HTTP/1.1 100 Continue\r\n\r\n")
c.sendall(b"body")
gets(s, head + b"body")
s.sendall(leave + answer(b""))
gets(c, answer(b""))
)"),
                    0, {"(forced)"}));
}

TEST_P(Wire, MessagesAreDroppedAndDuplicatedByDirectionAndText) {
  EXPECT_TRUE(ended(play(R"(
points:
  lost: {link: api, from: client, method: job/cancel, inject: drop}
  twice: {link: api, from: server, path: /live, text: done, inject: {duplicate: true}}
)",
                         R"(
c, s = websocket()
key = b"\1\2\3\4"
c.sendall(frame(b'{"method": "jo', 0x01, key) + frame(b'b/cancel"}', 0x80, key))
passes(c, s, frame(b"done", mask=key) + frame(b"", 0x89, key))
s.sendall(done := frame(b"x" * 70000 + b"done"))
gets(c, done + done)
passes(s, c, frame(b"after"))
)"),
                    0, {"(forced)"}));
}

TEST_P(Wire, EventsArePointsWhereverTheirChunksEnd) {
  EXPECT_TRUE(ended(play(R"(
points:
  opens: {link: api, on: response}
  lost: {link: api, event: delta, json: {n: 2}, inject: drop}
order: [opens, lost]
)",
                         R"(
c, s = pair()
c.sendall(b"GET /events HTTP/1.1\r\nAccept-Encoding: gzip\r\n\r\n")
gets(s, b"GET /events HTTP/1.1\r\n\r\n")
one, two, three = b'event: delta\ndata: {"n":1}\n\n', b'event: delta\r\ndata: {"n":\r\ndata: 2}\r\n\r\n', b": beat\n\n"
s.sendall(STREAM + chunk(one + two[:20]))
gets(c, STREAM + chunk(one))
s.sendall(chunk(two[20:] + three) + chunk(b""))
gets(c, chunk(three) + chunk(b""))
passes(c, s, post("/next"))
passes(s, c, answer(b"next"))
)"),
                    0, {"(forced)"}));
}

TEST_P(Wire, ADuplicatedRequestComesOnAConnectionOfItsOwn) {
  EXPECT_TRUE(ended(play("points: {it: {link: api, inject: duplicate}, both: {}}\norder: [it, both]", R"(
c, s = pair()
passes(c, s, request := post("/pay", b"5"))
gets(again := accept(), request)
miscue.point("both")
again.sendall(answer(b"second"))
assert rest(again) == b""
passes(s, c, answer(b"first"))
)"),
                    0, {"(forced)"}));
}

TEST_P(Wire, ADroppedResponseLeavesTheConnectionOpen) {
  EXPECT_TRUE(ended(play("points: {it: {link: api, on: response, inject: drop}}", R"(
c, s = pair()
passes(c, s, post("/a") + post("/b"))
s.sendall(answer(b"a" * 500000) + answer(b"b"))
gets(c, answer(b"b"))
)"),
                    0, {"(forced)"}));
}

TEST_P(Wire, ACutLetsThatMuchOfTheBodyThroughOrHasNotFired) {
  const std::string steps = "c, s = pair()\npasses(c, s, post('/'))\ns.sendall(a := answer(b'0123456789'))\n";
  EXPECT_TRUE(ended(play("points: {it: {link: api, on: response, inject: {cut: 4}}}\norder: [it]",
                         steps + "assert rest(c) == a[:-6] and rest(s) == b''"),
                    0, {"(forced)"}));
  EXPECT_TRUE(ended(play("points: {it: {link: api, on: response, inject: {cut: 10}}}", steps + "gets(c, a)"), 3,
                    {"never took effect"}));
}

TEST_P(Wire, ACutReachesIntoAStreamOfEvents) {
  EXPECT_TRUE(ended(play("points: {it: {link: api, on: response, inject: {cut: 11}}}", R"(
c, s = pair()
passes(c, s, post("/"))
passes(s, c, STREAM + (event := chunk(b"data: 1\n\n")))
s.sendall(event)
assert rest(c) == b"9\r\nda"
)"),
                    0, {"(forced)"}));
}

TEST_P(Wire, AResetReachesBothEndsInPlaceOfTheRequest) {
  EXPECT_TRUE(ended(play("points: {it: {link: api, nth: 2, inject: reset}}\norder: [it]", R"(
c, s = pair()
passes(c, s, post("/"))
c.sendall(post("/"))
assert rest(c) == rest(s) == (b"" if is_unix else b"RESET")
)"),
                    0, {"(forced)"}));
}

TEST_P(Wire, ConnectionsAreHeldDroppedAndCut) {
  EXPECT_TRUE(ended(play(R"(
points:
  first: {link: api, on: connection}
  second: {link: api, on: connection, nth: 2, inject: {cut: 5}}
  third: {link: api, on: connection, nth: 3, inject: drop}
order: [second, first, third]
)",
                         R"(
c1, c2 = dial(), dial()
s2, s1 = accept(), accept()
passes(c1, s1, post("/one"))
passes(c2, s2, post("/two"))
s2.sendall(answer(b""))
assert rest(c2) == b"HTTP/" and rest(dial()) == b""
)"),
                    0, {"(forced)"}));
}

TEST_P(Wire, OtherProtocolsPassUnchangedWithOneWarning) {
  const Outcome outcome = play("", R"(
c, s = pair()
passes(c, s, b"\x16\x03\x01 hello")
passes(s, c, bytes(range(256)))
c, s = pair()
passes(s, c, b"220 ready\r\n")
passes(c, s, b"EHLO")
c, s = pair()
passes(c, s, b"PING")
c, s = pair()
passes(c, s, b"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nno size\r\n")
c, s = websocket()
passes(s, c, b"\xff\xff")
)");
  EXPECT_TRUE(ended(outcome, 0, {R"(warning: link api: the client sent "\x16\x03\x01 hello")"}));
  EXPECT_EQ(outcome.out.find("warning"), outcome.out.rfind("warning"));
}

TEST_P(Wire, EachSideLearnsHowTheOtherEnded) {
  EXPECT_TRUE(ended(play("", R"(
c, s = pair()
c.sendall(post("/"))
c.shutdown(socket.SHUT_WR)
assert rest(s) == post("/")
passes(s, c, answer(b"late"))
c, s = pair()
passes(c, s, post("/"))
s.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
s.close()
assert rest(c) == (b"" if is_unix else b"RESET")
)"),
                    0));
}

TEST_P(Wire, ALargeBodyStreamsThroughAPointInLittleMemory) {
  EXPECT_TRUE(ended(play("points: {it: {link: api, path: /big}}\norder: [it]", R"(
import re, threading
def peak():
    return int(re.search(r"VmHWM:\s*(\d+) kB", open(f"/proc/{os.getppid()}/status").read())[1])
c, s = pair()
block, before = os.urandom(1 << 20), peak()
passes(c, s, b"PUT /big HTTP/1.1\r\nContent-Length: %d\r\n\r\n" % (128 << 20))
threading.Thread(target=lambda: [c.sendall(block) for _ in range(128)]).start()
for _ in range(128):
    assert s.recv(len(block), socket.MSG_WAITALL) == block
assert peak() - before < 4096, (before, peak())
)"),
                    0, {"(forced)"}));
}

TEST_P(Wire, AMissShowsWhatPassedInstead) {
  EXPECT_TRUE(ended(play("points: {it: {link: api, path: /order}}", "c, s = pair()\npasses(c, s, post('/orders'))"), 3,
                    {"closest:", "request POST /orders"}));
}

using Links = Sandbox;

TEST_F(Links, ARealClientReachesAFakeServerThroughOne) {
  EXPECT_TRUE(ended(run(R"(
run: curl -sS --noproxy '*' "$BASE/ping"; curl -sS --noproxy '*' --unix-socket "$MY_API_SOCKET" http://x/v1/ping
env: {BASE: "${MY_API_URL}"}
servers:
  real:
    requests: [{when: {path: /v1/ping}, do: [respond: {json: pong}]}]
links:
  my-api: "http://localhost:${REAL_PORT}/v1"
points:
  second: {link: my-api, on: response, path: /v1/ping, nth: 2, inject: {delay: 1ms}}
expect: {stdout: {regex: '(?s)pong.*pong'}}
)"),
                    0, {"(forced)"}));
}

TEST_F(Links, AServerThatIsNotThereIsNamed) {
  EXPECT_TRUE(ended(run("run: curl -s --noproxy '*' $API_URL\nlinks: {api: {}}\nexpect: {exit: nonzero}"), 0,
                    {"warning: link api: nothing listened at port"}));
  EXPECT_TRUE(
      ended(run("run: 'true'\nlinks: {api: {}}\npoints: {it: {link: api}}"), 3, {"nothing connected to $API_URL"}));
}

TEST_F(Links, BadOnesAreRefusedAtTheirPlace) {
  for (const auto& [yaml, message] : std::initializer_list<std::pair<const char*, const char*>>{
           {"links: {api: {to: 'example.invalid:80'}}", "is not a loopback address"},
           {"links: {api: 'https://localhost:1'}", "cannot look into https://"},
           {"links: {api: {to: 70000}}", "is not a port"},
           {"links: {a-b: {}, a_b: {}}", "$A_B_URL is taken"},
           {"links: {9lives: {}}", "becomes that of variables"},
           {"points: {p: {link: api}}", "has no links"},
           {"links: {api: {}}\npoints: {p: {link: apo}}", "did you mean \"api\""},
           {"links: {api: {}}\npoints: {p: {link: api, on: connection, path: /}}", "does not apply to a connection"},
           {"links: {api: {}}\npoints: {p: {link: api, status: 200, inject: duplicate}}", "can come twice"},
           {"links: {api: {}}\npoints: {p: {link: api, inject: {drop: true, cut: 1}}}", "only one of"},
           {"links: {api: {}}\npoints: {p: {link: api}}\norder: [p, kill: p]", "is no process"},
           {"links: {api: {protocol: bytes}}\npoints: {p: {link: api, on: request}}", "has only connections"}}) {
    write("bad.yaml", cat("run: 'true'\n", yaml));
    EXPECT_TRUE(ended(sh("miscue check bad.yaml"), 2, {"bad.yaml:", message}));
  }
}

}  // namespace
}  // namespace miscue::test
