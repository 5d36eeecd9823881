package dev.trtllm.operator.tracker;

import dev.trtllm.operator.attempt.Observation;
import java.util.Optional;
import java.util.stream.Stream;

/** How the looks at one attempt's files are going. */
final class AttemptFiles {
  /** The receipt and the secrets. */
  final FileAccess record = new FileAccess();

  /** Where sbatch runs and where the logs go. */
  final FileAccess directories = new FileAccess();

  final FileAccess exitRecords = new FileAccess();
  final FileAccess logs = new FileAccess();

  /** If set, no log may be read, as nothing could be blanked out in it. */
  boolean secretsUnknown;

  Optional<Observation.Obstacle> obstacle() {
    return Stream.of(record, directories, exitRecords, logs)
        .flatMap(access -> Stream.ofNullable(access.problem()))
        .findFirst()
        .map(problem -> new Observation.Obstacle(Observation.Obstacle.Kind.CANNOT_READ, problem));
  }
}
