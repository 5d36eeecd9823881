package dev.trtllm.operator.step;

import static dev.trtllm.operator.api.FailureReason.LIBRARY_NOT_FOUND;
import static dev.trtllm.operator.step.CommonRules.hinted;
import static dev.trtllm.operator.step.CommonRules.rule;
import static dev.trtllm.operator.step.Rule.Role.CAUSE;

import java.util.List;

/** The rules for a shared library that is missing, or is another version. */
final class LibraryRules {
  static final List<Rule> ALL =
      List.of(
          hinted(
                  LIBRARY_NOT_FOUND,
                  "That library comes with the GPU's driver. Ask for a GPU with %s.gpusPerNode. A"
                      + " container that the script starts needs --nv or --gpus, and"
                      + " LD_LIBRARY_PATH must keep the driver's directory.",
                  "libcuda.so",
                  "libnvidia-ml.so")
              .shaped("lib(?:cuda|nvidia-ml)\\.so[.\\d]*+: cannot open shared"),
          hinted(
                  LIBRARY_NOT_FOUND,
                  "The program was built for a newer glibc than the node has. Run it in a"
                      + " container, or build it on this cluster.",
                  "GLIBC_")
              .shaped("version .GLIBC_[\\d.]++. not found"),
          hinted(
                  LIBRARY_NOT_FOUND,
                  "An older copy of the library was found first. Load the module that the program"
                      + " was built with, or put the newer copy's directory first in"
                      + " LD_LIBRARY_PATH.",
                  "not found")
              .shaped("\\.so[.\\d]*+: version .\\S++ not found"),
          hinted(
                  LIBRARY_NOT_FOUND,
                  "The library that was loaded is another version than the one that this code was"
                      + " built against. Load the same modules as for its build and check"
                      + " LD_LIBRARY_PATH, or build it again in this environment.",
                  "symbol lookup error",
                  "relocation error",
                  ": undefined symbol: ",
                  "with link time reference")
              .unless("\\bld(?:\\.\\w++)?: |lld: "),
          hinted(
                  LIBRARY_NOT_FOUND,
                  "This Python cannot load OpenSSL, which no certificate or proxy fixes. Load the"
                      + " modules that it was built with, or use another Python.",
                  "SSL module is not available",
                  "OpenSSL appears to be unavailable")
              .as(CAUSE),
          rule(
                  LIBRARY_NOT_FOUND,
                  "cannot open shared object file",
                  "error while loading shared libraries",
                  "Error loading shared library",
                  "cannot load MPI library",
                  "in java.library.path")
              .unless("failed to map segment|Permission denied|Too many open|Cannot allocate"),
          rule(
                  LIBRARY_NOT_FOUND,
                  "not found",
                  "could not load",
                  "unable to load",
                  "cannot load",
                  "failed to load",
                  "could not find",
                  "cannot find")
              .anyCase()
              .shaped("\\blib[\\w+-]++\\.so")
              .unless(
                  "undefined symbol|=> not found|NCCL|plugin|\\bld: |Permission denied|static"
                      + " TLS|map segment"));

  private LibraryRules() {}
}
