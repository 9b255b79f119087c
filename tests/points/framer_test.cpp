// The framer must give the same bytes and the same units however its input is split, and whatever is in it.
#include "runner/points/link/framer.h"

#include <gtest/gtest.h>

#include <random>

namespace miscue::test {
namespace {

using namespace std::string_literals;

struct Framed {
  std::string bytes;
  Strings texts;
};

Framed frame_in_pieces(Side from, Conversation conversation, std::string_view stream, std::mt19937& random) {
  Framer framer(from, conversation);
  Framed framed;
  std::string waiting;
  const size_t longest = 1 + random() % 40;
  for (bool is_last = false; !is_last;) {
    is_last = stream.empty();
    const std::string_view more = stream.substr(0, 1 + random() % longest);
    stream.remove_prefix(more.size());
    std::string_view input = waiting += more;
    while (const std::optional<Piece> piece = is_last ? framer.last(input) : framer.next(input)) {
      framed.bytes += piece->bytes;
      if (piece->begins != nullptr) framed.texts.emplace_back();
      if (!framed.texts.empty()) framed.texts.back() += framer.text_of(*piece);
    }
    waiting = std::string(input);
  }
  return framed;
}

struct Sample {
  Side from;
  Conversation conversation;
  std::string stream;
  Strings texts;
};

std::vector<Sample> samples() {
  return {
      {Side::kClient,
       {},
       "GET / HTTP/1.1\r\nHost: x\r\n\r\nPOST /a HTTP/1.1\r\nContent-Length: 3\r\n\r\nabc\r\n"
       "PUT /b HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nde\r\n1;x\r\nf\r\n0\r\nA: b\r\n\r\n",
       {"", "abc", "def"}},
      {Side::kServer,
       {.shows_messages = true},
       "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\ndata: a\ndata:b\n\n: beat\n\nevent: x\r\ndata: "
       "c\r\n\r\nda",
       {"", "a\nb", "c"}},
      {Side::kServer,
       {.shows_messages = true},
       "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n\xEF\xBB\xBF"
       "data: a\rdata: b\r\rdata: c\r\r",
       {"", "a\nb", "c"}},
      {Side::kClient,
       {.protocol = Conversation::Protocol::kWebSocket},
       "\x01\x82\1\2\3\4``\x89\x81\0\0\0\0p\x80\xfe\0\1\1\1\1\1b\x82\x80\0\0\0\0"s,
       {"abc", ""}},
  };
}

TEST(Framer, FindsTheSameUnitsWhereverItsInputIsSplit) {
  std::mt19937 random(1);
  for (const Sample& sample : samples()) {
    for (int round = 0; round < 300; ++round) {
      const Framed framed = frame_in_pieces(sample.from, sample.conversation, sample.stream, random);
      ASSERT_EQ(framed.bytes, sample.stream);
      ASSERT_EQ(framed.texts, sample.texts);
    }
  }
}

TEST(Framer, PassesOnEveryByteOfADamagedStream) {
  std::mt19937 random(2);
  for (const Sample& sample : samples()) {
    for (int round = 0; round < 3000; ++round) {
      std::string stream = sample.stream;
      for (size_t harm = random() % 4; harm-- > 0;) {
        const char byte = random() % 2 == 0 ? static_cast<char>(random()) : "\r\n :0f"[random() % 6];
        stream.replace(random() % stream.size(), random() % 3, random() % 2, byte);
      }
      stream.resize(stream.size() - random() % 8);
      ASSERT_EQ(frame_in_pieces(sample.from, sample.conversation, stream, random).bytes, stream);
    }
  }
}

}  // namespace
}  // namespace miscue::test
