// Links and the ways in which HTTP frames, compresses and addresses what it carries.
#include "tests/points/wire.h"

namespace miscue::test {
namespace {

TEST_P(Wire, ACutDoesNotCountTheFramingOfChunks) {
  const std::string steps = R"(
c, s = pair()
passes(c, s, post("/"))
head = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
s.sendall(whole := head + chunk(b"abc") + chunk(b"defg") + chunk(b""))
)";
  // With a matcher on its text the body is gathered first.
  for (const char* filter : {"", ", text: abcdefg"}) {
    const std::string point = cat("points: {it: {link: api, on: response", filter, ", inject: {cut: ");
    EXPECT_TRUE(ended(play(point + "5}}}", steps + R"(assert rest(c) == head + chunk(b"abc") + b"4\r\nde")"), 0));
    EXPECT_TRUE(ended(play(point + "7}}}", steps + "gets(c, whole)"), 3, {"never took effect"}));
  }
}

TEST_P(Wire, ACutDoesNotCountTheFramingOfMessages) {
  EXPECT_TRUE(ended(play(R"(
points:
  frames: {link: api, from: client, inject: {cut: 3}}
  event: {link: api, from: server, inject: {cut: 7}}
)",
                         R"(
c, s = websocket()
key = b"\1\2\3\4"
c.sendall(frames := frame(b"ab", 0x01, key) + frame(b"ping", 0x89, key) + frame(b"cde", 0x80, key))
assert rest(s) == frames[:-2]
c, s = pair()
passes(c, s, post("/"))
s.sendall(STREAM + chunk(b"data: 12\n\n"))
assert rest(c) == STREAM + b"a\r\ndata: 1"
)"),
                    0, {"(forced)"}));
}

TEST_P(Wire, ChangedEventsLeaveAValidResponseWhateverItsFraming) {
  EXPECT_TRUE(ended(play(R"(
points:
  lost: {link: api, on: message, text: b, nth: every, inject: drop}
  twice: {link: api, on: message, text: c, nth: every, inject: duplicate}
)",
                         R"(
from http.client import HTTPResponse
def events(names): return b"".join(b"data: %c\n\n" % name for name in names)
def ask(c, s, request, version, framing, body):
    passes(c, s, b"GET / HTTP/%s\r\n\r\n" % request)
    s.sendall(b"HTTP/%s 200 OK\r\nContent-Type: text/event-stream\r\n%s\r\n%s" % (version, framing, body))
    if not framing: s.close()
    (response := HTTPResponse(c)).begin()
    assert response.read() == events(b"accd")
    return response
body = events(b"abcdb")
length = b"Content-Length: %d\r\n" % len(body)
c, s = pair()
assert not ask(c, s, b"1.1", b"1.1", length + b"Content-Encoding: identity\r\n", body).will_close
assert not ask(c, s, b"1.1", b"1.1", b"Transfer-Encoding: chunked\r\n", chunk(body) + chunk(b"")).will_close
ask(c, s, b"1.1", b"1.1", b"", body)
for request, version in (b"1.0", b"1.1"), (b"1.1", b"1.0"):
    response = ask(*pair(), request, version, length + b"Connection: keep-alive\r\n", body)
    assert response.will_close and not response.chunked
)"),
                    0, {"(forced)"}));
}

TEST_P(Wire, OnlyAnOfferOfCompressionIsTakenOut) {
  EXPECT_TRUE(ended(play("points: {it: {link: api, on: response, text: ok}}\norder: [it]", R"(
c, s = pair()
for offer in b"identity", b"Identity;q=1, *;q=0", b"gzip;q=0.0", b"":
    passes(c, s, b"GET / HTTP/1.1\r\nAccept-Encoding: %s\r\n\r\n" % offer)
for offer in b"gzip", b"identity, br;q=0.5", b"*":
    c.sendall(b"GET / HTTP/1.1\r\nAccept-Encoding: %s\r\n\r\n" % offer)
    gets(s, b"GET / HTTP/1.1\r\n\r\n")
passes(s, c, answer(b"ok"))
)"),
                    0, {"(forced)"}));
}

