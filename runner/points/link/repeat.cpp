#include "runner/points/link/repeat.h"

#include <poll.h>

namespace miscue {

Repeat::Repeat(const LinkAddress& address, std::string request, Envelope envelope)
    : address_(address), request_(std::move(request)) {
  conversation_.requests.push_back(std::move(envelope));
}

bool Repeat::turn(Waits& waits) {
  using enum Endpoint::Progress;
  if (progress_ == kUnderWay) {
    const Endpoint::Progress connection = is_connected_ ? kDone : server_.connect(address_);
    is_connected_ = connection == kDone;
    if (connection == kFailed || (is_connected_ && !request_.empty() && !server_.write(request_))) progress_ = kFailed;
    if (progress_ == kUnderWay && request_.empty()) progress_ = server_.reading();
    waits.for_a_moment();
  }
  if (progress_ != kDone) return progress_ == kUnderWay;
  if (!take_answer()) return false;
  waits.poller.on_ready(server_.fd(), POLLIN, [] {});
  return true;
}

bool Repeat::take_answer() {
  const std::optional<std::string_view> bytes = server_.read();
  if (!bytes) return true;
  answer_ += *bytes;
  std::string_view rest = answer_;
  while (const std::optional<Piece> piece = framer_.next(rest)) {
    has_head_ = has_head_ || piece->begins != nullptr;
    if (has_head_ && piece->ends_body) return false;
  }
  answer_.erase(0, answer_.size() - rest.size());
  return !bytes->empty();
}

}  // namespace miscue
