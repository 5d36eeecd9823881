package dev.trtllm.operator.ssh;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A login failed. The message says why, and what to do. */
public final class LoginException extends IOException {
  /** The names are the reasons of a SlurmCluster's Ready condition. */
  public enum Kind {
    INVALID_KEY("InvalidKey"),
    KEY_MISSING("SecretKeyMissing"),
    HOST_UNREACHABLE("HostUnreachable"),
    HOST_KEY_UNKNOWN("HostKeyUnknown"),
    HOST_KEY_CHANGED("HostKeyChanged"),
    HOST_KEY_REVOKED("HostKeyRevoked"),
    KEY_REJECTED("KeyRejected"),
    CERTIFICATE_EXPIRED("CertificateExpired"),
    SECOND_FACTOR_REQUIRED("SecondFactorRequired"),
    SHELL_UNAVAILABLE("ShellUnavailable");

    private final String reason;

    Kind(String reason) {
      this.reason = reason;
    }

    public String reason() {
      return reason;
    }

    /** Whether another login node of the site may let the same account in. */
    public boolean isOfOneNode() {
      return switch (this) {
        case HOST_UNREACHABLE,
            SHELL_UNAVAILABLE,
            HOST_KEY_UNKNOWN,
            HOST_KEY_CHANGED,
            HOST_KEY_REVOKED ->
            true;
        case INVALID_KEY, KEY_MISSING, KEY_REJECTED, CERTIFICATE_EXPIRED, SECOND_FACTOR_REQUIRED ->
            false;
      };
    }

    public boolean needsPerson() {
      return this != HOST_UNREACHABLE;
    }
  }

  private final Kind kind;
  private final transient @Nullable Login rejected;
  private @Nullable String hostKey;

  public LoginException(Kind kind, String message, @Nullable Throwable cause) {
    this(kind, message, cause, null);
  }

  LoginException(Kind kind, String message, @Nullable Throwable cause, @Nullable Login rejected) {
    super(message, cause);
    this.kind = kind;
    this.rejected = rejected;
  }

  /** The login that the site's log shows as a failure, which counts towards a ban. */
  public @Nullable Login rejected() {
    return rejected;
  }

  /** The key that an unknown host presented, as {@code TYPE BASE64}, for a person to confirm. */
  public @Nullable String hostKey() {
    return hostKey;
  }

  LoginException presenting(String key) {
    hostKey = key;
    return this;
  }

  public Kind kind() {
    return kind;
  }

  @Override
  public String getMessage() {
    return requireNonNull(super.getMessage());
  }
}
