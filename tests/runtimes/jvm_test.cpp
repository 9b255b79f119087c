// Lines and methods on the JVM.
#include "tests/support/runtime.h"

namespace miscue::test {
namespace {

/// A project whose counter loses an update if two threads both read it before either writes.
class Jvm : public Runtime {
 protected:
  Jvm() {
    write("src/main/java/shop/Counter.java", R"(package shop;

public class Counter {
  private int total;

  private final class Step implements Runnable {
    @Override
    public void run() {
      synchronized (System.getenv("FIXED") != null ? Counter.this : this) {
        int seen = total;
        total = seen + 1;
      }
    }
  }

  public int addTwice() throws InterruptedException {
    Thread other = new Thread(() -> {
      new Step().run();
    }, "other");
    other.start();
    new Step().run();
    other.join();
    return total;
  }

  public static void main(String[] args) throws InterruptedException {
    System.out.println("total " + new Counter().addTwice());
  }

  int unused() {
    return 7;
  }
}
)");
  }
};

constexpr const char* kLostUpdate = R"(
points:
  lambda: {line: "Counter.java:18"}
  first: {line: Counter.java, code: total = seen, thread: main}
  second: {line: Counter.java, code: total = seen, same_thread: lambda}
  joins: {function: Counter.addTwice}
order: [[first.reached, second, first, joins.returned], [first.reached, lambda.reached]]
bug: {shows: {stdout: total 1}}
)";

TEST_F(Jvm, ForcesALostUpdateInAnInnerClassAndALambda) {
  ASSERT_TRUE(ended(sh("javac -d classes src/main/java/shop/Counter.java"), 0));
  EXPECT_TRUE(fails_until_fixed(cat("run: java -cp classes shop.Counter", kLostUpdate)));
}

TEST_F(Jvm, ForcesItFromASourceFileAndFromAJar) {
  EXPECT_TRUE(ended(run(cat("run: java src/main/java/shop/Counter.java", kLostUpdate)), 1, {"(forced)"}));
  ASSERT_TRUE(
      ended(sh("javac -d classes src/main/java/shop/Counter.java && jar cfe a.jar shop.Counter -C classes ."), 0));
  EXPECT_TRUE(ended(run(cat("run: java -jar a.jar", kLostUpdate)), 1, {"(forced)"}));
}

TEST_F(Jvm, ForcesItUnderSurefire) {
  write("src/test/java/shop/CounterTest.java", R"(package shop;
public class CounterTest {
  @org.junit.Test public void adds() throws Exception {
    System.out.println("total " + new Counter().addTwice());
  }
}
)");
  // Debian's own repository has one version of each plugin, and needs no network.
  ASSERT_TRUE(ended(sh(R"(cp -rL /usr/share/maven-repo "$TMPDIR/maven" 2>/dev/null
plugin() { echo "<plugin><artifactId>$1</artifactId><version>$(ls "$TMPDIR/maven/org/apache/maven/plugins/$1" | tail -1)</version></plugin>"; }
mkdir .mvn && echo "-o -q -Dmaven.repo.local=$TMPDIR/maven" >.mvn/maven.config
cat >pom.xml <<END
<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
<properties><maven.compiler.source>17</maven.compiler.source><maven.compiler.target>17</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
<build><plugins>$(plugin maven-resources-plugin)$(plugin maven-compiler-plugin)$(plugin maven-surefire-plugin)</plugins></build></project>
END)"),
                    0));
  EXPECT_TRUE(ended(run(cat("timeout: 100s\nrun: mvn test", kLostUpdate)), 1, {"(forced)", "the bug"}));
}

TEST_F(Jvm, ItsNoticeOfOurOptionIsSeenByNobody) {
  ASSERT_TRUE(ended(sh("javac -d classes src/main/java/shop/Counter.java"), 0));
  const std::string points = "\npoints: {a: {function: addTwice}}\norder: [a]\n";
  EXPECT_TRUE(ended(run("run: java -cp classes shop.Counter\nexpect: {stderr: {is: ''}}" + points), 0));
  EXPECT_TRUE(ended(run("run: java -cp classes shop.Counter 2>log\nenv: {JAVA_TOOL_OPTIONS: -Xss1m}" + points), 0));
  EXPECT_EQ(read("log"), "Picked up JAVA_TOOL_OPTIONS: -Xss1m\n");
  EXPECT_TRUE(ended(run("run: java -cp classes shop.Counter 2>log\nenv: {JDK_JAVA_OPTIONS: -ea}" + points), 0));
  EXPECT_EQ(read("log"), "NOTE: Picked up JDK_JAVA_OPTIONS: -ea\n");
}

TEST_F(Jvm, HasMoreStackForItsLargerFramesUnlessASizeIsGiven) {
  ASSERT_TRUE(ended(sh("javac -d classes src/main/java/shop/Counter.java"), 0));
  for (const auto& [option, size] : {std::pair("", "2048"), {"-Xss512k", "512"}}) {
    EXPECT_TRUE(prints(cat("run: java -XX:+PrintFlagsFinal ", option,
                           " -cp classes shop.Counter | tr -s ' '\npoints: {a: {function: addTwice}}"),
                       "[a]", cat(" ThreadStackSize = ", size, " ")));
  }
}

TEST_F(Jvm, TheCollectorRunsWhileAThreadIsHeld) {
  write("Main.java", R"(public class Main {
  static void a() { System.out.print("a "); }
  static void b() { System.gc(); System.out.print("b "); }
  public static void main(String[] args) {
    new Thread(Main::a).start();
    b();
  }
}
)");
  ASSERT_TRUE(ended(sh("javac Main.java"), 0));
  EXPECT_TRUE(goes_either_way("run: java Main\npoints: {a: {function: Main.a}, b: {function: Main.b}}"));
}

TEST_F(Jvm, CountsEachPassOnceAndAnExceptionEndsAMethod) {
  write("Main.java", R"(public class Main {
  static void fails(int n) {
    while (n < 2) ++n;
    throw new IllegalStateException();
  }
  public static void main(String[] args) {
    for (int n = 0; n < 3; ++n) {
      try { fails(n); } catch (IllegalStateException expected) { System.out.print(n); }
    }
  }
}
)");
  ASSERT_TRUE(ended(sh("javac Main.java"), 0));
  EXPECT_TRUE(ended(run(R"(run: java Main
points: {second: {function: fails, nth: 2}, third: {function: fails, nth: 3}, fourth: {function: fails, nth: 4}}
order: [second, third]
expect: {stdout: "012"}
)"),
                    3, {"3 operations fitted, and nth is 4"}));
}

TEST_F(Jvm, AnAdapterThatDidNotLoadIsAnErrorThoughThePointIsOptional) {
  ASSERT_TRUE(ended(sh("javac -d classes src/main/java/shop/Counter.java"), 0));
  EXPECT_TRUE(ended(run(R"(run: JAVA_TOOL_OPTIONS= java -cp classes shop.Counter
points: {a: {function: Counter.addTwice, optional: true}, b: {call: exec}}
order: [b, a]
)"),
                    2, {"no process loaded miscue's JVM adapter", "$JAVA_TOOL_OPTIONS must reach it"}));
}

}  // namespace
}  // namespace miscue::test
