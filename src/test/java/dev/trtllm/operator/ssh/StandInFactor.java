package dev.trtllm.operator.ssh;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.sshd.common.SshConstants;
import org.apache.sshd.common.util.buffer.Buffer;
import org.apache.sshd.core.CoreModuleProperties;
import org.apache.sshd.server.auth.AbstractUserAuth;
import org.apache.sshd.server.auth.UserAuth;
import org.apache.sshd.server.auth.UserAuthFactory;
import org.apache.sshd.server.auth.keyboard.InteractiveChallenge;
import org.apache.sshd.server.auth.password.UserAuthPasswordFactory;
import org.apache.sshd.server.auth.pubkey.UserAuthPublicKeyFactory;
import org.apache.sshd.server.session.ServerSession;

/**
 * A stand-in for a second factor such as Duo. As with PAM, a login has several rounds, and a round
 * may have no prompt at all.
 */
public final class StandInFactor implements UserAuthFactory {
  /** How often the method was started, each of which could be a push. */
  public final AtomicInteger started = new AtomicInteger();

  /** Every answer that arrived. */
  public final List<String> received = new CopyOnWriteArrayList<>();

  private final List<Round> rounds;
  private final List<String> right;

  /** One challenge. */
  public record Round(String instruction, List<String> prompts) {
    public static Round asking(String... prompts) {
      return new Round("", List.of(prompts));
    }

    public static Round saying(String instruction) {
      return new Round(instruction, List.of());
    }
  }

  /**
   * {@code methods} is as sshd's AuthenticationMethods, and {@code right} has the answers that
   * pass.
   */
  public StandInFactor(InProcessServer site, String methods, List<String> right, Round... rounds) {
    this.rounds = List.of(rounds);
    this.right = right;
    site.server.setUserAuthFactories(
        List.of(UserAuthPublicKeyFactory.INSTANCE, this, UserAuthPasswordFactory.INSTANCE));
    site.server.setPasswordAuthenticator(
        (user, password, session) -> received.add(password) && right.contains(password));
    CoreModuleProperties.AUTH_METHODS.set(site.server, methods);
  }

  @Override
  public String getName() {
    return KB_INTERACTIVE;
  }

  @Override
  public UserAuth createUserAuth(ServerSession session) {
    started.incrementAndGet();
    return new AbstractUserAuth(KB_INTERACTIVE) {
      private final List<String> answers = new ArrayList<>();
      private int next;

      @Override
      protected Boolean doAuth(Buffer buffer, boolean init) throws IOException {
        if (!init) {
          buffer.getUByte();
          for (int count = buffer.getInt(); count > 0; count--) {
            String answer = buffer.getString();
            answers.add(answer);
            received.add(answer);
          }
        }
        if (next == rounds.size()) {
          return right.containsAll(answers);
        }
        Round round = rounds.get(next++);
        InteractiveChallenge challenge = new InteractiveChallenge();
        challenge.setInteractionName("");
        challenge.setInteractionInstruction(round.instruction());
        challenge.setLanguageTag("");
        round.prompts().forEach(prompt -> challenge.addPrompt(prompt, false));
        Buffer request = session.createBuffer(SshConstants.SSH_MSG_USERAUTH_INFO_REQUEST);
        challenge.append(request);
        session.writePacket(request);
        return null;
      }
    };
  }
}
