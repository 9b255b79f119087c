#include "runner/points/link/framer.h"

#include <array>
#include <charconv>
#include <utility>

#include "runner/points/link/head.h"

namespace miscue {
namespace {

using Protocol = Conversation::Protocol;

/// Four times what Node takes, and as much as Python's server does in one line.
constexpr size_t kLongestHead = 64 * kKiB;
/// Bounds the memory for a client that sends requests and reads no answer.
constexpr size_t kMostUnanswered = 10'000;
constexpr uint64_t kUntilClosed = UINT64_MAX;

std::string_view take_front(std::string_view& input, size_t size) {
  const std::string_view front = input.substr(0, size);
  input.remove_prefix(front.size());
  return front;
}

std::string as_chunk(std::string_view bytes) {
  std::array<char, 16> digits{};
  const char* end = std::to_chars(digits.begin(), digits.end(), bytes.size(), 16).ptr;
  return cat(std::string_view(digits.data(), end), "\r\n", bytes, "\r\n");
}

/// Up to the end of the first empty line. In a stream of events, a line may end with CR, LF or both.
std::optional<size_t> length_of_event(std::string_view text) {
  for (size_t at = text.find_first_of("\r\n"); at != std::string::npos; at = text.find_first_of("\r\n", at + 1)) {
    for (const std::string_view end : {"\n\n", "\n\r\n", "\r\r\n", "\r\r"}) {
      if (text.substr(at).starts_with(end)) return at + end.size();
    }
  }
  return std::nullopt;
}

/// The type of a server-sent event, and its data. Nothing for one that a client would not dispatch.
std::optional<std::string> read_event(std::string_view lines, std::string& data) {
  std::string type = "message";
  Strings parts;
  if (lines.starts_with("\xEF\xBB\xBF")) lines.remove_prefix(3);
  const std::string text = replace_all(lines, "\r", "\n");
  for (std::string_view line : split(text, '\n')) {
    const std::string_view field = take_front(line, line.find(':'));
    take_front(line, line.starts_with(": ") ? 2 : 1);
    if (field == "event") type = line;
    if (field == "data") parts.emplace_back(line);
  }
  data = join(parts, "\n");
  return parts.empty() ? std::nullopt : std::optional(type);
}

/// A request without its offer to go on in HTTP/2 (RFC 7540, section 3.2), which a server is free to decline anyway.
std::string without_h2c(std::string_view bytes, const Head& head) {
  std::string rest(bytes);
  for (const char* header : {"Upgrade", "HTTP2-Settings", "Connection"}) rest = Head::without(rest, header);
  Strings options = head.items("Connection");
  std::erase_if(options, [](const std::string& option) { return option == "upgrade" || option == "http2-settings"; });
  return options.empty() ? rest : Head::with(rest, "Connection", join(options, ", "));
}

}  // namespace

std::optional<Piece> Framer::next(std::string_view& input) {
  while (splits_events_) {
    if (std::optional<Piece> event = next_event()) return event;
    const std::optional<Piece> piece = step(input);
    if (!piece) return std::nullopt;
    events_ += piece->payload;
    // The events get chunks of their own, so of the sender's only the last is kept.
    const bool is_kept = piece->payload.empty() && (piece->ends_body || state_ == State::kTrailer);
    if (is_kept) made_ += piece->bytes;
    if (piece->ends_body && new_framing_ == NewFraming::kChunks) made_ = as_chunk({});
    if (piece->ends_body) events_end_ = std::exchange(made_, {});
  }
  return step(input);
}

std::optional<Piece> Framer::last(std::string_view& input) {
  if (std::optional<Piece> piece = next(input)) return piece;
  if (splits_events_) {
    events_end_ = cat(std::exchange(made_, {}), take_front(input, input.size()));
    state_ = State::kBetween;
    return next_event();
  }
  if (awaits_other_side() && !input.empty()) return std::nullopt;
  if (!input.empty()) {
    if (is_unsure(input)) give_up(input);
    return Piece{take_front(input, input.size())};
  }
  if (state_ != State::kBody || left_ != kUntilClosed) return std::nullopt;
  state_ = State::kBetween;
  return Piece{.ends_unit = true, .ends_body = true};
}

std::optional<Piece> Framer::step(std::string_view& input) {
  if (input.empty() || awaits_other_side()) return std::nullopt;
  switch (state_) {
    case State::kBetween:
      if (conversation_.protocol == Protocol::kBytes) return Piece{take_front(input, input.size())};
      return conversation_.protocol == Protocol::kWebSocket ? read_frame_header(input) : read_head(input);
    case State::kBody:
    case State::kChunk:
    case State::kPayload:
      return read_payload(input);
    default:
      return read_chunk_line(input);
  }
}

bool Framer::is_unsure(std::string_view input) const {
  return state_ == State::kBetween && conversation_.protocol == Protocol::kHttp && !input.empty() &&
         !contains(input, "\n");
}

void Framer::give_up(std::string_view input) {
  // Enough for a warning to show which protocol it is.
  constexpr size_t kShown = 24;
  if (conversation_.protocol != Protocol::kBytes) conversation_.foreign.emplace(from_, input.substr(0, kShown));
  conversation_.protocol = Protocol::kBytes;
  state_ = State::kBetween;
}

std::optional<Piece> Framer::refuse(std::string_view& input) {
  give_up(input);
  return Piece{.bytes = take_front(input, input.size()), .ends_unit = true, .ends_body = true};
}

std::optional<Piece> Framer::read_head(std::string_view& input) {
  // Some clients end a body with a line that they did not count.
  if (input.starts_with('\r') || input.starts_with('\n')) return Piece{take_front(input, 1)};
  if (!Head::may_begin(input, from_)) return refuse(input);
  const std::optional<size_t> length = Head::length_in(input);
  if (!length) return input.size() > kLongestHead ? refuse(input) : std::nullopt;
  const std::optional<Head> head = Head::parse(input.substr(0, *length), from_);
  if (!head || conversation_.requests.size() == kMostUnanswered) return refuse(input);

  Piece piece{.bytes = input.substr(0, *length), .begins = &unit_};
  if (!(from_ == Side::kClient ? find_body(*head, 0) : begin_response(*head, piece))) return refuse(input);
  if (from_ == Side::kClient) begin_request(*head, piece);
  input.remove_prefix(*length);
  piece.ends_body = state_ == State::kBetween;
  piece.ends_unit = piece.ends_unit || piece.ends_body;
  return piece;
}

void Framer::begin_request(const Head& head, Piece& piece) {
  unit_ = {Traffic::kRequest, from_, head.envelope};
  unit_.awaits_leave = head.says("Expect", "100-continue");
  unit_.compressions = compressions_of(head);
  conversation_.requests.push_back(head.envelope);
  conversation_.has_old_client = head.is_old;
  if (conversation_.stays_http1 && head.items("Upgrade") == Strings{"h2c"}) {
    piece.bytes = made_ = without_h2c(piece.bytes, head);
  } else if (head.envelope.header("Upgrade") || head.envelope.http_method == "CONNECT") {
    conversation_.protocol = Protocol::kSwitching;
  }
  if (conversation_.shows_messages) piece.bytes = made_ = Head::without(piece.bytes, "Sec-WebSocket-Extensions");
  if (conversation_.shows_answers && offers_compression(head))
    piece.bytes = made_ = Head::without(piece.bytes, "Accept-Encoding");
}

// RFC 9112, section 6.3.
bool Framer::begin_response(const Head& head, Piece& piece) {
  constexpr int kContinue = 100;
  constexpr int kSwitching = 101;
  if (head.status < 200 && head.status != kSwitching) {
    piece.begins = nullptr;
    if (head.status == kContinue && std::exchange(conversation_.gave_leave, false)) piece.bytes = {};
    return true;
  }
  conversation_.gave_leave = false;
  std::deque<Envelope>& requests = conversation_.requests;
  unit_ = {Traffic::kResponse, from_, requests.empty() ? Envelope() : requests.front(), head.status};
  const std::string& method = unit_.envelope.http_method;
  if (head.status == kSwitching || (method == "CONNECT" && head.status < 300)) {
    switch_protocol(head);
    return true;
  }
  if (!requests.empty()) requests.pop_front();
  if (requests.empty() && conversation_.protocol == Protocol::kSwitching) conversation_.protocol = Protocol::kHttp;
  if (method == "HEAD" || head.status == 204 || head.status == 304) return true;
  if (!find_body(head, kUntilClosed)) return false;
  unit_.compressions = compressions_of(head);
  piece.ends_unit = head.says("Content-Type", "text/event-stream");
  if (piece.ends_unit && state_ != State::kBetween && conversation_.shows_messages) begin_events(head, piece);
  return true;
}

void Framer::switch_protocol(const Head& head) {
  conversation_.protocol = head.says("Upgrade", "websocket") ? Protocol::kWebSocket : Protocol::kBytes;
  if (conversation_.protocol == Protocol::kWebSocket) return;
  const std::optional<std::string> protocol = head.envelope.header("Upgrade");
  conversation_.blind_spot = cat("a connection turned into ", protocol ? quote(shorten(*protocol, 40)) : "a tunnel",
                                 "; from there it passes unchanged, and no point sees what it carries");
}

void Framer::begin_events(const Head& head, Piece& piece) {
  if (!unit_.compressions.empty()) {
    conversation_.blind_spot = cat("the server compressed a stream of events with ", unit_.compressions.back(),
                                   " unasked; it passes unchanged, and no point sees its events");
    return;
  }
  splits_events_ = true;
  made_.clear();
  new_framing_ = NewFraming::kNone;
  if (!conversation_.changes_messages || is_chunked_ || left_ == kUntilClosed) return;
  const std::string rest = Head::without(piece.bytes, "Content-Length");
  if (head.is_old || conversation_.has_old_client) {
    new_framing_ = NewFraming::kClose;
    events_head_ = Head::with(Head::without(Head::without(rest, "Connection"), "Keep-Alive"), "Connection", "close");
  } else {
    new_framing_ = NewFraming::kChunks;
    events_head_ = Head::with(rest, "Transfer-Encoding", "chunked");
  }
  piece.bytes = events_head_;
}

bool Framer::find_body(const Head& head, uint64_t otherwise) {
  is_chunked_ = head.says("Transfer-Encoding", "chunked");
  const std::optional<std::string> length = head.envelope.header("Content-Length");
  if (length && !is_chunked_ && parse_integer(*length).value_or(-1) < 0) return false;
  left_ = length && !is_chunked_ ? *parse_integer(*length) : otherwise;
  state_ = is_chunked_ ? State::kChunkSize : left_ > 0 ? State::kBody : State::kBetween;
  return true;
}

Piece Framer::read_payload(std::string_view& input) {
  const std::string_view bytes = take_front(input, std::min<uint64_t>(left_, input.size()));
  Piece piece{.bytes = bytes, .payload = state_ == State::kPayload && is_control_frame_ ? "" : bytes};
  piece.content = piece.payload;
  unmasked_ += bytes.size();
  if (left_ != kUntilClosed) left_ -= bytes.size();
  if (left_ > 0) return piece;
  piece.ends_unit = piece.ends_body = state_ == State::kBody || (state_ == State::kPayload && is_last_frame_);
  state_ = state_ == State::kChunk ? State::kChunkEnd : State::kBetween;
  return piece;
}

std::optional<Piece> Framer::read_chunk_line(std::string_view& input) {
  const size_t end = input.find('\n');
  if (end == std::string::npos) return input.size() > kLongestHead ? refuse(input) : std::nullopt;
  const bool is_empty = end == 0 || (end == 1 && input[0] == '\r');
  if (state_ == State::kChunkSize) {
    if (std::from_chars(input.data(), &input[end], left_, 16).ec != std::errc()) return refuse(input);
    state_ = left_ > 0 ? State::kChunk : State::kTrailer;
  } else if (state_ == State::kChunkEnd) {
    if (!is_empty) return refuse(input);
    state_ = State::kChunkSize;
  } else if (is_empty) {
    state_ = State::kBetween;
  }
  const bool ends = state_ == State::kBetween;
  return Piece{.bytes = take_front(input, end + 1), .ends_unit = ends, .ends_body = ends};
}

// RFC 6455, section 5.2.
std::optional<Piece> Framer::read_frame_header(std::string_view& input) {
  const auto byte = [&input](size_t at) { return static_cast<unsigned char>(input[at]); };
  const unsigned opcode = byte(0) & 0x0FU;
  is_control_frame_ = opcode >= 8;
  if (opcode % 8 > 2 || (!is_control_frame_ && (opcode == 0) != is_in_message_)) return refuse(input);
  if (input.size() < 2) return std::nullopt;
  const bool is_masked = (byte(1) & 0x80U) != 0;
  if (is_masked != (from_ == Side::kClient)) return refuse(input);
  left_ = byte(1) & 0x7FU;
  const size_t length_bytes = left_ == 127 ? 8 : left_ == 126 ? 2 : 0;
  const size_t size = 2 + length_bytes + (is_masked ? 4 : 0);
  if (input.size() < size) return std::nullopt;
  for (size_t i = 0; i < length_bytes; ++i) left_ = (i == 0 ? 0 : left_ << 8U) | byte(2 + i);
  mask_ = input.substr(2 + length_bytes, is_masked ? 4 : 0);
  unmasked_ = 0;

  Piece piece;
  is_last_frame_ = !is_control_frame_ && (byte(0) & 0x80U) != 0;
  if (!is_control_frame_) is_in_message_ = !is_last_frame_;
  if (!is_control_frame_ && opcode != 0) {
    unit_.kind = Traffic::kMessage;
    unit_.from = from_;
    unit_.awaits_leave = false;
    unit_.compressions.clear();
    piece.begins = &unit_;
  }
  if (left_ > 0) state_ = State::kPayload;
  piece.ends_unit = piece.ends_body = left_ == 0 && is_last_frame_;
  piece.bytes = take_front(input, size);
  return piece;
}

std::string Framer::text_of(const Piece& piece) const {
  std::string text(piece.payload);
  for (size_t i = 0; i < text.size() && !mask_.empty(); ++i)
    text[i] = static_cast<char>(text[i] ^ mask_[(unmasked_ - text.size() + i) % mask_.size()]);
  return text;
}

std::optional<Piece> Framer::next_event() {
  const std::string_view waiting = std::string_view(events_).substr(events_taken_);
  const std::optional<size_t> end = length_of_event(waiting.substr(events_scanned_));
  const bool is_whole = end.has_value();
  if (!is_whole && !events_end_ && waiting.size() < kLargestGathered) {
    events_scanned_ = waiting.size() - std::min<size_t>(waiting.size(), 2);
    events_.erase(0, std::exchange(events_taken_, 0));
    return std::nullopt;
  }
  if (waiting.empty()) {
    splits_events_ = false;
    made_ = *std::exchange(events_end_, std::nullopt);
    return Piece{.bytes = made_, .ends_body = true, .closes = new_framing_ == NewFraming::kClose};
  }
  const std::string_view lines = waiting.substr(0, is_whole ? events_scanned_ + *end : waiting.size());
  events_taken_ += lines.size();
  events_scanned_ = 0;
  const bool is_chunk = is_chunked_ || new_framing_ == NewFraming::kChunks;
  event_bytes_ = is_chunk ? as_chunk(lines) : lines;
  const std::string_view content =
      std::string_view(event_bytes_).substr(is_chunk ? event_bytes_.find('\n') + 1 : 0, lines.size());
  unit_.event = is_whole ? read_event(lines, event_data_) : std::nullopt;
  unit_.kind = Traffic::kMessage;
  if (!unit_.event) return Piece{.bytes = event_bytes_, .content = content};
  return Piece{.bytes = event_bytes_, .payload = event_data_, .content = content, .begins = &unit_, .ends_unit = true};
}

}  // namespace miscue
