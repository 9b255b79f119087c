#include "runner/points/link/connection.h"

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
  const Unit unit{Traffic::kConnection};
  if (route.interceptor.need_of(unit) != Interceptor::Need::kNothing) held_unit_ = route.interceptor.offer(unit);
}

bool Connection::open(Waits& waits) {
  if (held_unit_ && !held_unit_->may_go) return false;
  if (held_unit_ && held_unit_->fault && held_unit_->fault->kind != LinkFault::Kind::kCut) {
    end(held_unit_->fault->kind == LinkFault::Kind::kReset ? Flow::Ending::kReset : Flow::Ending::kClose);
    held_unit_->on_fault();
    held_unit_->on_done();
    return false;
  }
  if (!is_connected_) connect(waits);
  if (held_unit_ && held_unit_->may_leave) held_unit_.reset();
  return is_connected_ && !held_unit_;
}

void Connection::connect(Waits& waits) {
  const Endpoint::Progress progress = server_.connect(route_.address);
  if (progress == Endpoint::Progress::kUnderWay) waits.for_a_moment();
  if (progress == Endpoint::Progress::kFailed) {
    const LinkAddress& to = route_.address;
    route_.interceptor.warn("server", cat("nothing listened at ", to.hosts.empty() ? to.path : cat("port ", to.port),
                                          ", so a client was reset"));
    end(Flow::Ending::kReset);
    if (held_unit_) std::exchange(held_unit_, nullptr)->on_lost();
  }
  is_connected_ = progress == Endpoint::Progress::kDone;
  if (!held_unit_) return;
  held_unit_->is_waiting = [this] { return !is_connected_; };
  if (is_connected_ && held_unit_->fault) down_.cut_after(held_unit_->fault->bytes, held_unit_->on_fault);
  if (is_connected_) held_unit_->on_done();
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
  if (conversation_.protocol != before) waits.poller.hurry();

  if (const auto foreign = std::exchange(conversation_.foreign, std::nullopt)) {
    route_.interceptor.warn("protocol", cat("the ", foreign->first == Side::kClient ? "client" : "server", " sent \"",
                                            spelt_out(foreign->second),
                                            "\", which is neither HTTP/1 nor WebSocket; such a connection passes "
                                            "unchanged, and no point sees what it carries"));
  }
  if (auto blind_spot = std::exchange(conversation_.blind_spot, std::nullopt))
    route_.interceptor.warn("blind spot", *std::move(blind_spot));
  if (ending == Flow::Ending::kNone && up_.is_over() && down_.is_over()) ending = Flow::Ending::kClose;
  if (ending != Flow::Ending::kNone) end(ending);
  return !has_ended_;
}

void Connection::end(Flow::Ending ending) {
  // Whoever is told may let a thread go on, which must find the connection ended.
  const std::array lost = {up_.stop(), down_.stop()};
  for (Endpoint* one : {&client_, &server_}) ending == Flow::Ending::kReset ? one->reset() : one->close();
  for (const auto& tell : lost) tell();
  has_ended_ = true;
}

}  // namespace miscue
