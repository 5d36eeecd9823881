package dev.trtllm.operator.tracker;

/** How far an attempt has come, as far as this process knows. */
enum AttemptState {
  /** Its directory has not been read yet. */
  UNREAD,
  /** It has no receipt. */
  UNSUBMITTED,
  /** It has no receipt, but sbatch may have made a job, so the queue is searched first. */
  UNCONFIRMED,
  /** The receipt names a job that is ours to release. */
  HELD,
  /** The job is pending or running. Any hold on it is a person's. */
  RELEASED,
  /** The queue shows nothing of the job that has not ended, and evidence is being gathered. */
  LEFT_QUEUE,
  /** The outcome is known. */
  ENDED;

  /** Another leader may have got further, so a receipt can lead straight to RELEASED or ENDED. */
  boolean leadsTo(AttemptState next) {
    return switch (this) {
      case UNREAD, UNSUBMITTED, UNCONFIRMED -> next != UNREAD && next != LEFT_QUEUE;
      case HELD, RELEASED -> next.hasJob();
      case LEFT_QUEUE -> next.hasJob() || next == ENDED;
      case ENDED -> next == ENDED;
    };
  }

  boolean hasJob() {
    return this == HELD || this == RELEASED || this == LEFT_QUEUE;
  }
}
