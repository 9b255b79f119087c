#pragma once

#include <memory>
#include <unordered_map>

#include "runner/linux/breakpoints/frame.h"
#include "runner/linux/tracer/operation.h"

namespace miscue {

/// Is told of every thread that comes to a function or a line of interest.
class CodeListener {
 public:
  virtual ~CodeListener() = default;

  /// The points that could be in this process's program, in the order of the scenario.
  [[nodiscard]] virtual std::vector<PointId> points_in(const Caller& caller) const = 0;

  /// What a file that a process has loaded has for a point. `is_program` says that the process was started from it.
  virtual const FileHits& hits_in(PointId point, const proc::Mapping& mapping, bool is_program) = 0;
  /// Once this is false it must stay so, since the trap is then taken out.
  [[nodiscard]] virtual bool is_wanted(const AddressSpace::Stop& stop) const = 0;

  /// The point gets no traps in this process.
  virtual void on_ambiguity(PointId point, const Caller& caller, const std::set<std::string>& choices) = 0;

  /// A thread stands in front of these points. Returns the location of the one that it is to be held at, if any.
  virtual std::optional<AddressSpace::Stop> choose(const Caller& caller, const AddressSpace::Site& site) = 0;

  /// It waits there until `Breakpoints::start` or `pass`. Set the frame's callbacks.
  virtual void on_frame(PointId point, const Caller& caller, const Location& location,
                        const std::shared_ptr<Frame>& frame) = 0;
};

/// The tracer's part for function and line points: plants traps in whatever code is loaded, and takes the stops that
/// they and the watches of frames cause.
class Breakpoints {
 public:
  explicit Breakpoints(CodeListener& listener) : listener_(listener) {}

  /// How to let a thread run, as far as the tracer's own business goes.
  void proceed_by(std::function<void(pid_t)> proceed) { proceed_ = std::move(proceed); }

  /// Returns whether this stop was ours. If so, the tracer must leave the thread alone.
  bool take_stop(const Caller& caller, int status);
  void on_exec(const Caller& caller);
  void on_new_code(const Caller& caller);
  void on_death(pid_t thread);

  /// Lets the thread into its function or line, with a signal if one is given. With a value, the function only returns
  /// that.
  bool start(Frame& frame, const std::variant<int64_t, double>* value, std::optional<int> signal);
  /// Lets it go on in place of that, without following it.
  void pass(Frame& frame);
  /// Lets it go on afterwards. Returns false if it has been killed.
  bool resume(Frame& frame);

 private:
  /// A thread that is making room for a detour, with what it must get back.
  struct MapCall {
    uint64_t site;
    std::string registers;
    uint64_t blocked_signals;
  };

  struct Thread {
    pid_t id = 0;
    pid_t pid = 0;
    /// The innermost last.
    std::vector<std::shared_ptr<Frame>> frames;
    std::vector<processor::Watch> watches;
    std::optional<MapCall> map_call;
  };

  AddressSpace& find_sites(const Caller& caller);
  Thread& thread_of(const Caller& caller);
  bool take_trap(const Caller& caller);
  void go_on(Thread& thread, bool is_at_watch = false);
  static void step(Thread& thread);
  void pass_watch(Thread& thread, uint64_t code);
  static void set_watches(Thread& thread);
  static void set_watches(Thread& thread, std::vector<processor::Watch> watches);
  static void stop_stepping(Thread& thread);
  static void begin_map_call(Thread& thread, uint64_t site);
  bool take_map_call_stop(Thread& thread, int status);

  CodeListener& listener_;
  std::function<void(pid_t)> proceed_;
  std::unordered_map<pid_t, AddressSpace> spaces_;
  /// Only those that have hit a trap.
  std::unordered_map<pid_t, Thread> threads_;
};

}  // namespace miscue