TEST_P(Wire, CompressedBodiesAreMatchedByTheirTextAndPassUnchanged) {
  EXPECT_TRUE(ended(play(R"(
points:
  all: {link: api, json: {op: save}, nth: 5}
  answer: {link: api, on: response, text: {is: saved}}
order: [all, answer]
)",
                         R"(
import gzip, zlib
def coded(message, coding): return message.replace(b"\r\n", b"\r\nContent-Encoding: %s\r\n" % coding, 1)
c, s = pair()
text = b'{"op": "save"}'
for coding, body in ((b"GZIP", gzip.compress(text)), (b"x-gzip", gzip.compress(text[:5]) + gzip.compress(text[5:])),
                     (b"deflate", zlib.compress(text)), (b"deflate", zlib.compress(text)[2:-4]),
                     (b"deflate, identity, gzip", gzip.compress(zlib.compress(text)))):
    passes(c, s, coded(post("/", body), coding))
passes(s, c, coded(answer(gzip.compress(b"saved")), b"gzip"))
)"),
                    0, {"(forced)"}));
}

TEST_P(Wire, ABodyThatCannotBeReadMatchesNoTextAndTheReportSaysWhy) {
  for (const char* coding : {"br", "gzip"}) {
    EXPECT_TRUE(ended(play("points: {it: {link: api, text: {not: save}}}",
                           cat(R"(passes(*pair(), b"PUT / HTTP/1.1\r\nContent-Encoding: )", coding,
                               R"(\r\nContent-Length: 3\r\n\r\n???"))")),
                      3, {cat("compressed with ", coding, " could not be read")}));
  }
  EXPECT_TRUE(ended(play("points: {it: {link: api, on: message}}", R"(
c, s = pair()
passes(c, s, post("/"))
passes(s, c, STREAM[:-2] + b"Content-Encoding: gzip\r\n\r\n" + chunk(b"???"))
)"),
                    3, {"compressed a stream of events with gzip"}));
}

TEST_P(Wire, AWholeUrlIsMatchedByItsPath) {
  EXPECT_TRUE(ended(play(R"(
points:
  deep: {link: api, path: /a/b, query: {is: to=http://c/d}}
  root: {link: api, path: /}
  plain: {link: api, path: /go/http://e/f}
order: [deep, root, plain]
)",
                         R"(
c, s = pair()
for target in "http://localhost:1/a/b?to=http://c/d", "http://localhost?x=/y", "/go/http://e/f":
    passes(c, s, post(target))
)"),
                    0, {"(forced)"}));
}

constexpr const char* kOffersHttp2 = R"(
c, s = pair()
offer = b"GET / HTTP/1.1\r\nConnection: Upgrade, HTTP2-Settings, TE\r\nUpgrade: h2c\r\nHTTP2-Settings: AA\r\n\r\n"
)";

TEST_P(Wire, AConnectionStaysHttp1WherePointsLookIntoIt) {
  EXPECT_TRUE(ended(play("points: {it: {link: api, on: response, path: /next}}\norder: [it]", cat(kOffersHttp2, R"(
c.sendall(offer)
gets(s, b"GET / HTTP/1.1\r\nConnection: te\r\n\r\n")
passes(s, c, answer(b""))
passes(c, s, post("/next"))
passes(s, c, answer(b""))
)")),
                    0, {"(forced)"}));
}

TEST_P(Wire, ASwitchToAnotherProtocolIsReported) {
  EXPECT_TRUE(ended(play("", cat(kOffersHttp2, R"(
passes(c, s, offer)
passes(s, c, answer(b"declined"))
passes(c, s, offer)
passes(s, c, SWITCH.replace(b"websocket", b"h2c") + b"\0\0\0\4")
passes(c, s, b"PRI * HTTP/2.0\r\n\r\n")
)")),
                    0, {R"(a connection turned into "h2c")"}));
}

}  // namespace
}  // namespace miscue::test
