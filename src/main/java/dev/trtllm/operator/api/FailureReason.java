package dev.trtllm.operator.api;

import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Every reason for which a run can fail. Each has a remedy of its own. */
public enum FailureReason {
  INVALID_SPEC,
  INVALID_PARTITION,
  INVALID_ACCOUNT,
  SUBMIT_REJECTED,
  LAUNCH_FAILED,
  SOURCE_NOT_FOUND,
  GIT_AUTH_FAILED,
  GIT_LFS_MISSING,
  SOURCE_INCOMPLETE,
  INVALID_PATCH,
  IMAGE_NOT_FOUND,
  IMAGE_CORRUPT,
  IMAGE_AUTH_FAILED,
  IMAGE_IMPORT_FAILED,
  IMAGE_MISMATCH,
  MOUNT_NOT_FOUND,
  CONTAINER_START_FAILED,
  PYXIS_MISSING,
  OUT_OF_MEMORY,
  GPU_OUT_OF_MEMORY,
  TIME_LIMIT,
  NODE_FAILURE,
  PREEMPTED,
  DISK_FULL,
  PERMISSION_DENIED,
  NETWORK_UNAVAILABLE,
  UNSUPPORTED_ARCHITECTURE,
  STALE_BUILD_DIRECTORY,
  DEPENDENCY_INSTALL_ERROR,
  CONFIGURE_ERROR,
  COMPILE_ERROR,
  LINK_ERROR,
  PACKAGING_ERROR,
  WHEEL_MISSING,
  INSTALL_FAILED,
  SMOKE_TEST_FAILED,
  SCRIPT_NOT_FOUND,
  COMMAND_NOT_FOUND,
  MODULE_NOT_FOUND,
  NCCL_TIMEOUT,
  LOCKED_MEMORY_LIMIT,
  SHARED_MEMORY_FULL,
  CERTIFICATE_UNTRUSTED,
  LIBRARY_NOT_FOUND,
  ENVIRONMENT_NOT_ACTIVATED,
  MPI_LAUNCH_FAILED,
  GPU_ERROR,
  PORT_IN_USE,
  PARENT_TASKS_FAILED,
  NON_ZERO_EXIT,
  OUTCOME_UNKNOWN,
  ABANDONED;

  /** The reason that is written so, as our scripts and the status write it. */
  public static Optional<FailureReason> named(@Nullable String text) {
    return Stream.of(values()).filter(reason -> reason.toString().equals(text)).findFirst();
  }

  /** In CamelCase, as in a status. */
  @Override
  public String toString() {
    return Stream.of(name().split("_", -1))
        .map(word -> word.charAt(0) + word.substring(1).toLowerCase(Locale.ROOT))
        .collect(Collectors.joining());
  }
}
