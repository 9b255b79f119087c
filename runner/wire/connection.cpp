#include "runner/wire/connection.h"

#include <array>
#include <utility>

namespace miscue {
namespace {

/// With every byte that is not plain ASCII spelt out.
std::string spelt_out(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes) {
    const bool is_plain = byte >= ' ' && byte <= '~';
    text += is_plain ? std::string(1, static_cast<char>(byte)) : "\\x" + hex(byte, 2);
  }
  return text;
}

}  // namespace

Connection::Connection(Fd client, Route& route)
    : route_(route), client_(std::move(client)), conversation_(route.opening) {
  const Unit unit{Traffic::Kind::kConnection};
  if (route.junction.need_of(unit) != Junction::Need::kNothing) ticket_ = route.junction.offer(unit);
}

bool Connection::open(Waits& waits) {
  if (ticket_ && !ticket_->may_go) return false;
  if (ticket_ && ticket_->mishap && ticket_->mishap->kind != Mishap::Kind::kCut) {
    end(ticket_->mishap->kind == Mishap::Kind::kReset ? Flow::Ending::kReset : Flow::Ending::kClose);
    ticket_->on_mishap();
    ticket_->on_done();
    return false;
  }
  if (!is_connected_) connect(waits);
  if (ticket_ && ticket_->may_leave) ticket_.reset();
  return is_connected_ && !ticket_;
}

void Connection::connect(Waits& waits) {
  const End::Progress progress = server_.connect(route_.address);
  if (progress == End::Progress::kUnderWay) waits.for_a_moment();
  if (progress == End::Progress::kFailed) {
    const LinkAddress& to = route_.address;
    route_.junction.warn("server", cat("nothing listened at ", to.hosts.empty() ? to.path : cat("port ", to.port),
                                       ", so a client was reset"));
    end(Flow::Ending::kReset);
    if (ticket_) std::exchange(ticket_, nullptr)->on_lost();
  }
  is_connected_ = progress == End::Progress::kDone;
  if (!ticket_) return;
  ticket_->is_waiting = [this] { return !is_connected_; };
  if (is_connected_ && ticket_->mishap) down_.cut_after(ticket_->mishap->bytes, ticket_->on_mishap);
  if (is_connected_) ticket_->on_done();
}

bool Connection::turn(Waits& waits) {
  if (!open(waits)) return !has_ended_;
  Flow::Ending ending = up_.turn(waits);
  if (up_.take_wish_for_leave()) {
    down_.interject("HTTP/1.1 100 Continue\r\n\r\n");
    conversation_.gave_leave = true;
  }
  const Conversation::Protocol before = conversation_.protocol;
  if (ending == Flow::Ending::kNone) ending = down_.turn(waits);
  // The client's bytes may have been waiting to learn what they are.
  if (conversation_.protocol != before) waits.for_nothing();

  if (const auto foreign = std::exchange(conversation_.foreign, std::nullopt)) {
    route_.junction.warn("protocol", cat("the ", foreign->first == Side::kClient ? "client" : "server", " sent \"",
                                         spelt_out(foreign->second),
                                         "\", which is neither HTTP/1 nor WebSocket; such a connection passes "
                                         "unchanged, and no point sees what it carries"));
  }
  if (auto blind_spot = std::exchange(conversation_.blind_spot, std::nullopt))
    route_.junction.warn("blind spot", *std::move(blind_spot));
  if (ending == Flow::Ending::kNone && up_.is_over() && down_.is_over()) ending = Flow::Ending::kClose;
  if (ending != Flow::Ending::kNone) end(ending);
  return !has_ended_;
}

void Connection::end(Flow::Ending ending) {
  // Whoever is told may let a thread go on, which must find the connection ended.
  const std::array lost = {up_.stop(), down_.stop()};
  for (End* one : {&client_, &server_}) ending == Flow::Ending::kReset ? one->reset() : one->close();
  for (const auto& tell : lost) tell();
  has_ended_ = true;
}

}  // namespace miscue
