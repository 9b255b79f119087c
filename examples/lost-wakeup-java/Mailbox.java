/** A reader waits for one letter. */
public final class Mailbox {
  private static final boolean FIXED = "fixed".equals(System.getenv("VARIANT"));

  private volatile String letter;

  private synchronized void post(String text) {
    letter = text;
    notifyAll();
  }

  /** Returns whether it woke the reader in time. */
  private boolean awaitLetter() throws InterruptedException {
    if (letter != null) {
      return true;
    }
    synchronized (this) {
      final long start = System.nanoTime();
      if (!FIXED || letter == null) {
        wait(1000);
      }
      return System.nanoTime() - start < 1_000_000_000;
    }
  }

  public static void main(String[] args) throws InterruptedException {
    final Mailbox mailbox = new Mailbox();
    new Thread(() -> mailbox.post("hello")).start();
    if (!mailbox.awaitLetter()) {
      throw new AssertionError("the reader slept through its letter");
    }
  }
}
