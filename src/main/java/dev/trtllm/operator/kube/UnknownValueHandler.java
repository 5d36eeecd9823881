package dev.trtllm.operator.kube;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonStreamContext;
import com.fasterxml.jackson.databind.BeanDescription;
import com.fasterxml.jackson.databind.DeserializationConfig;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.deser.BeanDeserializerModifier;
import com.fasterxml.jackson.databind.deser.DeserializationProblemHandler;
import com.fasterxml.jackson.databind.deser.std.DelegatingDeserializer;
import com.fasterxml.jackson.databind.module.SimpleModule;
import dev.trtllm.operator.api.OwnResource;
import dev.trtllm.operator.text.Printable;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Notes an enum value of a later release on its resource. Otherwise that one resource would make
 * the whole list of its kind unreadable after a rollback.
 */
public final class UnknownValueHandler extends DeserializationProblemHandler {
  /** The resource that is being read: where it begins, and what was not known in it so far. */
  private record Reading(int depth, List<String> unknown) {}

  private UnknownValueHandler() {}

  public static KubernetesSerialization serialization() {
    SimpleModule resources =
        new SimpleModule()
            .setDeserializerModifier(
                new BeanDeserializerModifier() {
                  @Override
                  public JsonDeserializer<?> modifyDeserializer(
                      DeserializationConfig config,
                      BeanDescription type,
                      JsonDeserializer<?> usual) {
                    return OwnResource.class.isAssignableFrom(type.getBeanClass())
                        ? new ResourceReader(usual)
                        : usual;
                  }
                });
    return new KubernetesSerialization(
        new ObjectMapper().addHandler(new UnknownValueHandler()).registerModule(resources), true);
  }

  @Override
  public @Nullable Object handleWeirdStringValue(
      DeserializationContext context, Class<?> type, String value, String message) {
    if (!type.isEnum() || !(context.getAttribute(Reading.class) instanceof Reading reading)) {
      return NOT_HANDLED;
    }
    List<String> path = path(context.getParser());
    reading
        .unknown()
        .add(
            Printable.lastWords(value, 64)
                + " in "
                + String.join(
                    ".", path.subList(Math.min(reading.depth(), path.size()), path.size())));
    return null;
  }

  private static List<String> path(JsonParser parser) {
    List<String> names = new ArrayList<>();
    for (JsonStreamContext at = parser.getParsingContext(); at != null; at = at.getParent()) {
      Optional.ofNullable(at.getCurrentName()).ifPresent(name -> names.add(0, name));
    }
    return names;
  }

  private static final class ResourceReader extends DelegatingDeserializer {
    ResourceReader(JsonDeserializer<?> usual) {
      super(usual);
    }

    @Override
    protected JsonDeserializer<?> newDelegatingInstance(JsonDeserializer<?> usual) {
      return new ResourceReader(usual);
    }

    @Override
    public Object deserialize(JsonParser parser, DeserializationContext context)
        throws IOException {
      Reading reading = new Reading(path(parser).size(), new ArrayList<>());
      context.setAttribute(Reading.class, reading);
      OwnResource<?, ?> resource = (OwnResource<?, ?>) super.deserialize(parser, context);
      resource.unknownValues().addAll(reading.unknown());
      return resource;
    }
  }
}
