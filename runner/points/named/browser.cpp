#include "runner/points/named/browser.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/websocket/stream.hpp>

#include "fixture/base/sockets.h"
#include "fixture/base/surroundings.h"
#include "runner/points/link/listeners.h"

namespace miscue {
namespace {

/// All that passes here is a few bytes, which a socket always has room for.
void send_short(Endpoint& end, std::string bytes) { (void)end.write(bytes); }

/// Has Beast answer the opening request, which has this key. Returns whether the connection is now a WebSocket.
bool accept_websocket(int fd, const std::string& key) {
  namespace beast = boost::beast;
  using boost::asio::ip::tcp;
  beast::http::request<beast::http::empty_body> request(beast::http::verb::get, "/", 11);
  request.set("Host", "127.0.0.1");
  request.set("Connection", "Upgrade");
  request.set("Upgrade", "websocket");
  request.set("Sec-WebSocket-Version", "13");
  request.set("Sec-WebSocket-Key", key);
  boost::asio::io_context never_run;
  beast::websocket::stream<tcp::socket, false> stream(never_run, tcp::v4(), dup(fd));
  beast::error_code refused;
  stream.accept(request, refused);
  return !refused;
}

}  // namespace

BrowserBridges::BrowserBridges(std::function<void(Fd)> admit)
    : listener_(listen_on_loopback(0)), path_(cat("/", secret_bits(), secret_bits())), admit_(std::move(admit)) {
  fcntl(listener_.get(), F_SETFL, O_NONBLOCK);
}

std::string BrowserBridges::url() const { return cat("ws://127.0.0.1:", local_port(listener_), path_); }

void BrowserBridges::watch(Poller& poller) {
  bridges_.remove_if([](const Bridge& bridge) { return bridge.has_ended; });
  for (Bridge& bridge : bridges_) {
    poller.on_readable(bridge.page.fd(), [this, &bridge] { hear_page(bridge); });
    poller.on_readable(bridge.keeper.fd(), [&bridge] { hear_keeper(bridge); });
  }
  poller.on_readable(listener_.get(), [this] {
    for (Fd& socket : accept_waiting(listener_.get())) bridges_.emplace_back(std::move(socket));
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
  const std::optional<std::string> key = request.header("Sec-WebSocket-Key");
  if (request.path != path_ || !key) {
    send_short(bridge.page, "HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
    return false;
  }
  if (!accept_websocket(bridge.page.fd(), *key)) return false;
  bridge.conversation.protocol = Conversation::Protocol::kWebSocket;
  auto [ours, clients] = socket_pair(SOCK_NONBLOCK);
  bridge.keeper = Endpoint(std::move(ours));
  admit_(std::move(clients));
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
