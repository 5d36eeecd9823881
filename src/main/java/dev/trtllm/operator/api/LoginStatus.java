package dev.trtllm.operator.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.trtllm.operator.api.schema.ResourcePart;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One login with a person, as the operator shows it to them. It never holds an answer. */
@ResourcePart
@RecordBuilder
public record LoginStatus(
    @JsonPropertyDescription("The id under which it was asked for.") String id,
    @JsonPropertyDescription(
            "Pending until the site is contacted, then Running, and at last Succeeded or Failed.")
        Phase phase,
    @JsonPropertyDescription("What the site has said that needs no answer.") List<String> notices,
    @JsonPropertyDescription("What is waiting for an answer.") @Nullable Prompt prompt,
    @JsonPropertyDescription("Why it failed.") @Nullable String message,
    @JsonPropertyDescription("How many runs were waiting for it.") @Nullable Integer waitingRuns) {
  /** One question. */
  @ResourcePart
  public record Prompt(
      @JsonPropertyDescription(
              "Who asks. While the login is Pending, the operator asks whether the person is still"
                  + " there.")
          String host,
      @JsonPropertyDescription("The site's words.") String text,
      @JsonPropertyDescription("Whether the answer may be seen as it is typed.") boolean echo,
      @JsonPropertyDescription("The key to encrypt the answer with. It serves this one prompt.")
          String publicKey) {
    public Prompt {
      // Empty text is not stored.
      host = requireNonNullElse(host, "");
      text = requireNonNullElse(text, "");
    }
  }

  public LoginStatus {
    notices = Api.orEmpty(notices);
  }

  public static LoginStatus failed(String id, String message) {
    return new LoginStatus(id, Phase.FAILED, List.of(), null, message, null);
  }
}
