package dev.trtllm.operator.ssh;

/**
 * What to do about a command that may never end. Once it has ended, the reply is its own. Until
 * then the reply has one of the two statuses here, which no process can have.
 *
 * @param id names the command among those of its shell
 */
public record Background(long id, Action action) {
  /** Nothing of the command is there: it was put off, was killed, or went with an earlier shell. */
  public static final int NOT_RUNNING = 997;

  public static final int RUNNING = 998;

  /** The wait is a quarter of a second, and one round trip waits in vain twice at most. */
  public enum Action {
    START_AND_WAIT,
    START,
    POLL,
    KILL
  }
}
