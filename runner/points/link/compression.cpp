#include "runner/points/link/head.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>

#include "fixture/base/scope_exit.h"
#include "fixture/base/units.h"

namespace miscue {
namespace {

std::optional<std::string> inflated(std::string_view bytes, int window_bits, size_t limit) {
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(bytes.data()), .avail_in = static_cast<uInt>(bytes.size())};
  if (inflateInit2(&stream, window_bits) != Z_OK) throw std::bad_alloc();
  const ScopeExit end([&stream] { inflateEnd(&stream); });
  std::string text;
  std::array<char, 64 * kKiB> buffer;
  for (int state = Z_OK; state == Z_OK && text.size() < limit;) {
    stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream.avail_out = buffer.size();
    state = inflate(&stream, Z_NO_FLUSH);
    if (state != Z_OK && state != Z_STREAM_END && state != Z_BUF_ERROR) return std::nullopt;
    text.append(buffer.data(), std::min(buffer.size() - stream.avail_out, limit - text.size()));
    // RFC 1952, section 2.2: several gzip members may follow each other.
    if (state == Z_STREAM_END && bytes.substr(bytes.size() - stream.avail_in).starts_with("\x1f\x8b"))
      state = inflateReset(&stream);
  }
  return text;
}

}  // namespace

Strings compressions_of(const Head& head) {
  // From IANA's registry of content codings. Clients pass over other words, such as a character set that is misplaced.
  static const Strings known = {"gzip", "x-gzip", "deflate", "br", "zstd", "compress", "x-compress", "dcb", "dcz"};
  Strings compressions;
  for (const char* header : {"Content-Encoding", "Transfer-Encoding"}) {
    std::ranges::copy_if(head.items(header), std::back_inserter(compressions),
                         [](const std::string& name) { return is_among(known, name); });
  }
  return compressions;
}

bool offers_compression(const Head& head) {
  return std::ranges::any_of(head.items("Accept-Encoding"), [](const std::string& item) {
    // RFC 9110, section 12.4.2: a weight of 0 is a refusal.
    const size_t weight = item.find("q=");
    const bool is_refused =
        weight != std::string::npos && item.find_first_not_of("0.", weight + 2) == std::string::npos;
    return item.substr(0, item.find_first_of("; \t")) != "identity" && !is_refused;
  });
}

std::optional<std::string> decompress(std::string body, const Strings& compressions, size_t limit) {
  // zlib.h: adding 32 has it tell the two headers apart.
  constexpr int kGzipOrZlib = MAX_WBITS + 32;
  for (size_t i = compressions.size(); i-- > 0 && !body.empty();) {
    const std::string& name = compressions[i];
    if (name != "gzip" && name != "x-gzip" && name != "deflate") return std::nullopt;
    std::optional<std::string> text = inflated(body, kGzipOrZlib, limit);
    // RFC 9110, section 8.4.1.2: some programs send "deflate" without its zlib wrapper.
    if (!text && name == "deflate") text = inflated(body, -MAX_WBITS, limit);
    if (!text) return std::nullopt;
    body = *std::move(text);
  }
  return body;
}

}  // namespace miscue
