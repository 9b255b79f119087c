#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fixture/script/message_filter.h"

namespace miscue {

/// Where a link's server listens: on this machine, by TCP or at a Unix socket.
struct LinkAddress {
  /// `PORT`, `HOST:PORT`, an `http://` or `ws://` URL, or a path. Throws `std::runtime_error`.
  explicit LinkAddress(const std::string& text);

  /// Numeric addresses, to be tried in turn. None for a Unix socket.
  Strings hosts;
  uint16_t port = 0;
  /// Of a Unix socket.
  std::string path;
};

/// A proxy between two real programs.
struct Link {
  std::string name;
  /// Nothing if the link is to pick a port for its server too.
  std::optional<Text> to;
  /// If not, it looks at connections only, and not at what they carry.
  bool speaks_http = true;

  /// How the names of its environment variables start: `MY_API` for `my-api`.
  [[nodiscard]] std::string prefix() const { return variable_prefix(name); }
  bool operator==(const Link&) const = default;
};

/// `taken` are the prefixes of variables that something else sets.
std::vector<Link> parse_links(const Field& field, Strings taken);

enum class Side : uint8_t { kClient, kServer };

/// What passes on a link. A message is a WebSocket's, or a server-sent event.
enum class Traffic : uint8_t { kConnection, kRequest, kResponse, kMessage };

/// In the order of the enumeration.
const Strings& traffic_names();
inline const std::string& traffic_name(Traffic kind) { return traffic_names()[static_cast<size_t>(kind)]; }

/// What a link does to something in place of passing it on.
struct LinkFault {
  enum class Kind : uint8_t { kDrop, kDuplicate, kCut, kReset };

  Kind kind = Kind::kDrop;
  /// How many bytes a cut lets through.
  uint64_t bytes = 0;

  bool operator==(const LinkFault&) const = default;
};

}  // namespace miscue
