#include <array>

#include "runner/points/link/framer.h"
#include "runner/points/link/head.h"
#include "tests/fuzz/targets.h"

namespace miscue::fuzz {

// The first byte is the size of a read. After it the two sides take turns, which "~" separates.
void framing(std::string_view bytes) {
  if (bytes.empty()) return;
  const size_t read_size = 1 + static_cast<uint8_t>(bytes[0]) / 2;
  const bool rewrites = bytes[0] % 2 != 0;
  Conversation conversation{
      .shows_messages = rewrites, .shows_answers = rewrites, .changes_messages = rewrites, .stays_http1 = rewrites};
  struct Direction {
    Framer framer;
    std::string sent, waiting, passed;

    void frame(bool is_last) {
      std::string_view input = waiting;
      while (const std::optional<Piece> piece = is_last ? framer.last(input) : framer.next(input)) {
        passed += piece->bytes;
        require(framer.text_of(*piece).size() == piece->payload.size(), "a text is as long as its payload");
        require(piece->content.empty() ||
                    (piece->content.begin() >= piece->bytes.begin() && piece->content.end() <= piece->bytes.end()),
                "the content lies among the bytes");
        if (piece->begins != nullptr) (void)decompress(std::string(input), piece->begins->compressions, kMiB);
      }
      waiting = std::string(input);
    }
  };
  std::array<Direction, 2> directions{{{{Side::kClient, conversation}}, {{Side::kServer, conversation}}}};
  size_t turn = 0;
  for (std::string_view speech : split(bytes.substr(1), '~')) {
    Direction& direction = directions[turn++ % 2];
    direction.sent += speech;
    for (; !speech.empty(); speech.remove_prefix(std::min(read_size, speech.size()))) {
      direction.waiting += speech.substr(0, read_size);
      direction.frame(false);
    }
  }
  for (Direction& direction : directions) {
    direction.frame(true);
    require(rewrites || direction.passed + direction.waiting == direction.sent, "every byte passes unchanged");
  }
}

}  // namespace miscue::fuzz
