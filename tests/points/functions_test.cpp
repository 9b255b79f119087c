// Function and line points, in a debug build and in an optimised one.
#include "fixture/base/posix.h"
#include "fixture/base/strings.h"
#include "runner/points/native/names.h"
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

/// `places.cpp:N`, for the line that ends in this comment.
std::string line_marked(const std::string& mark) {
  const std::string source = try_read_file(MISCUE_SOURCE_DIR "/tests/points/programs/places.cpp").value();
  const std::string before = source.substr(0, source.find("// " + mark + "\n"));
  return cat("places.cpp:", std::ranges::count(before, '\n') + 1);
}

class Places : public Sandbox, public ::testing::WithParamInterface<std::string> {
 protected:
  [[nodiscard]] Outcome play(const std::string& part, const std::string& yaml, const std::string& flags = "") const {
    return run(cat(R"(run: ["${PROGRAMS}/places_)", GetParam(), "\", ", part, "]\n", yaml), flags);
  }
};

INSTANTIATE_TEST_SUITE_P(Builds, Places, ::testing::Values("debug", "optimised"),
                         [](const auto& build) { return build.param; });

TEST_P(Places, FunctionsRunInEitherOrder) {
  const std::string points = "points: {a: {function: first}, b: {function: second}}\n";
  EXPECT_TRUE(
      ended(play("pair", points + "order: [a, b]\nexpect: {stdout: first second}", "--repeat 10"), 0, {"10 forced"}));
  EXPECT_TRUE(
      ended(play("pair", points + "order: [b, a]\nexpect: {stdout: second first}", "--repeat 10"), 0, {"10 forced"}));
}

TEST_P(Places, NoHitIsLostOrCountedTwiceAmongEightThreads) {
  const Outcome outcome = play("hammer", R"(
points:
  last: {function: tick, nth: 80000}
  beyond: {function: tick, nth: 80001}
expect: {stdout: "80000"}
)");
  EXPECT_TRUE(ended(outcome, 3, {"function tick()", "80000 operations fitted, and nth is 80001"}));
}

TEST_P(Places, ThreadsRunOnCorrectlyWhileATrapIsTakenOut) {
  EXPECT_TRUE(
      ended(play("hammer", "points: {early: {function: tick, nth: 50}}\norder: [early]\nexpect: {stdout: '80000'}",
                 "--repeat 10"),
            0));
}

TEST_P(Places, AFunctionFinishesWithItsOwnReturnAndNotThatOfARecursiveCall) {
  EXPECT_TRUE(ended(play("descend", R"(
points:
  outer: {function: descend}
  middle: {function: descend, nth: 3}
  other: {function: second}
order: [[middle, other, middle.returned], [outer]]
expect: {stdout: {is: "0 1 second 2 3 "}}
)"),
                    0, {"(forced)"}));
}

TEST_P(Places, AnExceptionPassesThroughAndFinishesTheFunction) {
  EXPECT_TRUE(ended(play("catches", R"(
points: {fails: {function: fails}, other: {function: second}}
order: [fails, other]
expect: {stdout: throws second}
)"),
                    0, {"(forced)"}));
}

TEST_P(Places, AnExceptionIsSeenBeforeItsHandlerRunsHoweverLargeTheFrame) {
  EXPECT_TRUE(ended(play("catches_from_afar", R"(
points: {fails: {function: fails_from_afar}, other: {function: second}}
order: [fails, other, fails.returned]
expect: {stdout: throws second caught}
)"),
                    0, {"(forced)"}));
}

TEST_P(Places, ALongjmpFinishesTheFunction) {
  EXPECT_TRUE(ended(play("lands", R"(
points: {jumps: {function: jumps_out}, other: {function: second}}
order: [jumps, other, jumps.returned]
expect: {stdout: jumps second landed}
)"),
                    0, {"(forced)"}));
}

TEST_P(Places, AFunctionThatEndsInAJumpFinishesWithTheFunctionThatItJumpsTo) {
  EXPECT_TRUE(ended(play("hands_over", R"(
points: {hands_over: {function: hands_over}, other: {function: second}}
order: [hands_over, other, hands_over.returned]
expect: {stdout: head tail second}
)"),
                    0, {"(forced)"}));
}

