/**
 * What the steps of builds and jobs share: sbatch options, images, starting a task, diagnosis.
 * Pure.
 */
@NullMarked
package dev.trtllm.operator.step;

import org.jspecify.annotations.NullMarked;
