import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Two threads each make a file of their own if nobody has claimed the job yet. */
final class Claim {
  private static void claim(String name) {
    if (Files.exists(Path.of("claimed"))) {
      return;
    }
    try {
      Files.writeString(Path.of("claimed"), "");
      Files.writeString(Path.of(name), "");
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  public static void main(String[] args) {
    new Thread(() -> claim("a")).start();
    claim("b");
  }
}