TEST_P(Places, ALineWithAtomicOperationsComesToItsEnd) {
  EXPECT_TRUE(ended(play("swaps", cat("points:\n  swaps: {line: ", line_marked("SWAP"), R"(}
  other: {function: second}
order: [swaps, other, swaps.returned]
expect: {stdout: swapped second}
)")),
                    0, {"(forced)"}));
}

TEST_P(Places, InstructionsThatDependOnTheirAddressStillWork) {
  const std::string names = sh(R"(nm "$PROGRAMS/places_debug" | grep -o 'begins_with_.*')").out;
  std::string points = "points:\n";
  std::string sevens;
  for (const std::string_view name : split(names, '\n')) {
    points += cat("  ", name, ": {function: ", name, ", nth: every, inject: {delay: 1us}}\n");
    sevens += '7';
  }
  ASSERT_GE(sevens.size(), 6);
  const std::string expect = cat("expect: {stdout: {is: '", sevens, "'}}");
  EXPECT_TRUE(ended(play("instructions", points + expect), 0, {"(forced)"}));
  // The first stop decides where the copies of instructions lie, and the C library is far from the program.
  EXPECT_TRUE(ended(play("instructions", cat(points, "  early: {function: __libc_start_main}\n", expect)), 0));
}

TEST_P(Places, AnInjectedValueIsReturnedInPlaceOfRunning) {
  EXPECT_TRUE(ended(play("values", R"(
points:
  answer: {function: answer, inject: {return: -42}}
  ratio: {function: ratio, inject: {return: 2.5}}
expect: {stdout: {is: "-42 2.5\ntotal 0\n"}}
)"),
                    0, {"(forced)"}));
}

TEST_P(Places, AnInjectedSignalComesBeforeTheBody) {
  EXPECT_TRUE(ended(play("values", R"(
points: {answer: {function: answer, inject: {signal: KILL}}}
order: [answer]
expect: {exit: 137, stdout: {is: ""}}
)"),
                    0, {"(forced)"}));
}

TEST_P(Places, AForkedChildHasItsParentsPoints) {
  EXPECT_TRUE(ended(play("forks", R"(
points:
  parent: {function: tick}
  child: {function: tick, other_than: parent}
  in_child: {function: first}
  in_parent: {function: second, same_as: parent}
order: [parent, child, in_child, in_parent]
expect: {stdout: [first second, status 0]}
)"),
                    0, {"(forced)"}));
}

TEST_P(Places, ALibraryIsSeenFromItsConstructorOnAndEachTimeItIsLoaded) {
  EXPECT_TRUE(ended(play("loads", R"(
env: {PLUGIN: "${PROGRAMS}/libplugin.so"}
points:
  starts: {function: plugin_starts}
  again: {function: plugin_answer, library: libplugin.so, nth: 2, inject: {return: 9}}
order: [starts, again]
expect: {stdout: {is: "plugin 1\nplugin 9\n"}}
)"),
                    0, {"(forced)"}));
}

TEST_P(Places, AFunctionOfTheCLibraryCanBeSeenToBlock) {
  EXPECT_TRUE(ended(play("contends", R"(
points:
  owner: {function: first}
  waiter: {function: pthread_mutex_lock, thread: waiter}
order: [waiter.blocked, owner, waiter]
)"),
                    0, {"(forced)"}));
}

TEST_P(Places, FunctionsAndTheSystemCallsInThemShareAnOrder) {
  EXPECT_TRUE(ended(play("pair", R"(
points:
  a: {function: first}
  its_write: {call: write, data: first}
  b: {function: second}
order: [[its_write.reached, b, its_write], [a]]
expect: {stdout: second first}
)"),
                    0, {"(forced)"}));
}

TEST_P(Places, TheProgramKeepsItsOwnTraps) {
  EXPECT_TRUE(ended(play("traps", "points: {a: {function: tick}}\norder: [a]\nexpect: {stdout: own trap}"), 0));
}

TEST_P(Places, ALineFinishesAfterWhatItCalls) {
  EXPECT_TRUE(
      ended(play("lines",
                 cat("points:\n  one: {line: ", line_marked("ONE"), "}\n  two: {line: programs/", line_marked("TWO"),
                     "}\n  tail: {line: ", line_marked("TAIL"), "}\n  three: {line: ", line_marked("THREE"), R"(}
order: [one, two, tail, three]
expect: {stdout: one two tail three}
)"),
                 "--repeat 10"),
            0, {"10 forced"}));
}

TEST_P(Places, LinesLoseAnUpdateWithNoCallBetweenThem) {
  const std::string read = line_marked("READ");
  EXPECT_TRUE(ended(play("update",
                         cat("points:\n  a: {line: ", read, "}\n  b: {line: ", read,
                             ", nth: 2}\n  write: {line: ", line_marked("WRITE"), R"(}
order: [a, b, write]
expect: {stdout: shared 1}
)"),
                         "--repeat 10"),
                    0, {"10 forced"}));
}

TEST_P(Places, ASignalsHandlerIsNotTheEndOfALine) {
  EXPECT_TRUE(ended(play("signals", cat("points:\n  spin: {line: ", line_marked("SPIN"), R"(}
  other: {function: second}
order: [spin, other]
patience: 60s
expect: {stdout: signalled second}
)")),
                    0, {"(forced)"}));
}

TEST_P(Places, AllInstancesOfATemplateAreOneFunctionUnlessOneIsNamed) {
  EXPECT_TRUE(ended(play("names", "points: {both: {function: Box::put, nth: 2}}\norder: [both]", "-v"), 0,
                    {"shop::Box<char>::put(char)"}));
  EXPECT_TRUE(ended(play("names", "points: {one: {function: 'Box<char>::put'}}\norder: [one]", "-v"), 0,
                    {"shop::Box<char>::put(char)"}));
}

TEST_P(Places, AnAmbiguousNameIsRefusedWithWhatToWrite) {
  EXPECT_TRUE(ended(play("names", "points: {a: {function: overloaded}}"), 2,
                    {"is ambiguous", "overloaded(double)\n", "overloaded(int)\n"}));
  EXPECT_TRUE(ended(play("names", "points: {a: {function: overloaded(double)}}\norder: [a]"), 0));
}

TEST_P(Places, AMissingNameGetsCandidates) {
  EXPECT_TRUE(ended(play("pair", "points: {a: {function: frist}}"), 3, {"there is no function \"frist\"", " first()"}));
  EXPECT_TRUE(ended(play("pair", "points: {a: {function: tick}}"), 3, {"exists, but was never called"}));
}

TEST_P(Places, AnInlinedFunctionSaysWhereItWentAndCannotPassForRemoved) {
  const std::string place = "names at " + line_marked("FOLDED");
  EXPECT_TRUE(ended(play("names", "points: {a: {function: folded}}"), 3, {"was inlined into " + place}));
  EXPECT_TRUE(ended(play("names", "points: {a: {function: folded, optional: true}, b: {function: main}}"), 2, {place}));
  EXPECT_TRUE(ended(play("names", cat("points: {a: {line: ", line_marked("FOLDED"), "}}\norder: [a]")), 0));
}

TEST_P(Places, ALineWithoutCodeGetsItsNeighbours) {
  EXPECT_TRUE(ended(play("lines", cat("points: {a: {line: ", line_marked("NO CODE"), "}}")), 3,
                    {"has no code", line_marked("TWO")}));
  EXPECT_TRUE(ended(play("lines", "points: {a: {line: plaecs.cpp:40}}"), 3, {"did you mean \"places.cpp\""}));
}

using Functions = Sandbox;

TEST_F(Functions, PrivateOnesOfOneNameAreToldApartByTheirFilesAlsoInAStaticProgram) {
  for (const char* name : {"a", "b"})
    write(cat(name, ".c"), cat("static int helper(void) { return 1; }\nint ", name, "(void) { return helper(); }\n"));
  write("main.c", "int a(void), b(void);\nint main(void) { return a() + b(); }\n");
  ASSERT_TRUE(ended(sh("cc -static main.c a.c b.c -o two"), 0));
  EXPECT_TRUE(ended(run("run: ./two\npoints: {p: {function: helper}}"), 2, {"a.c:helper\n", "b.c:helper\n"}));
  EXPECT_TRUE(ended(run("run: ./two\npoints: {p: {function: b.c:helper, inject: {return: 5}}}\nexpect: {exit: 6}"), 0));
  EXPECT_TRUE(ended(run("run: ./two\npoints: {p: {line: a.c:1}}\nexpect: {exit: 2}"), 3, {"two (built without -g)"}));
}

TEST_F(Functions, AStrippedProgramIsNamedUnlessItsSymbolsLieBesideIt) {
  const std::string yaml = "run: ./bare pair\npoints: {a: {function: first}, b: {line: " + line_marked("TAIL") +
                           ", optional: true}}\norder: [a]";
  sh(R"(objcopy --only-keep-debug --compress-debug-sections "$PROGRAMS/places_debug" bare.debug
        objcopy --strip-all "$PROGRAMS/places_debug" bare)");
  EXPECT_TRUE(ended(run(yaml), 3, {"bare (stripped)"}));
  sh("objcopy --add-gnu-debuglink=bare.debug bare");
  EXPECT_TRUE(ended(run(yaml, "-v"), 0, {"has code, but no thread came to it"}));
}

TEST_F(Functions, RustIsFoundByPathAndLineInBothManglings) {
  write("shop.rs", R"(trait Priced { fn price(&self) -> i32; }
struct Tea;
impl Priced for Tea {
    fn price(&self) -> i32 { 3 }
}
fn twice<T: Priced>(item: T) -> i32 {
    item.price() * 2
}
fn main() { std::process::exit(twice(Tea)); }
)");
  for (const char* flags : {"", "-C symbol-mangling-version=v0"}) {
    ASSERT_TRUE(ended(sh(cat("rustc -g shop.rs ", flags)), 0));
    EXPECT_TRUE(ended(run(R"(
run: ./shop
points:
  twice: {function: shop::twice}
  line: {line: shop.rs:7}
  price: {function: Tea::price, inject: {return: 10}}
expect: {exit: 20}
)"),
                      0))
        << flags;
  }
}

TEST_F(Functions, BadSelectorsAreRefusedAtTheirPlace) {
  for (const auto& [point, message] : std::initializer_list<std::pair<const char*, const char*>>{
           {"{line: queue.cpp}", "such as queue.cpp:42"},
           {"{line: 42}", "such as queue.cpp:42"},
           {"{function: f, call: open}", "not both"},
           {"{function: f, path: x}", "is for system calls"},
           {"{function: f, inject: {error: EIO}}", "is for system calls"},
           {"{function: f, inject: {return: many}}", "a whole number"},
           {"{line: a.c:1, inject: {return: 1}}", "is for a point that has \"function\""},
           {"{call: open, library: libc.so.6}", "is for a point that has \"function\", \"line\" or \"await\""}}) {
    EXPECT_TRUE(ended(run(cat("run: 'true'\npoints:\n  p: ", point)), 2, {"race.yaml:3:", message}));
  }
}

TEST(FunctionNames, FitTheSymbolsThatCompilersMake) {
  struct Case {
    const char* wanted;
    const char* symbol;
    Fit fit;
  };
  for (const auto& [wanted, symbol, fit] : std::initializer_list<Case>{
           {"push", "push.constprop.0", Fit::kWhole},
           {"get", "_ZNK7Counter3getEv", Fit::kEnd},
           {"et", "_ZNK7Counter3getEv", Fit::kNone},
           {"Counter::get()", "_ZNK7Counter3getEv", Fit::kWholeButForConst},
           {"Counter::get() const", "_ZNK7Counter3getEv.isra.0", Fit::kWhole},
           {"name", "_ZN12_GLOBAL__N_14nameB5cxx11Ev", Fit::kWhole},
           {"largest", "_Z7largestIiET_S0_S0_", Fit::kWhole},
           {"Key::operator<", "_ZNK3KeyltERKS_", Fit::kWhole},
           {"Key::~Key", "_ZN3KeyD2Ev", Fit::kWhole},
           {"shop::pay", "_ZN4shop3pay17h0123456789abcdefE.llvm.42", Fit::kWhole},
           {"Tea::price", "_ZN42_$LT$shop..Tea$u20$as$u20$shop..Priced$GT$5price17h0123456789abcdefE", Fit::kEnd}}) {
    const FunctionName name(wanted);
    EXPECT_EQ(name.may_be(symbol) ? name.fit(symbol, SourceName(symbol)) : Fit::kNone, fit) << wanted << " " << symbol;
  }
  EXPECT_TRUE(SourceName("_ZNK7Counter3getEv.cold").is_fragment);
  EXPECT_TRUE(SourceName("push.part.0").is_fragment);
}

}  // namespace
}  // namespace miscue::test
