// The JVM's adapter: a JVMTI agent that sets a breakpoint at each place, and holds the thread in its callback. A thread
// in a callback counts as running native code, so the collector and all other threads go on.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <set>

#include "runner/points/runtime/jvm/methods.h"

namespace miscue::jvm {
namespace {

/// A thread's stay in a function or a statement.
struct Visit {
  Place place;
  jint depth = 0;
  /// Null if it is no point, and is followed only so that a loop at the start of a function does not count as calls.
  std::unique_ptr<Conversation> keeper;
};

/// The innermost last. They are kept with the Java thread, since a virtual one moves between the system's.
using Visits = std::vector<Visit>;

struct Agent {
  std::string socket;
  std::set<std::string> names;
  std::mutex mutex;
  std::map<jmethodID, Method> methods;
};

/// Never destroyed, since threads still run while the process exits.
Agent& agent() {
  static auto* const one = new Agent;
  return *one;
}

void JNICALL on_class(jvmtiEnv* jvmti, JNIEnv* /*jni*/, jthread /*thread*/, jclass type) {
  const std::string source = source_of(jvmti, type);
  Allocated<jmethodID> methods(jvmti);
  if (!agent().names.contains(source.substr(source.rfind('/') + 1)) || source.empty() ||
      jvmti->GetClassMethods(type, &methods.size, &methods.data) != JVMTI_ERROR_NONE)
    return;
  const std::vector<Place> places = ask_for_places(agent().socket, source);
  for (jmethodID method : methods) {
    const Method found = find_entries(jvmti, method, places);
    if (found.entries.empty()) continue;
    std::unique_lock lock(agent().mutex);
    agent().methods[method] = found;
    lock.unlock();
    for (const auto& [location, place] : found.entries) jvmti->SetBreakpoint(method, location);
  }
}

Visits& visits_of(jvmtiEnv* jvmti, jthread thread) {
  void* visits = nullptr;
  jvmti->GetThreadLocalStorage(thread, &visits);
  if (visits == nullptr) jvmti->SetThreadLocalStorage(thread, visits = new Visits);
  return *static_cast<Visits*>(visits);
}

/// Ends the visits that this frame has left. `line` is 0 if it is returning.
void leave(jvmtiEnv* jvmti, jthread thread, jint depth, int line) {
  Visits& visits = visits_of(jvmti, thread);
  for (; !visits.empty() && visits.back().depth >= depth; visits.pop_back()) {
    const auto& [place, own_depth, keeper] = visits.back();
    if (own_depth == depth && line != 0 && (place.is_function || (place.first <= line && line <= place.last))) return;
    if (!keeper) continue;
    keeper->say("done");
    (void)keeper->hear();
  }
  if (!visits.empty()) return;
  jvmti->SetEventNotificationMode(JVMTI_DISABLE, JVMTI_EVENT_FRAME_POP, thread);
}

/// The thread's id, its task if it is virtual, and its name.
std::string describe(jvmtiEnv* jvmti, JNIEnv* jni, jthread thread) {
  jvmtiThreadInfo about{};
  jvmti->GetThreadInfo(thread, &about);
  Allocated<char> owned(jvmti);
  owned.data = about.name;
  std::string name = about.name != nullptr ? about.name : "";
  std::ranges::replace_if(
      name, [](char letter) { return letter == '\t' || letter == '\n'; }, ' ');
  jint task = 0;
  if (source_of(jvmti, jni->GetObjectClass(thread)) == "java/lang/VirtualThread.java")
    jvmti->GetObjectHashCode(thread, &task);
  return std::to_string(gettid()) + "\t" + std::to_string(task) + "\t" + (name.empty() ? "unnamed" : name);
}

void forget(jvmtiEnv* jvmti, jmethodID method, jlocation location, int place) {
  std::unique_lock lock(agent().mutex);
  Method& known = agent().methods[method];
  std::erase_if(known.entries, [place](const auto& entry) { return entry.second.id == place; });
  const bool is_needed = known.is_followed || known.entries.contains(location);
  lock.unlock();
  if (!is_needed) jvmti->ClearBreakpoint(method, location);
}

/// Makes sure that we hear when the thread leaves the place.
void follow(jvmtiEnv* jvmti, jthread thread, jmethodID method, const Place& place) {
  jvmti->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_FRAME_POP, thread);
  jvmti->NotifyFramePop(thread, 0);
  if (place.is_function) return;
  std::unique_lock lock(agent().mutex);
  agent().methods[method].is_followed = true;
  const std::map<jlocation, int> lines = agent().methods[method].lines;
  lock.unlock();
  for (const auto& [location, line] : lines) jvmti->SetBreakpoint(method, location);
}

void JNICALL on_breakpoint(jvmtiEnv* jvmti, JNIEnv* jni, jthread thread, jmethodID method, jlocation location) {
  std::unique_lock lock(agent().mutex);
  const Method& known = agent().methods[method];
  const auto line = known.lines.find(location);
  std::vector<Place> places;
  for (auto [entry, end] = known.entries.equal_range(location); entry != end; ++entry) places.push_back(entry->second);
  const int number = line != known.lines.end() ? line->second : -1;
  lock.unlock();

  jint depth = 0;
  jvmti->GetFrameCount(thread, &depth);
  leave(jvmti, thread, depth, number);
  std::stable_partition(places.begin(), places.end(), [](const Place& place) { return place.is_function; });
  Visits& visits = visits_of(jvmti, thread);
  for (const Place& place : places) {
    const auto is_this = [&](const Visit& visit) { return visit.place.id == place.id && visit.depth == depth; };
    if (std::ranges::any_of(visits, is_this)) {
      if (place.is_function) continue;
      // The statement is all that its loop has.
      leave(jvmti, thread, depth, -1);
    }
    auto keeper = std::make_unique<Conversation>(
        agent().socket, "reach\t" + std::to_string(place.id) + "\t" + describe(jvmti, jni, thread));
    const std::string answer = keeper->hear('g');
    if (answer.empty() || answer == "o") forget(jvmti, method, location, place.id);
    if (!answer.ends_with('g')) keeper.reset();
    if (!keeper && !place.starts_with_loop) continue;
    follow(jvmti, thread, method, place);
    if (keeper) keeper->say("runs");
    visits.push_back({place, depth, std::move(keeper)});
  }
}

void JNICALL on_return(jvmtiEnv* jvmti, JNIEnv* /*jni*/, jthread thread, jmethodID /*method*/, jboolean /*throws*/) {
  jint depth = 0;
  jvmti->GetFrameCount(thread, &depth);
  leave(jvmti, thread, depth, 0);
}

void JNICALL on_start(jvmtiEnv* jvmti, JNIEnv* jni, jthread thread) {
  for (const jvmtiEvent event : {JVMTI_EVENT_CLASS_PREPARE, JVMTI_EVENT_BREAKPOINT})
    jvmti->SetEventNotificationMode(JVMTI_ENABLE, event, nullptr);
  Allocated<jclass> loaded(jvmti);
  jvmti->GetLoadedClasses(&loaded.size, &loaded.data);
  for (jclass type : loaded) on_class(jvmti, jni, thread, type);
}

std::string read_from(const std::string& path, off_t offset) {
  std::string text;
  std::array<char, 4096> bytes;
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  for (ssize_t size = 0; (size = pread(file, bytes.data(), bytes.size(), offset)) > 0; offset += size)
    text.append(bytes.data(), size);
  close(file);
  return text;
}

/// Takes the notice of a variable that begins with `ours` off the end of stderr, if that is a file. Returns what is to
/// stand in its place.
std::string take_back(const std::string& opening, const std::string& variable, const char* ours) {
  const char* options = getenv(variable.c_str());
  const std::string value = options != nullptr ? options : "";
  const std::string label = opening + "Picked up " + variable + ": ";
  const off_t start = lseek(STDERR_FILENO, 0, SEEK_CUR) - std::ssize(label + value + "\n");
  if (!value.starts_with(ours) || start < 0 || read_from("/proc/self/fd/2", start) != label + value + "\n" ||
      ftruncate(STDERR_FILENO, start) != 0)
    return {};
  lseek(STDERR_FILENO, start, SEEK_SET);
  // Ours has no space in it.
  const size_t space = value.find(' ');
  return space == std::string::npos ? "" : label + value.substr(space + 1) + "\n";
}

/// The keeper takes the JVM's notices out of the output that it reads. This takes them out of a file.
void take_back_notices() {
  const std::string second = take_back("", "JAVA_TOOL_OPTIONS", "-agentpath:");
  const std::string first = take_back("NOTE: ", "JDK_JAVA_OPTIONS", "-Xss2048k");
  dprintf(STDERR_FILENO, "%s%s", first.c_str(), second.c_str());
}

/// Returns why not, or nothing.
std::string start(JavaVM* vm) {
  jvmtiEnv* jvmti = nullptr;
  if (vm->GetEnv(reinterpret_cast<void**>(&jvmti), JVMTI_VERSION_1_2) != JNI_OK) return "this JVM has no JVMTI";
  jvmtiCapabilities wanted{};
  wanted.can_get_source_file_name = wanted.can_get_line_numbers = wanted.can_get_bytecodes = 1;
  wanted.can_generate_breakpoint_events = wanted.can_generate_frame_pop_events = 1;
  if (jvmti->AddCapabilities(&wanted) != JVMTI_ERROR_NONE)
    return "the JVM allows one agent to set breakpoints, and a debugger has that right";
  jvmtiEventCallbacks callbacks{};
  callbacks.VMInit = on_start;
  callbacks.ClassPrepare = on_class;
  callbacks.Breakpoint = on_breakpoint;
  callbacks.FramePop = on_return;
  jvmti->SetEventCallbacks(&callbacks, sizeof callbacks);
  jvmti->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, nullptr);
  return {};
}

}  // namespace
}  // namespace miscue::jvm

/// `options` is the adapter's folder.
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* vm, char* options, void* /*reserved*/) {
  using namespace miscue::jvm;
  const std::string folder = options;
  agent().socket = folder.substr(0, folder.rfind('/')) + "/socket";
  for (const std::string& name : fields_of(read_from(folder + "/watch", 0), '\n')) agent().names.insert(name);
  take_back_notices();
  const std::string failure = start(vm);
  if (failure.empty()) mkdir((folder + "/loaded").c_str(), 0700);
  if (!failure.empty()) (void)Conversation(agent().socket, "fail\tthe JVM adapter did not load: " + failure).hear();
  return JNI_OK;
}
