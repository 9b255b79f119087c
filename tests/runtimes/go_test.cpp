// Lines, functions and select cases in Go.
#include "tests/support/runtime.h"

namespace miscue::test {
namespace {

class Go : public Runtime {
 protected:
  Go() { write("go.mod", "module shop\n\ngo 1.19\n"); }
};

/// A project whose stock is sold twice if two goroutines both see it before either takes it.
class GoRunner : public Go, public ::testing::WithParamInterface<TestRunner> {
 protected:
  GoRunner() {
    write("stock/stock.go", R"(package stock

import (
	"os"
	"sync"
	"sync/atomic"
)

type Stock struct {
	taken int32
	lock  sync.Mutex
}

func (s *Stock) Sell(done *sync.WaitGroup) {
	defer done.Done()
	if os.Getenv("FIXED") != "" {
		s.lock.Lock()
		defer s.lock.Unlock()
	}
	if atomic.LoadInt32(&s.taken) == 0 {
		s.take()
	}
}

func (s *Stock) take() { atomic.AddInt32(&s.taken, 1) }

func Sales(buyers int) int32 {
	var stock Stock
	var done sync.WaitGroup
	done.Add(buyers)
	for i := 0; i < buyers; i++ {
		go stock.Sell(&done)
	}
	done.Wait()
	return stock.taken
}

func Unused() int {
	return 7
}
)");
    write("stock/stock_test.go", R"(package stock

import (
	"os"
	"testing"
)

func TestSales(t *testing.T) {
	if sold := Sales(2 - len(os.Getenv("CALM"))); sold != 1 {
		t.Fatal("sold", sold)
	}
}
)");
    write("main.go", "package main\n\nimport \"shop/stock\"\n\nfunc main() { println(\"sold\", stock.Sales(2)) }\n");
  }
};

INSTANTIATE_TEST_SUITE_P(Runners, GoRunner,
                         ::testing::Values(TestRunner{"test", "go test ./..."}, TestRunner{"run", "go run ."},
                                           TestRunner{"race", "go test -race ./stock"},
                                           TestRunner{"cover", "go test -coverprofile=cover.out ./stock"}),
                         name_of_runner);

TEST_P(GoRunner, ForcesADoubleSaleAndAcceptsALock) {
  EXPECT_TRUE(fails_until_fixed(cat("timeout: 100s\nrun: ", GetParam().command, R"( 2>&1
points:
  looks: {line: stock.go, code: atomic.LoadInt32}
  takes: {function: Stock.take, same_thread: looks}
  other: {line: stock.go, code: atomic.LoadInt32, other_thread: looks}
order: [takes.reached, other, takes]
bug: {shows: {stdout: sold 2}}
)")));
}

TEST_P(GoRunner, APointThatNeverComesChangesNeitherOutputNorFiles) {
  write("test.sh", cat("CALM=1 ", GetParam().command, R"( 2>&1 | sed -E 's/[0-9.]+s|\(cached\)|sold .//' >"$1")"));
  write("race.yaml",
        "timeout: 100s\nrun: sh test.sh \"$OUTPUT\"\npoints: {a: {line: stock.go, code: return 7}}\norder: [a]");
  const Outcome forced = sh(R"(OUTPUT=$TMPDIR/output miscue run race.yaml >&2; cat "$TMPDIR/output")");
  EXPECT_THAT(forced.err, HasSubstr("stock.go:39 was loaded, but never ran"));
  const std::string files = tree();
  EXPECT_EQ(forced.out, sh(R"(rm -f cover.out; sh test.sh "$TMPDIR/output"; cat "$TMPDIR/output")").out);
  EXPECT_EQ(files, tree());
}

TEST_F(Go, APlainBuildGetsNothingOfOursFromTheCache) {
  write("main.go", "package main\n\nfunc main() {\n\tprintln(\"hello\")\n}\n");
  EXPECT_TRUE(ended(run("setup: go build -o forced\nrun: ./forced\npoints: {a: {line: 'main.go:4'}}\norder: [a]"), 0,
                    {"(forced)"}));
  EXPECT_EQ(sh("go build -o plain && grep -c miscueVisit plain; grep -qc miscueVisit forced && ./forced 2>&1").out,
            "0\nhello\n");
}

TEST_F(Go, AProgramThatWasBuiltBeforeTheRunIsAnErrorThatSaysSo) {
  write("main.go", "package main\n\nfunc main() {\n\tprintln(\"hello\")\n}\n");
  ASSERT_TRUE(ended(sh("go build -o plain"), 0));
  EXPECT_TRUE(ended(run("run: ./plain\npoints: {a: {line: 'main.go:4'}}\norder: [a]"), 2, {"built during the run"}));
}

TEST_F(Go, TheRaceDetectorStillSeesARaceThatWeOrdered) {
  write("main.go", R"(package main

func main() {
	total, done := 0, make(chan bool)
	go func() {
		total = 1
		done <- true
	}()
	total = 2
	<-done
	println(total)
}
)");
  EXPECT_TRUE(ended(run(R"(timeout: 100s
run: go run -race . || true
points: {a: {line: "main.go:6"}, b: {line: "main.go:9"}}
order: [a, b]
expect: {stderr: [DATA RACE, "main.go:6", "main.go:9"]}
)"),
                    0, {"(forced)"}));
}

class GoSelects : public Go {
 protected:
  GoSelects() {
    write("main.go", R"(package main

import "fmt"

func ready(word string) chan string {
	channel := make(chan string, 2)
	channel <- word
	return channel
}

func pick() string {
	var never chan int
outer:
	for {
		select {
		case word := <-ready("first"):
			return word
		case word, ok := <-ready(
			"second"):
			return fmt.Sprint(word, " ", ok)
		case ready("") <- "sent":
			break outer
		case <-never:
		}
	}
	return "third"
}

func main() { fmt.Println(pick()) }
)");
  }

  [[nodiscard]] Outcome take(int number, const std::string& word) const {
    return run(
        cat("setup: go build -o \"$MISCUE_TMP/main\"\nrun: for n in 1 2 3 4 5 6 7 8; do \"$MISCUE_TMP/main\"; done | "
            "uniq\n",
            "points: {picks: {line: main.go, code: select, nth: every, inject: {case: ", number,
            "}}}\nexpect: {stdout: {is: \"", word, "\\n\"}}"));
  }
};

TEST_F(GoSelects, TakeTheCaseThatIsAskedFor) {
  EXPECT_TRUE(ended(take(1, "first"), 0, {"(forced)"}));
  EXPECT_TRUE(ended(take(2, "second true"), 0, {"(forced)"}));
  EXPECT_TRUE(ended(take(3, "third"), 0, {"(forced)"}));
}

TEST_F(GoSelects, ACaseThatIsNotReadyIsAMiss) {
  EXPECT_TRUE(ended(run("run: go run .\npoints: {picks: {line: main.go, code: select, inject: {case: 4}}}"), 3,
                    {"case 4 was not ready"}));
}

TEST_F(GoSelects, ACaseThatIsNotThereIsAnError) {
  EXPECT_TRUE(ended(take(5, ""), 2, {"asks for case 5, but its select has 4 cases"}));
  EXPECT_TRUE(ended(run("run: go run .\npoints: {a: {line: main.go, code: var never, inject: {case: 1}}}"), 2,
                    {"no select begins on line 12"}));
}

TEST_F(Go, AGoroutineThatWaitsInsideALineIsBlocked) {
  write("main.go", R"(package main

import "fmt"

func main() {
	jobs := make(chan int)
	go func() {
		<-jobs
	}()
	select {
	case jobs <- 1:
		fmt.Println("taken")
	default:
		fmt.Println("dropped")
	}
}
)");
  const std::string yaml = "run: go run .\npoints: {waits: {line: 'main.go:8'}, offers: {line: 'main.go:10'}}";
  EXPECT_TRUE(prints(yaml, "[waits.blocked, offers]", "taken"));
  EXPECT_TRUE(prints(yaml, "[waits.reached, offers]", "dropped"));
}

TEST_F(Go, ACompilersErrorNamesTheUsersFileAndLine) {
  write("main.go", "package main\n\nfunc main() {\n\tprintln(1)\n\tmissing()\n}\n");
  EXPECT_TRUE(ended(run("run: go run .\npoints: {a: {line: 'main.go:4'}}\norder: [a]"), 2, {"./main.go:5:"}));
}

}  // namespace
}  // namespace miscue::test
