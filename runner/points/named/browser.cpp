#include "runner/points/named/browser.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <array>
#include <boost/beast/websocket/detail/hybi13.hpp>

#include "fixture/base/sockets.h"
#include "fixture/base/surroundings.h"
#include "runner/points/link/listeners.h"

namespace miscue {
namespace {

/// All that passes here is a few bytes, which a socket always has room for.
void send_short(Endpoint& end, std::string bytes) { (void)end.write(bytes); }

}  // namespace

BrowserListener::BrowserListener() : listener(listen_on_loopback(0)) {
  fcntl(listener.get(), F_SETFL, O_NONBLOCK);
  path = cat("/", secret_bits(), secret_bits());
}

std::string BrowserListener::url() const { return cat("ws://127.0.0.1:", local_port(listener), path); }

void BrowserBridges::watch(Poller& poller) {
  bridges_.remove_if([](const Bridge& bridge) { return bridge.has_ended; });
  for (Bridge& bridge : bridges_) {
    poller.on_readable(bridge.page.fd(), [this, &bridge] { hear_page(bridge); });
    poller.on_readable(bridge.keeper.fd(), [&bridge] { hear_keeper(bridge); });
  }
  poller.on_readable(listener_.listener.get(), [this] {
    for (Fd& socket : accept_waiting(listener_.listener.get())) bridges_.emplace_back(std::move(socket));
  });
}

void BrowserBridges::hear_page(Bridge& bridge) {
  const std::optional<std::string_view> bytes = bridge.page.read();
  if (!bytes) return;
  bridge.has_ended = bridge.has_ended || bytes->empty();
  std::string_view rest = bridge.unframed += *bytes;
  while (const std::optional<Piece> piece = bridge.has_ended ? std::nullopt : bridge.framer.next(rest)) {
    if (bridge.conversation.protocol != Conversation::Protocol::kWebSocket) {
      bridge.has_ended = piece->begins == nullptr || !shake_hands(bridge, piece->begins->envelope);
    } else if (!piece->payload.empty()) {
      send_short(bridge.keeper, bridge.framer.text_of(*piece));
    } else {
      // A browser's only control frame is the one that closes.
      bridge.has_ended = piece->bytes.starts_with('\x88');
    }
  }
  bridge.unframed.erase(0, bridge.unframed.size() - rest.size());
}

bool BrowserBridges::shake_hands(Bridge& bridge, const Envelope& request) {
  namespace websocket = boost::beast::websocket::detail;
  const std::string key = request.header("Sec-WebSocket-Key").value_or("");
  if (request.path != listener_.path || key.empty() || key.size() > websocket::sec_ws_key_type::static_capacity) {
    send_short(bridge.page, "HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
    return false;
  }
  websocket::sec_ws_accept_type answer;
  websocket::make_sec_ws_accept(answer, key);
  send_short(bridge.page, cat("HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n",
                              "Sec-WebSocket-Accept: ", answer.c_str(), "\r\n\r\n"));
  bridge.conversation.protocol = Conversation::Protocol::kWebSocket;
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends.data()) != 0)
    throw_errno("cannot make a socket");
  bridge.keeper = Endpoint(Fd(ends[0]));
  admit_(Fd(ends[1]));
  return true;
}

void BrowserBridges::hear_keeper(Bridge& bridge) {
  const std::optional<std::string_view> bytes = bridge.keeper.read();
  if (!bytes) return;
  // A text frame for each byte, and at the end a frame that closes with status 1000.
  for (const char byte : *bytes) send_short(bridge.page, {'\x81', 1, byte});
  if (bytes->empty()) send_short(bridge.page, "\x88\x02\x03\xe8");
  bridge.has_ended = bridge.has_ended || bytes->empty();
}

}  // namespace miscue
