#pragma once

#include <deque>

#include "fixture/base/units.h"
#include "runner/points/link/head.h"

namespace miscue {

/// The most of one body or message that a link keeps, to match its text or to send it twice.
constexpr size_t kLargestGathered = 32 * kMiB;

/// Something on a link that can become a point.
struct Unit {
  Traffic kind = Traffic::kConnection;
  Side from = Side::kClient;
  /// The request that it is or belongs to, with its own text.
  Envelope envelope;
  int status = 0;
  std::optional<std::string> event;
  /// Its sender waits for "100 Continue" before it sends the body.
  bool awaits_leave = false;
  /// What its text has to be freed of before it can be matched.
  Strings compressions;
};

/// A run of bytes that belongs to one unit, or to none.
struct Piece {
  /// To pass on.
  std::string_view bytes;
  /// What they add to the unit's text. WebSocket clients mask it: see `Framer::text_of`.
  std::string_view payload;
  /// The part of `bytes` that is the body or the message itself, without the framing of chunks and frames.
  std::string_view content;
  const Unit* begins = nullptr;
  bool ends_unit = false;
  /// Mostly the same. But a stream of events, as a unit, ends with its head, and each event is a unit inside its body.
  bool ends_body = false;
  /// The receiver can tell that the body has ended only if the connection is closed after this.
  bool closes = false;
};

/// What the two directions of a connection know of each other.
struct Conversation {
  enum class Protocol { kHttp, kSwitching, kWebSocket, kBytes };

  Protocol protocol = Protocol::kHttp;
  /// The requests that have not been answered. On a WebSocket, the one that opened it.
  std::deque<Envelope> requests;
  /// Points look at messages, so events are passed on one by one and messages are not compressed.
  bool shows_messages = false;
  /// Points look at the text of responses or events, so those are not compressed.
  bool shows_answers = false;
  /// Points drop or repeat messages, so a stream of events cannot promise its length.
  bool changes_messages = false;
  /// Points look at more than connections, so the connection is kept from turning into HTTP/2.
  bool stays_http1 = false;
  /// The client speaks HTTP/1.0.
  bool has_old_client = false;
  /// The link has said "100 Continue" in the server's name.
  bool gave_leave = false;
  /// The first bytes that were not the protocol, and who sent them.
  std::optional<std::pair<Side, std::string>> foreign;
  /// Why else points cannot see what is being sent, to be taken and told to the user.
  std::optional<std::string> blind_spot;
};

/// Cuts what one side sends into units: HTTP/1 messages, server-sent events and WebSocket messages. It does no I/O,
/// and keeps no more than one head or one event. From the first byte that it does not understand, it passes on all.
class Framer {
 public:
  Framer(Side from, Conversation& conversation) : from_(from), conversation_(conversation) {}

  /// Takes a piece off the front of `input`. Nothing if that needs more bytes, or the other side's answer. The piece is
  /// good until the next call.
  std::optional<Piece> next(std::string_view& input);

  /// The same after the sender's last byte, until it gives nothing.
  std::optional<Piece> last(std::string_view& input);

  /// The latest piece's payload as its sender meant it.
  [[nodiscard]] std::string text_of(const Piece& piece) const;

  /// Whether it waits for the rest of a first line, which in another protocol might never come.
  [[nodiscard]] bool is_unsure(std::string_view input) const;
  /// Takes these bytes, and all that follow in both directions, for another protocol.
  void give_up(std::string_view input);

  [[nodiscard]] bool awaits_other_side() const {
    return from_ == Side::kClient && state_ == State::kBetween &&
           conversation_.protocol == Conversation::Protocol::kSwitching;
  }

 private:
  enum class State { kBetween, kBody, kChunkSize, kChunk, kChunkEnd, kTrailer, kPayload };

  std::optional<Piece> step(std::string_view& input);
  std::optional<Piece> read_head(std::string_view& input);
  void begin_request(const Head& head, Piece& piece);
  bool begin_response(const Head& head, Piece& piece);
  void switch_protocol(const Head& head);
  void begin_events(const Head& head, Piece& piece);
  bool find_body(const Head& head, uint64_t otherwise);
  Piece read_payload(std::string_view& input);
  std::optional<Piece> read_chunk_line(std::string_view& input);
  std::optional<Piece> read_frame_header(std::string_view& input);
  std::optional<Piece> next_event();
  std::optional<Piece> refuse(std::string_view& input);

  Side from_;
  Conversation& conversation_;
  State state_ = State::kBetween;
  Unit unit_;
  /// What is left of the body, the chunk or the frame.
  uint64_t left_ = 0;
  bool is_chunked_ = false;
  /// For a piece whose bytes are not the input's own.
  std::string made_;

  /// The body is a stream of events that is being taken apart.
  bool splits_events_ = false;
  /// How the end of that body is shown, if its Content-Length has been taken out.
  enum class NewFraming : uint8_t { kNone, kChunks, kClose } new_framing_ = NewFraming::kNone;
  std::string events_head_;
  std::string events_;
  size_t events_taken_ = 0;
  size_t events_scanned_ = 0;
  std::string event_bytes_;
  std::string event_data_;
  /// What ends that body, once it has come.
  std::optional<std::string> events_end_;

  bool is_in_message_ = false;
  bool is_control_frame_ = false;
  bool is_last_frame_ = false;
  std::string mask_;
  /// How much of the frame's payload has gone by.
  uint64_t unmasked_ = 0;
};

}  // namespace miscue
