#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "runner/points/link/link.h"

namespace miscue {

/// The start line and the headers of an HTTP/1 request or response.
///
/// Beast's parser is not used: a link must pass on the very bytes that it got, and must tell from the first few that
/// they are not HTTP, where a parser would wait for the rest.
struct Head {
  /// Whether more bytes could make these into a start line from that side, or they begin with one.
  static bool may_begin(std::string_view bytes, Side from);

  /// How long the head at the start of these bytes is, with its empty line. Nothing if it has not ended.
  static std::optional<size_t> length_in(std::string_view bytes);

  /// Nothing if it is not well formed.
  static std::optional<Head> parse(std::string_view bytes, Side from);

  /// Without the lines of that header.
  static std::string without(std::string_view bytes, std::string_view header);

  /// With one more line, at the end.
  static std::string with(std::string_view bytes, std::string_view header, std::string_view value);

  /// The items of a header that is a list, from all of its lines, in lower case.
  [[nodiscard]] Strings items(std::string_view header) const;

  /// Whether the header's value has this in it, in any case.
  [[nodiscard]] bool says(std::string_view header, std::string_view word) const;

  /// A response has only headers here.
  Envelope envelope;
  int status = 0;
  /// HTTP/1.0, which has no chunks.
  bool is_old = false;
};

/// The ways in which the body has been compressed, in the order in which that was done. `identity` is none.
Strings compressions_of(const Head& head);

/// Whether a request names a compression that it would take for its answer.
bool offers_compression(const Head& head);

/// Undoes gzip and deflate, and gives at most `limit` bytes. A body that is cut short gives what it has. Nothing for a
/// damaged one, or for another compression.
std::optional<std::string> decompress(std::string body, const Strings& compressions, size_t limit);

}  // namespace miscue
