package dev.trtllm.operator.cli.files;

import static java.util.Objects.requireNonNullElse;

import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.text.Sha256;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** The local directory of a download. No name and no link leads out of it. */
record TargetDirectory(Path root) {
  /** Empty if this machine cannot write the name, or the cluster's is not UTF-8. */
  Optional<Path> placeOf(RemoteEntry entry) {
    if (!RemoteEntry.descends(entry.name())) {
      throw new Problem(
          Exit.FAILED,
          "The login node listed %s, which is outside the job's directory, so nothing was fetched."
              .formatted(entry.name()));
    }
    try {
      Path link = root.resolve(entry.link());
      return (entry.name() + link).contains("\ufffd")
          ? Optional.empty()
          : Optional.of(root.resolve(Path.of(entry.name()).normalize()));
    } catch (InvalidPathException e) {
      return Optional.empty();
    }
  }

  /** Makes a directory and those above it. It never passes through a link, not even the user's. */
  void makeDirectories(Path directory) throws IOException {
    if (directory.equals(root)) {
      // Java 17 refuses to create a directory that is a link to one.
      if (!Files.isDirectory(root)) {
        Files.createDirectories(root);
      }
      return;
    }
    makeDirectories(parentOf(directory));
    if (Files.isSymbolicLink(directory) || Files.isRegularFile(directory)) {
      throw new Problem(
          Exit.FAILED,
          directory
              + " is a file or a link, and the job has a directory of that name. Remove it, or"
              + " choose another directory with -o.");
    }
    Files.createDirectories(directory);
  }

  /** Whether an earlier download left this very file or link. */
  static boolean has(Path place, RemoteEntry entry) throws IOException {
    return entry.isFile()
        ? Files.isRegularFile(place, LinkOption.NOFOLLOW_LINKS)
            && Files.size(place) == entry.size()
            && Files.getLastModifiedTime(place).toInstant().getEpochSecond() == entry.modified()
        : Files.isSymbolicLink(place)
            && Files.readSymbolicLink(place).equals(Path.of(entry.link()));
  }

  void link(Path place, RemoteEntry entry) throws IOException {
    makeDirectories(parentOf(place));
    Files.deleteIfExists(place);
    Files.createSymbolicLink(place, Path.of(entry.link()));
  }

  /** Opens the hidden file that becomes this one. Only the same version is resumed from it. */
  FileChannel openPart(Path place, RemoteEntry entry) throws IOException {
    makeDirectories(parentOf(place));
    StringBuilder mode = new StringBuilder();
    for (int bit = 0; bit < 9; bit++) {
      mode.append(((entry.mode() | 0600) & (0400 >> bit)) == 0 ? '-' : "rwx".charAt(bit % 3));
    }
    return FileChannel.open(
        part(place, entry),
        Set.of(StandardOpenOption.CREATE, StandardOpenOption.WRITE, LinkOption.NOFOLLOW_LINKS),
        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(mode.toString())));
  }

  static void finish(Path place, RemoteEntry entry) throws IOException {
    Files.setLastModifiedTime(
        part(place, entry), FileTime.from(entry.modified(), TimeUnit.SECONDS));
    Files.move(part(place, entry), place, StandardCopyOption.ATOMIC_MOVE);
  }

  static Path part(Path place, RemoteEntry entry) {
    return place.resolveSibling("." + Sha256.prefix(entry.toString(), 16) + ".part");
  }

  private Path parentOf(Path place) {
    return requireNonNullElse(place.getParent(), root);
  }
}
