#include "runner/points/link/flow.h"

#include <poll.h>

#include <algorithm>
#include <array>

namespace miscue {
namespace {

using namespace std::chrono_literals;

/// No HTTP program pauses this long inside a first line, and a program of another kind may be waiting for its answer.
constexpr Duration kLongestDoubt = 500ms;

size_t offset_of_content(const Piece& piece) {
  return piece.content.empty() ? 0 : piece.content.data() - piece.bytes.data();
}

}  // namespace

Flow::Flow(Side side, Endpoint& from, Endpoint& to, Conversation& conversation, Route& route)
    : from_(from), to_(to), route_(route), framer_(side, conversation) {}

void Flow::cut_after(uint64_t bytes, std::function<void()> on_cut) {
  allowance_ = Damage{.bytes_left = bytes, .on_cut = std::move(on_cut)};
}

Flow::Ending Flow::turn(Waits& waits) {
  // A busy connection always has more, and the rest of the run needs its turn too.
  constexpr int kMostSteps = 64;
  int steps = 0;
  while (step(waits)) {
    if (++steps < kMostSteps) continue;
    waits.poller.hurry();
    break;
  }
  return is_over() ? ending_ : Ending::kNone;
}

bool Flow::step(Waits& waits) {
  if (is_over()) return false;
  if (!out_.empty() && !to_.write(out_)) {
    stop()();
    return false;
  }
  if (!out_.empty()) {
    waits.poller.on_ready(to_.fd(), POLLOUT, [] {});
    return false;
  }
  switch (state_) {
    case State::kHeld:
      return held_unit_->may_go && let_go();
    case State::kUnread:
      return await_reading(waits);
    case State::kRepeating:
      return await_repeat(waits);
    case State::kLeaving:
      if (!held_unit_->may_leave) return false;
      held_unit_.reset();
      state_ = ending_ == Ending::kNone ? State::kFree : State::kEnding;
      return true;
    case State::kEnding:
      // A reset would destroy what is still on its way.
      if (to_.delivery() != Endpoint::Progress::kUnderWay) state_ = State::kOver;
      waits.for_a_moment();
      return false;
    default:
      return take_input(waits);
  }
}

bool Flow::take_input(Waits& waits) {
  std::string_view input = std::string_view(in_).substr(framed_);
  const bool took_any = take_pieces(input);
  framed_ = in_.size() - input.size();
  if (took_any) return true;
  in_.erase(0, std::exchange(framed_, 0));
  if (framer_.awaits_other_side() && !in_.empty()) return false;

  if (has_read_all_) {
    // A unit that its sender broke off is passed on as far as it came.
    if (state_ == State::kGathering) pass(parcel_);
    if (const auto held = std::exchange(held_unit_, nullptr)) held->on_lost();
    state_ = State::kFree;
    if (!out_.empty()) return true;
    if (from_.was_reset()) ending_ = Ending::kReset;
    if (ending_ == Ending::kNone) to_.end_writing();
    state_ = ending_ == Ending::kNone ? State::kOver : State::kEnding;
    return true;
  }
  if (const std::optional<std::string_view> bytes = is_readable_ ? from_.read() : std::nullopt) {
    has_read_all_ = bytes->empty();
    unsure_until_.reset();
    input = *bytes;
    if (in_.empty()) take_pieces(input);
    in_ += input;
    return true;
  }
  is_readable_ = false;
  waits.poller.on_ready(from_.fd(), POLLIN, [this] { is_readable_ = true; });
  if (!framer_.is_unsure(in_)) return false;
  if (!unsure_until_) unsure_until_ = Clock::now() + kLongestDoubt;
  if (!waits.poller.is_due(*unsure_until_)) return false;
  framer_.give_up(in_);
  return true;
}

bool Flow::is_waiting() const {
  if (state_ == State::kRepeating) return repeat_->is_waiting();
  if (state_ == State::kUnread) return to_.waits_for_reader();
  return state_ == State::kPassing && (await_ready(from_.fd(), POLLIN, Clock::now()) == 0 || to_.waits_for_reader());
}

bool Flow::takes_pieces() const {
  return state_ == State::kFree || state_ == State::kGathering || state_ == State::kPassing;
}

bool Flow::take_pieces(std::string_view& input) {
  bool any = false;
  for (; takes_pieces(); any = true) {
    const std::optional<Piece> piece = has_read_all_ ? framer_.last(input) : framer_.next(input);
    if (!piece) break;
    take(*piece);
  }
  return any;
}

void Flow::take(const Piece& piece) {
  const bool is_dropped = damage_ && damage_->drops;
  const Interceptor::Need need =
      piece.begins != nullptr && !is_dropped ? route_.interceptor.need_of(*piece.begins) : Interceptor::Need::kNothing;
  if (need != Interceptor::Need::kNothing) {
    parcel_ = {*piece.begins};
    state_ = State::kGathering;
    wants_leave_ = need == Interceptor::Need::kWhole && piece.begins->awaits_leave && !piece.ends_unit;
  }
  if (state_ == State::kGathering) {
    gather(piece);
    if (need == Interceptor::Need::kStart || piece.ends_unit || parcel_.bytes.size() > kLargestGathered) offer();
    return;
  }
  pass(piece.bytes, std::array{Extension{offset_of_content(piece), piece.content.size()}});
  if (piece.closes && !is_dropped && ending_ == Ending::kNone) {
    ending_ = Ending::kClose;
    state_ = State::kEnding;
  }
  if (piece.ends_body) damage_.reset();
  if (piece.ends_unit && state_ == State::kPassing) state_ = State::kUnread;
}

void Flow::gather(const Piece& piece) {
  if (!piece.content.empty())
    parcel_.content.push_back({parcel_.bytes.size() + offset_of_content(piece), piece.content.size()});
  parcel_.bytes += piece.bytes;
  parcel_.unit.envelope.text += framer_.text_of(piece);
  parcel_.ends_unit = piece.ends_unit;
  parcel_.ends_body = piece.ends_body;
  if (parcel_.bytes.size() > kLargestGathered) {
    route_.interceptor.warn("size", cat("a body or message of more than ", kLargestGathered / kMiB,
                                        "MiB was matched by its start, and could not be duplicated"));
  }
}

void Flow::offer() {
  held_unit_ = route_.interceptor.offer(parcel_.unit);
  state_ = held_unit_ ? State::kHeld : State::kFree;
  if (held_unit_) {
    held_unit_->is_waiting = [this] { return is_waiting(); };
    return;
  }
  const Parcel parcel = std::exchange(parcel_, {});
  pass(parcel);
  if (parcel.ends_body) damage_.reset();
}

bool Flow::let_go() {
  using enum LinkFault::Kind;
  const Parcel parcel = std::exchange(parcel_, {});
  const auto is = [this](LinkFault::Kind kind) { return held_unit_->fault && held_unit_->fault->kind == kind; };
  if (is(kReset) || is(kDrop)) held_unit_->on_fault();
  if (is(kReset)) {
    ending_ = Ending::kReset;
    state_ = State::kOver;
    return false;
  }
  if (is(kDrop) || is(kCut))
    (parcel.unit.event ? event_damage_ : damage_) = Damage{is(kDrop), held_unit_->fault->bytes, held_unit_->on_fault};
  state_ = parcel.ends_unit ? State::kUnread : State::kPassing;
  pass(parcel);
  if (is(kDuplicate) && parcel.ends_unit && parcel.unit.kind == Traffic::kRequest) {
    repeat_ = std::make_shared<Repeat>(route_.address, parcel.bytes, parcel.unit.envelope);
  } else if (is(kDuplicate) && parcel.ends_unit) {
    pass(parcel);
    held_unit_->on_fault();
  }
  event_damage_.reset();
  if (parcel.ends_body) damage_.reset();
  return true;
}

void Flow::pass(const Parcel& parcel) { pass(parcel.bytes, parcel.content); }

void Flow::pass(std::string_view bytes, std::span<const Extension> content) {
  if ((damage_ && damage_->drops) || (event_damage_ && event_damage_->drops) || ending_ != Ending::kNone) return;
  size_t size = bytes.size();
  if (event_damage_) size = charge(*event_damage_, content, size);
  if (damage_) size = charge(*damage_, content, size);
  if (allowance_) size = charge(*allowance_, std::array{Extension{0, size}}, size);
  out_.append(bytes.substr(0, size));
}

// Counts the content among the first `size` bytes against a cut, and returns how many of those bytes may pass.
size_t Flow::charge(Damage& cut, std::span<const Extension> content, size_t size) {
  for (const Extension& extension : content) {
    const size_t count = std::min(extension.size, size - std::min(extension.offset, size));
    if (count > cut.bytes_left) {
      cut.on_cut();
      ending_ = Ending::kClose;
      state_ = held_unit_ ? State::kUnread : State::kEnding;
      return extension.offset + cut.bytes_left;
    }
    cut.bytes_left -= count;
  }
  return size;
}

bool Flow::await_reading(Waits& waits) {
  const bool was_dropped = held_unit_->fault && held_unit_->fault->kind == LinkFault::Kind::kDrop;
  const Endpoint::Progress progress = was_dropped ? Endpoint::Progress::kDone : to_.reading();
  if (progress == Endpoint::Progress::kUnderWay) {
    waits.for_a_moment();
    return false;
  }
  if (progress == Endpoint::Progress::kFailed) {
    stop()();
  } else if (repeat_) {
    route_.repeats.push_back(repeat_);
    state_ = State::kRepeating;
  } else {
    finish();
  }
  return true;
}

bool Flow::await_repeat(Waits& waits) {
  if (repeat_->progress() == Endpoint::Progress::kUnderWay) {
    waits.for_a_moment();
    return false;
  }
  if (std::exchange(repeat_, nullptr)->progress() == Endpoint::Progress::kDone) held_unit_->on_fault();
  finish();
  return true;
}

void Flow::finish() {
  state_ = State::kLeaving;
  held_unit_->on_done();
}

std::function<void()> Flow::stop() {
  const bool is_reset =
      held_unit_ && held_unit_->may_go && held_unit_->fault && held_unit_->fault->kind == LinkFault::Kind::kReset;
  const bool was_read =
      state_ == State::kUnread && out_.empty() && !repeat_ && to_.reading() == Endpoint::Progress::kDone;
  const bool was_done = state_ == State::kLeaving;
  state_ = State::kOver;
  return [held = std::exchange(held_unit_, nullptr), is_done = is_reset || was_read, was_done] {
    if (held && !was_done) is_done ? held->on_done() : held->on_lost();
  };
}

}  // namespace miscue
