package dev.trtllm.operator.api.schema;

import java.lang.reflect.RecordComponent;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Walks the records that a spec is made of. */
final class Fields {
  /** The JDK would find them, and parse their annotations, anew at each call. */
  private static final ClassValue<List<RecordComponent>> OF_TYPE =
      new ClassValue<>() {
        @Override
        protected List<RecordComponent> computeValue(Class<?> type) {
          return List.of(type.getRecordComponents());
        }
      };

  private Fields() {}

  static Stream<RecordComponent> of(Record part) {
    return OF_TYPE.get(part.getClass()).stream();
  }

  static @Nullable Object read(RecordComponent field, Record part) {
    try {
      return field.getAccessor().invoke(part);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("cannot read " + field, e);
    }
  }
}
