#pragma once

#include <functional>
#include <list>

#include "runner/linux/poller.h"
#include "runner/points/link/endpoint.h"
#include "runner/points/link/framer.h"

namespace miscue {

/// Where a page in a browser, which cannot reach a Unix socket, brings its points: a WebSocket on loopback. Each one is
/// bridged to a socket that speaks as any other client does.
class BrowserBridges {
 public:
  explicit BrowserBridges(std::function<void(Fd)> admit);

  /// `$MISCUE_URL`.
  [[nodiscard]] std::string url() const;
  void watch(Poller& poller);

 private:
  struct Bridge {
    explicit Bridge(Fd socket) : page(std::move(socket)) {}

    Endpoint page;
    Endpoint keeper;
    Conversation conversation;
    Framer framer{Side::kClient, conversation};
    std::string unframed;
    bool has_ended = false;
  };

  void hear_page(Bridge& bridge);
  bool shake_hands(Bridge& bridge, const Envelope& request);
  static void hear_keeper(Bridge& bridge);

  Fd listener_;
  /// Any page may connect to a port, so only those that were given this path are let in.
  std::string path_;
  std::function<void(Fd)> admit_;
  std::list<Bridge> bridges_;
};

}  // namespace miscue
